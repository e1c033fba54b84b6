"""Finds the annotation files to read, and divides them into units."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.formats.interface import Plan, Unit, unit_size
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.formats.shared.text_files import (
    detect_encoding,
    encoding_fault,
    no_content_fault,
    unreadable_fault,
)
from dsclean.formats.wider.chunks import Chunk, Files, Index, chunks_of
from dsclean.formats.wider.detect import annotation_files, recognise
from dsclean.formats.wider.edits import EDITS
from dsclean.formats.wider.grammar import Dialect
from dsclean.formats.wider.image_folders import ImageFolder, image_folder
from dsclean.formats.wider.locate import files_near
from dsclean.formats.wider.mat_files import find_mat_files, mat_problems
from dsclean.formats.wider.quirks import layout_faults
from dsclean.formats.wider.read import read
from dsclean.formats.wider.spelling import spelling_faults
from dsclean.formats.wider.write import write
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.storage.store import require_within

_MOST_CHARACTERS = 200_000  # in a unit, so that even the last ones are shared among the cores


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    store, files = tree.store, Files([], [])
    found = _all_files(tree) if focus is None else _files_touched(tree, focus)
    if focus is None:
        found |= {
            p: recognise(tree, p) or Dialect() for p in settings.scope.files if p not in found
        }
    folders = {p: _images(tree, p, own, settings) for p, own in found.items()}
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
    if focus is None:
        faults += layout_faults(tree.store, files.indexes, settings)
    records = sum(entries.values())
    mats = find_mat_files(tree, files.indexes) if focus is None else {}
    problems = mat_problems(store, mats, settings)
    skipped += problems.notices

    def units() -> Iterator[Unit[tuple[Index, Chunk]]]:
        for index in files.indexes:
            size = min(unit_size(records, settings) * index.dialect.entry_size, _MOST_CHARACTERS)
            yield from (Unit(read, (index, chunk)) for chunk in chunks_of(store, index, size))

    # A file that could not be read may list any image in its folder.
    unread = {folders[f.path].path for f in faults if f.path in folders and f.path not in entries}
    roots = {index.images for index in files.indexes} - unread
    image_folders = []
    if focus is None:
        image_folders = [f for f in tree.walk() if any(_is_image_folder(f, r) for r in roots)]
    return Plan(
        units=units,
        write=partial(write, tree, settings, files, mats),
        unchangeable=problems.unchangeable,
        edits=EDITS,
        records=records,
        faults=[f for f in faults if is_checked(splits_of(f.path or ""), settings)],
        image_folders=image_folders,
        skipped=skipped,
    )


def _images(tree: Tree, path: str, dialect: Dialect, settings: Settings) -> ImageFolder:
    configured = settings.scope.files.get(path)
    first = (paths.resolve(configured or "", name) for name in dialect.names)
    if settings.image_root is None and configured is not None and any(map(tree.is_file, first)):
        return ImageFolder(configured)
    return image_folder(tree, path, dialect, settings.image_root)


def _is_image_folder(folder: str, root: str) -> bool:
    """Return True if all images in `folder` should be listed. The top folder is an exception."""
    return paths.is_under(folder, root) and bool(root)


def _all_files(tree: Tree) -> dict[str, Dialect]:
    found = dict(annotation_files(tree))
    return {path: found[path] for path in files_without_aliases(tree, found)}


def _files_touched(tree: Tree, focus: frozenset[str]) -> dict[str, Dialect]:
    found = {}
    for path in sorted(focus):
        is_text = paths.suffix(path) == ".txt" and tree.is_file(path)
        if is_text and (dialect := recognise(tree, path)):
            found[path] = dialect
    for image in {
        paths.parent(path): path for path in sorted(focus) if paths.is_image(path)
    }.values():
        for path, dialect in files_near(tree, image):
            images = image_folder(tree, path, dialect, None)
            if dialect.kind != "list" and paths.is_under(image, images.path):
                found[path] = dialect
    return dict(sorted(found.items()))


def _open(store: Store, index: Index, settings: Settings, faults: list[Fault]) -> Index | None:
    """Return the index with its encoding, or None if it gives no record. Add to `faults`."""
    try:
        require_within(store.size(index.path), limits.TEXT_FILE_BYTES)
        decoded = detect_encoding(store, index.path, settings)
        index = index._replace(encoding=decoded.saved_as)
        if not index.dialect.names and (fault := _no_entries_fault(store, index)):
            faults.append(fault)
            return None
        spellings = list(spelling_faults(index, chunks_of(store, index)))
    except (OSError, LimitError) as error:
        faults.append(unreadable_fault(error, index.path))
        return None
    if not decoded.is_plain:
        faults.append(encoding_fault(decoded, index.path))
        faults[-1].variant = index.reader
    faults += spellings
    if any(fault.cause is Cause.MERGE_CONFLICT for fault in spellings):
        return None
    return index


def _no_entries_fault(store: Store, index: Index) -> Fault | None:
    first = ""
    for chunk in chunks_of(store, index):
        first = first or chunk.text.strip()[:100]
        if re.search(paths.IMAGE_ENDING, chunk.text):
            return None
    message = "the file names no image; export or copy it again"
    return no_content_fault(first.encode(), index.path) or Fault(
        message, Cause.NO_ENTRIES, path=index.path
    )
