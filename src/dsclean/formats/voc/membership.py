"""What the split lists say about the records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from dsclean.formats.shared.find_images import find_images
from dsclean.formats.shared.split_lists import Memberships, absent_fault
from dsclean.formats.voc.edits import DropAbsent
from dsclean.formats.voc.lists import Entry, SplitList
from dsclean.formats.voc.read import Absent
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.splits import role
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, some


class Membership:
    """Collects the splits of each XML file, and the listed files that do not exist."""

    def __init__(self, tree: Tree, image_folders: Mapping[str, Sequence[str]]) -> None:
        self.images: dict[str, str] = {}  # where a list overrules the stem
        self.absent: dict[str, Absent] = {}
        self.splits = Memberships[str]()
        self._tree, self._image_folders = tree, image_folders
        self._absent_elsewhere: dict[str, list[Entry]] = {}

    def enter(self, split_list: SplitList, entries: Iterable[Entry], is_whole: bool = True) -> None:
        missing, any_found = [], not is_whole
        for entry in entries:
            if entry.position is None:
                missing.append(entry)
                continue
            any_found = True
            if split_list.split:
                folder = paths.parent(entry.xml)
                files = len(self._tree.names(folder))
                self.splits.add(folder, files, entry.position, split_list.split)
            if entry.image and self._by_stem(entry) != [entry.image]:
                self.images.setdefault(entry.xml, entry.image)
        # Test sets are published without their annotations.
        unpublished = not any_found and role(paths.stem(split_list.path)) == "test"
        if split_list.split is None:
            self._absent_elsewhere[split_list.path] = [] if unpublished else missing
            return
        for entry in missing:
            own = [entry.image] if entry.image and self._tree.is_file(entry.image) else []
            image = next(iter(own or self._by_stem(entry)), None)
            fault = (
                None
                if unpublished and image
                else absent_fault(self._tree, entry.xml, split_list.path, entry.line)
            )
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
                fault = Fault(message, Cause.LEFTOVER_LIST, own[0].line, path)
                fault.edit, fault.does = DropAbsent(old=some(names)), "drops those lines"
                faults.append(fault)
        return faults

    def _by_stem(self, entry: Entry) -> list[str]:
        folders = self._image_folders.get(paths.parent(entry.xml), [])
        return find_images(self._tree, folders, paths.stem(entry.xml))
