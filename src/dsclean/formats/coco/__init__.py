"""COCO: one JSON file of images, annotations and categories for each split.

Every scan imports this package to detect the format, so all else loads on first use.
"""

from collections.abc import Mapping

from dsclean.formats.base import on_use
from dsclean.formats.coco.layout import detect, locate

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "COCO"
SEVERITIES: Mapping[str, str] = {}

plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
