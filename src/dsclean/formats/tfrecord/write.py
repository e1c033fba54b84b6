"""Writes a shard again, with its repairs and without its quarantined records."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from dsclean import limits
from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import Changes, Output, Rewrite
from dsclean.formats.tfrecord import fpn, normalised, sampling
from dsclean.formats.tfrecord.corrections import correct
from dsclean.formats.tfrecord.edits import Decompress, Recompress, SetFeature
from dsclean.formats.tfrecord.example import Features, parse, replaced
from dsclean.formats.tfrecord.framing import Frame, framed, read_frames
from dsclean.formats.tfrecord.read import Stretch
from dsclean.formats.tfrecord.schema import Family, MalformedError, Names, schema_of
from dsclean.formats.tfrecord.streams import Stream, compressed, compression_of, open_stream
from dsclean.images.kinds import DamagedImageError
from dsclean.model.edits import Edit, ImageEdit
from dsclean.model.outcomes import Outcome
from dsclean.storage import Store

Outcomes = Mapping[int | str, Outcome]
IdInUse = Callable[[str], int | None]


def write(store: Store, shards: Sequence[Stretch], changes: Changes) -> Iterator[Output]:
    """Yield the shards that change. One that loses every record stays, since lists may name it."""
    id_in_use = class_ids(store, shards)
    for shard in shards:
        if shard.path in changes.records or shard.path in changes.files:
            asked = changes.files.get(shard.path, ())
            applied: list[Edit] = [edit for edit in asked if isinstance(edit, Decompress)]
            compression = "" if applied else compression_of(store.head(shard.path, 12))
            if compression:
                applied += [edit for edit in asked if isinstance(edit, Recompress)]
            frames = kept_frames(
                store, shard, changes.records.get(shard.path, {}), id_in_use, applied
            )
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
                    frame.payload, shard.family, outcome, id_in_use, applied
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
                correct(features, family)
                texts, ids = normalised.classes(features, family.names, family.encoding)
                if label in texts and len(ids) == len(texts):
                    return ids[texts.index(label)]
    return None


def _repaired(
    payload: bytes, family: Family, outcome: Outcome, id_in_use: IdInUse, applied: list[Edit]
) -> bytes:
    features, names = parse(payload) or {}, family.names
    correct(features, family)  # as the reader did, even if the user has ignored these faults
    new: dict[str, list[Any] | None] = {}
    for setting in outcome.edits:
        if isinstance(setting, SetFeature):
            new[setting.name], features[setting.name] = setting.values, setting.values or []
            applied.append(setting)

    def id_of(label: str) -> int | None:
        if family.labels and family.labels.by_id:
            return family.labels.known.ids.get(label)
        if features.get(names.text) or features.get(names.ssd_text):
            return id_in_use(label)
        return int(label)  # the reader allowed no other name

    edit = fpn.edited if schema_of(features, names) == "rows" else normalised.edited
    changed, own = edit(features, family, outcome.edits, id_of)
    applied += own
    changed |= _with_edited_image(features, names, outcome, applied)
    return replaced(payload, new | {k: v for k, v in changed.items() if v != features.get(k)})


def _with_edited_image(
    features: Features, names: Names, outcome: Outcome, applied: list[Edit]
) -> Features:
    edits: list[Edit] = [edit for edit in outcome.edits if isinstance(edit, ImageEdit)]
    if not edits or outcome.record.image:  # `cleaning` edits the files under --image-root
        return {}
    from dsclean.formats.tfrecord.embedded_images import image_features

    try:
        changed = image_features(features, names, edits)
    except (DamagedImageError, OSError, ValueError) as error:
        raise CleanRefusedError(
            f"nothing was written, because the image of {outcome.record.id} could not be "
            f"converted: {error}"
        ) from error
    applied += edits
    return changed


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
