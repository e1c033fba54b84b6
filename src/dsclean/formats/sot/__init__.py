"""Single-object tracking (GOT-10k, LaSOT, OTB and the like): a row for each frame."""

from dsclean.formats.base import on_use
from dsclean.formats.sequences.frames import SEVERITIES
from dsclean.formats.sot.layout import detect, locate

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "single-object tracking"

plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
