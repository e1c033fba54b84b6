"""Pascal VOC: an XML file for each image."""

from collections.abc import Mapping

from dsclean.formats.base import on_use
from dsclean.formats.voc.layout import detect

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "Pascal VOC"
SEVERITIES: Mapping[str, str] = {}

locate = on_use(__name__, "whereabouts", "locate")
plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
