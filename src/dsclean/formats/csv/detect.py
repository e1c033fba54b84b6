"""Detects a dataset of tables."""

from __future__ import annotations

from dsclean.formats.csv.locate import image_folders_of
from dsclean.formats.csv.recognise import all_tables
from dsclean.storage import Tree, paths

_SHARDS = (".record", ".records", ".tfrecord", ".tfrecords")


def detect(tree: Tree) -> str | None:
    return next((path for path in all_tables(tree) if not _is_leftover(tree, path)), None)


def _is_leftover(tree: Tree, table: str) -> bool:
    """Whether a table's images are gone, and only the TFRecords that it led to still hold them."""
    above = paths.parent(paths.parent(table))
    has_shards = any(paths.is_under(path, above) for path in tree.with_suffix(*_SHARDS))
    return has_shards and not any(map(tree.has_images, image_folders_of(tree, table)))
