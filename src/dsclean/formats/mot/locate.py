"""Finds the MOTChallenge dataset that a file belongs to."""

from __future__ import annotations

from dsclean.formats.mot.detect import SEQINFO, folder_of, is_gt, is_seqinfo, is_seqmap
from dsclean.formats.shared.find_root import Location, root_above_sequences
from dsclean.storage import Tree, paths


def locate(tree: Tree, path: str) -> Location | None:
    folder, name = paths.parent(path), paths.name(path).lower()
    if name == "gt.txt":
        return Location(folder_of(path)) if is_gt(tree, path) else None
    if name in (SEQINFO, "labels.txt"):
        return Location(folder_of(path)) if _is_sequence(tree, folder_of(path)) else None
    if is_seqmap(path):
        root = paths.parent(folder) if "seqmap" in paths.name(folder).lower() else folder
        return root_above_sequences(tree, root, _is_sequence)
    if paths.is_image(name):
        tries = [folder, paths.parent(folder)]
        return next((Location(f) for f in tries if _is_sequence(tree, f)), None)
    return None


def _is_sequence(tree: Tree, folder: str) -> bool:
    tries = (paths.join(folder, name) for name in ("gt/gt.txt", "gt.txt"))
    return is_seqinfo(tree, paths.join(folder, SEQINFO)) or any(
        tree.is_file(path) and is_gt(tree, path) for path in tries
    )
