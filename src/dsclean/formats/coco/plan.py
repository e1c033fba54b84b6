"""Finds each image's annotations, and hands them to the workers as slices of the file.

Annotations come in any order, so workers could not read their share without each holding the file.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import xxhash

from dsclean import limits
from dsclean.formats.coco.categories import category_faults
from dsclean.formats.coco.detect import annotation_files, is_coco, is_split_file, split_files
from dsclean.formats.coco.document import Document, name_of, parse, require_split_shape
from dsclean.formats.coco.edits import EDITS, SetPaths
from dsclean.formats.coco.files import Files, Index
from dsclean.formats.coco.id_types import id_type_faults
from dsclean.formats.coco.ids import IdLinks, link
from dsclean.formats.coco.image_folders import ImageFolders, find_image_folders, splits_of_file
from dsclean.formats.coco.locate import files_of_image
from dsclean.formats.coco.optional_fields import optional_field_faults
from dsclean.formats.coco.read import Annotation, Context, Image, read
from dsclean.formats.coco.write import write
from dsclean.formats.interface import Plan, Unit, unit_size
from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.formats.shared.label_maps import read_label_list
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import ClassIds, LabelList
from dsclean.model.settings import Settings
from dsclean.model.splits import is_selected
from dsclean.storage import Tree, paths
from dsclean.text.wording import quoted, some

_UNIT_BYTES = limits.MIB


@dataclass(kw_only=True)
class CocoPlan(Plan):
    categories: list[list[str]]  # the names in each file, in the order of their ids, for `records`


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> CocoPlan:
    files, faults = Files(tree, settings), list[Fault]()
    files.whole = focus is None
    for path in _paths(tree, settings, focus):
        found = _add(files, tree, path, settings)
        # A run on one image or one split does not report the faults of other files.
        if (focus is None or path in focus) and is_selected(settings.split, splits_of_file(path)):
            faults += found
    if not any(index.links for index in files.indexes):
        for index in files.indexes:  # with no boxes anywhere, the images can still be checked
            _take_images(index)
    if any(i.document.kind != "instances" and i.document.annotations for i in files.indexes):
        for fault in filter(lambda fault: fault.cause is Cause.TEXT_IMAGE_ID, faults):
            fault.edit, fault.does = None, "cannot number them, because other files use these ids"
    faults += category_faults(files.indexes, settings)
    labels = None
    if settings.labels:
        labels, own = read_label_list(tree.store, settings.labels, settings)
        faults += own
    indexes = [index for index in files.indexes if index.links]
    records = sum(len(index.document.images) for index in indexes)

    def units() -> Iterator[Unit[tuple[Context, list[Image]]]]:
        for index in indexes:
            yield from _units(files, index, labels, settings, unit_size(records, settings))

    return CocoPlan(
        units=units,
        write=partial(write, tree, settings, files),
        edits=EDITS,
        records=records,
        faults=faults,
        image_folders=_image_folders(files),
        skipped=_skipped(files),
        categories=[_category_names(index.links) for index in indexes if index.links],
        empty_splits=_empty_splits(files),
    )


def _paths(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> list[str]:
    if focus is None:
        among_crops = settings.format == "coco"
        found = [*annotation_files(tree, among_crops), *split_files(tree, among_crops)]
        found += settings.scope.files
        return files_without_aliases(tree, dict.fromkeys(found))
    jsons = [p for p in focus if paths.suffix(p) == ".json" and tree.is_file(p)]
    images = {paths.parent(path): path for path in sorted(focus) if paths.is_image(path)}
    near = {path for image in images.values() for path in files_of_image(tree, image)}
    return sorted(near | {p for p in jsons if is_coco(tree.store, p) or is_split_file(tree, p)})


def _add(files: Files, tree: Tree, path: str, settings: Settings) -> list[Fault]:
    content = files.read(path)
    if isinstance(content, Fault):
        return [content]
    data = content.data
    document = parse(path, data)
    if document.intact and document.arrays < {"images", "annotations", "categories"}:
        require_split_shape(document, is_split_file(tree, path))
    if document.intact and not document.images and document.kind != "instances":
        return []
    image_folders = _find_images(tree, document, data, settings)
    index = Index(document, image_folders, xxhash.xxh3_64_intdigest(data))
    files.indexes.append(index)
    faults = [*filter(None, [content.fault]), *document.faults]
    if document.kind == "instances":
        index.links = link(document, data)
        faults += [*index.links.faults, *_name_faults(tree, index)]
        if document.intact:
            faults += optional_field_faults(document, data, index.links)
            faults += id_type_faults(document, data, index.links)
    if document.kind == "images" and image_folders.found:
        _take_images(index)  # test sets are often not downloaded, and no trainer needs them
    return faults


def _find_images(tree: Tree, document: Document, data: bytes, settings: Settings) -> ImageFolders:
    """The folder that a trainer's config gives comes first, if the names lead from there."""

    def from_root(root: str | None) -> ImageFolders:
        names = filter(None, map(name_of, document.images.values(data)))
        return find_image_folders(tree, document.path, names, root)

    configured = settings.scope.files.get(document.path)
    if settings.image_root is None and configured is not None:
        found = from_root(configured)
        if found.found and not found.moved:
            return found
    return from_root(settings.image_root)


def _take_images(index: Index) -> None:
    index.links = IdLinks.of_images(len(index.document.images))


def _name_faults(tree: Tree, index: Index) -> Iterator[Fault]:
    """Report image names that dsclean can follow, but a loader cannot."""
    image_folders, store = index.image_folders, tree.store
    for head, folder in image_folders.folders.items():
        example = image_folders.moved.get(head, head + "…")
        cause = Cause.FOREIGN_PATH
        plain = head.replace("\\", "/").rstrip("/")
        if folder not in image_folders.found or not image_folders.portable(example):
            continue
        if head in image_folders.moved and paths.is_absolute(head):
            if not store.remote and store.real(plain or "/") == store.real(folder):
                continue
            what = f"are paths on another machine; the images are in {folder or '.'}"
        elif head in image_folders.moved and not store.real(folder).endswith(
            "/" + plain.removeprefix("./")
        ):
            what = f"lead nowhere as written; the images are in {folder or '.'}"
        elif "\\" in head:
            cause, what = Cause.BACKSLASH, "have backslashes, which only Windows follows"
        else:
            continue
        yield Fault(
            f"file names such as {quoted(example)} {what}",
            cause,
            index.document.images.lines[0],
            index.document.path,
            edit=SetPaths(old=example, new=image_folders.portable(example)),
            values={"all_records": len(image_folders.folders) == 1},
            does=f"makes them relative to {image_folders.base or 'the dataset'}",
        )
        return


def _empty_splits(files: Files) -> dict[str, str]:
    documents = (index.document for index in files.indexes)
    empty = (d.path for d in documents if d.intact and not (d.images or d.annotations))
    return {split: path for path in empty for split in splits_of_file(path)}


def _image_folders(files: Files) -> list[str]:
    listed = {f for index in files.indexes if index.links for f in index.image_folders.found}
    if not all(index.document.intact for index in files.indexes):
        return []  # the unread part may cover any image
    return sorted(folder for folder in listed if not paths.is_absolute(folder))


def _skipped(files: Files) -> list[str]:
    names = [
        index.document.path
        for index in files.indexes
        if index.document.kind != "instances" and (index.document.annotations or not index.links)
    ]
    return [f"These files hold no boxes, so they were not checked: {some(names)}."] if names else []


def _category_names(links: IdLinks) -> list[str]:
    by_id = sorted(links.categories.items(), key=lambda pair: (len(str(pair[0])), str(pair[0])))
    return list(dict.fromkeys(category.name for _, category in by_id))


def _labels(index: Index, links: IdLinks, settings: Settings) -> LabelList | None:
    """Return the categories as a label list, unless some are only spellings of one name."""
    names = dict.fromkeys(map(str.strip, _category_names(links)))
    plain = {"".join(paths.fold(name).split()) for name in names}
    if settings.rename or not names or len(plain) < len(names):
        return None
    return LabelList(index.document.path, {name: n for n, name in enumerate(names)})


def _units(
    files: Files, index: Index, labels: LabelList | None, settings: Settings, most: int
) -> Iterator[Unit[tuple[Context, list[Image]]]]:
    document, links, data = index.document, index.links, files.content(index).data
    assert links is not None
    names = {id_: own.name for id_, own in links.categories.items() if type(id_) is int}
    context = Context(
        document.path,
        splits_of_file(document.path),
        links.categories,
        labels or _labels(index, links, settings),
        ClassIds("coco", document.path, names, links.group_id),
        complete=document.intact and document.kind == "instances" and not links.unmatched,
        boxless=document.boxless,
        all_categories=document.intact and len(document.categories) > 0 and not links.unnumbered,
        counts_extras=settings.has_task,
    )
    images, entries = document.images, document.annotations
    batch: list[Image] = []
    size = 0
    starts, ends, lines, new_ids = entries.starts, entries.ends, entries.lines, links.new_ids
    for at, image in enumerate(images.values(data)):
        if at in links.repeats:
            continue
        own: list[Annotation] = [
            (n, lines[n], data[starts[n] : ends[n]], new_ids.get(n), n == links.zero)
            for n in links.annotations_of(at)
        ]
        name = name_of(image)
        path = index.image_folders.image(name) if name else None
        batch.append(
            (at, images.lines[at], images.text(data, at), path, links.clashes.get(at), own)
        )
        size += sum([len(annotation[2]) for annotation in own])
        if len(batch) >= most or size >= _UNIT_BYTES:
            yield Unit(read, (context, batch))
            batch, size = [], 0
    if batch:
        yield Unit(read, (context, batch))
