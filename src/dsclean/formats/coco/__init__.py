"""COCO: one JSON file of images, annotations and categories for each split.

Every scan imports this package to detect the format, so all else loads on first use.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.coco.layout import detect, locate
from dsclean.model import Fault, Record
from dsclean.settings import Settings
from dsclean.storage import Store, Tree

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "COCO"
SEVERITIES: Mapping[str, str] = {}


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    from dsclean.formats.coco import planner

    return planner.plan(tree, settings, focus)


def read(store: Store, work: Any, settings: Settings) -> Iterator[Record | Fault]:
    from dsclean.formats.coco import reader

    return reader.read(store, work, settings)


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    from dsclean.formats.coco import writer

    return writer.rewrite(tree, plan, changes, settings)
