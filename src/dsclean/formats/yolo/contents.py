"""Reads every config and list of a YOLO dataset, to learn which images are in which split."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.formats.shared.split_lists import (
    LEAST_ABSENT,
    Memberships,
    Repeats,
    blank_lists_beside,
    not_listed_fault,
    nothing_exists_fault,
    read_list,
    should_cover_all,
)
from dsclean.formats.yolo.absent_splits import absent_split_faults, config_quirks, empty_val_fault
from dsclean.formats.yolo.class_count import repair_class_count
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.config_files import config_for, read_config
from dsclean.formats.yolo.folder_pairs import FolderPair, FolderPairs, find_folder_pairs
from dsclean.formats.yolo.folders import CONFIG_SUFFIXES, USUAL_CONFIGS, configs_in, usual_labels
from dsclean.formats.yolo.list_syntax import list_syntax_faults
from dsclean.formats.yolo.lists import FAIRMOT_LISTS, Entry, entries, is_list, split_of_list
from dsclean.formats.yolo.renamed_folders import is_gone, new_name, renamed_fault
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.storage import Tree, paths

_MOST_COMPARISONS = 10_000  # of a folder that a list names with a folder of the dataset


class Absent(NamedTuple):
    """An image that a list names and that is not there."""

    folder_pair: FolderPair | None  # None outside the dataset
    entry: Entry
    list_path: str
    sources: set[int]


@dataclass(slots=True)
class Contents:
    folder_pairs: FolderPairs
    configs: list[Config] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)  # the split of each source, by its number
    owners: list[Config | None] = field(default_factory=list)  # the config of each source
    lists: dict[str, list[int]] = field(default_factory=dict)  # the sources of each list
    memberships: Memberships[int] = field(default_factory=Memberships)
    absent: dict[str, Absent] = field(default_factory=dict)  # by record id
    empty: dict[int, str] = field(default_factory=dict)  # the path of each source with no image
    renamed: dict[str, str] = field(default_factory=dict)  # folders in lists, and their names now
    faults: list[Fault] = field(default_factory=list)

    def after_renames(self, entry: Entry) -> Entry:
        if entry.folder not in self.renamed:
            return entry
        return entry._replace(folder=self.renamed[entry.folder], leaves_copy=True)

    def new_source(self, split: str, owner: Config | None) -> int:
        self.splits.append(split)
        self.owners.append(owner)
        return len(self.splits) - 1

    def owners_of(self, list_path: str) -> list[Config]:
        return [owner for source in self.lists[list_path] if (owner := self.owners[source])]

    def record_id(self, entry: Entry) -> str:
        folder_pair = self.folder_pairs.by_folder.get(entry.folder)
        return (
            folder_pair.record_id(entry.name)
            if folder_pair
            else paths.join(entry.folder, entry.name)
        )


def read_contents(tree: Tree, settings: Settings) -> Contents:
    contents = Contents(find_folder_pairs(tree, settings.image_root))
    homes = dict.fromkeys(map(paths.parent, tree.with_suffix(*CONFIG_SUFFIXES)))
    found = [path for home in tree.without_aliases(homes) for path in configs_in(tree, home)]
    configs = [read_config(tree, path, settings, find_quirks=True) for path in found]
    configs = [c for c in configs if c.places or not c.lacks_classes]  # other tools' files
    # A trainer's checkout holds configs for many datasets that are not here.
    if any(config.places and not config.downloads for config in configs):
        configs = [c for c in configs if not c.downloads or _is_all_here(c)]
    governing = {
        id(config_for(configs, folder_pair.folder)) for folder_pair in contents.folder_pairs
    }
    contents.configs = [
        c for c in configs if c.places or id(c) in governing or len(configs) == 1 or _is_damaged(c)
    ]
    for config in contents.configs:
        contents.faults += [*config.faults, *config_quirks(config, contents.configs)]
        contents.faults += absent_split_faults(tree, config, contents.configs, settings)
        _enter_config(tree, contents, config)
    _find_other_lists(tree, contents)
    _enter_lists(tree, contents, settings)
    for folder_pair in contents.folder_pairs:
        folder_pair.config = folder_pair.config or config_for(contents.configs, folder_pair.folder)
        if (
            folder_pair.config is None
            and len(contents.configs) == 1
            and not contents.configs[0].places
        ):
            folder_pair.config = contents.configs[0]
    for config in contents.configs:
        repair_class_count(tree, config, contents.folder_pairs, settings)
    if settings.image_root is None and settings.images != "none":
        contents.faults += _empty_val(contents)
    _number_rival_configs(contents)
    return contents


def _empty_val(contents: Contents) -> Iterator[Fault]:
    for source, place in contents.empty.items():
        config, key = contents.owners[source], contents.splits[source]
        if config and key == config.needed.get("val") and len(contents.configs) == 1:
            own = (s for s, split in enumerate(contents.splits) if split == key)
            if contents.empty.keys() >= set(own):
                yield empty_val_fault(config, key, place)


def _is_damaged(config: Config) -> bool:
    return not config.parsed and paths.name(config.path).lower() in USUAL_CONFIGS


def _is_all_here(config: Config) -> bool:
    return len(config.places) == len(config.sources)


def _enter_config(tree: Tree, contents: Contents, config: Config) -> None:
    for source in config.sources:
        if (place := source.found) is None:
            continue
        number = contents.new_source(source.split, config)
        if tree.is_file(place):
            contents.lists.setdefault(place, []).append(number)
            continue
        filled = (f for f in tree.walk() if paths.is_under(f, place) and tree.has_images(f))
        known = [f for f in contents.folder_pairs.by_folder if paths.is_under(f, place)]
        folders = dict.fromkeys([*known, *filled])
        if not any(map(tree.has_images, folders)) and not config.downloads:
            contents.empty[number] = place
        for folder in folders or [place]:
            contents.folder_pairs.get(folder).whole.add(number)


def _find_other_lists(tree: Tree, contents: Contents) -> None:
    """Add the lists that no config names. They lose quarantined lines, and may define a split."""
    crowded = {folder_pair.labels for folder_pair in contents.folder_pairs}
    found = [
        paths.join(folder, name)
        for folder in tree.without_aliases(f for f in tree.walk() if ".txt" in tree.suffixes(f))
        for name in tree.names(folder)
        if name[-4:].lower() == ".txt"
        and (
            folder not in crowded or name.lower().startswith(("train", "val", "test", "autosplit"))
        )
    ]
    found += files_without_aliases(tree, tree.with_suffix(*FAIRMOT_LISTS))
    found = [path for path in found if path not in contents.lists and is_list(tree, path)]
    found += blank_lists_beside(tree, [*contents.lists, *found])
    names = {path: split_of_list(tree, path) for path in found}
    taken, stems = set(map(role, contents.splits)), Counter(names.values())
    for path, stem in names.items():
        split = stem if stems[stem] == 1 else paths.join(paths.parent(path), stem)
        # Where a config gives the training data, other lists of it are old ones.
        defines = role(stem) and role(stem) not in taken and not (taken and "autosplit" in stem)
        contents.lists[path] = [contents.new_source(split, None)] if defines else []


def _enter_lists(tree: Tree, contents: Contents, settings: Settings) -> None:
    lost: dict[str, list[tuple[str, Entry]]] = {}  # by a folder that is not in the dataset
    gone, all_usable = cache(partial(is_gone, tree)), True
    for path, sources in contents.lists.items():
        splits = [contents.splits[source] for source in sources]
        file, repeats = read_list(tree.store, path, settings, splits), Repeats()
        contents.faults += (replace(f, variant="paths" if sources else "") for f in file.faults)
        if not sources:
            continue
        own = list(entries(tree, path, file.lines))
        if not own and file.readable:
            contents.empty |= dict.fromkeys(sources, path)
        if len(own) >= LEAST_ABSENT and all(_names_nothing(tree, e, settings) for e in own):
            example = paths.join(own[0].folder, own[0].name)
            contents.faults.append(nothing_exists_fault(path, splits, len(own), example))
            all_usable = False
            continue
        all_usable &= file.readable
        for entry in own:
            repeats.see(entry.line, (entry.folder, entry.name))
            if entry.folder not in contents.folder_pairs.by_folder and gone(entry.folder):
                lost.setdefault(entry.folder, []).append((path, entry))
            else:
                _enter_line(tree, contents, path, entry)
        contents.faults += repeats.faults(path, file)
        if any(role(split) != "test" for split in splits):
            contents.faults += list_syntax_faults(tree, path, file, own, contents.owners_of(path))
    _enter_lost_folders(tree, contents, lost, settings)
    if all_usable:
        contents.faults += _not_listed(tree, contents)


def _names_nothing(tree: Tree, entry: Entry, settings: Settings) -> bool:
    """Whether a line has no image and no label file, although its folder has images.

    Where the whole folder is missing, dataset-layout reports that.
    """
    if not paths.is_image(entry.name):
        return True
    if settings.image_root is not None or not paths.is_within_root(entry.folder):
        return False
    label = paths.join(usual_labels(entry.folder), f"{paths.stem(entry.name)}.txt")
    exists = tree.matches(entry.folder, entry.name) or tree.is_file(label)
    return not exists and tree.has_images(entry.folder)


def _enter_lost_folders(
    tree: Tree, contents: Contents, lost: dict[str, list[tuple[str, Entry]]], settings: Settings
) -> None:
    pairs = list(contents.folder_pairs)
    free = [pair for pair in pairs if not pair.whole and pair.folder not in contents.memberships]
    may_search = len(lost) * len(free) <= _MOST_COMPARISONS
    for folder, lines in lost.items():
        names = [entry.name for _, entry in lines]
        if may_search and (found := new_name(tree, folder, names, free)) is not None:
            contents.renamed[folder] = found
        for path, entry in lines:
            _enter_line(tree, contents, path, contents.after_renames(entry))
    if contents.renamed and settings.image_root is None:
        path = lost[next(iter(contents.renamed))][0][0]
        contents.faults.append(renamed_fault(tree, path, contents.renamed, pairs))


def _not_listed(tree: Tree, contents: Contents) -> Iterator[Fault]:
    """Report the images that no list names, in folders whose splits come from lists alone."""
    sharing = Counter(pair.images for pair in contents.folder_pairs)
    if not should_cover_all(contents.splits):
        return
    unlisted, total, first = 0, 0, None
    for pair in contents.folder_pairs:
        sources = contents.memberships.members(pair.folder)
        if pair.whole or not sources or sharing[pair.images] > 1:
            continue
        names = tree.names(pair.images)
        own = [
            n for at in contents.memberships.unnamed(pair.folder) if paths.is_image(n := names[at])
        ]
        unlisted, total = unlisted + len(own), total + sum(map(paths.is_image, names))
        if own and first is None:
            path = next(path for path, its in contents.lists.items() if min(sources) in its)
            first = path, pair.record_id(own[0])
    if first:
        yield not_listed_fault(first[0], unlisted, total, first[1])


def _enter_line(tree: Tree, contents: Contents, path: str, entry: Entry) -> None:
    sources = contents.lists[path]
    folder_pair = contents.folder_pairs.by_folder.get(entry.folder)
    folder = entry.folder
    if folder_pair is None and paths.is_within_root(folder) and "\0" not in folder:
        folder_pair = contents.folder_pairs.get(folder) if paths.is_image(entry.name) else None
    if folder_pair is not None:
        folder_pair.config = folder_pair.config or contents.owners[sources[0]]
        names = tree.names(folder_pair.images)
        for position in tree.matches(folder_pair.images, entry.name):
            if names[position] == entry.name and paths.is_image(entry.name):
                for source in sources:
                    contents.memberships.add(folder_pair.folder, len(names), position, source)
                return
    absent = contents.absent.setdefault(
        contents.record_id(entry), Absent(folder_pair, entry, path, set())
    )
    absent.sources.update(sources)


def _number_rival_configs(contents: Contents) -> None:
    """Number the splits of configs that divide the same images differently, like folds."""
    rivals: dict[frozenset[tuple[str | None, str | None]], int] = {}

    def division(config: Config) -> frozenset[tuple[str | None, str | None]]:
        return frozenset((role(source.split), source.found) for source in config.sources)

    if len(contents.configs) < 2:
        return
    for folder_pair in contents.folder_pairs:
        for listed in contents.memberships.in_folder(folder_pair.folder):
            sources = sorted(folder_pair.whole.union(listed))
            divisions = [division(owner) for s in sources if (owner := contents.owners[s])]
            if len(set(divisions)) > 1 and len({role(contents.splits[s]) for s in sources}) > 1:
                for own in divisions:
                    rivals.setdefault(own, len(rivals) + 1)
    for source, owner in enumerate(contents.owners):
        if owner and division(owner) in rivals:
            contents.splits[source] += f"-{rivals[division(owner)]}"
