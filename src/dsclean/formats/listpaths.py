"""Paths in split lists, which are often another machine's or relative to another folder."""

from __future__ import annotations

from typing import NamedTuple

from dsclean import paths
from dsclean.storage import Tree

_MOST_FOLDERS = 256


class Resolved(NamedTuple):
    path: str  # within the dataset if its folder was found; the file itself may be absent
    # True if, as written, it would lead a trainer out of a cleaned copy, back to the source.
    leaves_copy: bool = False


class PathResolver:
    """Resolves the entries of the list in `folder`, each distinct folder once."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder
        self._known: dict[str, Resolved] = {}

    def resolve(self, written: str) -> Resolved:
        head, slash, name = written.replace("\\", "/").rpartition("/")
        head += slash
        if head not in self._known:
            self._known[head] = self._resolve_folder(head, name)
        folder, leaves_copy = self._known[head]
        return Resolved(paths.join(folder, name), leaves_copy)

    def _resolve_folder(self, head: str, name: str) -> Resolved:
        tree, absolute = self._tree, paths.is_absolute(head)
        plain = head.rstrip("/") if absolute else paths.resolve(self._folder, head)
        if "\0" in head or head.count("/") > _MOST_FOLDERS:  # damage, and no path
            return Resolved(plain)
        if absolute or paths.climbs_out(plain):
            real, root = tree.store.real(plain or "/"), tree.store.real("")
            if paths.is_under(real, root) and tree.is_folder(real):
                return Resolved(real[len(root) + 1 :], True)
            if not absolute:
                return Resolved(plain)
        bases = [self._folder, *paths.ancestors(self._folder)]
        parts = [part for part in head.split("/") if part not in ("", ".")]
        # The list may have been written from above the root, so drop leading folders in turn.
        tails = ["/".join(parts[start:]) for start in range(len(parts) + 1)]
        tries = [(tail, paths.resolve(base, tail)) for tail in tails for base in bases]
        tries = [(t, f) for t, f in tries if not paths.climbs_out(f) and not paths.is_absolute(t)]
        for _, folder in tries:
            if tree.is_file(paths.join(folder, name)):
                return Resolved(folder, absolute)
        for tail, folder in tries:
            if tail and tree.is_folder(folder):
                return Resolved(folder, absolute)
        return Resolved(plain)
