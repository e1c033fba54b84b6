"""Gathers the workers' results, in little memory, for the rules that need all records."""

from __future__ import annotations

import io
import marshal
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from dsclean import paths
from dsclean.engine.task import Result
from dsclean.model import Evidence, Fault, Key, Outcome
from dsclean.rules.survey import Row
from dsclean.storage import Tree

_ROWS_IN_MEMORY = 8 << 20  # bytes; the rest goes to a temporary file
_IDENTITIES_AT_ONCE = 200_000
_ROWS_AT_ONCE = 50_000


class Ledger:
    def __init__(self, tree: Tree, image_folders: Iterable[str]) -> None:
        self.evidence: list[Evidence] = []
        self.outcomes: dict[Key, Outcome] = {}
        self.file_faults: list[Fault] = []
        self.tally: Counter[Any] = Counter()
        self.records = self.boxes = 0
        self._tree = tree
        self._rows: IO[bytes] = io.BytesIO()
        self._chunks: list[int] = []
        self._identities = array("q")
        self._repeated: list[set[int]] | None = None
        self._few_groups: list[list[Row]] = []
        self._image_folders = list(image_folders)
        self._claimed = array("q")  # hashes of the records' image paths

    def add(self, result: Result) -> None:
        self.evidence += result.evidence
        self.outcomes.update((outcome.key, outcome) for outcome in result.outcomes)
        self.file_faults += result.file_faults
        self.tally.update(result.tally)
        self.records += result.records
        self.boxes += result.boxes
        self._identities.extend(result.identities)
        if self._image_folders:
            self._claimed.extend(map(hash, map(paths.fold, result.images)))
        if isinstance(self._rows, io.BytesIO) and self._rows.tell() > _ROWS_IN_MEMORY:
            import tempfile

            held, self._rows = self._rows, tempfile.TemporaryFile()  # noqa: SIM115
            self._rows.write(held.getbuffer())
        self._chunks.append(self._rows.write(result.rows))

    def rows(self) -> Iterator[Row]:
        for row in self._plain_rows():
            yield Row._make(row)

    def repeats(self) -> Iterator[list[Row]]:
        """Groups of rows with one identity. Many take several passes, to bound memory."""
        if self._repeated is None:
            self._repeated, rows = [set()], 0
            for share in _shares(self._identities):
                for value, times in Counter(share).items() if len(set(share)) < len(share) else ():
                    if times > 1 and rows > _ROWS_AT_ONCE:
                        self._repeated.append(set())
                        rows = 0
                    if times > 1:
                        self._repeated[-1].add(value)
                        rows += times
        position = Row._fields.index("identity")
        if self._few_groups:
            yield from self._few_groups
            return
        for wanted in filter(None, self._repeated):
            groups: dict[int, list[Row]] = {}
            for row in self._plain_rows():
                if row[position] in wanted:
                    groups.setdefault(row[position], []).append(Row._make(row))
            found = [sorted(group, key=lambda row: row.id) for group in groups.values()]
            self._few_groups = found if len(self._repeated) == 1 else []
            yield from found

    def unlisted_images(self) -> list[str]:
        def images() -> Iterator[str]:
            for folder in self._image_folders:
                yield from filter(paths.is_image, self._tree.paths_in(folder))

        present = array("q", map(hash, map(paths.fold, images())))
        parts = 1 + max(len(present), len(self._claimed)) // _IDENTITIES_AT_ONCE
        unclaimed: set[int] = set()
        for here, claimed in zip(
            _shares(present, parts), _shares(self._claimed, parts), strict=True
        ):
            unclaimed |= set(here).difference(claimed)
        return (
            [p for p, code in zip(images(), present, strict=True) if code in unclaimed]
            if unclaimed
            else []
        )

    def close(self) -> None:
        self._rows.close()

    def _plain_rows(self) -> Iterator[tuple[Any, ...]]:
        position = 0
        for size in self._chunks:
            self._rows.seek(position)
            position += size
            yield from marshal.loads(self._rows.read(size))


def _shares(values: array[int], parts: int = 0) -> list[array[int]]:
    """Equal values land in the same share, and each share makes a small set."""
    parts = parts or 1 + len(values) // _IDENTITIES_AT_ONCE
    if parts == 1:
        return [values]
    shares = [array("q") for _ in range(parts)]
    for value in values:
        shares[value % parts].append(value)
    return shares
