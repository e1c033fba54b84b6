"""Finds the single-object dataset that a file belongs to."""

from __future__ import annotations

from dsclean.formats.shared.find_root import Location, root_above_sequences
from dsclean.formats.sot.detect import (
    FRAME_FOLDERS,
    GROUNDTRUTH,
    LIST_FILES,
    PER_FRAME_FILES,
    POOLS,
    is_groundtruth,
    is_pool,
    is_pooled,
    is_test_json,
    pool_root,
    pooled_frames,
)
from dsclean.storage import Tree, paths


def locate(tree: Tree, path: str) -> Location | None:
    folder, name = paths.parent(path), paths.name(path).lower()
    if GROUNDTRUTH.fullmatch(name):
        return Location(folder) if is_groundtruth(tree, path) else None
    if name in PER_FRAME_FILES:
        return Location(folder) if _is_sequence(tree, folder) else None
    if name in LIST_FILES or is_test_json(tree, path):
        return root_above_sequences(tree, folder, _is_sequence)
    if name.endswith(".txt"):
        pool = paths.parent(folder) if paths.name(folder) == "absent" else folder
        return Location(pool_root(pool)) if is_pooled(path) and is_pool(tree, pool) else None
    if not paths.is_image(name):
        return None
    if _is_sequence(tree, folder):
        return Location(folder)
    if paths.name(folder) in FRAME_FOLDERS and _is_sequence(tree, paths.parent(folder)):
        return Location(paths.parent(folder))
    pooled = pooled_annotation(tree, path)
    return Location(pool_root(paths.parent(pooled))) if pooled else None


def pooled_annotation(tree: Tree, image: str) -> str | None:
    folder = paths.parent(image)
    folder = paths.parent(folder) if paths.name(folder) == "img" else folder
    pools = [*POOLS, f"anno/{paths.name(paths.parent(folder))}"]
    for root in paths.ancestors(folder)[:3]:
        for path in (paths.join(root, pool, f"{paths.name(folder)}.txt") for pool in pools):
            if tree.is_file(path) and folder in pooled_frames(path):
                return path if is_pool(tree, paths.parent(path)) else None
    return None


def _is_sequence(tree: Tree, folder: str) -> bool:
    tries = (paths.join(folder, name) for name in _USUAL_NAMES)
    return any(tree.is_file(path) and is_groundtruth(tree, path) for path in tries)


_USUAL_NAMES = (
    "groundtruth.txt",
    "groundtruth_rect.txt",
    "groundtruth_rect.1.txt",
    "groundtruth_rect.2.txt",
)
