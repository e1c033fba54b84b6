"""What the split lists say about the records."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence

from dsclean import paths
from dsclean.formats.voc.layout import find_images
from dsclean.formats.voc.lists import Entry, SplitList
from dsclean.formats.voc.reader import Absent
from dsclean.model import Edit, Fault
from dsclean.splits import role
from dsclean.storage import Tree
from dsclean.wording import count, some


class Membership:
    """Each record's splits are held as one small number, for sets of millions."""

    def __init__(self, tree: Tree, image_folders: Mapping[str, Sequence[str]]) -> None:
        self.images: dict[str, str] = {}  # where a list overrules the stem
        self.absent: dict[str, Absent] = {}
        self.by_folder: dict[str, array[int]] = {}
        self._tree, self._image_folders = tree, image_folders
        self._combinations: list[tuple[str, ...]] = [()]
        self._steps: dict[tuple[int, str], int] = {}
        self._absent_elsewhere: dict[str, list[Entry]] = {}

    def splits(self, folder: str, position: int) -> tuple[str, ...]:
        own = self.by_folder.get(folder)
        return self._combinations[own[position]] if own else ()

    def enter(self, split_list: SplitList, entries: Iterable[Entry], is_whole: bool = True) -> None:
        missing, any_found = [], not is_whole
        for entry in entries:
            if entry.position is None:
                missing.append(entry)
                continue
            any_found = True
            if split_list.split:
                self._add(paths.parent(entry.xml), entry.position, split_list.split)
            if entry.image and self._by_stem(entry) != [entry.image]:
                self.images.setdefault(entry.xml, entry.image)
        # Test sets are published without their annotations.
        withheld = not any_found and role(paths.stem(split_list.path)) == "test"
        if split_list.split is None:
            self._absent_elsewhere[split_list.path] = [] if withheld else missing
            return
        for entry in missing:
            own = [entry.image] if entry.image and self._tree.is_file(entry.image) else []
            image = next(iter(own or self._by_stem(entry)), None)
            fault = None if withheld and image else self._missing(split_list, entry)
            first = self.absent.get(entry.xml, Absent(entry.xml, image, (), fault))
            splits = tuple(sorted({*first.splits, split_list.split}))
            self.absent[entry.xml] = first._replace(splits=splits)

    def faults_of_other_lists(self) -> list[Fault]:
        """Lists that define no split are often left over from VOC itself, and make no records."""
        faults = []
        for path, entries in self._absent_elsewhere.items():
            if own := [entry for entry in entries if entry.xml not in self.absent]:
                names = list(dict.fromkeys(paths.stem(entry.xml) for entry in own))
                message = (
                    f"the list has {count(len(names), 'name')} with no XML file ({some(names)})"
                )
                fault = Fault(message, "annotation-missing", own[0].line, path, severity="warning")
                fault.edit, fault.does = Edit("drop-absent", old=some(names)), "drops those lines"
                faults.append(fault)
        return faults

    def _add(self, folder: str, position: int, split: str) -> None:
        if folder not in self.by_folder:
            self.by_folder[folder] = array("I", [0]) * len(self._tree.names(folder))
        step = self.by_folder[folder][position], split
        if step not in self._steps:
            self._steps[step] = len(self._combinations)
            self._combinations.append(tuple(sorted({*self._combinations[step[0]], split})))
        self.by_folder[folder][position] = self._steps[step]

    def _by_stem(self, entry: Entry) -> list[str]:
        folders = self._image_folders.get(paths.parent(entry.xml), [])
        return find_images(self._tree, folders, paths.stem(entry.xml), listed=True)

    def _missing(self, split_list: SplitList, entry: Entry) -> Fault:
        if not paths.is_within_root(entry.xml):
            message = f"{entry.xml} lies outside the dataset"
            return Fault(message, "path-outside", entry.line, split_list.path)
        message = f"{entry.xml} is listed but does not exist"
        if other := self._tree.find(entry.xml):
            message += f" ({paths.how_names_differ(entry.xml, other)})"
        return Fault(message, "annotation-missing", entry.line, split_list.path)
