"""One unit of work: read, probe, judge. Free of side effects, so it can run anywhere, twice."""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import xxhash

from dsclean import paths
from dsclean.engine import cache
from dsclean.engine.judge import Judge, repaired_boxes
from dsclean.engine.policy import Policy
from dsclean.engine.selection import Selection
from dsclean.formats import load_format
from dsclean.formats.base import Unit
from dsclean.images.probe import Prober, cache_key
from dsclean.model import Box, Evidence, Fault, ImageFacts, Outcome, Record
from dsclean.rules.registry import TALLIES
from dsclean.settings import Settings
from dsclean.splits import is_selected
from dsclean.storage import Store, Tree

_BATCH_RECORDS = 64
_BATCH_BYTES = 4 << 20  # of embedded images


class Job(NamedTuple):
    """What all units of a run share."""

    format: str
    store: Store
    settings: Settings
    cache_file: str | None = None
    selection: Selection | None = None
    run: int = 0  # tells one run's listings from the next in a long-lived worker


@dataclass(slots=True)
class Result:
    evidence: list[Evidence] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    file_faults: list[Fault] = field(default_factory=list)
    tally: Counter[Any] = field(default_factory=Counter)
    rows: bytes = b""  # `survey.Row`s as plain tuples, marshalled
    identities: list[int] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    newly_good: list[bytes] = field(default_factory=list)  # cache keys
    records: int = 0
    boxes: int = 0
    seen: int = 0  # also the records that were not selected


def no_heartbeat() -> None:
    """Only our own worker processes are watched."""


heartbeat: Callable[[], None] = no_heartbeat
_last_tree: tuple[int, Tree] | None = None


def read_unit(job: Job, unit: Unit) -> Iterator[Record | Fault]:
    job.store.prefetch(unit.files)
    return load_format(job.format).read(job.store, unit.work, job.settings)


def run_unit(job: Job, index: int, unit: Unit, isolate: bool = False) -> Result:
    """With `isolate`, each image is decoded in a process of its own, which may die."""
    tree = _tree(job)
    job, settings = job._replace(store=tree.store), job.settings
    policy = Policy(settings, load_format(job.format).SEVERITIES)
    judge, result, rows = Judge(policy), Result(), []
    with ExitStack() as stack:
        prober = Prober(tree, settings.images, policy.max_pixels, settings.image_root)
        known = stack.enter_context(cache.Reader(job.cache_file))
        prober.is_known_good = known.has if job.cache_file else None
        if isolate:
            from dsclean.engine.workers import IsolatedDecoder

            prober.decode = stack.enter_context(IsolatedDecoder(heartbeat))
        for record, selected, image in _probed(job, _records(job, unit, result), prober):
            boxes, real, outcome = record.boxes, None, None
            if selected:
                subject, evidence, outcome = judge.judge(record, image, index)
                for count in TALLIES:
                    count(subject, result.tally)
                boxes, real = subject.boxes, subject.real
                result.records += 1
                result.boxes += len(record.boxes)
                result.evidence += evidence
                result.outcomes += [outcome] if outcome else []
                if image:
                    _note_image(record, image, result, known.missed)
                if image and image.digest and not image.decoded and not image.detail:
                    said = any(e.finding.rule == "image-too-large" for e in evidence)
                    result.tally["unchecked", "too-large"] += not said
            else:
                result.tally["splits", record.splits] += 1
            identity = _identity(record, image)
            result.identities += [] if identity is None else [identity]
            if settings.images != "none":
                result.images += filter(None, (record.image, *filter(paths.is_image, record.files)))
            labels = {box.label: box.line for box in reversed(boxes)}
            rows.append(
                (
                    *(record.id, record.path, record.at, record.line, index, record.splits),
                    *(record.image, record.files, record.sequence, identity, real, record.crop),
                    labels,
                    boxes_digest(
                        repaired_boxes(record, outcome.edits) if outcome else record.boxes
                    ),
                    selected,
                )
            )
    result.rows = marshal.dumps(rows)
    return result


def _tree(job: Job) -> Tree:
    """Kept between units, or each would list a large folder again for one missing image."""
    global _last_tree
    last = _last_tree
    if last is None or last[0] != job.run:
        last = _last_tree = job.run, Tree(job.store)
    return last[1]


def _records(job: Job, unit: Unit, result: Result) -> Iterator[Record]:
    for item in read_unit(job, unit):
        heartbeat()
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
    """Each record, whether --split selects it, and its image's facts.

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
            if settings.images != "none":
                image = prober.probe(record, digest_only=not selected)
                heartbeat()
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


def _note_image(record: Record, image: ImageFacts, result: Result, missed: set[bytes]) -> None:
    if image.trouble == "not-fetched":
        result.tally["unchecked", "not-fetched"] += 1
    elif image.detail == "undecodable":
        result.tally["unchecked", "undecodable"] += 1
    elif missed and image.digest and not (image.trouble or image.blank):
        key = cache_key(image.digest, record.crop)
        result.newly_good += [key] if key in missed and image.width else []


def _identity(record: Record, image: ImageFacts | None) -> int | None:
    if image and image.digest and not image.trouble:
        return int.from_bytes(image.digest[:8], signed=True)
    if record.image is None or (image and image.trouble):
        return None
    digest = xxhash.xxh3_64_digest(record.image.encode(errors="surrogatepass"))
    return int.from_bytes(digest, signed=True)


def boxes_digest(boxes: list[Box]) -> int:
    """Whatever the order. Numbers, unlike text, hash alike in every process."""
    return sum(
        {
            hash((box.x1, box.y1, box.x2, box.y2, _label_code(box.label)))
            if box.x1 < box.x2 and box.y1 < box.y2  # a NaN's hash is its address
            else 1
            for box in boxes
        }
    )


@lru_cache(maxsize=4096)
def _label_code(label: str) -> int:
    return xxhash.xxh3_64_intdigest(label.encode(errors="surrogatepass"))
