"""`dsclean.records`: the records that `clean` would keep, without writing a copy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Unpack, cast

from dsclean import limits
from dsclean.api.classes import Classes, find_classes
from dsclean.api.left_out import guard_left_out
from dsclean.api.options import Options, Path, find_dataset
from dsclean.errors import DatasetError, LimitError, StorageError, UsageError
from dsclean.images.probe import Prober
from dsclean.model import records as model
from dsclean.model.boxes import Size
from dsclean.model.edits import repaired_boxes
from dsclean.model.splits import is_selected
from dsclean.scanning.datasets import scan_location
from dsclean.scanning.digests import boxes_digest
from dsclean.scanning.result import Scan
from dsclean.storage import Store

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import numpy as np
    from numpy.typing import NDArray
    from PIL import Image

_FROM_LABELS: Any = None  # the default of a field that a record can work out from its labels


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
    # The classes of the whole dataset, in every split.
    classes: tuple[str, ...] = field(default=_FROM_LABELS, repr=False)
    class_indices: NDArray[np.int64] = _FROM_LABELS  # N: each box's position in `classes`
    flagged: NDArray[np.bool_] = _FROM_LABELS  # N: whether each box is difficult, invalid or crowd

    def __post_init__(self) -> None:
        """A record that was given no classes knows only its own, and by default has no flags."""
        import numpy as np

        own = vars(self)  # the class is frozen
        if self.classes is _FROM_LABELS:
            own["classes"] = tuple(sorted(set(self.labels)))
        if self.class_indices is _FROM_LABELS:
            own["class_indices"] = np.array(list(map(self.classes.index, self.labels)), np.int64)
        if self.flagged is _FROM_LABELS:
            own["flagged"] = np.zeros(len(self.labels), np.bool_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickle a record. Fields that were added after it was pickled get their defaults."""
        vars(self).update(state)
        self.__post_init__()

    def image_bytes(self) -> bytes:
        """Return the image as it is stored, still encoded."""
        if self._embedded is not None:
            return self._embedded
        if self.image_path is None:
            raise StorageError(f"{self.id} has no image")
        try:
            return self._store.read(self.image_path, limits.IMAGE_BYTES)
        except (OSError, LimitError) as error:
            raise StorageError(f"could not read {self.image_path}: {error}") from error

    def image(self) -> Image.Image:
        """Return the image in RGB. It is turned by its EXIF orientation only if `size` says so."""
        from dsclean.images.pillow import load_rgb

        return load_rgb(self.image_bytes(), self.size, self._is_raw, self.id)


def records(
    path: Path | None = None,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Iterator[Record]:
    """Scans the dataset, then yields its records repaired, leaving out quarantined ones.

    Raises DatasetError if an error has no safe remedy, such as a wrong image root. If more
    than `max_quarantine` is left out, it raises DatasetError when that setting was given, and
    otherwise warns.
    """
    location, settings = find_dataset(path, options)
    with ExitStack() as stack:
        scan = stack.enter_context(
            scan_location(location, settings, executor=executor, progress=progress)
        )
        if stuck := [finding for finding in scan.report.errors if finding.remedy is None]:
            raise DatasetError(f"this error has no safe remedy: {stuck[0]}", scan.report)
        guard_left_out(scan)
        classes, open_scan = find_classes(scan), stack.pop_all()

    def stream() -> Iterator[Record | None]:
        with open_scan:
            yield None
            yield from _clean_records(scan, classes)

    started = stream()
    next(started)  # a generator that has started closes the scan even if nobody reads from it
    return cast(Iterator[Record], started)


def _clean_records(scan: Scan, classes: Classes) -> Iterator[Record]:
    import numpy as np

    tree, settings = scan.source.tree, scan.source.settings
    headers = Prober(tree, "header", 0, settings.image_root)
    current, names = scan.reread(), tuple(classes.names)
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
        labels = [box.label.strip() for box in boxes]
        for label in labels:
            if label not in classes.index_of:  # no list has it, but its record is kept
                classes.add(label)
                names = tuple(classes.names)
        yield Record(
            record.id,
            size and (int(size[0]), int(size[1])),
            corners.astype(np.float32),
            labels,
            splits,
            tree.store.real(record.image) if record.image and readable else None,
            tree.store,
            record.image_data,
            record.image_type == "raw",
            names,
            np.array([classes.index_of[label] for label in labels], np.int64),
            np.array([box.flagged for box in boxes], np.bool_),
        )


def _changed(path: str) -> StorageError:
    return StorageError(f"{path} changed after it was checked; call records() again")


def _size(record: model.Record, headers: Prober) -> Size | None:
    """Return the image's size, for a scan that read no images."""
    if record.size and record.size.width > 0 and record.size.height > 0:
        return record.size.width, record.size.height
    image = headers.probe(record) if record.style.space == "normalised" else None
    return image.usual_size if image and image.width else None
