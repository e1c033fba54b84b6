"""MOTChallenge: a folder for each sequence, with a row for each box in gt/gt.txt."""

from dsclean.formats.mot.layout import detect, locate
from dsclean.formats.mot.planner import plan
from dsclean.formats.mot.reader import read
from dsclean.formats.mot.writer import rewrite
from dsclean.formats.sequences import SEVERITIES

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "MOTChallenge"
