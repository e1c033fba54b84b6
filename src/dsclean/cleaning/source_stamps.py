"""Notices a source that changes between being checked and being copied."""

from __future__ import annotations

from array import array
from collections.abc import Iterator

from dsclean.errors import CleanRefusedError
from dsclean.scanning.open import Source
from dsclean.storage import Store, Tree, open_store, paths


class SourceStamps:
    def __init__(self, source: Source) -> None:
        self._source, self._link = source, source.settings.link
        self.bytes = self.image_bytes = 0  # the second counts what --link would share
        self._stamps = array("q")
        for path in self._files(source.tree):
            size, stamp = self._stamp(source.tree.store, path)
            self._stamps.append(stamp)
            self.bytes += size
            self.image_bytes += size if self._link and paths.is_image(path) else 0

    def require_unchanged(self) -> None:
        tree = self._source.tree
        store = open_store(tree.store.root)  # a remote store remembers its listing
        for path, stamp in zip(self._files(tree), self._stamps, strict=True):
            if self._stamp(store, path)[1] != stamp:
                raise changed(path)

    def _files(self, tree: Tree) -> Iterator[str]:
        return iter(sorted(self._source.focus)) if self._source.focus else tree.files()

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
