"""Pairs each XML file with its image, its splits and its label list."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dsclean import paths
from dsclean.formats.base import Plan, Unit, batches, unit_size
from dsclean.formats.labelmaps import find_label_list, is_label_list, read_label_list
from dsclean.formats.textfiles import read_text
from dsclean.formats.voc import layout
from dsclean.formats.voc.lists import Entry, SplitList, entries, find_lists
from dsclean.formats.voc.reader import Absent, Batch, Pair
from dsclean.model import Fault, LabelList
from dsclean.settings import Settings
from dsclean.splits import role, splits_of
from dsclean.storage import Tree

_FEW = 20  # deleted files, for which searching a list is quicker than resolving it


@dataclass(slots=True)
class _Listed:
    """What the split lists say. Splits are held as small numbers, for sets of millions."""

    combinations: list[tuple[str, ...]] = field(default_factory=lambda: [()])
    by_folder: dict[str, array[int]] = field(default_factory=dict)
    images: dict[str, str] = field(default_factory=dict)  # where a list overrules the stem
    absent: dict[str, Absent] = field(default_factory=dict)
    _next: dict[tuple[int, str], int] = field(default_factory=dict)

    def add(self, tree: Tree, folder: str, position: int, split: str) -> None:
        if folder not in self.by_folder:
            self.by_folder[folder] = array("I", bytes(4 * len(tree.names(folder))))
        step = self.by_folder[folder][position], split
        if step not in self._next:
            self._next[step] = len(self.combinations)
            self.combinations.append(tuple(sorted({*self.combinations[step[0]], split})))
        self.by_folder[folder][position] = self._next[step]

    def splits(self, folder: str, position: int) -> tuple[str, ...]:
        own = self.by_folder.get(folder)
        return self.combinations[own[position]] if own else ()


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    if focus is not None and all(paths.is_image(p) or _is_xml_file(tree, p) for p in focus):
        return _plan_files(tree, settings, focus)
    if focus is not None and not any(is_label_list(tree.store, path) for path in focus):
        return _plan_files_and_lists(tree, settings, focus)
    folders = layout.annotation_folders(tree)
    images = {folder: layout.image_folders(tree, folder, settings.image_root) for folder in folders}
    faults: list[Fault] = []
    labels = _label_lists(tree, settings, images, faults)
    lists, listed = list(find_lists(tree, folders)) if folders else [], _Listed()
    for split_list in lists:
        file = read_text(tree.store, split_list.path, settings)
        faults += file.faults
        _enter(tree, split_list, entries(tree, split_list, file.lines), images, listed)
    total = sum(1 for folder in folders for name in tree.names(folder) if _is_xml(name))

    def pairs(folder: str) -> Iterator[Pair]:
        by_folder = splits_of(folder) if not listed.by_folder.get(folder) else ()
        for position, name in enumerate(tree.names(folder)):
            if _is_xml(name):
                xml = paths.join(folder, name)
                own = [listed.images[xml]] if xml in listed.images else []
                found = own or _images(tree, images[folder], name[:-4], listed=True)
                yield xml, found, listed.splits(folder, position) or by_folder

    def units() -> Iterator[Unit]:
        for folder in folders:
            for batch in batches(pairs(folder), unit_size(total, settings)):
                yield _unit(batch, images[folder], labels[folder])
        for absent in batches(listed.absent.values(), unit_size(total, settings)):
            yield Unit(Batch((), (), None, absent))

    covered = sorted({own[0] for own in images.values() if own})
    return Plan(units, total + len(listed.absent), faults, covered, state=lists)


def _plan_files(tree: Tree, settings: Settings, focus: frozenset[str]) -> Plan:
    """Looks at no more than these files' own records, however large the dataset."""
    by_folder: dict[str, set[str]] = {}
    for path in focus:
        for xml in layout.annotations_of_image(tree, path) if paths.is_image(path) else [path]:
            by_folder.setdefault(paths.parent(xml), set()).add(xml)
    images = {f: layout.image_folders(tree, f, settings.image_root) for f in sorted(by_folder)}
    gone = {paths.stem(p): [p] for p in focus if paths.is_image(p) and not tree.is_file(p)}
    faults: list[Fault] = []
    labels = _label_lists(tree, settings, images, faults)
    units = []
    for folder, own in images.items():
        stems = {xml: paths.stem(xml) for xml in sorted(by_folder[folder])}
        pairs = [
            (xml, _images(tree, own, stem, listed=False) or gone.get(stem, []), splits_of(folder))
            for xml, stem in stems.items()
        ]
        size = unit_size(len(pairs), settings)
        units += [_unit(batch, own, labels[folder]) for batch in batches(pairs, size)]
    return Plan(lambda: units, sum(map(len, by_folder.values())), faults, state=[])


def _plan_files_and_lists(tree: Tree, settings: Settings, focus: frozenset[str]) -> Plan:
    """A deleted XML file, or a changed list, is wrong only if a list names what is not there."""
    present = frozenset(p for p in focus if paths.is_image(p) or _is_xml_file(tree, p))
    found, listed = _plan_files(tree, settings, present), _Listed()
    gone = {paths.stem(path) for path in focus - present if _is_xml(path)}
    folders = layout.annotation_folders(tree)
    images = {folder: layout.image_folders(tree, folder, settings.image_root) for folder in folders}
    for split_list in find_lists(tree, folders) if folders else ():
        file = read_text(tree.store, split_list.path, settings)
        found.faults += file.faults
        lines = file.lines
        if split_list.path not in focus and len(gone) <= _FEW:
            lines = [line if any(stem in line for stem in gone) else "" for line in lines]
        own = list(entries(tree, split_list, lines))
        _enter(tree, split_list, own, images, listed, is_partial=lines is not file.lines)
    units = [*found.units(), Unit(Batch((), (), None, list(listed.absent.values())))]
    return Plan(lambda: units, (found.records or 0) + len(listed.absent), found.faults, state=[])


def _is_xml(name: str) -> bool:
    return name[-4:].lower() == ".xml"


def _is_xml_file(tree: Tree, path: str) -> bool:
    return _is_xml(path) and tree.is_file(path)


def _unit(pairs: Sequence[Pair], folders: Sequence[str], labels: LabelList | None) -> Unit:
    return Unit(Batch(pairs, folders, labels), [pair[0] for pair in pairs])


def _images(tree: Tree, folders: Sequence[str], stem: str, *, listed: bool) -> list[str]:
    for folder in folders:
        if found := layout.images_with_stem(tree, folder, stem, listed=listed):
            return found
    return []


def _label_lists(
    tree: Tree, settings: Settings, images: dict[str, list[str]], faults: list[Fault]
) -> dict[str, LabelList | None]:
    read: dict[str | None, LabelList | None] = {None: None}
    found = {}
    for folder, own in images.items():
        nearby = [folder, *paths.ancestors(folder), *own[:1]]
        path = settings.labels or find_label_list(tree, nearby)
        if path is not None and path not in read:
            read[path], own_faults = read_label_list(tree.store, path, settings)
            faults += own_faults
        found[folder] = read[path]
    return found


def _enter(
    tree: Tree,
    split_list: SplitList,
    listed_entries: Iterable[Entry],
    images: dict[str, list[str]],
    listed: _Listed,
    is_partial: bool = False,
) -> None:
    splits = (split_list.split,) if split_list.split else ()
    missing, any_found = [], is_partial
    for entry in listed_entries:
        if entry.position is None:
            missing.append(entry)
            continue
        any_found = True
        folder = paths.parent(entry.xml)
        if split_list.split:
            listed.add(tree, folder, entry.position, split_list.split)
        if entry.image and not _is_found_by_stem(tree, entry, entry.image, images.get(folder, [])):
            listed.images.setdefault(entry.xml, entry.image)
    # Test sets are published without their annotations.
    withheld = not any_found and role(paths.stem(split_list.path)) == "test"
    for entry in missing:
        folders = images.get(paths.parent(entry.xml), [])
        own = [entry.image] if entry.image and tree.is_file(entry.image) else []
        image = next(iter(own or _images(tree, folders, paths.stem(entry.xml), listed=True)), None)
        fault = None if withheld and image else _missing(tree, split_list, entry)
        first = listed.absent.get(entry.xml, Absent(entry.xml, image, (), fault))
        listed.absent[entry.xml] = first._replace(splits=tuple(sorted({*first.splits, *splits})))


def _is_found_by_stem(tree: Tree, entry: Entry, image: str, folders: Sequence[str]) -> bool:
    return _images(tree, folders, paths.stem(entry.xml), listed=True) == [image]


def _missing(tree: Tree, split_list: SplitList, entry: Entry) -> Fault:
    if paths.climbs_out(entry.xml) or paths.is_absolute(entry.xml):
        message = f"{entry.xml} lies outside the dataset"
        return Fault(message, "path-outside", entry.line, split_list.path)
    message = f"{entry.xml} is listed but does not exist"
    if other := tree.find(entry.xml):
        message += f" ({paths.how_names_differ(entry.xml, other)})"
    return Fault(message, "annotation-missing", entry.line, split_list.path)
