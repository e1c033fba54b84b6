"""Shows local files as they were before a change."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import BinaryIO

from dsclean.storage.local import LocalStore
from dsclean.storage.store import Listing, require_within


class Overlay:
    """How the earlier files differ from those on the disk. All paths are absolute."""

    def __init__(
        self,
        contents: Mapping[str, bytes],
        moved: Mapping[str, str],
        moved_folders: Mapping[str, str],
        hidden: Collection[str],
    ) -> None:
        self.contents = contents
        self.hidden = hidden  # files that did not exist yet
        self._moved = moved  # from the earlier path to the present one
        self._moved_folders = moved_folders  # the same; this finds files that git does not track
        self.entries: dict[str, dict[str, bool]] = {}  # by folder and name; True for a file
        for path in (*contents, *moved):
            is_file, is_known = True, False
            while not is_known and (name := os.path.basename(path)):
                path = os.path.dirname(path)
                is_known = path in self.entries
                self.entries.setdefault(path, {})[name] = is_file
                is_file = False

    def places(self, path: str) -> Iterator[str]:
        """Yield the places on the disk where an earlier file or folder may be now."""
        yield self._moved.get(path, path)
        folder, below = path, None
        while self._moved_folders and folder != below:
            if folder in self._moved_folders:
                yield self._moved_folders[folder] + path[len(folder) :]
            folder, below = os.path.dirname(folder), folder

    def place(self, path: str) -> str | None:
        """Return where an earlier file or folder is now, or None if it is not on the disk."""
        if path in self._moved:
            return self._moved[path]
        places = (place for place in self.places(path) if place not in self.hidden)
        return next(filter(os.path.lexists, places), None)


class OverlayStore(LocalStore):
    def __init__(self, root: str, overlay: Overlay | Mapping[str, bytes]) -> None:
        """`overlay` may also be just the contents of some files, by their paths from `root`."""
        super().__init__(root)
        if not isinstance(overlay, Overlay):
            overlay = Overlay({self._earlier(p): data for p, data in overlay.items()}, {}, {}, ())
        self._overlay = overlay

    def full(self, path: str) -> str:
        earlier = self._earlier(path)
        return self._overlay.place(earlier) or earlier

    def read(self, path: str, limit: int) -> bytes:
        if (content := self._content(path)) is None:
            return super().read(path, limit)
        require_within(len(content), limit)
        return content

    def head(self, path: str, size: int) -> bytes:
        content = self._content(path)
        return super().head(path, size) if content is None else content[:size]

    def open(self, path: str) -> BinaryIO:
        content = self._content(path)
        return super().open(path) if content is None else io.BytesIO(content)

    def size(self, path: str) -> int:
        content = self._content(path)
        return super().size(path) if content is None else len(content)

    def kind(self, path: str) -> str | None:
        earlier = self._earlier(path)
        if earlier in self._overlay.contents:
            return "file"
        if earlier in self._overlay.entries:
            return "folder"
        return None if earlier in self._overlay.hidden else super().kind(path)

    def list(self, folder: str, most: int | None = None) -> Listing:
        earlier, listing = self._earlier(folder), Listing()
        entries = dict(self._overlay.entries.get(earlier, {}))
        for place in self._overlay.places(earlier):
            with suppress(FileNotFoundError):
                found = LocalStore(place).list("", most)
                hidden = self._overlay.hidden
                entries |= {n: True for n in found.files if os.path.join(place, n) not in hidden}
                entries |= dict.fromkeys(found.folders, False)
                listing.links |= found.links
                listing.others |= found.others
        for name, is_file in entries.items():
            (listing.files if is_file else listing.folders).append(name)
        return listing

    def at(self, folder: str) -> OverlayStore:
        return OverlayStore(self._earlier(folder), self._overlay)

    def from_top(self) -> tuple[OverlayStore, str]:
        top, path = super().from_top()
        return OverlayStore(top.root, self._overlay), path

    def _earlier(self, path: str) -> str:
        return os.path.normpath(super().full(path))

    def _content(self, path: str) -> bytes | None:
        earlier = self._earlier(path)
        if earlier in self._overlay.hidden:
            raise FileNotFoundError(errno.ENOENT, "No such file", path)
        return self._overlay.contents.get(earlier)
