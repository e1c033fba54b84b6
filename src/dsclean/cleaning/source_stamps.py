"""Notices a source that changes between being checked and being copied."""

from __future__ import annotations

from array import array
from collections.abc import Iterator

from dsclean.errors import CleanRefusedError
from dsclean.scanning.open import Opened
from dsclean.storage import Store, open_store, paths


class SourceStamps:
    def __init__(self, opened: Opened) -> None:
        first = opened.sources[0]
        self._tree, self._focus, self._link = opened.tree, first.focus, first.settings.link
        self.bytes = self.image_bytes = 0  # the second counts what --link would share
        self._stamps = array("q")
        for path in self._files():
            size, stamp = self._stamp(self._tree.store, path)
            self._stamps.append(stamp)
            self.bytes += size
            self.image_bytes += size if self._link and paths.is_image(path) else 0

    def require_unchanged(self) -> None:
        store = open_store(self._tree.store.root)  # a remote store remembers its listing
        for path, stamp in zip(self._files(), self._stamps, strict=True):
            if self._stamp(store, path)[1] != stamp:
                raise changed(path)

    def _files(self) -> Iterator[str]:
        return iter(sorted(self._focus)) if self._focus else self._tree.files()

    def _stamp(self, store: Store, path: str) -> tuple[int, int]:
        try:
            size, content, status = store.stamp(path)
        except OSError:
            return 0, 0
        # Making a hard link changes the status time, which otherwise betrays a restored mtime.
        linked = self._link and paths.is_image(path)
        return size, hash((size, content, 0 if linked else status))


def changed(path: str) -> CleanRefusedError:
    return CleanRefusedError(
        f"{path} changed while dsclean was working, so nothing was written; "
        "run again when nothing else is editing the dataset"
    )
