"""WIDER FACE: a text file for each split, in the official, RetinaFace or SCRFD dialect."""

from collections.abc import Mapping

from dsclean.formats.base import on_use
from dsclean.formats.wider.layout import detect, locate

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "WIDER FACE"
SEVERITIES: Mapping[str, str] = {"crop-too-large": "warning"}

plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
