"""Single-object tracking (GOT-10k, LaSOT, OTB and the like): a row for each frame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dsclean.formats.sequences import SEVERITIES
from dsclean.formats.sot.layout import detect, locate

if TYPE_CHECKING:
    from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
    from dsclean.model import Fault, Record
    from dsclean.settings import Settings
    from dsclean.storage import Store, Tree

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "single-object tracking"


# Every scan imports this package to detect, so the rest is loaded on use.
def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    from dsclean.formats.sot import planner

    return planner.plan(tree, settings, focus)


def read(store: Store, work: Any, settings: Settings) -> Iterator[Record | Fault]:
    from dsclean.formats.sot import reader

    return reader.read(store, work, settings)


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    from dsclean.formats.sot import writer

    return writer.rewrite(tree, plan, changes, settings)
