"""The formats that dsclean reads. A format's modules are imported only when they are needed.

Each format is a package with these modules:

detect  `detect(tree)` returns a file that shows the format to be in the tree, at any depth.
locate  `locate(tree, path)` returns the dataset that an annotation, list or image belongs to.
        The tree starts far above the dataset and must not be walked. The file may be deleted.
plan    `plan(tree, settings, focus)` returns a `Plan`, which leads to the rest. With a `focus`, it
        covers at least the records that those files touch, and walks the tree only if it must.
read    turns one unit's work into records.
edits   declares the edits that `write` can make.
write   yields the files that differ in the cleaned copy.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, cast

if TYPE_CHECKING:
    from dsclean.formats.interface import Plan
    from dsclean.formats.shared.find_root import Location
    from dsclean.model.settings import Settings
    from dsclean.storage import Tree


class Format(NamedTuple):
    name: str  # also that of its package
    title: str
    # It is made from other datasets, inside their folder. Its `detect` module then has `absorbs`.
    derived: bool = False
    # Converters lead from a lower number to a higher one, as from VOC to CSV to TFRecord.
    generation: int = 0
    is_always_converted: bool = False  # no labelling tool keeps its work in this format
    # It usually lies beside another dataset as a table of it. Where a command can take only one
    # dataset, that is the other one.
    is_companion: bool = False
    lists_images: bool = False  # an image with no annotation is a record too, as a background
    owns_image_folders: bool = False  # even one with no labelled image is part of the dataset

    def detect(self, tree: Tree) -> str | None:
        return cast("str | None", self._module("detect").detect(tree))

    def absorbs(self, tree: Tree, path: str) -> bool:
        """Whether another format's file at `path` is only raw material for this format."""
        return self.derived and bool(self._module("detect").absorbs(tree, path))

    def locate(self, tree: Tree, path: str) -> Location | None:
        return cast("Location | None", self._module("locate").locate(tree, path))

    def plan(self, tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
        return cast("Plan", self._module("plan").plan(tree, settings, focus))

    def import_locator(self) -> None:
        """Import what `locate` needs, for a caller that has time to spare now."""
        self._module("locate")

    def _module(self, name: str) -> ModuleType:
        return import_module(f"dsclean.formats.{self.name}.{name}")


FORMATS = {
    known.name: known
    for known in (
        Format("voc", "Pascal VOC"),
        Format("wider", "WIDER FACE", owns_image_folders=True),
        Format("tfrecord", "TFRecord", generation=4, is_always_converted=True),
        Format("siamban", "SiamBAN crops", derived=True, owns_image_folders=True),
        Format("coco", "COCO", generation=1),
        Format("yolo", "YOLO", generation=2, lists_images=True, owns_image_folders=True),
        Format("mot", "MOTChallenge"),
        Format("sot", "single-object tracking"),
        Format("csv", "CSV", generation=3, is_always_converted=True, is_companion=True),
    )
}


def candidates(chosen: str | None) -> dict[str, Format]:
    """Return the format that the user chose, or all formats."""
    return {chosen: FORMATS[chosen]} if chosen else FORMATS


def is_absorbed(tree: Tree, path: str, name: str, rivals: Iterable[str]) -> bool:
    """Whether format `name`'s file at `path` is only raw material for a rival's dataset."""
    return any(FORMATS[rival].absorbs(tree, path) for rival in rivals if rival != name)
