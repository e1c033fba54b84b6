"""The COCO files of a plan."""

from __future__ import annotations

from dataclasses import dataclass

import xxhash

from dsclean.errors import StorageError
from dsclean.formats.coco.document import Content, Document, read_content
from dsclean.formats.coco.ids import IdLinks
from dsclean.formats.coco.image_folders import ImageFolders
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree


@dataclass(slots=True)
class Index:
    document: Document
    image_folders: ImageFolders
    digest: int
    links: IdLinks | None = None  # None for a file that gives no records


class Files:
    """The files of the plan. The content of only one file is in memory at a time."""

    def __init__(self, tree: Tree, settings: Settings) -> None:
        self.indexes: list[Index] = []
        self.whole = True  # the plan covers the dataset, not a few of its files
        self._tree, self._settings = tree, settings
        self._held: tuple[str, Content] | None = None

    def read(self, path: str) -> Content | Fault:
        self._held = None
        content = read_content(self._tree.store, path, self._settings)
        if isinstance(content, Content):
            self._held = path, content
        return content

    def content(self, index: Index) -> Content:
        path = index.document.path
        if self._held and self._held[0] == path:
            return self._held[1]
        content = self.read(path)
        if isinstance(content, Fault) or xxhash.xxh3_64_intdigest(content.data) != index.digest:
            raise StorageError(f"{path} changed while dsclean was reading it; run again")
        return content
