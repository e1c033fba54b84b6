"""Reads the first records of a family of shards, to find its schema, classes and box order."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.formats.tfrecord import fpn, normalised
from dsclean.formats.tfrecord.corrections import correct
from dsclean.formats.tfrecord.example import Features, parse
from dsclean.formats.tfrecord.framing import read_frames
from dsclean.formats.tfrecord.schema import Family, MalformedError, Names, SchemaName, schema_of
from dsclean.formats.tfrecord.streams import open_stream
from dsclean.storage import Store

_LEAST_RECORDS = 3  # for a claim about a whole family
_MOST_RECORDS = 500
_SAMPLE_BYTES = limits.MIB
_REMOTE_HEAD = 256 << 10
_SHARDS_TRIED = 8
_ORDER_BYTES = 128 * limits.MIB
_ORDER_RECORDS = 2000
_CLEAR_LEAD = 8  # votes for one order, minus three times the votes for the other


@dataclass(slots=True)
class Sample:
    encoding: str | None = None
    records: int = 0
    bytes: int = 0
    with_image: int = 0
    schemas: Counter[str] = field(default_factory=Counter)
    row_widths: Counter[int] = field(default_factory=Counter)
    classes: Counter[tuple[str, int | None]] = field(default_factory=Counter)  # text and id
    feature_names: set[str] = field(default_factory=set)
    not_per_object: set[str] = field(default_factory=set)

    def family(self, names: Names) -> Family:
        usable: tuple[SchemaName, ...] = ("boxes", "rows", "images")
        known = [schema for schema in usable if self.schemas[schema]]
        schema: SchemaName = max(known[:2], key=self.schemas.__getitem__, default="other")
        if "boxes" in known and schema == "images":
            schema = "boxes"  # backgrounds often leave the lists out
        enough = self.records >= _LEAST_RECORDS
        if enough and self.schemas["foreign"] == self.records:
            schema = "foreign"
        has_images = not (known and enough) or self.with_image > 0.1 * self.records
        row_width = max((fpn.UPRIGHT, fpn.ROTATED), key=self.row_widths.__getitem__)
        return Family(
            names,
            schema,
            has_images,
            encoding=self.encoding,
            row_width=row_width,
            has_examples=bool(self.feature_names),
            not_per_object=frozenset(self.not_per_object),
        )


def take_sample(
    store: Store,
    shards: Sequence[str],
    sizes: Mapping[str, int],
    names: Names,
    encoding: str | None,
) -> Sample:
    sample = Sample(encoding)
    for path in islice((path for path in shards if sizes[path]), _SHARDS_TRIED):
        for payload in _first_payloads(store, path, sizes[path]):
            _add(sample, payload, names)
            full = sample.bytes >= _SAMPLE_BYTES and sample.records >= _LEAST_RECORDS
            if full or sample.records >= _MOST_RECORDS:
                return sample
        if store.remote and sample.records:
            break
    return sample


def _add(sample: Sample, payload: bytes, names: Names) -> None:
    features = parse(payload)
    schema = schema_of(features, names)
    sample.records += 1
    sample.bytes += len(payload)
    sample.schemas[schema] += 1
    if features is None:
        return
    correct(features, Family(names))
    sample.feature_names.update(features)
    if len(features.get(names.xmin, ())) > 1:
        sample.not_per_object.update(name for name, found in features.items() if len(found) == 1)
    sample.with_image += any(features.get(names.pixels if schema == "rows" else names.image, ()))
    if schema == "rows":
        sample.row_widths.update(fpn.row_widths(features, names))
    with suppress(MalformedError):
        texts, ids = normalised.classes(features, names, sample.encoding)
        numbers = ids if len(ids) == len(texts) else [None] * len(texts)
        sample.classes.update(zip(map(str.strip, texts), numbers, strict=True))


def _first_payloads(store: Store, path: str, size: int) -> Iterator[bytes]:
    if store.remote:  # a stream would fetch megabytes, and one small request is usually enough
        with suppress(OSError, LimitError):
            head = store.head(path, _REMOTE_HEAD)
            frames = islice(read_frames(open_stream(io.BytesIO(head), len(head))), _MOST_RECORDS)
            if found := [frame.payload for frame in frames if frame.payload is not None]:
                yield from found
                return
    yield from payloads(store, path, size)


def payloads(store: Store, path: str, size: int) -> Iterator[bytes]:
    """Yield the intact records. Damage is skipped here, because the reader reports it."""
    with suppress(OSError, LimitError), store.open(path) as file:
        for frame in read_frames(open_stream(file, size)):
            if frame.payload is not None:
                yield frame.payload


def box_order(
    store: Store, shards: Sequence[str], sizes: Mapping[str, int], names: Names
) -> str | None:
    """Return the order of FPN rows that clearly more records fit, or None if there is none."""
    votes = {"xyxy": 0, "yxyx": 0}
    needed, read = 1, 0
    every = (payload for path in shards for payload in payloads(store, path, sizes[path]))
    for number, payload in enumerate(every):
        if len(fitting := _fitting_orders(parse(payload), names)) == 1:
            votes[fitting[0]] += 1
        read += len(payload)
        lead = max(votes.values()) - 3 * min(votes.values())
        if lead >= _CLEAR_LEAD or read > _ORDER_BYTES or number >= _ORDER_RECORDS:
            needed = 3  # one wrong box must not decide for the records that were not read
            break
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] - 2 * min(votes.values()) >= needed else None


def _fitting_orders(features: Features | None, names: Names) -> list[str]:
    with suppress(MalformedError):
        if features:
            correct(features, Family(names))
            return fpn.fitting_orders(features, names, fpn.rows_of(features, names, fpn.UPRIGHT))
    return []
