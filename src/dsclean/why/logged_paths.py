"""Paths in a log are another machine's, so only their ends can be compared with ours."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.scanning.result import Scan
from dsclean.storage import paths


class LoggedPaths:
    """Each logged path stands for those of the dataset's files that share most of its end."""

    def __init__(self, logged: list[str], scan: Scan) -> None:
        self._by_name: dict[str, list[tuple[int, list[str]]]] = {}
        for index, parts in enumerate(map(_parts, logged)):
            self._by_name.setdefault(parts[0], []).append((index, parts))
        self._most_shared = [0] * len(logged)
        for facts in scan.records() if logged else ():
            for index, shared in self._matches(facts.path, facts.image):
                self._most_shared[index] = max(self._most_shared[index], shared)

    def place(self, *files: str | None) -> int | None:
        """The first logged path that stands for one of these, if any."""
        found = (index for index, n in self._matches(*files) if n >= self._most_shared[index])
        return min(found, default=None)

    def _matches(self, *files: str | None) -> Iterator[tuple[int, int]]:
        for own in map(_parts, filter(None, files)):
            for index, other in self._by_name.get(own[0], ()):
                same = [a == b for a, b in zip(own, other, strict=False)]
                yield index, [*same, False].index(False)


def _parts(path: str) -> list[str]:
    """From the file's name upwards."""
    return re.split(r"[\\/]+", paths.fold(path))[::-1]
