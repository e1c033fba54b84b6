"""Detects files that DVC tracks and that have not been fetched."""

from __future__ import annotations

import re

from dsclean.storage import paths
from dsclean.storage.tree import Tree

_STUB_BYTES = 32 << 10


def is_waiting_in_dvc(tree: Tree, image: str) -> bool:
    """Whether an absent image has a .dvc file, or is in a folder that DVC has not filled."""
    if any(_lacks_files(tree, folder) for folder in paths.ancestors(image)[:-1]):
        return True
    if tree.is_file(f"{image}.dvc"):
        return True
    if ".dvc" not in tree.suffixes(paths.parent(image)):
        return False
    base = image.removesuffix(paths.suffix(image))  # the extension may have been a guess
    return any(tree.is_file(f"{base}{suffix}.dvc") for suffix in paths.IMAGE_TYPES)


def _lacks_files(tree: Tree, folder: str) -> bool:
    if not tree.is_file(f"{folder}.dvc"):
        return False
    stated = re.search(rb"nfiles: *(\d{1,18})", tree.store.head(f"{folder}.dvc", _STUB_BYTES))
    return stated is None or _count_files(tree, folder) < int(stated[1])


def _count_files(tree: Tree, folder: str) -> int:
    inner = (f for f in tree.subfolders(folder) if not tree.is_link(f))
    return len(tree.names(folder)) + sum(_count_files(tree, f) for f in inner)
