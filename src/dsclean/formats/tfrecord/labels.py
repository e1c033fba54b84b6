"""Finds the label map of a family of shards. With a wrong map, every record would look wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dsclean.formats.shared.label_choice import USUAL_FOLDERS, Classes, best_list
from dsclean.formats.shared.label_maps import (
    LabelFile,
    has_items,
    is_label_list,
    names_of,
    read_label_file,
)
from dsclean.formats.tfrecord.schema import Labels
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted, some

_MAP_AS_TEXT = pattern(r"label.?map.*\.txt\Z", re.IGNORECASE)


@dataclass(slots=True)
class LabelMaps:
    tree: Tree
    settings: Settings
    whole: bool  # the tree is the whole dataset, and not only the folder of one shard
    shard_folders: frozenset[str] = frozenset()
    faults: list[Fault] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    undecided: set[str] = field(default_factory=set)  # folders of shards that no map fits
    _read: dict[str, LabelFile] = field(default_factory=dict)
    _elsewhere: list[str] | None = None

    def choose(self, shard: str, classes: Classes) -> Labels | None:
        """Return the map for a shard whose first records have these classes."""
        if self.settings.labels is not None:
            labels = self.use(self.settings.labels, classes)
            if labels and not labels.by_id:
                self.skipped.append(
                    f"Class ids were not checked, since {labels.known.path} is not a .pbtxt "
                    "label map."
                )
            return labels
        near = next(filter(None, (self._maps_in([f]) for f in paths.ancestors(shard))), [])
        candidates = [*near, *self._other_maps(shard, near)]
        lists = {path: self._load(path).labels for path in candidates}
        best, notice = best_list(lists, classes, near[0] if len(near) == 1 else None)
        if best is not None:
            if notice:
                self.skipped.append(notice)
            return self.use(best, classes)
        for path in candidates:  # the faulty one may be the right one
            if lists[path] is None and (path in near or self.whole):
                self.use(path, classes)
        if near or (candidates and self.whole):
            self.undecided.add(paths.parent(shard))
            self.skipped.append(
                f"The labels of {shard} were not checked against {some(candidates)}, which may "
                "belong to other data; name its label map with --labels."
            )
        return None

    def use(self, path: str, classes: Classes) -> Labels | None:
        """Return the map at `path`, and report its faults."""
        file = self._load(path)
        self.faults += file.faults
        if file.labels is None:
            self.faults += _lost_classes(file, classes, path)
            return None
        # Where several items have one id, TensorFlow shows the first.
        by_id = {item.id: names_of(item)[-1] for item in reversed(file.items)}
        pairs = frozenset((name, item.id) for item in file.items for name in names_of(item))
        written = {name for item in file.items for name in item.written}
        with_spaces = {
            name.strip(): name for name in sorted(written) if name.strip() not in written
        }
        return Labels(file.labels, by_id, pairs, with_spaces)

    def _load(self, path: str) -> LabelFile:
        if path not in self._read:
            self._read[path] = read_label_file(self.tree.store, path, self.settings)
        return self._read[path]

    def _other_maps(self, shard: str, near: list[str]) -> Iterator[str]:
        above = paths.ancestors(shard)
        for path in self._maps_elsewhere():
            folder = paths.parent(path)
            belongs_to_others = bool(near) and folder in self.shard_folders and folder not in above
            is_foreign_fault = paths.climbs_out(path) and bool(self._load(path).faults)
            if not (path in near or belongs_to_others or is_foreign_fault):
                yield path

    def _maps_in(self, folders: Iterable[str]) -> list[str]:
        return [path for folder in folders for path in self._maps(folder)]

    def _maps(self, folder: str) -> Iterator[str]:
        for name in self.tree.peek(folder).files:
            path = paths.join(folder, name)
            if paths.suffix(name) == ".pbtxt":
                if is_label_list(self.tree.store, path):
                    yield path
            elif _MAP_AS_TEXT.search(name) and has_items(self.tree.store, path):
                yield path

    def _maps_elsewhere(self) -> list[str]:
        if self._elsewhere is None and self.whole:
            folders = (f for f in self.tree.walk() if ".pbtxt" in self.tree.suffixes(f))
            self._elsewhere = self._maps_in(folders)
        elif self._elsewhere is None:
            # Use another tree, so that a folder outside that cannot be listed gets no finding.
            outside = LabelMaps(Tree(self.tree.store), self.settings, False)
            above = [] if self.tree.store.remote else ["..", *(f"../{n}" for n in USUAL_FOLDERS)]
            self._elsewhere = outside._maps_in([*USUAL_FOLDERS, *above])
        return self._elsewhere


def _lost_classes(file: LabelFile, classes: Classes, path: str) -> Iterator[Fault]:
    """Report an item that repeats a name, where the records show which name it should have."""
    twice = {f.values["written"][0] for f in file.faults if f.cause is Cause.LABEL_NAME_TWICE}
    listed = {name for item in file.items for name in names_of(item)}
    wanted = {number: text for text, number in classes if text and text not in listed}
    for item in file.items:
        if item.name in twice and item.id in wanted:
            message = (
                f"id {item.id} is named {quoted(item.name)}, but the records call it "
                f"{quoted(wanted[item.id])}, which the map lacks; correct the name in the map"
            )
            yield Fault(message, Cause.LABEL_NAME_WRONG, item.line, path)
