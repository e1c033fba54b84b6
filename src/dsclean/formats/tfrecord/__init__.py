"""TFRecord shards of tf.train.Examples. Protobuf loads only once there is a shard to read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.tfrecord.layout import detect, locate
from dsclean.model import Fault, Record
from dsclean.settings import Settings
from dsclean.storage import Store, Tree

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "TFRecord"
SEVERITIES: Mapping[str, str] = {}


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    from dsclean.formats.tfrecord import planner

    return planner.plan(tree, settings, focus)


def read(store: Store, work: Any, settings: Settings) -> Iterator[Record | Fault]:
    from dsclean.formats.tfrecord import reader

    return reader.read(store, work, settings)


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    from dsclean.formats.tfrecord import writer

    return writer.rewrite(tree, plan, changes, settings)
