"""Makes the pictures of a record: its thumbnail, and close-ups of the boxes that matter."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from math import isfinite
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.images.probe import Prober
from dsclean.images.thumbnail import CloseUp, Thumbnail, close_ups, raw_thumbnail, thumbnail
from dsclean.model.boxes import Size
from dsclean.model.records import Key, Record
from dsclean.rules.subject import make_subject
from dsclean.scanning.result import Scan
from dsclean.text.encodings import LFS_POINTER

_NEVER_DECODED = {
    "decoder-crash": "Crashes the decoder",
    "image-too-large": "Too large to decode",
    "image-not-fetched": "Image not fetched",
}


class Exhibit(NamedTuple):
    record: Record  # without its embedded image
    thumbnail: Thumbnail
    size: Size | None  # the one that the rules used
    declared: Size | None
    is_turned: bool  # the boxes were drawn on the image as its EXIF orientation turns it
    close_ups: Mapping[int | None, CloseUp | None] = {}  # by `Box.at`


class Images:
    """It reads and decodes only what the scan was allowed to."""

    def __init__(self, scan: Scan) -> None:
        self._settings = settings = scan.source.settings
        self._sizes_allowed = scan.policy.min_side, scan.policy.max_pixels
        self._prober = Prober(
            scan.source.tree, settings.images, scan.policy.max_pixels, settings.image_root
        )
        barred = {
            e.key: _NEVER_DECODED[e.finding.rule]
            for e in scan.evidence
            if e.key and e.finding.rule in _NEVER_DECODED
        }
        self._barred: dict[Key | str, str] = dict(barred.items())
        if not barred:
            return
        for row in scan.records():
            if row.image and row.key in barred:  # another record may name the same file
                self._barred[row.image] = barred[row.key]

    def exhibit(self, record: Record, marked: Collection[int | None]) -> Exhibit:
        """The boxes whose `at` is among the `marked` get a close-up."""
        data = self._read(record.key, record.image, record.image_data)
        small = self._thumbnail(data, record)
        facts = small.facts
        subject = make_subject(record, facts, self._settings, self._sizes_allowed)
        turned = facts is not None and subject.real not in (None, (facts.width, facts.height))
        light = replace(record, image_data=None)
        exhibit = Exhibit(light, small, subject.size, subject.declared, turned)
        if isinstance(data, str) or not (facts and small.stored and has_boxes_in_image(record)):
            return exhibit
        width, height = (facts.height, facts.width) if turned else (facts.width, facts.height)
        x, y = (width, height) if record.style.space == "normalised" else (1, 1)
        boxes = {
            box.at: corners
            for box in record.boxes
            if box.at in marked
            and all(map(isfinite, corners := (box.x1 * x, box.y1 * y, box.x2 * x, box.y2 * y)))
        }
        cut = close_ups(data, facts, list(boxes.values()), turned=turned)
        return exhibit._replace(close_ups=dict(zip(boxes, cut, strict=True)))

    def of_file(self, path: str) -> Thumbnail:
        return self._thumbnail(self._read(path, path))

    def _thumbnail(self, data: bytes | str, record: Record | None = None) -> Thumbnail:
        if isinstance(data, str):
            return Thumbnail(why_not=data)
        if record and record.image_data is not None and record.image_type == "raw":
            width, height = record.size[:2] if record.size else (0, 0)
            return raw_thumbnail(data, width, height, self._prober.max_pixels)
        return thumbnail(data, self._prober.max_pixels)

    def _read(self, key: Key | str, path: str | None, embedded: bytes | None = None) -> bytes | str:
        """Return the image's bytes, or else the words that say why there are none."""
        if self._prober.depth == "none":
            return "Images were not read"
        if why_not := self._barred.get(key) or self._barred.get(path or ""):
            return why_not
        if embedded is not None:
            return embedded
        if not path:
            return "No image"
        if not self._prober.may_read(path):
            return "Outside the dataset"
        try:
            data = self._prober.tree.store.read(path, limits.IMAGE_BYTES)
        except FileNotFoundError:
            return "Image missing"
        except (OSError, LimitError):
            return "Cannot be read"
        return "Image not fetched" if data.startswith(LFS_POINTER) else data


def has_boxes_in_image(record: Record) -> bool:
    """False for a crop, whose box is in the frame that it was cut from."""
    return record.style.space != "source" and not record.crop
