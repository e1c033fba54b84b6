"""Tells apart several datasets of one format, such as two versions or two projects.

Folders that may be parts of one dataset stay together, or leaks between them would be missed.
"""

from __future__ import annotations

from collections.abc import Sequence

from dsclean.formats.registry import Format
from dsclean.formats.shared.find_root import above_split
from dsclean.model.splits import is_evaluation, is_training
from dsclean.scanning.side_files import find_side_files
from dsclean.storage import Tree, paths
from dsclean.storage.tree_view import without

_MOST_ROOTS = 24  # more are clips or classes of one dataset
_FEW_FILES = 50  # the names in a larger folder are those of records, not of splits
_TRAINED_TOGETHER = ("VOCdevkit", "training_dataset")


def find_roots(tree: Tree, known: Format, first: str) -> list[str]:
    """Return the folders that hold the format's data. `first` is a file that shows it."""
    roots: list[str] = []
    found: str | None = first
    while found is not None:
        location = known.locate(tree, found)
        root = above_split(location.root) if location else ""
        if paths.name(paths.parent(root)) in _TRAINED_TOGETHER:
            root = paths.parent(root)
        if not root or not paths.is_under(found, root) or len(roots) == _MOST_ROOTS:
            return [""]
        roots = [*(other for other in roots if not paths.is_under(other, root)), root]
        found = known.detect(without(tree, roots))
    return sorted(roots)


def find_homes(tree: Tree, known: Format, roots: Sequence[str]) -> list[str]:
    """Return the top folder of each separate dataset, and "" for any data outside those."""
    if len(roots) < 2:
        return [""]
    tops = {root: _top(root, roots) for root in roots}
    whole = [top for root, top in tops.items() if _has_own_splits(tree, root)]
    copies = [top for root, top in tops.items() if _is_cleaned_copy(tree, root)]
    homes = sorted({*copies, *(whole if len(set(whole) - set(copies)) > 1 else ())})
    if not homes:
        return [""]
    rest = without(tree, list(tops.values()))
    if any(known.locate(tree, path) for path in find_side_files(rest)):
        return [""]  # a config or a list outside them may name several
    return homes if len(homes) == len(roots) else ["", *homes]


def _top(root: str, roots: Sequence[str]) -> str:
    """Return the highest folder above `root` that holds none of the other roots."""
    others = [other for other in roots if other != root]
    own = (f for f in paths.ancestors(root) if not any(paths.is_under(o, f) for o in others))
    return min([root, *own], key=len)


def _has_own_splits(tree: Tree, root: str) -> bool:
    names: set[str] = set()
    for folder in tree.walk():
        if paths.is_under(folder, root):
            listing = tree.listing(folder)
            names.update(listing.folders[:_FEW_FILES])
            if len(listing.files) <= _FEW_FILES:
                names.update(name for name in listing.files if not paths.is_image(name))
    return any(map(is_training, names)) and any(map(is_evaluation, names))


def _is_cleaned_copy(tree: Tree, root: str) -> bool:
    logs = (
        paths.join(folder, paths.CHANGES_FILE) for folder in (root, *paths.ancestors(root)[:-1])
    )
    return any(map(tree.is_file, logs))
