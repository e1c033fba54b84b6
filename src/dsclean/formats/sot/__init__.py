"""Single-object tracking (GOT-10k, LaSOT, OTB and the like): a row for each frame."""

from dsclean.formats.sequences import SEVERITIES
from dsclean.formats.sot.layout import detect, locate
from dsclean.formats.sot.planner import plan
from dsclean.formats.sot.reader import read
from dsclean.formats.sot.writer import rewrite

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "single-object tracking"
