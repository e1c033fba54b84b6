"""The ids that tie annotations to images and categories, and what is wrong with them."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal, NamedTuple

import msgspec

from dsclean.formats.coco.document import Document, fields_of, name_of
from dsclean.formats.coco.edits import DropEntries, NumberIds
from dsclean.formats.coco.fast_path import usual_ids
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault, Values
from dsclean.text.wording import count, quoted, short, some

Id = int | float | str
_MOST_LISTED = 20  # absent images; more than this share one cause and one finding
_TOO_LARGE = 1 << 63  # for a tensor
_DENSE_IDS = 1 << 25


class Category(NamedTuple):
    id: Id
    name: str
    keypoints: int


class _Ids(msgspec.Struct, gc=False):
    id: Any = None
    image_id: Any = None
    area: Any = None
    iscrowd: Any = None
    ignore: Any = None
    category_id: Any = None
    track_id: Any = 0


_decode_ids = msgspec.json.Decoder(_Ids).decode


@dataclass(slots=True)
class IdLinks:
    """The links between images, annotations and categories, by their positions in the arrays."""

    first: array[int]  # each image's first annotation, or -1
    following: array[int]  # the next annotation of the same image, or -1
    categories: dict[Id, Category] = field(default_factory=dict)
    group_id: int | None = None  # Roboflow's first category is the supercategory of the others
    clashes: dict[int, str] = field(default_factory=dict)  # image -> another with its id
    repeats: set[int] = field(default_factory=set)  # image entries that merely repeat another
    new_ids: dict[int, int] = field(default_factory=dict)  # for annotations that need one
    # Annotations whose optional fields may be unusable.
    odd: array[int] = field(default_factory=lambda: array("i"))
    odd_image_ids: list[int] = field(default_factory=list)  # images whose id is no 64-bit integer
    # Annotations whose category_id or track_id is not an integer.
    with_odd_ids: array[int] = field(default_factory=lambda: array("i"))
    of_category_zero: array[int] = field(default_factory=lambda: array("i"))  # annotations
    zero: int = -1  # the annotation that is the first to have id 0
    unnumbered: bool = False  # a category lacks its id, so annotations may mean it
    unmatched: bool = False  # no annotation has an image, so the images only look empty
    faults: list[Fault] = field(default_factory=list)

    @classmethod
    def of_images(cls, images: int, annotations: int = 0) -> IdLinks:
        return cls(array("i", [-1]) * images, array("i", [-1]) * annotations)

    def annotations_of(self, image: int) -> list[int]:
        found, at, following = [], self.first[image], self.following
        while at >= 0:
            found.append(at)
            at = following[at]
        return found

    def add(self, annotation: int, image: int, last: array[int]) -> None:
        """Link an annotation to its image. `last` has each image's latest annotation, or -1."""
        if last[image] < 0:
            self.first[image] = annotation
        else:
            self.following[last[image]] = annotation
        last[image] = annotation


def is_id(value: object) -> bool:
    return type(value) in (int, str) or (type(value) is float and isfinite(value))


def other_spelling(value: object) -> Id | None:
    """Return 3 for "3" and the reverse. They look alike, but loaders treat them as different."""
    if isinstance(value, str):
        return int(value) if value.isdecimal() and len(value) < 100 else None
    return str(value) if type(value) is int else None


def as_integer(value: object) -> int | None:
    """Return 3 for 3, 3.0 and "3". Return None for any value that no 64-bit integer equals."""
    number = other_spelling(value) if isinstance(value, str) else value
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    return number if type(number) is int and abs(number) < _TOO_LARGE else None


def spelled(value: object) -> str:
    return short(json.dumps(value, ensure_ascii=False), 60)


def link(document: Document, data: bytes) -> IdLinks:
    links = IdLinks.of_images(len(document.images), len(document.annotations))
    _read_categories(document, data, links)
    orphans = _read_annotations(document, data, links, _read_images(document, data, links))
    links.unmatched = sum(map(len, orphans.values())) == len(document.annotations) > 0
    if document.intact:
        links.faults += _orphan_faults(document, data, orphans, links.unmatched)
    return links


def _repeat_fault(
    document: Document, name: Literal["images", "categories"], at: int, what: str
) -> Fault:
    edit = DropEntries(name, [at], old=what)
    line = getattr(document, name).lines[at]
    message = f"{what} is listed twice"
    return Fault(
        message, Cause.ENTRY_REPEATED, line, document.path, edit=edit, does="drops the repeat"
    )


def _read_categories(document: Document, data: bytes, links: IdLinks) -> None:
    path, known = document.path, links.categories
    for at, entry in enumerate(document.categories.values(data)):
        id_, name, line = entry.get("id"), entry.get("name"), document.categories.lines[at]
        values = Values(written=(spelled(id_), spelled(name)))
        if id_ is None or not is_id(id_):
            message = f"a category has no usable id: {spelled(entry)}; give it one"
            links.faults.append(
                Fault(message, Cause.CATEGORY_INCOMPLETE, line, path, values=values)
            )
            links.unnumbered = True
            continue
        if name is None:
            message = f"category {spelled(id_)} has no name; give it one"
            links.faults.append(
                Fault(message, Cause.CATEGORY_INCOMPLETE, line, path, values=values)
            )
        if 0 in known and entry.get("supercategory") == known[0].name:
            links.group_id = 0
        points = entry.get("keypoints")
        label = str(id_ if name is None else name)
        category = Category(id_, label, len(points) if isinstance(points, list) else 0)
        if id_ not in known:
            known[id_] = category
        elif known[id_] == category:
            what = f"category {spelled(id_)} ({short(label)})"
            links.faults.append(_repeat_fault(document, "categories", at, what))
        else:
            message = (
                f"category id {spelled(id_)} is given to {quoted(known[id_].name)} and to "
                f"{quoted(label)}, and it is unknown which is meant; give each its own id"
            )
            links.faults.append(Fault(message, Cause.CATEGORY_ID_TWICE, line, path, values=values))
    if document.intact and document.annotations and not document.categories:
        message = "the file has annotations but no categories; add an id and a name for each class"
        links.faults.append(Fault(message, Cause.LABEL_LIST_EMPTY, path=path))


def _read_images(document: Document, data: bytes, links: IdLinks) -> dict[Id, int]:
    images = document.images
    positions: dict[Id, int] = {}
    for at, entry in enumerate(images.values(data)):
        if not is_id(entry.get("id")):
            continue
        if type(entry["id"]) is not int or abs(entry["id"]) >= _TOO_LARGE:
            links.odd_image_ids.append(at)
        if (first := positions.setdefault(entry["id"], at)) == at:
            continue
        earlier = images.value(data, first)
        if name_of(entry) and all(
            entry.get(key) == earlier.get(key)
            for key in ("file_name", "coco_url", "width", "height")
        ):
            links.repeats.add(at)
            what = f"image {spelled(entry['id'])} ({short(name_of(entry))})"
            links.faults.append(_repeat_fault(document, "images", at, what))
        else:
            links.clashes[at] = name_of(earlier) or f"images[{first}]"
            links.clashes.setdefault(first, name_of(entry) or f"images[{at}]")
    return positions


def _read_annotations(
    document: Document, data: bytes, links: IdLinks, images: dict[Id, int]
) -> dict[Id | None, array[int]]:
    """Link annotations to images. Return those that have no image, by their `image_id`."""
    entries, last = document.annotations, array("i", [-1]) * len(document.images)
    orphans: dict[Id | None, array[int]] = {}
    # A set of millions of ids would be larger than the file, so small ids get one byte each.
    small, others = bytearray(), set[Id]()
    highest, worded, unnumbered = 0, array("i"), array("i")
    for at, usual in enumerate(usual_ids(entries, data)):
        is_new = usual and usual.id < len(small) and not small[usual.id]
        if usual and is_new and (image := images.get(usual.image_id)) is not None:
            links.add(at, image, last)
            small[usual.id] = 1
            if usual.id > highest:
                highest = usual.id
            if not usual.category_id:
                links.of_category_zero.append(at)
            continue
        start, end = entries.starts[at], entries.ends[at]
        try:
            ids = _decode_ids(data[start:end])
            id_, image_id, category_id, track = ids.id, ids.image_id, ids.category_id, ids.track_id
            if not (ids.iscrowd in (0, 1) and ids.area > 0) or ids.ignore:
                links.odd.append(at)
        except (ValueError, TypeError):
            links.odd.append(at)
            fields = fields_of(data[start:end])
            id_, image_id = fields.get("id"), fields.get("image_id")
            category_id, track = fields.get("category_id"), fields.get("track_id", 0)
        if type(category_id) is not int or type(track) is not int:
            links.with_odd_ids.append(at)
        if category_id == 0:
            links.of_category_zero.append(at)
        image_id = image_id if is_id(image_id) else None
        image = images.get(image_id)  # type: ignore[arg-type]
        if image is None and (image := images.get(other_spelling(image_id))) is None:  # type: ignore[arg-type]
            orphans.setdefault(image_id, array("i")).append(at)
        else:
            links.add(at, image, last)
        if type(id_) is float and id_.is_integer():
            id_ = int(id_)
        if type(id_) is int and 0 <= id_ < _DENSE_IDS:
            if id_ >= len(small):
                small += bytes(min(id_ + 4096, _DENSE_IDS) - len(small))
            taken, small[id_] = bool(small[id_]), 1
        elif not (taken := not is_id(id_) or id_ in others):
            others.add(id_)
        number = other_spelling(id_) if type(id_) is str else id_
        if type(number) is int:
            highest = max(highest, number)
        if taken or (number == 0 and links.zero < 0):
            links.zero = links.zero if taken else at
            unnumbered.append(at)
        elif number is None:
            worded.append(at)
    links.new_ids = {at: new for new, at in enumerate(unnumbered, highest + 1)}
    if worded:
        links.faults.append(_worded_fault(document, data, worded, highest + 1 + len(unnumbered)))
    return orphans


def _worded_fault(document: Document, data: bytes, worded: array[int], free: int) -> Fault:
    example = spelled(document.annotations.value(data, worded[0])["id"])
    return Fault(
        f"{count(len(worded), 'annotation id')} such as {example} cannot be read as a number, "
        "which COCO's evaluation needs",
        Cause.TEXT_ID,
        document.annotations.lines[worded[0]],
        document.path,
        edit=NumberIds(worded, free, old=example, new=str(free)),
        does="numbers them",
    )


def _orphan_faults(
    document: Document, data: bytes, orphans: dict[Id | None, array[int]], unmatched: bool
) -> Iterator[Fault]:
    entries, path = document.annotations, document.path
    if "images" not in document.arrays and entries:
        message = 'the file has annotations but no "images" list; export it again'
        yield Fault(message, Cause.NO_ENTRIES, path=path)
        return
    if unmatched:
        # Dropping them all would turn every image into a background.
        example = spelled(entries.value(data, 0).get("image_id"))
        message = (
            f"no annotation has the id of an image in the file (the first of {len(entries):,} has "
            f"image_id {example}); correct the script that wrote them"
        )
        yield Fault(message, Cause.IMAGE_ID_UNKNOWN, entries.lines[0], path)
        return
    groups = [
        (Cause.IMAGE_ID_UNKNOWN, ats, f"image_id {spelled(id_)}, which no image has")
        for id_, ats in orphans.items()
        if id_ is not None
    ]
    if len(groups) > _MOST_LISTED:
        ids = some(spelled(id_) for id_ in orphans if id_ is not None)
        merged = array("i", sorted(at for _, ats, _ in groups for at in ats))
        groups = [(Cause.IMAGE_ID_UNKNOWN, merged, f"an image_id that no image has ({ids})")]
    if None in orphans:
        groups.append((Cause.VALUE_MISSING, orphans[None], "no usable image_id"))
    for cause, ats, what in groups:
        several = len(ats) > 1
        first = entries.value(data, ats[0])
        who = count(len(ats), "annotation") if several else called(first)
        old = f"{who} with {what}" if several else described(entries.text(data, ats[0]))
        yield Fault(
            f"{who} {'have' if several else 'has'} {what}",
            cause,
            entries.lines[ats[0]],
            path,
            edit=DropEntries("annotations", ats, old=old),
            does="drops them" if several else "drops it",
            weight=len(ats),
        )


def called(annotation: dict[str, Any]) -> str:
    id_ = annotation.get("id")
    return f"annotation {spelled(id_)}" if is_id(id_) else "an annotation"


def described(entry: bytes) -> str:
    """Return an entry as one line for changes.jsonl, without its long lists of points."""
    fields = {k: v for k, v in fields_of(entry).items() if k not in ("segmentation", "keypoints")}
    whole = json.dumps(fields, ensure_ascii=False) if fields else entry.decode(errors="replace")
    return short(whole, 400)
