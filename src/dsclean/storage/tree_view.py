"""A tree in which some files and folders are not listed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from dsclean.storage import paths
from dsclean.storage.store import Listing
from dsclean.storage.tree import Tree


def without(tree: Tree, hidden: Collection[str]) -> Tree:
    """Return a walked view of `tree`. A hidden folder can still be opened by its own path."""
    if not hidden:
        return tree
    tree.walk()  # this takes the links that form a loop out of its listings
    view = _View(tree, hidden)
    view.walk()
    return view


class _View(Tree):
    def __init__(self, below: Tree, hidden: Collection[str]) -> None:
        super().__init__(below.store)
        self._below = below
        self._hidden: dict[str, set[str]] = {}
        for path in hidden:
            self._hidden.setdefault(paths.parent(path), set()).add(paths.name(path))

    def _list(self, folder: str, most: int | None) -> Listing:
        listing = self._below.listing(folder) if most is None else self._below.peek(folder)
        if folder in self._below.unreadable:
            self.unreadable[folder] = self._below.unreadable[folder]
        if not (hidden := self._hidden.get(folder)):
            return listing
        return replace(
            listing,
            files=[name for name in listing.files if name not in hidden],
            folders=[name for name in listing.folders if name not in hidden],
        )
