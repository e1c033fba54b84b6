"""TFRecord shards of tf.train.Examples. Protobuf loads only once there is a shard to read."""

from collections.abc import Mapping

from dsclean.formats.base import on_use
from dsclean.formats.tfrecord.layout import detect, locate

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "TFRecord"
SEVERITIES: Mapping[str, str] = {}

plan = on_use(__name__, "planner", "plan")
read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
