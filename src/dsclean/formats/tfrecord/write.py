"""Writes a shard again, with its repairs and without its quarantined records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from dsclean import limits
from dsclean.formats.interface import Changes, Output, Rewrite
from dsclean.formats.tfrecord import fpn, normalised, sampling
from dsclean.formats.tfrecord.edits import Recompress
from dsclean.formats.tfrecord.example import parse, replaced
from dsclean.formats.tfrecord.framing import Frame, framed, read_frames
from dsclean.formats.tfrecord.read import Stretch
from dsclean.formats.tfrecord.schema import Family, MalformedError, schema_of
from dsclean.formats.tfrecord.streams import Stream, compressed, compression_of, open_stream
from dsclean.model.edits import Edit
from dsclean.model.outcomes import Outcome
from dsclean.storage import Store

Outcomes = Mapping[int | str, Outcome]
IdInUse = Callable[[str], int | None]


def write(store: Store, shards: Sequence[Stretch], changes: Changes) -> Iterator[Output]:
    """Yield the shards that change. One that loses every record stays, since lists may name it."""
    id_in_use = class_ids(store, shards)
    for shard in shards:
        if shard.path in changes.records or shard.path in changes.files:
            applied: list[Edit] = [
                e for e in changes.files.get(shard.path, ()) if isinstance(e, Recompress)
            ]
            frames = kept_frames(
                store, shard, changes.records.get(shard.path, {}), id_in_use, applied
            )
            compression = compression_of(store.head(shard.path, 12))
            yield Rewrite(
                shard.path, compressed(_chunks(store, shard, frames), compression), applied
            )


def kept_frames(
    store: Store, shard: Stretch, outcomes: Outcomes, id_in_use: IdInUse, applied: list[Edit]
) -> Iterator[Frame]:
    """Yield the frames that are not quarantined, repaired. Add the repairs to `applied`."""
    with store.open(shard.path) as file:
        for index, frame in enumerate(read_frames(open_stream(file, shard.size))):
            outcome = outcomes.get(index)
            if outcome is None:
                yield frame
            elif not outcome.quarantined:
                payload = frame.payload and _repaired(
                    frame.payload, shard.family, outcome.edits, id_in_use, applied
                )
                yield frame._replace(payload=payload)


def class_ids(store: Store, shards: Sequence[Stretch]) -> IdInUse:
    """Return a function that finds a class's id in the records, for a rename with no label map."""
    return cache(partial(_first_id, store, shards))


def _first_id(store: Store, shards: Sequence[Stretch], label: str) -> int | None:
    for shard in shards:
        for payload in sampling.payloads(store, shard.path, shard.size):
            with suppress(MalformedError):
                features, family = parse(payload) or {}, shard.family
                texts, ids = normalised.classes(features, family.names, family.encoding)
                if label in texts and len(ids) == len(texts):
                    return ids[texts.index(label)]
    return None


def _repaired(
    payload: bytes, family: Family, edits: Sequence[Edit], id_in_use: IdInUse, applied: list[Edit]
) -> bytes:
    features, names = parse(payload) or {}, family.names

    def id_of(label: str) -> int | None:
        if family.labels and family.labels.by_id:
            return family.labels.known.ids.get(label)
        if features.get(names.text) or features.get(names.ssd_text):
            return id_in_use(label)
        return int(label)  # the reader allowed no other name

    edit = fpn.edited if schema_of(features, names) == "rows" else normalised.edited
    changed, own = edit(features, family, edits, id_of)
    applied += own
    return replaced(payload, {k: new for k, new in changed.items() if new != features.get(k)})


def _chunks(store: Store, shard: Stretch, frames: Iterator[Frame]) -> Iterator[bytes]:
    with store.open(shard.path) as file:
        source: Stream | None = None
        for frame in frames:
            if frame.payload is not None:
                yield from framed(frame.payload)
                continue
            # Damage that the user chose to ignore is copied as it is.
            source = source or open_stream(file, shard.size)
            for _ in _up_to(source, frame.offset):
                pass
            yield from _up_to(source, frame.offset + frame.size)


def _up_to(stream: Stream, offset: int) -> Iterator[bytes]:
    while chunk := stream.read(min(offset - stream.offset, limits.MIB)):
        yield chunk
