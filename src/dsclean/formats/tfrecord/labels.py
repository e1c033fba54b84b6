"""Which label map belongs to a family of shards. A wrong one would fault every record."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from dsclean.formats.shared.label_maps import is_label_list, read_label_list
from dsclean.formats.shared.text_files import sniff
from dsclean.formats.tfrecord.schema import Labels
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.wording import some

Classes = Counter[tuple[str, int | None]]

_USUAL_FOLDERS = ("annotations", "config", "configs", "data", "labels", "training")
_MAP_AS_TEXT = re.compile(r"label.?map.*\.txt\Z", re.IGNORECASE)
_ITEM = re.compile(r"^\s*item\s*:?\s*{", re.MULTILINE)
_LEAST_AGREEMENT = 0.8


@dataclass(slots=True)
class LabelMaps:
    tree: Tree
    settings: Settings
    whole: bool  # the tree is all of the dataset, rather than a lone shard's folder
    faults: list[Fault] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    _read: dict[str, tuple[Labels | None, list[Fault]]] = field(default_factory=dict)
    _elsewhere: list[str] | None = None

    def choose(self, shard: str, classes: Classes) -> Labels | None:
        """A map alone beside or above the shard is its own. Any other must fit its classes."""
        if self.settings.labels is not None:
            labels = self.use(self.settings.labels)
            if labels and not labels.by_id:
                self.skipped.append(
                    f"Class ids were not checked, since {labels.known.path} is not a .pbtxt "
                    "label map."
                )
            return labels
        near = next(filter(None, (self._maps_in([f]) for f in paths.ancestors(shard))), [])
        if len(near) == 1:
            return self.use(near[0])
        candidates = near or self._maps_elsewhere()
        ranks = {path: self._rank(path, classes) for path in candidates}
        best = max(candidates, key=ranks.__getitem__, default=None)
        if best is not None and ranks[best][0] >= _LEAST_AGREEMENT:
            return self.use(best)
        if near or (candidates and self.whole):
            self.skipped.append(
                f"The labels of {shard} were not checked against {some(candidates)}, which may "
                "belong to other data; name its label map with --labels."
            )
        return None

    def use(self, path: str) -> Labels | None:
        labels, faults = self._load(path)
        self.faults += faults
        return labels

    def _rank(self, path: str, classes: Classes) -> tuple[float, int]:
        """Of two maps that fit the sample, the larger is likelier to fit the rest."""
        labels, faults = self._load(path)
        if labels is None or not classes or (faults and paths.climbs_out(path)):
            return 0, 0
        ids = labels.known.ids
        agreeing = sum(
            uses for (text, n), uses in classes.items() if text in ids and n in (None, ids[text])
        )
        return agreeing / classes.total(), len(ids)

    def _load(self, path: str) -> tuple[Labels | None, list[Fault]]:
        if path not in self._read:
            known, faults = read_label_list(self.tree.store, path, self.settings)
            by_id = {}
            if known and (paths.suffix(path) == ".pbtxt" or self._has_items(path)):
                by_id = {number: name for name, number in known.ids.items()}
            self._read[path] = known and Labels(known, by_id), faults
        return self._read[path]

    def _has_items(self, path: str) -> bool:
        return bool(_ITEM.search(sniff(self.tree.store, path)))

    def _maps_in(self, folders: Iterable[str]) -> list[str]:
        return [path for folder in folders for path in self._maps(folder)]

    def _maps(self, folder: str) -> Iterator[str]:
        for name in self.tree.peek(folder).files:
            path = paths.join(folder, name)
            if paths.suffix(name) == ".pbtxt":
                if is_label_list(self.tree.store, path):
                    yield path
            elif _MAP_AS_TEXT.search(name) and self._has_items(path):
                yield path

    def _maps_elsewhere(self) -> list[str]:
        if self._elsewhere is None and self.whole:
            folders = (f for f in self.tree.walk() if ".pbtxt" in self.tree.suffixes(f))
            self._elsewhere = self._maps_in(folders)
        elif self._elsewhere is None:
            # A tree of its own, so that what cannot be listed out there is no finding here.
            outside = LabelMaps(Tree(self.tree.store), self.settings, False)
            above = [] if self.tree.store.remote else ["..", *(f"../{n}" for n in _USUAL_FOLDERS)]
            self._elsewhere = outside._maps_in([*_USUAL_FOLDERS, *above])
        return self._elsewhere
