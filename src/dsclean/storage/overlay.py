"""A local folder with some files as they were at another time."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import BinaryIO

from dsclean.storage import paths
from dsclean.storage.local import LocalStore
from dsclean.storage.store import Listing, require_within


class OverlayStore(LocalStore):
    def __init__(self, root: str, contents: Mapping[str, bytes]) -> None:
        super().__init__(root)
        self._contents = contents

    def read(self, path: str, limit: int) -> bytes:
        if path not in self._contents:
            return super().read(path, limit)
        require_within(len(self._contents[path]), limit)
        return self._contents[path]

    def head(self, path: str, size: int) -> bytes:
        return self._contents[path][:size] if path in self._contents else super().head(path, size)

    def open(self, path: str) -> BinaryIO:
        return io.BytesIO(self._contents[path]) if path in self._contents else super().open(path)

    def size(self, path: str) -> int:
        return len(self._contents[path]) if path in self._contents else super().size(path)

    def kind(self, path: str) -> str | None:
        return "file" if path in self._contents else super().kind(path)

    def list(self, folder: str, most: int | None = None) -> Listing:
        listing = super().list(folder, most)
        own = {paths.name(path) for path in self._contents if paths.parent(path) == folder}
        listing.files += own.difference(listing.files)
        return listing
