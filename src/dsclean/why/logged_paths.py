"""Matches a log's paths with ours by their ends, because they are from another machine."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.model.records import Key
from dsclean.scanning.result import Scan
from dsclean.storage import paths


class LoggedPaths:
    """Matches each logged path with the files whose paths share the longest end with it."""

    def __init__(self, logged: list[str], scan: Scan) -> None:
        self._by_name: dict[str, list[tuple[int, list[str]]]] = {}
        for index, parts in enumerate(map(_parts, logged)):
            self._by_name.setdefault(parts[0], []).append((index, parts))
        self._most_shared = [0] * len(logged)
        self.records: set[Key] = set()  # those with a file of their own that the log names
        if not logged:
            return
        owners: list[set[Key]] = [set() for _ in logged]
        for facts in scan.records():
            for index, shared in self._matches(facts.path, facts.image):
                if shared > self._most_shared[index]:
                    self._most_shared[index], owners[index] = shared, set()
                if shared == self._most_shared[index]:
                    owners[index].add(facts.key)
        self.records = self.records.union(*owners)

    def place(self, *files: str | None) -> int | None:
        """Return the index of the first logged path that matches one of these files, or None."""
        found = (index for index, n in self._matches(*files) if n >= self._most_shared[index])
        return min(found, default=None)

    def _matches(self, *files: str | None) -> Iterator[tuple[int, int]]:
        for own in map(_parts, filter(None, files)):
            for index, other in self._by_name.get(own[0], ()):
                same = [a == b for a, b in zip(own, other, strict=False)]
                yield index, [*same, False].index(False)


def shared_end(one: str, other: str) -> int:
    """Return how many parts two paths have in common at their ends."""
    same = [a == b for a, b in zip(_parts(one), _parts(other), strict=False)]
    return [*same, False].index(False)


def _parts(path: str) -> list[str]:
    """Return the parts of the path in reverse order, with the file's name first."""
    return re.split(r"[\\/]+", paths.fold(path))[::-1]
