"""Finds the TFRecord dataset that a file belongs to."""

from __future__ import annotations

from dsclean.formats.shared.find_root import Location
from dsclean.formats.tfrecord.detect import is_shard, shards_beside
from dsclean.storage import Tree, paths


def locate(tree: Tree, path: str) -> Location | None:
    folder = paths.parent(path)
    if paths.suffix(path) == ".pbtxt":
        return Location(folder, whole=True) if any(shards_beside(tree, path)) else None
    return Location(folder) if is_shard(tree, path) else None
