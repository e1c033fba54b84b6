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
        """Return the whole file. Raise LimitError, without reading, if it is over `limit` bytes."""

    def head(self, path: str, size: int) -> bytes:
        """Return at most the first `size` bytes."""

    def open(self, path: str) -> BinaryIO:
        """Return a seekable stream."""

    def size(self, path: str) -> int: ...

    def kind(self, path: str) -> str | None:
        """Return "file" or "folder", or None if there is neither."""

    def list(self, folder: str, most: int | None = None) -> Listing: ...

    def real(self, path: str) -> str:
        """Return the absolute path, with every link resolved."""

    def stamp(self, path: str) -> tuple[int, int, int]:
        """Return the size, a number that changes with the content, and one no tool can reset."""

    def prefetch(self, files: Iterable[str]) -> None:
        """Say that these files are read next, so that the store can fetch them together."""

    def at(self, folder: str) -> Store:
        """Return the same storage with another root."""

    def from_top(self) -> tuple[Store, str]:
        """Return the drive or bucket, and the path of this store's root within it."""


def require_within(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"it has {size:,} bytes, past the limit of {limit:,}")
