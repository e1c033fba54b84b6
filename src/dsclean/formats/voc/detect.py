"""Detects Pascal VOC."""

from __future__ import annotations

from dsclean.formats.voc.folders import first_annotation
from dsclean.storage import Tree


def detect(tree: Tree) -> str | None:
    return next(
        (found for folder in tree.walk() if (found := first_annotation(tree, folder))), None
    )
