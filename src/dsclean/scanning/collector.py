"""Collects the workers' results in little memory, for the rules that need all records."""

from __future__ import annotations

import io
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.shares import parts_for, shares
from dsclean.model.splits import Splits
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.tallies import Tallies
from dsclean.scanning.facts import unpack_facts
from dsclean.scanning.sightings import Sightings, merge
from dsclean.scanning.unit import Unchecked, UnitResult
from dsclean.storage import Tree, paths

FEW_FILES = 4
# Bytes. Up to here, facts are also kept unpacked, in five times the memory. More go to a file.
_FACTS_IN_MEMORY = 8 << 20
_RECORDS_AT_ONCE = 50_000
_LARGE_GROUP = 100


class Collector:
    def __init__(self, tree: Tree, image_folders: Iterable[str], side_files: set[str]) -> None:
        self.side_files = side_files  # each file that turns out to hold records is removed
        self.rulings: list[Ruling] = []
        self.file_faults: list[Fault] = []
        self.tallies = Tallies()
        self.splits: Counter[Splits] = Counter()
        self.unchecked: Counter[Unchecked] = Counter()
        self.unreported: Sightings = {}
        self.record_count = self.box_count = 0
        self.annotation_folders: set[str] = set()
        self.first_files: set[str] = set()  # all annotation files, if they are few
        self.folders_of_images: set[str] = set()
        self._tree = tree
        self._packed: IO[bytes] = io.BytesIO()
        self._chunks: list[int] = []
        self._few: list[RecordFacts] = []  # all records, if they are few
        self._identities = array("q")
        self._repeated: list[set[int]] | None = None
        self._few_groups: list[list[RecordFacts]] = []
        self._image_folders = list(image_folders)
        self._claimed = array("q")  # hashes of the records' image paths
        self._corrected: dict[tuple[str, int | str], RecordFacts] = {}

    def correct(self, facts: RecordFacts) -> None:
        """Replace the facts about a record, which a decision of the user has made wrong."""
        self._corrected[facts.key] = facts

    def add(self, result: UnitResult) -> None:
        self.rulings += result.rulings
        self.file_faults += result.file_faults
        self.side_files -= result.annotation_files
        self.annotation_folders.update(map(paths.parent, result.annotation_files))
        self.folders_of_images.update(map(paths.parent, result.images))
        if len(self.first_files) <= FEW_FILES:
            self.first_files |= result.annotation_files
        self.tallies.merge(result.tallies)
        self.splits.update(result.splits)
        self.unchecked.update(result.unchecked)
        merge(self.unreported, result.unreported)
        self.record_count += result.record_count
        self.box_count += result.box_count
        self._identities.extend(result.identities)
        self.claim(result.images)
        self._chunks.append(self._packed.write(result.packed_facts))
        if isinstance(self._packed, io.BytesIO) and self._packed.tell() > _FACTS_IN_MEMORY:
            import tempfile

            held, self._packed = self._packed, tempfile.TemporaryFile()  # noqa: SIM115
            self._packed.write(held.getbuffer())

    def claim(self, images: Iterable[str]) -> None:
        """Note that an annotation covers these images."""
        if self._image_folders:
            self._claimed.extend(map(hash, map(paths.fold, images)))

    def records(self) -> Iterator[RecordFacts]:
        """Yield the facts of all records. Call this only after the last `add`."""
        if not self._few and isinstance(self._packed, io.BytesIO):
            self._few = list(map(RecordFacts._make, self._unpacked()))
        records = iter(self._few) if self._few else map(RecordFacts._make, self._unpacked())
        return (self._corrected.get(r.key, r) for r in records) if self._corrected else records

    def repeats(self) -> Iterator[list[RecordFacts]]:
        """Yield groups of records with the same image. Many groups take several passes."""
        if self._repeated is None:
            self._repeated, members = [set()], 0
            for share in shares(self._identities):
                if len(set(share)) == len(share):
                    continue
                for value, times in Counter(share).items():
                    if times > 1 and members > _RECORDS_AT_ONCE:
                        self._repeated.append(set())
                        members = 0
                    if times > 1:
                        self._repeated[-1].add(value)
                        members += times
        position = RecordFacts._fields.index("identity")
        if self._few_groups:
            yield from self._few_groups
            return
        for wanted in filter(None, self._repeated):
            groups: dict[int, list[RecordFacts]] = {}
            shared: dict[object, Any] = {}
            for facts in self._few or self._unpacked():
                if facts[position] in wanted:
                    group, record = groups.setdefault(facts[position], []), RecordFacts._make(facts)
                    group.append(_lean(record, shared) if len(group) > _LARGE_GROUP else record)
            found = [sorted(group, key=lambda facts: facts.id) for group in groups.values()]
            self._few_groups = found if len(self._repeated) == 1 else []
            yield from found

    def unlisted_images(self) -> list[str]:
        def images() -> Iterator[str]:
            for folder in self._image_folders:
                yield from filter(paths.is_image, self._tree.paths_in(folder))

        present = array("q", map(hash, map(paths.fold, images())))
        parts = parts_for(max(len(present), len(self._claimed)))
        unclaimed: set[int] = set()
        for here, claimed in zip(shares(present, parts), shares(self._claimed, parts), strict=True):
            unclaimed |= set(here).difference(claimed)
        return (
            [p for p, code in zip(images(), present, strict=True) if code in unclaimed]
            if unclaimed
            else []
        )

    def close(self) -> None:
        self._packed.close()

    def _unpacked(self) -> Iterator[tuple[Any, ...]]:
        position = 0
        for size in self._chunks:
            self._packed.seek(position)
            position += size
            yield from unpack_facts(self._packed.read(size))


def _lean(record: RecordFacts, shared: dict[object, Any]) -> RecordFacts:
    """Leave out what tells different images apart, and keep equal values only once."""
    return record._replace(
        box_codes=b"",
        sketch=b"",
        identity=shared.setdefault(record.identity, record.identity),
        size=shared.setdefault(record.size, record.size),
        labels=shared.setdefault(frozenset(record.labels.items()), record.labels),
    )
