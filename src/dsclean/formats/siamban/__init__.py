"""SiamBAN and pysot: a folder of square crops, and a JSON index of videos, tracks and frames."""

from collections.abc import Mapping

from dsclean.formats.base import on_use
from dsclean.formats.siamban.layout import absorbs, detect, locate

__all__ = ["SEVERITIES", "TITLE", "absorbs", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "SiamBAN crops"
# A still scene repeats, and boxes are in the units of a frame that is not here.
SEVERITIES: Mapping[str, str] = {"image-duplicate": "off", "box-tiny": "off"}

plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
