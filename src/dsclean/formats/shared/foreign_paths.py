"""Follows paths in lists, configs and indexes that were written on another machine, or from
another working directory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.errors import CleanRefusedError
from dsclean.formats.shared.find_images import best_place
from dsclean.storage import Tree, paths
from dsclean.text.encodings import Decoded

_MOST_FOLDERS = 256  # a longer path means that the file is damaged


class Moved(NamedTuple):
    """Where a path's folder is now: its last part `tail`, inside the folder `base`."""

    base: str
    tail: str

    @property
    def folder(self) -> str:
        return paths.resolve(self.base, self.tail)


class Resolved(NamedTuple):
    path: str  # within the dataset if its folder was found; the file itself may be absent
    # True if, as written, it would lead a trainer out of a cleaned copy, back to the source.
    leaves_copy: bool = False


def inside_dataset(tree: Tree, folder: str, written: str) -> str | None:
    """Return where a path in `folder` leads exactly as written, if that is inside the dataset."""
    path = written if paths.is_absolute(written) else paths.resolve(folder, written)
    if paths.is_within_root(path):
        return path
    if "\0" in path or (tree.store.remote and not paths.is_absolute(path)):
        return None
    real, root = tree.store.real(path), tree.store.real("")
    return real[len(root) + 1 :] if paths.is_under(real, root) else None


def leads_to_source(tree: Tree, written: str, found: str) -> bool:
    """Whether a path names the dataset's own folder, and so leads from a copy to the source."""
    plain = paths.resolve("", written)
    if paths.is_absolute(written) or paths.climbs_out(plain):
        return True
    return len(plain) > len(found) and paths.join(tree.store.real(""), found).endswith(f"/{plain}")


def path_in_copy(out: str, path: str, file: Decoded) -> str:
    """Return the absolute path that `path` has in the copy `out`, to be written into `file`."""
    try:
        out.encode(file.encoding)
    except UnicodeError:
        raise CleanRefusedError(
            f"nothing was written, because a file in {file.encoding_name} must name the copy and "
            f"cannot hold the characters of {out}; choose another --out"
        ) from None
    return paths.join(out, path)


def possible_moves(tree: Tree, bases: Sequence[str], head: str) -> Iterator[Moved]:
    """Yield each existing folder that `head` may mean: as written, then with fewer folders."""
    for tail in dict.fromkeys([head, *paths.tails(head)]):
        if not paths.is_absolute(tail):
            moves = (Moved(base, tail) for base in bases)
            yield from (
                m for m in moves if not paths.climbs_out(m.folder) and tree.is_folder(m.folder)
            )


def find_moved(tree: Tree, bases: Sequence[str], head: str, names: Sequence[str]) -> Moved | None:
    """Find the folder that has the files `names`, which a list places in the folder `head`."""
    moves = possible_moves(tree, bases, head)
    return best_place(tree, moves, lambda move: [paths.join(move.folder, name) for name in names])


class PathResolver:
    """Resolves the entries of the list in `folder`. Each distinct folder is looked for once."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree, self._folder = tree, folder
        self._known: dict[str, Resolved] = {}

    def resolve(self, written: str) -> Resolved:
        head, name = paths.divide(written.replace("\\", "/"))
        if head not in self._known:
            self._known[head] = self._resolve_folder(head, name)
        folder, leaves_copy = self._known[head]
        return Resolved(paths.join(folder, name), leaves_copy)

    def _resolve_folder(self, head: str, name: str) -> Resolved:
        tree, absolute = self._tree, paths.is_absolute(head)
        plain = head.rstrip("/") if absolute else paths.resolve(self._folder, head)
        if "\0" in head or head.count("/") > _MOST_FOLDERS:
            return Resolved(plain)
        if absolute or paths.climbs_out(plain):
            inside = inside_dataset(tree, "", plain or "/")
            if inside is not None and tree.is_folder(inside):
                return Resolved(inside, True)
            if not absolute:
                return Resolved(plain)
        bases = [self._folder, *paths.ancestors(self._folder)]
        # If the file is absent, its folder may still be there.
        moved = find_moved(tree, bases, head, [name]) or next(
            (move for move in possible_moves(tree, bases, head) if paths.parts(move.tail)), None
        )
        return Resolved(moved.folder, absolute) if moved else Resolved(plain)
