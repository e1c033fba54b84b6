"""Has candidates compared closely, unless the cache knows the result."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial

import xxhash

from dsclean.formats.interface import Plan
from dsclean.images.cache import DecodeCache, remember
from dsclean.model.likeness import CANDIDATE, Likeness
from dsclean.model.records import Key
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.alike.work import Comparison, Shown, run_comparisons
from dsclean.scanning.unit import Job, read_records
from dsclean.workers.progress import progress_bar
from dsclean.workers.runners import Runner, run_in_order

_PER_TASK = 16  # comparisons
_VERY_NEAR = 0.07 * 0xFFFF


class Members:
    """The records of some pictures, packed, because every picture may be among them."""

    def __init__(self, records: Iterable[tuple[int, RecordFacts]]) -> None:
        self._packed: dict[int, bytes] = {}
        self._copies: dict[int, list[bytes]] = {}
        for position, record in records:
            packed = marshal.dumps(tuple(record))
            if position in self._packed:
                # Of COCO's two files for one image, the one with all classes stands for it.
                if len(record.labels) > len(self[position].labels):
                    packed, self._packed[position] = self._packed[position], packed
                self._copies.setdefault(position, []).append(packed)
            else:
                self._packed[position] = packed

    def __getitem__(self, position: int) -> RecordFacts:
        return RecordFacts._make(marshal.loads(self._packed[position]))

    def __iter__(self) -> Iterator[RecordFacts]:
        return map(self.__getitem__, self._packed)

    def copies(self, position: int) -> list[RecordFacts]:
        """Return the further records that have the same bytes and splits."""
        return [RecordFacts._make(marshal.loads(own)) for own in self._copies.get(position, ())]


class Confirmer(ExitStack):
    def __init__(
        self, job: Job, plan: Plan, members: Members, rare: set[int], runner: Runner, progress: bool
    ) -> None:
        """`rare` has the pictures that few others are like."""
        super().__init__()
        self._rare = rare
        self._job, self._plan, self._members = job, plan, members
        self._runner, self._progress = runner, progress
        self._embedded: Callable[[Key], bytes] | None = None

    def confirm(self, candidates: Sequence[bytes]) -> dict[bytes, Likeness]:
        """Return those of the packed candidates that show the same picture."""
        results: dict[bytes, Likeness | None] = {}
        unknown: list[tuple[bytes, bytes]] = []  # with their keys in the cache
        with closing(DecodeCache(self._job.cache_file)) as cache:
            for candidate in candidates:
                key = self._key(candidate) if self._job.cache_file else b""
                if (known := cache.get_values(key)) is None:
                    unknown.append((candidate, key))
                elif known:
                    results[candidate] = Likeness(*known)
        for (candidate, key), likeness in self._compare(unknown):
            results[candidate] = likeness
            if key:
                cache.add_values(key, tuple(likeness or ()))
        if self._job.cache_file and cache.new_entries:
            remember(self._job.cache_file, cache.new_entries)
        return {own: likeness for own in candidates if (likeness := results.get(own))}

    def _compare(
        self, wanted: list[tuple[bytes, bytes]]
    ) -> Iterator[tuple[tuple[bytes, bytes], Likeness | None]]:
        # Pairs with a picture in common then come together, and share its decode.
        wanted.sort(key=lambda own: sorted(CANDIDATE.unpack(own[0])[1:3]))
        starts = range(0, len(wanted), _PER_TASK)
        tasks = ([self._comparison(own) for own, _ in wanted[at : at + _PER_TASK]] for at in starts)
        answers = run_in_order(self._runner, partial(run_comparisons, self._job.store), tasks)
        with progress_bar(self._progress, len(wanted), "Comparing", "pairs") as advance:
            for start, results in zip(starts, answers, strict=True):
                yield from ((wanted[start + at], result) for at, result in results.items())
                advance(len(results))

    def _key(self, candidate: bytes) -> bytes:
        _, *positions, crop, turn = CANDIDATE.unpack(candidate)
        first, second = map(self._members.__getitem__, positions)
        names = f"{first.identity} {second.identity} {crop} {turn} {self._stands_out(candidate)}"
        return xxhash.xxh3_128_digest(names.encode() + first.sketch + second.sketch)

    def _comparison(self, candidate: bytes) -> Comparison:
        _, first, second, crop, turn = CANDIDATE.unpack(candidate)
        stands_out = self._stands_out(candidate)
        return Comparison(self._shown(first), self._shown(second), crop, turn, stands_out)

    def _stands_out(self, candidate: bytes) -> bool:
        distance, first, second, _, _ = CANDIDATE.unpack(candidate)
        return distance <= _VERY_NEAR and {first, second} <= self._rare

    def _shown(self, position: int) -> Shown:
        record = self._members[position]
        if record.image is not None:
            return Shown(record.image, record.identity, record.sketch)
        if self._embedded is None:
            self._embedded = self._set_aside_embedded_images()
        return Shown(self._embedded(record.key), record.identity, record.sketch)

    def _set_aside_embedded_images(self) -> Callable[[Key], bytes]:
        """Copy the candidates to a temporary file, because a shard can only be read in order."""
        import tempfile

        units = {record.key: record.unit for record in self._members if record.image is None}
        file, spans = self.enter_context(tempfile.TemporaryFile()), {}  # noqa: SIM115
        for record in read_records(self._job, self._plan, units.values()):
            if record.key in units:
                spans[record.key] = file.tell(), file.write(record.image_data or b"")

        def read(key: Key) -> bytes:
            start, size = spans.get(key, (0, 0))
            file.seek(start)
            return file.read(size)

        return read
