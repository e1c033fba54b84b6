"""Plans a YOLO dataset."""

from __future__ import annotations

from dsclean.formats.interface import Plan
from dsclean.formats.yolo.all_files import plan_tree
from dsclean.formats.yolo.changed_files import plan_files
from dsclean.model.settings import Settings
from dsclean.storage import Tree


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    return (plan_files(tree, settings, focus) if focus else None) or plan_tree(tree, settings)
