"""Detects YOLO."""

from __future__ import annotations

from dsclean.formats.yolo.folders import first_label
from dsclean.storage import Tree


def detect(tree: Tree) -> str | None:
    folders = [folder for folder in tree.walk() if ".txt" in tree.suffixes(folder)]
    return next(filter(None, (first_label(tree, folder) for folder in folders)), None)
