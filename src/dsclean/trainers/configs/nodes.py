"""A parsed config of any syntax: a tree in which each value knows its file and line."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

from dsclean import limits
from dsclean.errors import UsageError
from dsclean.model.trainer_config import Value
from dsclean.storage.user_files import read_user_file

T = TypeVar("T")


class _Unknown(Enum):
    VALUE = 0


UNKNOWN: Any = _Unknown.VALUE  # a value that only running the config would give
_MOST_BASES = 30


@dataclass(slots=True, eq=False)
class Node:
    value: Any  # a dict or a list of nodes, a plain value, or UNKNOWN
    file: str
    line: int | None
    tag: str = ""  # YAML's, without the "!"
    is_open: bool = False  # a dict that may have further keys, which are not known


def read_text(path: str) -> str:
    text = read_user_file(path, limits.MIB)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def syntax_error(file: str, line: int | None, syntax: str, problem: str) -> UsageError:
    place = f"{file}:{line}" if line else file
    return UsageError(f"{place}: the config is not valid {syntax}: {problem}")


def base_path(named: Node, chain: Sequence[str]) -> str:
    """Return the file that a config inherits from. `chain` has the files that led to it."""
    place = f"{named.file}:{named.line}"
    if not isinstance(named.value, str) or "\0" in named.value:
        raise UsageError(f"{place}: the base config must be a path in plain text")
    written = os.path.expanduser(named.value.replace("\\", "/"))
    path = os.path.normpath(os.path.join(os.path.dirname(named.file), written))
    if not os.path.isfile(path):
        raise UsageError(
            f"{place}: the base config {named.value} does not exist; it should be at {path}"
        )
    if os.path.realpath(path) in map(os.path.realpath, chain) or len(chain) > _MOST_BASES:
        circle = " → ".join(map(os.path.basename, [*chain, path]))
        raise UsageError(f"{place}: the configs inherit in a circle: {circle}")
    return path


def merged(base: Node | None, over: Node) -> Node:
    """Merge two dicts key by key. Any other value, a tagged dict or `_delete_` replaces."""
    if base is None or not isinstance(over.value, dict) or over.tag or base.tag:
        return over
    if (delete := over.value.get("_delete_")) and delete.value is True:
        return over
    if base.value is UNKNOWN:
        base = Node({}, base.file, base.line, is_open=True)
    if not isinstance(base.value, dict):
        return over
    absent = Node(UNKNOWN, base.file, base.line) if base.is_open else None
    values = dict(base.value)
    if over.is_open:  # its unknown keys may replace any of the base's
        values = {key: Node(UNKNOWN, over.file, over.line) for key in values}
    values |= {key: merged(values.get(key, absent), node) for key, node in over.value.items()}
    return Node(values, over.file, over.line, is_open=base.is_open or over.is_open)


@dataclass(frozen=True, slots=True)
class Entry:
    """A key of a config, present or not. Asking for a value that is not known notes that."""

    node: Node
    unchecked: list[str]
    key: str = ""
    is_absent: bool = False  # `node` then has the place of the nearest key that is present

    def __getitem__(self, name: str) -> Entry:
        node, key = self.node, f"{self.key}.{name}" if self.key else name
        if isinstance(node.value, dict) and name in node.value:
            return Entry(node.value[name], self.unchecked, key)
        is_known = not node.is_open and node.value is not UNKNOWN
        gap = Node(None if is_known else UNKNOWN, node.file, node.line)
        return Entry(gap, self.unchecked, key, is_known)

    def __bool__(self) -> bool:
        """Whether it is known to have a value."""
        return self.node.value is not None and not self.is_unknown

    @property
    def is_unknown(self) -> bool:
        return self.node.value is UNKNOWN

    def names(self) -> list[str]:
        return list(self.node.value) if isinstance(self.node.value, dict) else []

    def each(self) -> list[Entry]:
        """Return the items of a list. Any other value is its own only item."""
        if not isinstance(self.node.value, list):
            return [] if self.node.value is None else [self]
        items = enumerate(self.node.value)
        return [Entry(node, self.unchecked, f"{self.key}[{at}]") for at, node in items]

    def walk(self) -> Iterator[Entry]:
        """Yield this entry and all below it, each node once."""
        seen, stack = set[Node](), [self]
        while stack:
            if (entry := stack.pop()).node not in seen:
                seen.add(entry.node)
                yield entry
                is_list = isinstance(entry.node.value, list)
                stack += reversed(entry.each() if is_list else [entry[n] for n in entry.names()])

    def at(self, value: T) -> Value[T]:
        return Value(value, self.node.file, self.node.line, self.key, self.is_absent)

    def text(self, default: str | None = None) -> Value[str] | None:
        is_text = isinstance(self.node.value, str) and "\0" not in self.node.value
        return self._typed(is_text, default, "text")

    def whole(self, default: int | None = None) -> Value[int] | None:
        fits = type(self.node.value) is int and abs(self.node.value) < 10**9
        return self._typed(fits, default, "a whole number")

    def number(self, default: float | None = None) -> float | None:
        fits = type(self.node.value) in (int, float) and abs(self.node.value) < 10**9
        found = self._typed(fits, default, "a number")
        return found.value if found else None

    def flag(self, default: bool) -> bool | None:
        found = self._typed(type(self.node.value) in (bool, int), default, "true or false")
        return bool(found.value) if found else None

    def numbers(self) -> list[float]:
        """Return no number unless all are known."""
        found = [item.number() for item in self.each()]
        return [] if None in found else [number for number in found if number is not None]

    def texts(self) -> Value[tuple[str, ...]] | None:
        found = [item.text() for item in self.each()]
        if not found or None in found:
            return None
        return self.at(tuple(item.value for item in found if item))

    def skip(self, why: str) -> None:
        """Note that this key was not checked."""
        line = f":{self.node.line}" if self.node.line else ""
        self.unchecked.append(f"{self.key} ({os.path.basename(self.node.file)}{line}) {why}")

    def _typed(self, fits: bool, default: T | None, wanted: str) -> Value[T] | None:
        if fits:
            return self.at(self.node.value)
        if self.is_unknown:
            self.skip("cannot be worked out without running the config")
        elif self.node.value is not None:
            self.skip(f"is not {wanted}")
        elif default is not None:
            return self.at(default)._replace(is_default=True)
        return None
