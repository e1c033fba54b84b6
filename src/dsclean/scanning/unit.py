"""One unit of work: read records, probe their images, and run the record rules.

It has no side effects, so it can run anywhere, and twice.
"""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from dsclean.formats.interface import Plan, Unit
from dsclean.images.cache import CacheEntry, DecodeCache
from dsclean.images.probe import Prober
from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox, EditTypes, RenameImage, repaired_boxes
from dsclean.model.faults import Fault
from dsclean.model.findings import Obstacle, Ruling
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, is_selected
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.tallies import Tallies
from dsclean.scanning.digests import boxes_digest, image_identity
from dsclean.scanning.policy import Policy
from dsclean.scanning.record_checks import CheckedRecord, RecordChecker
from dsclean.scanning.scope import with_config_splits
from dsclean.scanning.selection import Selection
from dsclean.scanning.sightings import Sightings
from dsclean.scanning.survey import Candidate
from dsclean.scanning.usage import boxes_by_filter
from dsclean.storage import Store, Tree, paths
from dsclean.workers import heartbeat

_BATCH_RECORDS = 64
_BATCH_BYTES = 4 << 20  # of embedded images


class Job(NamedTuple):
    """What all units of a run share."""

    format: str
    edits: EditTypes
    store: Store
    settings: Settings
    cache_file: str | None = None
    selection: Selection | None = None
    run: int = 0  # tells one run's listings from the next in a long-lived worker
    candidates: tuple[Candidate, ...] = ()  # with no --trainer, the trainers of this format


class Unchecked(Enum):
    """Why an image was not decoded, where no error says so."""

    NOT_FETCHED = "not-fetched"
    TOO_LARGE = "too-large"
    NO_DECODER = "no-decoder"


@dataclass(slots=True)
class UnitResult:
    rulings: list[Ruling] = field(default_factory=list)
    file_faults: list[Fault] = field(default_factory=list)
    tallies: Tallies = field(default_factory=Tallies)
    splits: Counter[Splits] = field(default_factory=Counter)
    unchecked: Counter[Unchecked] = field(default_factory=Counter)
    unreported: Sightings = field(default_factory=dict)
    packed_facts: bytes = b""  # `RecordFacts` as plain tuples, marshalled
    identities: list[int] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    annotation_files: set[str] = field(default_factory=set)
    cache_entries: list[CacheEntry] = field(default_factory=list)
    record_count: int = 0
    box_count: int = 0
    seen: int = 0  # also counts the records that were not selected

    def records(self) -> Iterator[RecordFacts]:
        return map(RecordFacts._make, marshal.loads(self.packed_facts))


_last_tree: tuple[int, Tree] | None = None


def read_unit(job: Job, unit: Unit[Any]) -> Iterator[Record | Fault]:
    job.store.prefetch(unit.files)
    items, scope = unit.read(job.store, unit.work, job.settings), job.settings.scope
    return with_config_splits(items, scope) if scope.narrows else items


def read_records(job: Job, plan: Plan, units: Iterable[int] | None = None) -> Iterator[Record]:
    """Yield the records of these units, or of all units, as they are in the source."""
    wanted = None if units is None else set(units)
    for index, unit in enumerate(plan.units()):
        if wanted is not None and index not in wanted:
            continue
        for item in read_unit(job, unit):
            if isinstance(item, Record) and (job.selection is None or job.selection.covers(item)):
                yield item


def run_unit(job: Job, index: int, unit: Unit[Any], isolate: bool = False) -> UnitResult:
    """With `isolate`, each image is decoded in a process of its own, which may die."""
    tree = _tree(job)
    job, settings = job._replace(store=tree.store), job.settings
    policy = Policy(settings, job.format, job.edits)
    checker, all_facts = RecordChecker(policy, job.candidates), []
    result = UnitResult(unreported=policy.unreported)
    with ExitStack() as stack:
        prober = Prober(tree, settings.images, policy.max_pixels, settings.image_root)
        if job.cache_file:
            prober.cache = stack.enter_context(closing(DecodeCache(job.cache_file)))
            result.cache_entries = prober.cache.new_entries
        if isolate:
            from dsclean.workers.isolated_decoder import IsolatedDecoder

            prober.decode = stack.enter_context(closing(IsolatedDecoder()))
        for record, selected, image in _probed(job, _records(job, unit, result), prober):
            checked = checker.check(record, image, index) if selected else None
            if checked and checked.rulings:
                _check_new_names(checked.rulings, tree)
            facts = _facts(record, image, checked, index)
            if not selected and not settings.scope.covers(record):
                facts = facts._replace(identity=None)  # the trainer never sees it, so it is no copy
            all_facts.append(tuple(facts))
            result.splits[record.splits] += 1
            if record.image or record.boxes or record.image_data:  # not only a line of a list
                result.annotation_files.add(record.path)
            if facts.identity is not None:
                result.identities.append(facts.identity)
            if settings.images != "none":
                result.images += filter(None, (record.image, *filter(paths.is_image, record.files)))
            if checked:
                _add_checked(result, checked)
                if checked.rulings:
                    _add_views(checked, prober)
    result.packed_facts = marshal.dumps(all_facts)
    return result


def _add_checked(result: UnitResult, checked: CheckedRecord) -> None:
    subject, rulings = checked
    result.tallies.add(subject)
    result.record_count += 1
    result.box_count += len(subject.record.boxes)
    result.rulings += rulings
    if (image := subject.image) is None or image.decoded:
        return
    if image.trouble is Cause.IMAGE_NOT_FETCHED:
        result.unchecked[Unchecked.NOT_FETCHED] += 1
    elif not image.decodable:
        result.unchecked[Unchecked.NO_DECODER] += 1
    elif image.digest and all(ruling.rule != "image-too-large" for ruling in rulings):
        result.unchecked[Unchecked.TOO_LARGE] += 1


def _check_new_names(rulings: Iterable[Ruling], tree: Tree) -> None:
    """An image is not renamed if another one has that name, or is going to get it."""
    for ruling in rulings:
        if isinstance(edit := ruling.edit, RenameImage) and ruling.record:
            folder = paths.parent(edit.path)
            same = (
                paths.join(folder, name) for name in tree.with_stem(folder, paths.stem(edit.path))
            )
            if any(paths.is_image(path) and path != ruling.record.image for path in same):
                ruling.remedy, ruling.edit, ruling.obstacle = (
                    "quarantine",
                    None,
                    Obstacle.NAME_TAKEN,
                )


def _add_views(checked: CheckedRecord, prober: Prober) -> None:
    """Give a tiny picture of the image to the faults that ask for one, by an empty `view`."""
    subject, rulings = checked
    asking = [ruling.fault for ruling in rulings if "view" in ruling.fault.values]
    if asking and subject.real and subject.image and subject.image.decoded:
        from dsclean.images.views import view_of

        view = view_of(subject.record, subject.image, prober.tree.store)
        for fault in asking:
            fault.values["view"] = view


def _facts(
    record: Record, image: ImageFacts | None, checked: CheckedRecord | None, unit: int
) -> RecordFacts:
    repaired = record.boxes
    lost: Collection[str] = ()
    if checked and checked.rulings:
        edits = [ruling.edit for ruling in checked.rulings if ruling.edit]
        repaired = repaired_boxes(record.boxes, edits)
        undropped = repaired_boxes(record.boxes, (e for e in edits if not isinstance(e, DropBox)))
        lost = {box.label for box in undropped} - {box.label for box in repaired}
    by_filter = None
    if checked and (loader := checked.subject.settings.loader):
        by_filter = boxes_by_filter(checked.subject, checked.rulings, loader)
    return RecordFacts(
        id=record.id,
        path=record.path,
        at=record.at,
        line=record.line,
        unit=unit,
        splits=record.splits,
        image=record.image,
        files=record.files,
        sequence=record.sequence,
        identity=image_identity(record, image),
        size=checked.subject.real if checked else None,
        crop=record.crop,
        labels={box.label: box.line for box in reversed(repaired)},
        lost_labels=tuple(lost),
        boxes_digest=boxes_digest(repaired),
        selected=checked is not None,
        boxes_by_filter=by_filter,
    )


def _tree(job: Job) -> Tree:
    """Reuse the last unit's tree, so that a large folder is not listed again by each unit."""
    global _last_tree
    last = _last_tree
    if last is None or last[0] != job.run:
        last = _last_tree = job.run, Tree(job.store)
    return last[1]


def _records(job: Job, unit: Unit[Any], result: UnitResult) -> Iterator[Record]:
    for item in read_unit(job, unit):
        heartbeat.beat()
        if isinstance(item, Fault):
            if job.selection is None or job.selection.file_faults:
                result.file_faults.append(item)
            continue
        result.seen += 1
        if job.selection is None or job.selection.covers(item):
            yield item


def _probed(
    job: Job, records: Iterator[Record], prober: Prober
) -> Iterator[tuple[Record, bool, ImageFacts | None]]:
    """Yield each record, whether --split selects it, and the facts about its image.

    In batches: remote images are then fetched together, and reading, decoding and judging each
    keep the processor's caches to themselves for a while.
    """
    settings = job.settings
    while batch := _next_batch(records):
        if job.store.remote and settings.images == "full":
            job.store.prefetch([r.image for r in batch if r.image and prober.may_read(r.image)])
        probed = []
        for record in batch:
            selected, image = is_selected(settings.split, record.splits), None
            if not settings.scope.covers(record):
                selected = False
            elif settings.images != "none":
                image = prober.probe(record, digest_only=not selected)
                heartbeat.beat()
            probed.append((record, selected, image))
        yield from probed


def _next_batch(records: Iterator[Record]) -> list[Record]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.image_data or b"")
        if len(batch) >= _BATCH_RECORDS or size >= _BATCH_BYTES:
            break
    return batch
