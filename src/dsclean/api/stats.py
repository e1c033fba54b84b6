"""`dsclean.stats`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from dsclean.api.options import Options, Path, find_dataset
from dsclean.errors import UsageError
from dsclean.model.splits import in_usual_order
from dsclean.scanning.datasets import scan_datasets
from dsclean.scanning.result import Scan
from dsclean.scanning.statistics import Statistics, count_statistics
from dsclean.stats_report import (
    Amount,
    BoxSizes,
    ClassStats,
    DatasetStats,
    ImageSize,
    ImageSizes,
    SplitStats,
    Stats,
)
from dsclean.text.wording import count, some

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_SIZES = 10


def stats(
    path: Path | None = None,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Stats:
    """Counts the classes of each split, and measures the images and boxes, as they are now.

    `path` may be left out if `trainer` is the trainer's own config. Of each image, only the
    header is read.
    """
    location, settings = find_dataset(path, options)
    if settings.images == "full":
        settings = replace(settings, images="header")
    with scan_datasets(location, settings, executor=executor, progress=progress) as scans:
        reports = scans.report.datasets or (scans.report,)
        empty = (own for own in reports if not own.records and own.errors)
        failures = [f"{own.title} could not be read: {own.errors[0]}" for own in empty]
        failures += scans.report.failures
        if not (datasets := [_dataset_stats(scan) for scan in scans.each if scan.report.records]):
            raise UsageError(failures[0])
        return Stats(datasets, failures)


def _dataset_stats(scan: Scan) -> DatasetStats:
    counted = count_statistics(scan)
    splits, boxes = in_usual_order(counted.records), Counter[str]()
    for (_, split), number in counted.by_split.items():
        boxes[split] += number
    labels = sorted(counted.before, key=lambda label: (-counted.before[label], label))
    commonest = counted.sizes.most_common(_MOST_SIZES)
    small, medium, large = counted.box_areas
    return DatasetStats(
        format=scan.source.format.name,
        root=scan.report.root,
        home=scan.source.home,
        records=counted.record_count,
        boxes=counted.before.total(),
        backgrounds=counted.background_count,
        flagged=counted.flagged,
        sequences=len(counted.sequences),
        splits={
            split: SplitStats(counted.records[split], boxes[split], counted.backgrounds[split])
            for split in splits
        },
        classes={
            label: _class_stats(counted, label, splits)
            for label in [*labels, *counted.unused_classes()]
        },
        image_sizes=ImageSizes(
            len(counted.sizes),
            [ImageSize(_plain(width), _plain(height), n) for (width, height), n in commonest],
            counted.image_sides.distribution(),
            counted.megapixels.distribution(),
        ),
        box_sizes=BoxSizes(small, medium, large, counted.box_sides.distribution()),
        boxes_per_image=counted.box_counts.distribution(),
        notices=list(_notices(scan, counted)),
    )


def _class_stats(counted: Statistics, label: str, splits: list[str]) -> ClassStats:
    by_split = {
        split: Amount(counted.records_by_split[label, split], counted.by_split[label, split])
        for split in splits
    }
    return ClassStats(counted.records_by_label[label], counted.before[label], by_split)


def _plain(side: float) -> float:
    """Return 640 for a declared 640.0, as for a size that was read from the image."""
    return int(side) if side == int(side) else side


def _notices(scan: Scan, counted: Statistics) -> Iterator[str]:
    if counted.records.total() > counted.record_count:
        yield "A record that is in several splits counts in each of them."
    if scan.source.settings.images == "none" and counted.sizes:
        yield "Image sizes are the declared ones (--images none)."
    if unsized := counted.record_count - counted.sizes.total():
        yield f"The image's size is not known for {count(unsized, 'record')}."
    if unsized := counted.before.total() - sum(counted.box_areas):
        yield f"The size in pixels is not known for {count(unsized, 'box')}."
    if counted.incomplete:
        yield (
            f"The boxes of {count(counted.incomplete, 'record')} are unknown or only partly read, "
            "so boxes per image leaves them out."
        )
    if rules := dict.fromkeys(finding.rule for finding in scan.report.errors):
        yield f"Errors may affect these numbers ({some(rules)}): run dsclean scan."
