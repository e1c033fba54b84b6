"""What every kind of storage offers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO, Protocol

from dsclean.errors import LimitError


@dataclass(slots=True)
class Listing:
    """One folder's entries."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    links: set[str] = field(default_factory=set)  # which of the above are symbolic links
    others: dict[str, str] = field(default_factory=dict)  # name -> what it is, if neither


class Store(Protocol):
    """Read-only access to files, by paths relative to `root`, or absolute ones. Picklable.

    A file that is absent or forbidden raises OSError, which is a fact about the data. Storage
    that fails raises StorageError, which is not.
    """

    root: str
    remote: bool

    def read(self, path: str, limit: int) -> bytes:
        """The whole file. Raises LimitError, without reading, if it has over `limit` bytes."""

    def head(self, path: str, size: int) -> bytes:
        """At most the first `size` bytes."""

    def open(self, path: str) -> BinaryIO:
        """A seekable stream."""

    def size(self, path: str) -> int: ...

    def kind(self, path: str) -> str | None:
        """Either "file" or "folder", or None if there is neither."""

    def list(self, folder: str, most: int | None = None) -> Listing: ...

    def real(self, path: str) -> str:
        """The absolute path with every link resolved."""

    def stamp(self, path: str) -> tuple[int, int, int]:
        """The size, a number that changes with the content, and one that no tool can set back."""

    def prefetch(self, files: Iterable[str]) -> None:
        """A hint that these files are read next."""

    def at(self, folder: str) -> Store:
        """The same storage with another root."""

    def from_top(self) -> tuple[Store, str]:
        """The drive or bucket, and this store's root within it."""


def require_within(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"it has {size:,} bytes, past the limit of {limit:,}")
