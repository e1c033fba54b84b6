"""Pascal VOC: an XML file for each image."""

from collections.abc import Mapping

from dsclean.formats.voc.layout import detect, locate
from dsclean.formats.voc.planner import plan
from dsclean.formats.voc.reader import read
from dsclean.formats.voc.writer import rewrite

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "Pascal VOC"
SEVERITIES: Mapping[str, str] = {}
