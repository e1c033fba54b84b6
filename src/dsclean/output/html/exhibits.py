"""Reads the source again, for the statistics and for the records that get a picture."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.images.probe import Prober
from dsclean.images.thumbnail import Thumbnail, raw_thumbnail, thumbnail
from dsclean.model.findings import Evidence
from dsclean.model.records import Key, Record
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.result import Scan
from dsclean.scanning.statistics import Statistics, count_statistics
from dsclean.storage import paths
from dsclean.text.encodings import LFS_POINTER

MOST_COMPANIONS = 3  # other members of a group that are shown beside a record
_NEVER_DECODED = {
    "decoder-crash": "Crashes the decoder",
    "image-too-large": "Too large to decode",
    "image-not-fetched": "Image not fetched",
}


class Exhibit(NamedTuple):
    record: Record  # without its embedded image
    thumbnail: Thumbnail


class Images:
    """Makes thumbnails. It reads and decodes only what the scan was allowed to."""

    def __init__(self, scan: Scan) -> None:
        settings = scan.source.settings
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

    def of_record(self, record: Record) -> Thumbnail:
        most = self._prober.max_pixels
        if record.image_data is None and record.image:
            return self.of_file(record.image)
        if self._prober.depth == "none":
            return Thumbnail(why_not="Images were not read")
        if record.key in self._barred:
            return Thumbnail(why_not=self._barred[record.key])
        if record.image_data is None:
            return Thumbnail(why_not="No image")
        if record.image_type == "raw":
            width, height = record.size[:2] if record.size else (0, 0)
            return raw_thumbnail(record.image_data, width, height, most)
        return thumbnail(record.image_data, most)

    def of_file(self, path: str) -> Thumbnail:
        if self._prober.depth == "none":
            return Thumbnail(why_not="Images were not read")
        if path in self._barred:
            return Thumbnail(why_not=self._barred[path])
        if not self._prober.may_read(path):
            return Thumbnail(why_not="Outside the dataset")
        try:
            data = self._prober.tree.store.read(path, limits.IMAGE_BYTES)
        except FileNotFoundError:
            return Thumbnail(why_not="Image missing")
        except (OSError, LimitError):
            return Thumbnail(why_not="Cannot be read")
        if data.startswith(LFS_POINTER):
            return Thumbnail(why_not="Image not fetched")
        return thumbnail(data, self._prober.max_pixels)


def companions(scan: Scan, pictured: list[Evidence]) -> dict[tuple[Key, str], list[Key]]:
    """Return the keys of each finding's `related` records, by the finding's record and rule."""
    grouped = [e for e in pictured if e.key and e.finding.related]
    if not grouped:
        return {}
    ids = {name for e in grouped for name in e.finding.related[:MOST_COMPANIONS]}
    keys = {e.key for e in grouped}
    named: dict[str, list[RecordFacts]] = {}
    identities: dict[Key, int | None] = {}
    for row in scan.records():
        if row.id in ids:
            named.setdefault(row.id, []).append(row)
        if row.key in keys:
            identities[row.key] = row.identity
    found: dict[tuple[Key, str], list[Key]] = {}
    for evidence in grouped:
        assert evidence.key
        chosen = found[evidence.key, evidence.finding.rule] = []
        for name in evidence.finding.related[:MOST_COMPANIONS]:
            # Ids can repeat, as in two COCO files. Prefer the record with the same image.
            rows = [row for row in named.get(name, ()) if row.key not in (evidence.key, *chosen)]
            same = [row for row in rows if row.identity == identities.get(evidence.key)]
            chosen += [row.key for row in (same or rows)[:1]]
    return found


def image_paths(scan: Scan) -> dict[Key, str]:
    """Return the image paths of records that have a finding, and an id that is not a path."""
    blamed = {evidence.key for evidence in scan.evidence}
    return {
        row.key: row.image
        for row in scan.records()
        if row.key in blamed
        and row.image
        and row.id not in (row.path, row.image)
        and not paths.is_absolute(row.image)
    }


def gather(scan: Scan, images: Images, wanted: set[Key]) -> tuple[Statistics, dict[Key, Exhibit]]:
    exhibits = {}

    def visit(record: Record) -> None:
        if record.key in wanted:
            picture = images.of_record(record)
            exhibits[record.key] = Exhibit(replace(record, image_data=None), picture)

    return count_statistics(scan, visit), exhibits


def lone_image(evidence: Evidence) -> str | None:
    """Return the image's path, if the finding is on an image that belongs to no record."""
    path = evidence.finding.path
    return path if evidence.key is None and path and paths.is_image(path) else None
