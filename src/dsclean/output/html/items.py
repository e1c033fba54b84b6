"""The things that get a card in the page: findings, and a sample of the records that have none."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import xxhash

from dsclean.model.findings import SEVERITY_ORDER, Evidence
from dsclean.model.records import Key
from dsclean.scanning.result import Scan
from dsclean.storage import paths

ASSURED_PER_RULE = 12  # pictures; this is also the most that a rule of notes gets
MOST_SAMPLES = 160
_MOST_SAMPLES_OF_A_CLASS = 48

# A record among several datasets: the number of its scan, and its key.
Address = tuple[int, Key]


class Found(NamedTuple):
    dataset: int
    evidence: Evidence
    rank: int  # within its rule; the worst has 0

    @property
    def address(self) -> Address | None:
        return (self.dataset, self.evidence.key) if self.evidence.key else None

    @property
    def lone_image(self) -> str | None:
        """The image's path, if the finding is on an image that belongs to no record."""
        path = self.evidence.finding.path
        return path if self.evidence.key is None and path and paths.is_image(path) else None

    @property
    def is_surplus_note(self) -> bool:
        """A note on a pair is never surplus, because only its pictures let a user judge it."""
        finding = self.evidence.finding
        return finding.severity == "note" and not finding.related and self.rank >= ASSURED_PER_RULE

    @property
    def priority(self) -> tuple[int, int]:
        """A sort key: the worst few of each rule, then errors, warnings and notes.

        Within each of these groups, the rules take turns.
        """
        tier = SEVERITY_ORDER.index(self.evidence.finding.severity)
        return -1 if self.rank < ASSURED_PER_RULE else tier, self.rank


class Sample(NamedTuple):
    address: Address
    label: str | None  # the class that it was drawn for; None for a record with no box


def all_findings(scans: Sequence[Scan]) -> list[Found]:
    """Return the findings of all datasets, by severity and rule, and worst first within those."""
    pairs = [(dataset, each) for dataset, scan in enumerate(scans) for each in scan.evidence]
    pairs.sort(
        key=lambda p: (SEVERITY_ORDER.index(p[1].finding.severity), p[1].finding.rule, -p[1].weight)
    )
    seen: Counter[str] = Counter()
    found = []
    for dataset, evidence in pairs:
        found.append(Found(dataset, evidence, seen[evidence.finding.rule]))
        seen[evidence.finding.rule] += 1
    return found


def draw_samples(scans: Sequence[Scan]) -> list[Sample]:
    """Draw records with no finding. The classes take turns, the rarest first.

    A hash of its id decides whether a record is drawn, so the same data gives the same sample.
    """
    drawn: dict[str | None, list[tuple[int, int, Address]]] = {}
    totals: Counter[str | None] = Counter()
    for number, (address, name, labels) in enumerate(_sound_records(scans)):
        entry = xxhash.xxh3_64_intdigest(name.encode(errors="surrogatepass")), number, address
        for label in labels:
            totals[label] += 1
            heap = drawn.setdefault(label, [])
            is_full = len(heap) >= _MOST_SAMPLES_OF_A_CLASS
            (heapq.heappushpop if is_full else heapq.heappush)(heap, entry)
    samples: dict[Address, Sample] = {}
    rarest_first = sorted(drawn, key=lambda label: (totals[label], label or ""))
    left = {label: sorted(drawn[label]) for label in rarest_first}
    while left and len(samples) < MOST_SAMPLES:
        for label, entries in list(left.items())[: MOST_SAMPLES - len(samples)]:
            while entries and entries[-1][2] in samples:  # drawn for another class
                entries.pop()
            if entries:
                address = entries.pop()[2]
                samples[address] = Sample(address, label)
            else:
                del left[label]
    return list(samples.values())


def _sound_records(scans: Sequence[Scan]) -> Iterator[tuple[Address, str, Iterable[str | None]]]:
    """Yield the address, the id and the classes of each record that has no finding.

    An image is drawn from the first dataset that has it, as a quarantine there takes the others.
    """
    earlier: set[int | None] = set()
    for dataset, scan in enumerate(scans):
        if scan.source.settings.images == "none":
            continue
        taken = {evidence.key for evidence in scan.evidence}.union(scan.outcomes)
        for record in scan.records():
            if record.selected and record.key not in taken and record.identity not in earlier:
                yield (dataset, record.key), record.id, record.labels or [None]
        if scan is not scans[-1]:
            earlier.update(filter(None, (record.identity for record in scan.records())))
