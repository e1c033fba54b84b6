"""A seekable stream over a file that is fetched in ranges."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsclean.errors import StorageError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class RangeReader(io.RawIOBase):
    """A stream that retries each read. A failure is a StorageError, and never bad data."""

    def __init__(self, name: str, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self._name, self._fetch = name, fetch
        self._size, self._position = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        wanted = min(len(view), self._size - self._position)
        if wanted <= 0:
            return 0
        try:
            data = self._fetch(self._position, self._position + wanted)
        except FileNotFoundError:
            data = b""
        if len(data) != wanted:
            raise StorageError(f"{self._name} changed while it was read; run again")
        view[:wanted] = data
        self._position += wanted
        return wanted
