"""One unit of work: read records, probe their images, and run the record rules.

It has no side effects, so it can run anywhere, and twice.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from enum import Enum
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from dsclean import workers
from dsclean.formats.interface import Plan, Unit
from dsclean.images.cache import CacheEntry, DecodeCache
from dsclean.images.probe import Prober
from dsclean.model.causes import Cause
from dsclean.model.edits import EditTypes, RenameImage
from dsclean.model.faults import Fault
from dsclean.model.findings import Obstacle, Ruling
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, is_selected
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.tallies import Tallies
from dsclean.scanning.facts import FactColumns, unpack_facts
from dsclean.scanning.policy import Policy
from dsclean.scanning.record_checks import CheckedBatch, CheckedRecord, RecordChecker
from dsclean.scanning.scope import with_config_splits
from dsclean.scanning.selection import Selection
from dsclean.scanning.sightings import Sightings
from dsclean.scanning.survey import Candidate
from dsclean.storage import Store, Tree, paths
from dsclean.workers import heartbeat

if TYPE_CHECKING:
    from dsclean.scanning.record_runs import SoundRun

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
    fingerprints: bool = False  # whether a rule looks for look-alike images


class Unchecked(Enum):
    """Why an image was not fully checked, where no error says so."""

    NOT_FETCHED = "not-fetched"
    TOO_LARGE = "too-large"
    NO_DECODER = "no-decoder"
    NO_STRICT_DECODER = "no-strict-decoder"


@dataclass(slots=True, eq=False, repr=False)
class UnitResult:
    rulings: list[Ruling] = field(default_factory=list)
    file_faults: list[Fault] = field(default_factory=list)
    tallies: Tallies = field(default_factory=Tallies)
    splits: Counter[Splits] = field(default_factory=Counter)
    unchecked: Counter[Unchecked] = field(default_factory=Counter)
    unreported: Sightings = field(default_factory=dict)
    packed_facts: bytes = b""  # see `FactColumns`
    identities: list[int] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    annotation_files: set[str] = field(default_factory=set)
    cache_entries: list[CacheEntry] = field(default_factory=list)
    record_count: int = 0
    box_count: int = 0
    seen: int = 0  # also counts the records that were not selected

    def records(self) -> Iterator[RecordFacts]:
        return map(RecordFacts._make, unpack_facts(self.packed_facts))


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
    checker, facts = (
        RecordChecker(policy, job.candidates),
        FactColumns(index, settings, job.fingerprints),
    )
    result = UnitResult(unreported=policy.unreported)
    with ExitStack() as stack:
        prober = Prober(tree, settings.images, policy.max_pixels, settings.image_root)
        prober.fingerprints = job.fingerprints
        if job.cache_file:
            prober.cache = stack.enter_context(closing(DecodeCache(job.cache_file)))
            result.cache_entries = prober.cache.new_entries
        if isolate:
            from dsclean.workers.isolated_decoder import IsolatedDecoder

            prober.decode = stack.enter_context(closing(IsolatedDecoder()))
        elif settings.scheduler:
            from dsclean.workers.isolated_decoder import decode_with_time_limit

            prober.decode = decode_with_time_limit
        elif workers.decode_in_child:
            prober.decode = workers.decode_in_child
        for records in _batches(job, _items(job, unit, checker), result):
            if not isinstance(records, list):
                _add_run(result, records)
                facts.add_run(*records)
                continue
            images, selected = _probed(job, records, prober)
            checked = checker.check_all(
                list(compress(records, selected)), list(compress(images, selected)), index
            )
            for own in checked.with_rulings:
                _check_new_names(own.rulings, tree)
                _add_views(own, prober)
            _add_checked(result, checked)
            _add_records(result, records, settings)
            facts.add(records, images, selected, checked)
    result.packed_facts, result.identities = facts.packed(), facts.identities()
    return result


def _add_run(result: UnitResult, sound: SoundRun) -> None:
    records = len(sound.run.ids)
    result.tallies.add_all([sound.subject] * records)
    result.splits[sound.run.splits] += records
    result.annotation_files.add(sound.run.path)
    result.seen += records
    result.record_count += records
    result.box_count += records


def _add_records(result: UnitResult, records: list[Record], settings: Settings) -> None:
    result.splits.update([record.splits for record in records])
    # A record with none of these is only a line of a list.
    result.annotation_files |= {r.path for r in records if r.image or r.boxes or r.image_data}
    if settings.images != "none":
        result.images += [record.image for record in records if record.image]
        result.images += [file for r in records for file in r.files if paths.is_image(file)]


def _add_checked(result: UnitResult, checked: CheckedBatch) -> None:
    subjects = checked.subjects
    result.tallies.add_all(subjects)
    result.record_count += len(subjects)
    result.box_count += sum([len(subject.record.boxes) for subject in subjects])
    result.rulings += [ruling for own in checked.with_rulings for ruling in own.rulings]
    for subject, rulings in zip(subjects, checked.rulings, strict=True):
        if (image := subject.image) is None:
            continue
        if image.decoded:
            if image.is_partly_checked:
                result.unchecked[Unchecked.NO_STRICT_DECODER] += 1
        elif image.trouble is Cause.IMAGE_NOT_FETCHED:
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

        view = view_of(subject.record, prober.tree.store)
        for fault in asking:
            fault.values["view"] = view


def _tree(job: Job) -> Tree:
    """Reuse the last unit's tree, so that a large folder is not listed again by each unit."""
    global _last_tree
    last = _last_tree
    if last is None or last[0] != job.run:
        last = _last_tree = job.run, Tree(job.store)
    return last[1]


def _items(
    job: Job, unit: Unit[Any], checker: RecordChecker
) -> Iterator[SoundRun | Record | Fault]:
    settings = job.settings
    if unit.read_runs is None or settings.images != "none" or settings.scope.is_partial:
        return read_unit(job, unit)
    from dsclean.scanning.record_runs import divide_runs

    items = unit.read_runs(job.store, unit.work, settings)
    return divide_runs(items, checker, job.selection, settings)


def _batches(
    job: Job, items: Iterable[SoundRun | Record | Fault], result: UnitResult
) -> Iterator[SoundRun | list[Record]]:
    """Yield the records in batches, and add the faults on files to `result`.

    Remote images are then fetched together, and reading, decoding and judging each keep the
    processor's caches to themselves for a while.
    """
    most = _BATCH_RECORDS * (4 if job.settings.images == "none" else 1)
    batch: list[Record] = []
    size, selection = 0, job.selection
    for item in items:
        heartbeat.beat()
        if isinstance(item, Record):
            result.seen += 1
            if selection is None or selection.covers(item):
                batch.append(item)
                size += len(item.image_data or b"")
            if len(batch) >= most or size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        elif isinstance(item, Fault):
            if selection is None or selection.file_faults:
                result.file_faults.append(item)
        else:
            if batch:
                yield batch
            yield item
            batch, size = [], 0
    if batch:
        yield batch


def _probed(
    job: Job, records: list[Record], prober: Prober
) -> tuple[list[ImageFacts | None], list[bool]]:
    """Return the facts about each record's image, and whether the record is to be checked."""
    settings = job.settings
    images: list[ImageFacts | None] = [None] * len(records)
    selected = [True] * len(records)
    if settings.split or settings.scope.is_partial:
        selected = [
            is_selected(settings.split, r.splits) and settings.scope.covers(r) for r in records
        ]
    if settings.images == "none":
        return images, selected
    if job.store.remote and settings.images == "full":
        job.store.prefetch([r.image for r in records if r.image and prober.may_read(r.image)])
    for at, record in enumerate(records):
        if selected[at] or settings.scope.covers(record):
            images[at] = prober.probe(record, digest_only=not selected[at])
            heartbeat.beat()
    prober.add_fingerprints(images)
    return images, selected
