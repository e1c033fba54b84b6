"""MOTChallenge: a folder for each sequence, with a row for each box in gt/gt.txt."""

from dsclean.formats.base import on_use
from dsclean.formats.mot.layout import detect, locate
from dsclean.formats.sequences.frames import SEVERITIES

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "MOTChallenge"

plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
