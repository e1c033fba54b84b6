"""Finds each record's twin: the record in another dataset that it was made from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from dsclean.model.boxes import Size
from dsclean.model.records import Key, Record
from dsclean.model.splits import role
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.same_boxes import Frame, Overlay, Vocabulary, difference, frame_of, overlay
from dsclean.scanning.result import Scan
from dsclean.storage import paths

Reread = Callable[[Iterable[int] | None], Iterable[Record]]

_MOST_CANDIDATES = 8  # of one image or name; a placeholder image can have thousands of records
_SHARE_IN_PLACE = 0.25  # of the boxes, which shows that they were copied
_SHARE_SAME_NUMBER = 0.9  # of the records


class Side(NamedTuple):
    """A record, without its embedded image."""

    facts: RecordFacts
    record: Record

    @property
    def size(self) -> Size | None:
        declared = self.record.size
        is_usable = declared and 0 < declared.width < inf and 0 < declared.height < inf
        return self.facts.size or (declared[:2] if declared and is_usable else None)


class Twin(NamedTuple):
    own: Side
    source: Side
    scan: Scan  # of the source
    frame: Frame
    overlay: Overlay
    same_bytes: bool

    @property
    def is_compared_by_name(self) -> bool:
        """Whether an image is missing or was not read, so that only its name leads here."""
        return not self.same_bytes and None in (self.own.facts.size, self.source.facts.size)


def find_twins(
    facts: dict[Key, RecordFacts], reread: Reread, originals: Sequence[Scan], is_converted: bool
) -> tuple[list[Twin], Vocabulary]:
    """Return a twin for each of these records that was made from one of the `originals`.

    `is_converted` says that records of this format are always made from some other one.
    """
    files = Counter(own.path for own in facts.values())
    parts: dict[tuple[str, bool], list[list[Twin]]] = {}
    for own in _options(facts, reread, originals):
        own.sort(key=_geometry_rank)
        path = own[0].own.facts.path
        part = path if files[path] > 1 else paths.parent(path)
        parts.setdefault((part, own[0].is_compared_by_name), []).append(own)
    options = [
        own
        for part in parts.values()
        if _is_made_from_them([own[0] for own in part], is_converted)
        for own in part
    ]
    vocabulary = Vocabulary(own[0].overlay for own in options)

    def rank(twin: Twin) -> tuple[object, ...]:
        outcome = twin.scan.outcomes.get(twin.source.facts.key)
        return (
            difference(twin.overlay, vocabulary).size > 0,
            *_place_rank(twin.own, twin.source.facts),
            bool(outcome and outcome.quarantined),
            _geometry_rank(twin),
        )

    return [min(own, key=rank) if own[1:] else own[0] for own in options], vocabulary


def _options(
    facts: dict[Key, RecordFacts], reread: Reread, originals: Sequence[Scan]
) -> Iterator[list[Twin]]:
    """Yield for each record those with the same image bytes, or else with the same image name."""
    index: dict[int | str, list[tuple[Scan, RecordFacts]]] = {}
    for scan in originals:
        for one in scan.records():
            if one.identity is not None:
                index.setdefault(one.identity, []).append((scan, one))
            if name := _name(one.image or one.path):
                index.setdefault(name, []).append((scan, one))
    found: list[tuple[Side, list[tuple[Scan, RecordFacts]]]] = []
    for record in reread({one.unit for one in facts.values()}):
        record.image_data = None
        if (own := facts.get(record.key)) and _is_comparable(record):
            side = Side(own, record)
            same = index.get(own.identity or "") or index.get(_name_of(record), [])
            if len(same) > _MOST_CANDIDATES:
                named = index.get(_name_of(record), [])[: 8 * _MOST_CANDIDATES]
                same = sorted(named, key=lambda pair: _place_rank(side, pair[1]))
            if same:
                found.append((side, same[:_MOST_CANDIDATES]))
    sources: dict[tuple[Scan, Key], Record] = {}
    for scan in originals:
        wanted = {one.key: one.unit for _, same in found for own, one in same if own is scan}
        for record in scan.reread(set(wanted.values())) if wanted else ():
            record.image_data = None
            if record.key in wanted and _is_comparable(record):
                sources[scan, record.key] = record
    for side, same in found:
        read = [(s, Side(one, sources[s, one.key])) for s, one in same if (s, one.key) in sources]
        # If one candidate cannot be read, it may be the true source.
        if len(read) == len(same) and (twins := [t for pair in read if (t := _twin(side, *pair))]):
            yield twins


def _twin(own: Side, scan: Scan, source: Side) -> Twin | None:
    frame = frame_of(own.record.style, own.size, source.record.style, source.size)
    if frame is None:
        return None
    same_bytes = own.facts.identity is not None and own.facts.identity == source.facts.identity
    found = overlay(own.record.boxes, source.record.boxes, frame)
    twin = Twin(own, source, scan, frame, found, same_bytes)
    is_doubtful = twin.is_compared_by_name and not found.pairs
    return None if is_doubtful and own.size and source.size not in (None, own.size) else twin


def _is_comparable(record: Record) -> bool:
    """Formats do not agree on the bounds of a rotated box or a polygon."""
    return record.complete and all(box.shape == "box" for box in record.boxes)


def _name_of(record: Record) -> str:
    return _name(record.origin or record.image or "")


def _name(image: str) -> str:
    name = image.replace("\\", "/").rpartition("/")[2]
    has_ending = paths.is_image(name) or paths.suffix(name) in (".xml", ".txt")
    return paths.fold(paths.stem(name) if has_ending else name)


def _place_rank(own: Side, source: RecordFacts) -> tuple[bool, bool]:
    """Prefer the same name, and then the same split."""
    has_other_name = _name_of(own.record) != _name(source.image or source.path)
    return has_other_name, set(map(role, own.facts.splits)).isdisjoint(map(role, source.splits))


def _geometry_rank(twin: Twin) -> int:
    return len(twin.overlay.extra) + len(twin.overlay.lost)


def _is_made_from_them(twins: Sequence[Twin], is_converted: bool) -> bool:
    """Judge one file or folder. It may hold predictions, or labels for another task."""
    overlays = [twin.overlay for twin in twins]
    in_place = sum(len(found.pairs) for found in overlays)
    if in_place >= _SHARE_IN_PLACE * (in_place + sum(len(found.extra) for found in overlays)):
        return in_place > 0 or not twins[0].is_compared_by_name
    if twins[0].is_compared_by_name or not Vocabulary(overlays).shares_labels:
        return False
    # A converter that moves every box still keeps their number.
    same_number = sum(len(found.extra) == len(found.lost) for found in overlays)
    return is_converted or same_number >= _SHARE_SAME_NUMBER * len(overlays)
