"""Detects a dataset of tables."""

from __future__ import annotations

from dsclean.formats.csv.recognise import all_tables
from dsclean.storage import Tree


def detect(tree: Tree) -> str | None:
    return next(all_tables(tree), None)
