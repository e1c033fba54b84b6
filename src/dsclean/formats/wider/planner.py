"""Finds the annotation files to read, and divides them into units."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dsclean import paths
from dsclean.errors import LimitError
from dsclean.formats.base import Plan, Unit, unit_size
from dsclean.formats.wider import layout
from dsclean.formats.wider.chunks import Index, chunks_of, with_encoding
from dsclean.formats.wider.grammar import IMAGE_ENDING, Dialect
from dsclean.formats.wider.spelling import spelling_faults
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.splits import splits_of
from dsclean.storage import Store, Tree
from dsclean.text import LFS_POINTER

_MOST_CHARACTERS = 200_000  # in a unit, so that even the last ones are shared among the cores


class Files(NamedTuple):
    indexes: list[Index]
    lists: list[Index]  # that repeat the names of an index, and lose those that it loses


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    store, files = tree.store, Files([], [])
    found = _all_files(tree) if focus is None else _files_touched(tree, focus)
    folders = {
        p: layout.image_folder(tree, p, own, settings.image_root) for p, own in found.items()
    }
    annotated = {(folders[p].path, splits_of(p)) for p, own in found.items() if own.width}
    faults: list[Fault] = []
    skipped, entries = [], {}
    for path, dialect in found.items():
        images = folders[path]
        repeats = dialect.kind == "list" and (images.path, splits_of(path)) in annotated
        has_no_boxes = dialect.kind == "list" or (
            not dialect.width and splits_of(path) == ("test",)
        )
        if has_no_boxes and annotated and not repeats and not images.exists:
            # Few people download the test images, which have no boxes to train on.
            skipped.append(f"{path} was not checked: it has no boxes, and its images are absent.")
            continue
        index = Index(path, dialect, images.path, images.prefix)
        if opened := _open(store, index, settings, faults):
            (files.lists if repeats else files.indexes).append(opened)
            entries[path] = 0 if repeats else store.size(path) // dialect.entry_size
    records = sum(entries.values())

    def units() -> Iterator[Unit]:
        for index in files.indexes:
            size = min(unit_size(records, settings) * index.dialect.entry_size, _MOST_CHARACTERS)
            yield from (Unit((index, chunk)) for chunk in chunks_of(store, index, size))

    roots = {index.images for index in files.indexes}
    image_folders = [
        folder
        for folder in (tree.walk() if focus is None else ())
        if any(_is_image_folder(folder, root) for root in roots)
    ]
    return Plan(units, records, faults, image_folders, skipped, state=files)


def _is_image_folder(folder: str, root: str) -> bool:
    """Where names start from the dataset's root, what else lies there is not expected in them."""
    return paths.is_under(folder, root) and bool(root)


def _all_files(tree: Tree) -> dict[str, Dialect]:
    found = dict(layout.annotation_files(tree))
    folders = set(tree.without_aliases({paths.parent(path) for path in found}))
    return {path: own for path, own in found.items() if paths.parent(path) in folders}


def _files_touched(tree: Tree, focus: frozenset[str]) -> dict[str, Dialect]:
    found = {}
    for path in sorted(focus):
        is_text = paths.suffix(path) == ".txt" and tree.is_file(path)
        if is_text and (dialect := layout.recognise(tree, path)):
            found[path] = dialect
    for image in {
        paths.parent(path): path for path in sorted(focus) if paths.is_image(path)
    }.values():
        for path, dialect in layout.files_near(tree, image):
            images = layout.image_folder(tree, path, dialect, None)
            if dialect.kind != "list" and paths.is_under(image, images.path):
                found[path] = dialect
    return dict(sorted(found.items()))


def _open(store: Store, index: Index, settings: Settings, faults: list[Fault]) -> Index | None:
    """None if no record can be read from it. Adds to `faults`."""
    path = index.path
    try:
        index, own = with_encoding(store, index, settings)
        if not index.dialect.names and (why := _why_no_entries(store, index)):
            faults.append(Fault(why, "annotation-unreadable", path=path))
            return None
        faults += [*own, *spelling_faults(index, chunks_of(store, index))]
    except OSError as error:
        faults.append(
            Fault(f"the file cannot be read: {error.strerror}", "file-unreadable", path=path)
        )
    except LimitError as error:
        faults.append(Fault(f"the file is not read: {error}", "limit-exceeded", path=path))
    else:
        return index
    return None


def _why_no_entries(store: Store, index: Index) -> str:
    first = ""
    for chunk in chunks_of(store, index):
        first = first or chunk.text.strip()[:100]
        if re.search(IMAGE_ENDING, chunk.text):
            return ""
    if first.startswith(LFS_POINTER.decode()):
        return "the file is a Git LFS pointer: run git lfs pull"
    return "the file names no image; restore it" if first else "the file is empty; restore it"
