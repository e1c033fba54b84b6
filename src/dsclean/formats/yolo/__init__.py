"""YOLO: a text file of normalised rows for each image, as Ultralytics and darknet read them.

Only detection is imported up front, since every scan of every format pays for it.
"""

from __future__ import annotations

from collections.abc import Mapping

from dsclean import paths
from dsclean.formats.base import Location, Plan, on_use
from dsclean.formats.yolo.layout import CONFIG_SUFFIXES, detect
from dsclean.settings import Settings
from dsclean.storage import Tree

__all__ = ["SEVERITIES", "TITLE", "detect", "locate", "plan", "read", "rewrite"]

TITLE = "YOLO"
SEVERITIES: Mapping[str, str] = {"image-unlisted": "note"}

_SUFFIXES = frozenset({".txt", ".names", ".labels", *CONFIG_SUFFIXES, *paths.IMAGE_TYPES})


def locate(tree: Tree, path: str) -> Location | None:
    if paths.suffix(path) not in _SUFFIXES:
        return None
    from dsclean.formats.yolo import whereabouts

    return whereabouts.locate(tree, path)


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    from dsclean.formats.yolo.focus import plan_files
    from dsclean.formats.yolo.planner import plan_tree

    return (plan_files(tree, settings, focus) if focus else None) or plan_tree(tree, settings)


read = on_use(__name__, "reader", "read")
rewrite = on_use(__name__, "writer", "rewrite")
