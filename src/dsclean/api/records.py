"""`dsclean.records`: the records that `clean` would keep, without writing a copy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Unpack, cast

from dsclean import limits
from dsclean.api.options import Options, Path, as_location
from dsclean.config.load import load_settings
from dsclean.errors import DatasetError, LimitError, StorageError, UsageError
from dsclean.images.probe import Prober
from dsclean.model import records as model
from dsclean.model.boxes import Size
from dsclean.model.edits import repaired_boxes
from dsclean.model.splits import is_selected
from dsclean.scanning.digests import boxes_digest
from dsclean.scanning.result import Scan
from dsclean.scanning.run import scan_location
from dsclean.storage import Store

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import numpy as np
    from numpy.typing import NDArray
    from PIL import Image


@dataclass(frozen=True, eq=False)
class Record:
    """A clean record. It can be pickled, and so be sent to data-loader workers."""

    id: str
    size: tuple[int, int] | None  # width and height; None if no image was read and none declared
    boxes: NDArray[np.float32]  # N×4: xmin, ymin, xmax, ymax in pixels
    labels: list[str]
    splits: tuple[str, ...]
    image_path: str | None  # absolute, or a URL; None if the image is embedded
    _store: Store = field(repr=False)
    _embedded: bytes | None = field(repr=False)
    _is_raw: bool = field(repr=False)

    def image_bytes(self) -> bytes:
        """The image as stored, still encoded."""
        if self._embedded is not None:
            return self._embedded
        if self.image_path is None:
            raise StorageError(f"{self.id} has no image")
        try:
            return self._store.read(self.image_path, limits.IMAGE_BYTES)
        except (OSError, LimitError) as error:
            raise StorageError(f"could not read {self.image_path}: {error}") from error

    def image(self) -> Image.Image:
        """Decoded to RGB, and turned by its EXIF orientation only if `size` says so."""
        from dsclean.images.pillow import load_rgb

        return load_rgb(self.image_bytes(), self.size, self._is_raw, self.id)


def records(
    path: Path,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Iterator[Record]:
    """Scans the dataset, then yields its records repaired, leaving out quarantined ones.

    Raises DatasetError if an error has no safe remedy, such as a wrong image root.
    """
    location = as_location(path)
    settings = load_settings(location, options)

    def stream() -> Iterator[Record | None]:
        with scan_location(location, settings, executor=executor, progress=progress) as scan:
            if stuck := [finding for finding in scan.report.errors if finding.remedy is None]:
                raise DatasetError(f"this error has no safe remedy: {stuck[0]}", scan.report)
            yield None
            yield from _clean_records(scan)

    started = stream()
    next(started)  # so that a wrong path raises here, and not in the training loop
    return cast(Iterator[Record], started)


def _clean_records(scan: Scan) -> Iterator[Record]:
    import numpy as np

    tree, settings = scan.source.tree, scan.source.settings
    headers = Prober(tree, "header", 0, settings.image_root)
    current = scan.reread()
    for facts in scan.records():
        record = next(current, None)
        if record is None or record.key != facts.key:
            raise _changed(facts.path)
        outcome = scan.outcomes.get(record.key)
        if not facts.selected or (outcome and outcome.quarantined):
            continue
        if not record.complete and not record.boxes and not record.crop:
            continue  # not annotated, as in a test split, which is not the same as a background
        edits, unlisted = (outcome.edits, outcome.unlisted) if outcome else ((), {})
        splits = tuple(split for split in record.splits if split not in unlisted)
        if unlisted and not is_selected(settings.split, splits):
            continue
        boxes, size = repaired_boxes(record.boxes, edits), facts.size or _size(record, headers)
        if boxes_digest(boxes) != facts.boxes_digest:
            raise _changed(facts.path)
        corners = np.array([box.corners for box in boxes], np.float64).reshape(-1, 4)
        if record.style.space == "normalised" and boxes:
            if size is None:
                raise UsageError(f"{record.id} has normalised boxes, which need its image's size")
            corners *= [*size, *size]
        readable = record.image is not None and headers.may_read(record.image)
        yield Record(
            record.id,
            size and (int(size[0]), int(size[1])),
            corners.astype(np.float32),
            [box.label.strip() for box in boxes],
            splits,
            tree.store.real(record.image) if record.image and readable else None,
            tree.store,
            record.image_data,
            record.image_type == "raw",
        )


def _changed(path: str) -> StorageError:
    return StorageError(f"{path} changed after it was checked; call records() again")


def _size(record: model.Record, headers: Prober) -> Size | None:
    """For a scan that read no images."""
    if record.size and record.size.width > 0 and record.size.height > 0:
        return record.size.width, record.size.height
    image = headers.probe(record) if record.style.space == "normalised" else None
    return (image.width, image.height) if image and image.width else None
