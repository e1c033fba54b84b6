"""Reads lists of images, which have one path on each line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.formats.shared.foreign_paths import PathResolver, Resolved, leads_to_source
from dsclean.formats.shared.split_lists import first_names, is_damaged_list, listed_names
from dsclean.formats.yolo.folders import SPLIT_KEYS, usual_images, usual_labels
from dsclean.storage import Tree, paths

FAIRMOT_LISTS = (".train", ".val", ".test", ".half", ".all", ".emb")


class Entry(NamedTuple):
    line: int
    folder: str
    name: str
    leaves_copy: bool  # as written, it would lead a trainer back to the source
    head: str  # what the line has before the name


def split_of_list(tree: Tree, path: str) -> str:
    """Return the name of a list's split. FairMOT's lists have it as their extension.

    There, mot17.half is the half to train on, and mot17.train also has the frames of mot17.val.
    """
    name, suffix = paths.name(path), paths.suffix(path)
    if suffix == ".half":
        return f"{name}-train"
    if suffix == ".train" and tree.is_file(f"{path[: -len(suffix)]}.half"):
        return f"{name}val"
    return name if suffix in FAIRMOT_LISTS else paths.stem(path)


def is_list(tree: Tree, path: str) -> bool:
    """Whether a text file names images, in folders that are here."""
    lines = first_names(tree.store, path, 20)
    named = list(filter(paths.is_image, lines))
    if 2 * len(named) <= len(lines):
        return paths.stem(path).lower() in SPLIT_KEYS and is_damaged_list(tree.store, path)
    return any(_is_here(tree, e.folder, e.name) for e in entries(tree, path, named))


def _is_here(tree: Tree, folder: str, name: str) -> bool:
    if not paths.is_within_root(folder):
        return False
    label = paths.join(usual_labels(folder), f"{paths.stem(name)}.txt")
    return tree.is_file(paths.join(folder, name)) or tree.is_file(label)


def entries(tree: Tree, path: str, lines: Sequence[str]) -> Iterator[Entry]:
    resolver = PathResolver(tree, paths.parent(path))
    folders: dict[str, Resolved] = {}
    for number, line in listed_names(lines):
        if line[0] == "#" and is_comment(line):
            continue
        head, name = paths.divide(line.replace("\\", "/"))
        if head not in folders:
            folders[head] = _folder(tree, resolver, paths.parent(path), head, name)
        yield Entry(number, folders[head].path, name, folders[head].leaves_copy, line[: len(head)])


def is_comment(line: str) -> bool:
    return line.startswith("#") and not paths.is_image(line)


def _folder(tree: Tree, resolver: PathResolver, home: str, head: str, name: str) -> Resolved:
    if "\0" in head:
        return Resolved(head.rstrip("/"))
    first = resolver.resolve(head + name)
    folder = paths.parent(first.path)
    if not _is_here(tree, folder, name):
        # Written from a folder beside the dataset, or for images that were not brought along.
        inner = "/".join(part for part in head.split("/") if part != "..")
        image = resolver.resolve(inner + name).path
        label = resolver.resolve(f"{usual_labels(inner)}{paths.stem(name)}.txt").path
        options = paths.parent(image), usual_images(paths.parent(label))
        found = next((option for option in options if _is_here(tree, option, name)), None)
        if found is None:
            return Resolved(folder, first.leaves_copy)
        folder = found
    plain = paths.resolve(home, head) == folder
    return Resolved(
        folder, not plain and (first.leaves_copy or leads_to_source(tree, head, folder))
    )
