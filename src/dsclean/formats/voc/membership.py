"""Collects what the split lists say about the records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from dsclean.formats.shared.find_images import find_images
from dsclean.formats.shared.misnamed import misnamed_files
from dsclean.formats.shared.split_lists import (
    LEAST_ABSENT,
    Memberships,
    Repeats,
    absent_fault,
    not_listed_fault,
    nothing_exists_fault,
    read_list,
    should_cover_all,
)
from dsclean.formats.voc.edits import DropAbsent
from dsclean.formats.voc.folders import is_voc
from dsclean.formats.voc.list_syntax import SyntaxCheck
from dsclean.formats.voc.lists import (
    Entry,
    SplitList,
    entries,
    is_for_another_task,
    plain_positions,
)
from dsclean.formats.voc.read import Absent
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, some

_FEW = 20  # XML files in no list, which are opened to see that they are annotations


class Membership:
    """Collects the splits of each XML file, and the listed files that do not exist."""

    def __init__(self, tree: Tree, image_folders: Mapping[str, Sequence[str]]) -> None:
        self.images: dict[str, str] = {}  # by XML file, if a list names another image
        self.absent: dict[str, Absent] = {}
        self.splits = Memberships[str]()
        self.misnamed: set[str] = set()  # XML files that belong to an absent record
        self.faults: list[Fault] = []
        self.empty: dict[str, str] = {}  # the lists that name nothing, by split
        self._tree, self._image_folders = tree, image_folders
        self._absent_elsewhere: dict[str, list[Entry]] = {}
        self._other_tasks = Memberships[str]()
        self._list_of: dict[str, str] = {}  # a list of each folder, for training if it has one
        self._near_names: dict[str, dict[str, str]] = {}
        self._all_usable = True

    def read(self, split_list: SplitList, settings: Settings) -> None:
        """Read a whole list, and note its faults."""
        splits = [split_list.split] if split_list.split else []
        file = read_list(self._tree.store, split_list.path, settings, splits)
        self.faults += file.faults
        self._all_usable &= file.readable or not splits
        if file.readable and next(entries(self._tree, split_list, file.lines), None) is None:
            self.empty |= dict.fromkeys(splits, split_list.path)
        syntax = SyntaxCheck(self._tree, split_list, file, self._by_stem, settings)
        if splits and (positions := plain_positions(self._tree, split_list, file.lines)):
            folder = split_list.folders[0]
            self.splits.add_all(folder, len(self._tree.names(folder)), positions, splits[0])
            self._note_list_of(folder, split_list.path, splits[0])
        else:
            seen = map(syntax.see, entries(self._tree, split_list, file.lines))
            self.faults += self.enter(split_list, seen).faults(split_list.path, file)
        self.faults += syntax.faults()

    def enter(
        self, split_list: SplitList, entries: Iterable[Entry], is_whole: bool = True
    ) -> Repeats:
        missing, any_found, repeats = [], not is_whole, Repeats()
        other_task = is_for_another_task(split_list)
        folders: set[str] = set()
        folder, files = None, 0
        for entry in entries:
            if entry.position is None:
                missing.append(entry)
                continue
            any_found = True
            if (parent := paths.parent(entry.xml)) != folder:
                folder, files = parent, len(self._tree.names(parent))
            if split_list.split:
                self.splits.add(folder, files, entry.position, split_list.split)
                folders.add(folder)
                repeats.see(entry.line, (entry.xml, entry.image))
            elif other_task:
                self._other_tasks.add(folder, files, entry.position, "")
            if entry.image and self._by_stem(entry) != [entry.image]:
                self.images.setdefault(entry.xml, entry.image)
        if split_list.split:
            for folder in folders:
                self._note_list_of(folder, split_list.path, split_list.split)
        # Test sets are published without their annotations.
        unpublished = not any_found and role(paths.stem(split_list.path)) == "test"
        if split_list.split is None:
            self._absent_elsewhere[split_list.path] = [] if unpublished else missing
        elif (
            any_found
            or len(missing) < LEAST_ABSENT
            or (unpublished and any(map(self._image, missing)))
        ):
            for entry in missing:
                self._add_absent(entry, split_list.path, split_list.split, unpublished)
        else:
            splits, example = [split_list.split], missing[0].xml
            self.faults.append(nothing_exists_fault(split_list.path, splits, len(missing), example))
            self._all_usable &= unpublished
        return repeats

    def _note_list_of(self, folder: str, path: str, split: str) -> None:
        if folder not in self._list_of or role(split) == "train":
            self._list_of[folder] = path

    def _add_absent(self, entry: Entry, list_path: str, split: str, unpublished: bool) -> None:
        image, folder = self._image(entry), paths.parent(entry.xml)
        absent = Absent(entry.xml, image, (), None)
        if not (unpublished and image):
            fault = absent_fault(self._tree, entry.xml, list_path, entry.line)
            absent = absent._replace(fault=fault)
            if image and (xml := self.near_names(folder).get(image)) and not self._is_listed(xml):
                fault.message += f'; rename "{paths.name(xml)}"'
                self.misnamed.add(xml)
                absent = absent._replace(files=(xml,))
        first = self.absent.get(entry.xml, absent)
        self.absent[entry.xml] = first._replace(splits=tuple(sorted({*first.splits, split})))

    def _is_listed(self, xml: str) -> bool:
        position = self._tree.position(paths.parent(xml), paths.name(xml))
        return position is not None and bool(self.splits.of_file(paths.parent(xml), position))

    def near_names(self, folder: str) -> dict[str, str]:
        """Return each misnamed XML file of a folder, such as cat.jpg.xml, by its image's path."""
        if folder not in self._near_names:
            self._near_names[folder] = {
                paths.join(images, image): paths.join(folder, xml)
                for images in self._image_folders.get(folder, [])
                for image, xml in misnamed_files(self._tree, images, folder, ".xml").items()
            }
        return self._near_names[folder]

    def faults_of_unlisted_records(self) -> Iterator[Fault]:
        """Yield one fault for all XML files that no list names, where lists define the splits."""
        unlisted, covered = [], []
        for folder in sorted(self._list_of):
            if self._all_usable and should_cover_all(self.splits.members(folder)):
                names = self._tree.names(folder)
                covered.append(names)
                unlisted += [
                    paths.join(folder, names[position])
                    for position in self.splits.unnamed(folder)
                    if paths.suffix(names[position]) == ".xml"
                    and not self._other_tasks.of_file(folder, position)
                ]
        unlisted = [xml for xml in unlisted if xml not in self.misnamed]
        if len(unlisted) <= _FEW:
            unlisted = [xml for xml in unlisted if is_voc(self._tree, xml)]
        if unlisted:
            path = self._list_of[paths.parent(unlisted[0])]
            total = sum(paths.suffix(name) == ".xml" for names in covered for name in names)
            yield not_listed_fault(path, len(unlisted), total, unlisted[0])

    def faults_of_other_lists(self) -> list[Fault]:
        """Report absent names in lists that define no split, which often come from VOC itself."""
        faults = []
        for path, missing in self._absent_elsewhere.items():
            if own := [entry for entry in missing if entry.xml not in self.absent]:
                names = list(dict.fromkeys(paths.stem(entry.xml) for entry in own))
                message = (
                    f"the list has {count(len(names), 'name')} with no XML file ({some(names)})"
                )
                fault = Fault(message, Cause.LEFTOVER_LIST, own[0].line, path)
                fault.edit, fault.does = DropAbsent(old=some(names)), "drops those lines"
                faults.append(fault)
        return faults

    def _image(self, entry: Entry) -> str | None:
        if entry.image and self._tree.is_file(entry.image):
            return entry.image
        return next(iter(self._by_stem(entry)), None)

    def _by_stem(self, entry: Entry) -> list[str]:
        folders = self._image_folders.get(paths.parent(entry.xml), [])
        return find_images(self._tree, folders, paths.stem(entry.xml))
