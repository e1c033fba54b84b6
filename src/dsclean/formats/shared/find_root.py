"""Finds a dataset's root folder, and lists each linked file only once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dsclean.model.splits import role
from dsclean.storage import Tree, paths


class Location(NamedTuple):
    """The dataset that a file belongs to."""

    root: str
    whole: bool = False  # the file stands for the entire dataset, as data.yaml does


def common_folder(first: str, *others: str) -> str:
    """Return the deepest folder that is or holds all of these folders."""
    options = (first, *paths.ancestors(first))
    return next(above for above in options if all(paths.is_under(f, above) for f in others))


def above_split(folder: str) -> str:
    """A folder that is named like a split is only a part of its dataset, so return its parent."""
    return paths.parent(folder) if role(paths.name(folder)) else folder


def root_above_sequences(
    tree: Tree, folder: str, is_sequence: Callable[[Tree, str], bool]
) -> Location | None:
    """Return `folder` if a sequence is one or two levels below it. Only a few are looked at."""
    inner = [paths.join(folder, name) for name in tree.peek(folder).folders[:8]]
    inner += [paths.join(f, name) for f in inner for name in tree.peek(f).folders[:2]]
    return Location(folder, True) if any(is_sequence(tree, f) for f in inner) else None


def files_without_aliases(tree: Tree, files: Iterable[str]) -> list[str]:
    """Keep each file once, if links give its folder several names."""
    found = list(files)
    folders = set(tree.without_aliases(set(map(paths.parent, found))))
    return [path for path in found if paths.parent(path) in folders]
