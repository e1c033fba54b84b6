"""WIDER FACE: a text file for each split, in the official, RetinaFace or SCRFD dialect."""

from collections.abc import Mapping

from dsclean.formats.wider.layout import detect, locate
from dsclean.formats.wider.planner import plan
from dsclean.formats.wider.reader import read
from dsclean.formats.wider.writer import rewrite

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "WIDER FACE"
SEVERITIES: Mapping[str, str] = {"crop-too-large": "warning"}
