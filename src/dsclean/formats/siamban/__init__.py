"""SiamBAN and pysot: a folder of square crops, and a JSON index of videos, tracks and frames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from dsclean.formats.siamban.layout import absorbs, detect, locate

if TYPE_CHECKING:
    from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
    from dsclean.model import Fault, Record
    from dsclean.settings import Settings
    from dsclean.storage import Store, Tree

__all__ = ["SEVERITIES", "TITLE", "absorbs", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "SiamBAN crops"
# A still scene repeats, and boxes are in the units of a frame that is not here.
SEVERITIES: Mapping[str, str] = {"image-duplicate": "off", "box-tiny": "off"}


# Every scan imports this package to detect, so the rest is loaded on use.
def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    from dsclean.formats.siamban import planner

    return planner.plan(tree, settings, focus)


def read(store: Store, work: Any, settings: Settings) -> Iterator[Record | Fault]:
    from dsclean.formats.siamban import reader

    return reader.read(store, work, settings)


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    from dsclean.formats.siamban import writer

    return writer.rewrite(tree, plan, changes, settings)
