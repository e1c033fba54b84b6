"""Ids that match each other, but that some loaders cannot use. Each gets one fault for a file."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.coco.document import Document
from dsclean.formats.coco.edits import NumberCategories, NumberImages, NumberTracks
from dsclean.formats.coco.ids import IdLinks, as_integer, spelled
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.integers import int_accepts
from dsclean.text.wording import count, quoted


def id_type_faults(document: Document, data: bytes, links: IdLinks) -> Iterator[Fault]:
    odd_categories, odd_tracks = [], []
    for at in links.with_odd_ids:
        fields = document.annotations.value(data, at)
        if type(fields.get("category_id")) is float:
            odd_categories.append(at)
        if not is_track_number(fields.get("track_id", 0)):
            odd_tracks.append(at)
    if links.odd_image_ids:
        yield _image_fault(document, data, links.odd_image_ids)
    yield from _category_faults(document, data, links, odd_categories)
    if links.of_category_zero and 0 in links.categories:
        yield _zero_fault(document, links)
    if odd_tracks:
        yield _track_fault(document, data, odd_tracks)


def is_track_number(value: object) -> bool:
    return int_accepts(value) if isinstance(value, str) else isinstance(value, int | float)


def _image_fault(document: Document, data: bytes, positions: list[int]) -> Fault:
    images = document.images
    texts = [at for at in positions if isinstance(images.value(data, at)["id"], str)]
    first = (texts or positions)[0]
    example = spelled(images.value(data, first)["id"])
    which = f"{count(len(texts or positions), 'image id')} such as {example}"
    fault = Fault(
        f"{which} cannot be used as a number, which torchvision and DETR need",
        Cause.TEXT_IMAGE_ID,
        images.lines[first],
        document.path,
        edit=NumberImages(old=example, new="a number"),
        does="numbers the images",
    )
    if not texts:
        fault.message = f"{which} cannot be used as the 64-bit integer that this trainer needs"
        is_huge = type(images.value(data, first)["id"]) is int
        fault.cause, fault.variant = Cause.ID_NOT_INTEGER, "huge-image" if is_huge else "image"
    elif len(texts) < len(images):
        fault.message = f"{which} cannot be sorted with the other ids, which are numbers"
        fault.variant = "mixed"
    return fault


def _category_faults(
    document: Document, data: bytes, links: IdLinks, with_point: list[int]
) -> Iterator[Fault]:
    """`with_point` are the annotations whose category_id is a float."""
    if (text := next((id_ for id_ in links.categories if isinstance(id_, str)), None)) is not None:
        example, line = spelled(text), document.categories.lines[0]
    elif with_point:
        example = spelled(document.annotations.value(data, with_point[0])["category_id"])
        line = document.annotations.lines[with_point[0]]
    else:
        return
    message = f"a category id is written as {example}, where this trainer needs an integer"
    fault = Fault(message, Cause.ID_NOT_INTEGER, line, document.path, variant="category")
    numbers = set(map(as_integer, links.categories))
    # New numbers would have to agree between the splits, and with the trainer's config.
    if None in numbers or len(numbers) < len(links.categories):
        fault.message += "; number the categories from 1, in the same way in all splits"
    else:
        fault.edit = NumberCategories(old=example, new="an integer")
        fault.does = "writes the category ids as integers"
    yield fault


def _zero_fault(document: Document, links: IdLinks) -> Fault:
    boxes = links.of_category_zero
    return Fault(
        f"the category {quoted(links.categories[0].name)}, with {count(len(boxes), 'box', 'boxes')}"
        ", has the id 0, which this trainer takes for the background; add 1 to the labels when you "
        "load them",
        Cause.CATEGORY_ID_ZERO,
        document.annotations.lines[boxes[0]],
        document.path,
    )


def _track_fault(document: Document, data: bytes, positions: list[int]) -> Fault:
    example = spelled(document.annotations.value(data, positions[0])["track_id"])
    fault = Fault(
        f"{count(len(positions), 'track id')} such as {example} cannot be read as a number",
        Cause.FIELD_VALUE_REFUSED,
        document.annotations.lines[positions[0]],
        document.path,
        values={"fields": ("track_id",)},
        variant="track-id",
    )
    if "tracks" in document.other_keys:
        fault.message += '; number the tracks, also in the list "tracks"'
    else:
        fault.edit = NumberTracks(positions, old=example, new="a number")
        fault.does = "numbers the tracks"
    return fault
