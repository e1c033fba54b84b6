"""The pictures of a dataset, in a few hundred bytes each, and the searches among them."""

from __future__ import annotations

from array import array
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from dsclean.model.likeness import FINGERPRINT_BYTES
from dsclean.model.splits import Splits, is_evaluation, leaking_pairs, role
from dsclean.rules.dataset import RecordFacts


class Search(NamedTuple):
    """Both fields are rising positions of pictures, as the bytes of an array."""

    queries: bytes
    members: bytes


class Pictures:
    """Each picture has a position. Records with the same bytes and splits are one picture."""

    def __init__(self, records: Iterable[RecordFacts], memberships: Collection[Splits]) -> None:
        self.fingerprints = bytearray()
        self.of_record = array("i")  # each record's picture, in reading order, or -1
        self.splits: list[Splits] = []
        self.sequences: dict[int, int] = {}  # for a frame, the first picture of its sequence
        self.with_boxes: set[Splits] = set()
        self.leaks = _leaks(memberships)
        self._members = {splits: array("I") for splits in memberships}
        shared = {splits: splits for splits in memberships}
        known: dict[Splits, dict[int | None, int]] = {splits: {} for splits in memberships}
        starts: dict[str, int] = {}
        for record in records:
            if record.labels:
                self.with_boxes.add(record.splits)
            new = len(self.splits)
            position = (
                known[record.splits].setdefault(record.identity, new) if record.sketch else -1
            )
            self.of_record.append(position)
            if position == new:
                self.fingerprints += record.sketch[:FINGERPRINT_BYTES]
                self.splits.append(shared[record.splits])
                self._members[record.splits].append(new)
                if record.sequence is not None:
                    self.sequences[new] = starts.setdefault(record.sequence, new)

    def searches(self, *, for_leaks: bool) -> Iterator[Search]:
        """Yield the searches across training and evaluation, or else all the others.

        They are apart so that a picture's many copies in its own split cannot hide a leak.
        """
        asking: dict[tuple[Splits, ...], list[Splits]] = {}
        for own in self._members:
            partners = tuple(
                other
                for other in self._members
                if for_leaks == ((own, other) in self.leaks or (other, own) in self.leaks)
            )
            asking.setdefault(partners, []).append(own)
        for partners, askers in asking.items():
            if all(search := Search(self._positions(askers), self._positions(partners))):
                yield search

    def _positions(self, memberships: Iterable[Splits]) -> bytes:
        found = chain.from_iterable(self._members[splits] for splits in memberships)
        return array("I", sorted(found)).tobytes()


def _leaks(memberships: Collection[Splits]) -> set[tuple[Splits, Splits]]:
    """Return each pair of combinations of splits where the first trains for the second."""
    leaking = leaking_pairs({split for splits in memberships for split in splits})

    def trains_for(own: Splits, other: Splits) -> bool:
        # A val record is evaluation data, though trainval lists it too.
        is_evaluated = any(map(is_evaluation, own))
        training = [split for split in own if not (is_evaluated and role(split) == "trainval")]
        return any((a, b) in leaking for a in training for b in other)

    # A record that is listed on both sides has its split-leak, and stays as an evaluation copy.
    trainers = [own for own in memberships if not trains_for(own, own)]
    return {(own, other) for own in trainers for other in memberships if trains_for(own, other)}
