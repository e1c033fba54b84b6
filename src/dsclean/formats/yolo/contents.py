"""Reads every config and list of a YOLO dataset, to learn which images are in which split."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean.formats.shared.split_lists import Memberships
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.yolo.config import Config, SplitSource
from dsclean.formats.yolo.config_files import config_for, read_config
from dsclean.formats.yolo.folder_pairs import FolderPair, FolderPairs, find_folder_pairs
from dsclean.formats.yolo.folders import CONFIG_SUFFIXES, configs_in
from dsclean.formats.yolo.lists import Entry, entries, is_list
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.storage import Tree, paths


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
    owners: list[Config | None] = field(default_factory=list)  # likewise, who names it
    lists: dict[str, list[int]] = field(default_factory=dict)  # each with the sources that it is
    memberships: Memberships[int] = field(default_factory=Memberships)
    absent: dict[str, Absent] = field(default_factory=dict)  # by record id
    faults: list[Fault] = field(default_factory=list)

    def new_source(self, split: str, owner: Config | None) -> int:
        self.splits.append(split)
        self.owners.append(owner)
        return len(self.splits) - 1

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
    configs = [read_config(tree, path, settings) for path in found]
    # A trainer's checkout holds configs for many datasets that are not here.
    if any(config.places and not config.downloads for config in configs):
        configs = [c for c in configs if not c.downloads or _is_all_here(c)]
    governing = {
        id(config_for(configs, folder_pair.folder)) for folder_pair in contents.folder_pairs
    }
    contents.configs = [c for c in configs if c.places or id(c) in governing or len(configs) == 1]
    for config in contents.configs:
        contents.faults += config.faults
        _enter_config(tree, contents, config)
    _find_other_lists(tree, contents)
    for path, sources in contents.lists.items():
        file = read_text(tree.store, path, settings)
        contents.faults += file.faults
        for entry in entries(tree, path, file.lines) if sources else ():
            _enter_line(tree, contents, path, entry, sources)
    for folder_pair in contents.folder_pairs:
        folder_pair.config = folder_pair.config or config_for(contents.configs, folder_pair.folder)
        if (
            folder_pair.config is None
            and len(contents.configs) == 1
            and not contents.configs[0].places
        ):
            folder_pair.config = contents.configs[0]
    _number_rival_configs(contents)
    return contents


def _is_all_here(config: Config) -> bool:
    return len(config.places) == len(config.sources)


def _enter_config(tree: Tree, contents: Contents, config: Config) -> None:
    lost = [source for source in config.sources if source.found is None]
    contents.faults += [_not_found(tree, config, source) for source in lost]
    for source in config.sources:
        if (place := source.found) is None:
            continue
        number = contents.new_source(source.split, config)
        if tree.is_file(place):
            contents.lists.setdefault(place, []).append(number)
            continue
        filled = (f for f in tree.walk() if paths.is_under(f, place) and tree.has_images(f))
        known = [f for f in contents.folder_pairs.by_folder if paths.is_under(f, place)]
        for folder in dict.fromkeys([*known, *filled]) or [place]:
            contents.folder_pairs.get(folder).whole.add(number)


def _not_found(tree: Tree, config: Config, source: SplitSource) -> Fault:
    written = source.written
    whole = written if paths.is_absolute(written) else paths.join(config.base, written)
    target = whole if paths.is_absolute(whole) else paths.resolve(paths.parent(config.path), whole)
    if not tree.store.remote and tree.store.kind(target):
        message = (
            f"{source.split} is {whole}, which lies outside the dataset and was not checked; "
            "scan the folder that holds both"
        )
        return Fault(
            message,
            Cause.PATH_OUTSIDE,
            source.line,
            config.path,
            values={"written": (source.split, written)},
        )
    message = f"{source.split} is {written}, which is not in the dataset"
    if other := tree.find_folder(target) or tree.find(target):
        message += f" ({paths.how_names_differ(target, other)})"
    # Exports name a test split whether or not they have one, and training never opens it.
    cause = Cause.TEST_SPLIT_ABSENT if source.split == "test" else Cause.SPLIT_ABSENT
    return Fault(
        f"{message}; correct the path",
        cause,
        source.line,
        config.path,
        values={"written": (source.split, written)},
    )


def _find_other_lists(tree: Tree, contents: Contents) -> None:
    """Lists that no config names. They lose quarantined lines, and may define a split."""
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
    found = [path for path in found if path not in contents.lists and is_list(tree, path)]
    taken, stems = set(map(role, contents.splits)), Counter(map(paths.stem, found))
    for path in found:
        stem = paths.stem(path)
        split = stem if stems[stem] == 1 else paths.join(paths.parent(path), stem)
        # Where a config gives the training data, other lists of it are leftovers.
        defines = role(stem) and role(stem) not in taken and not (taken and "autosplit" in stem)
        contents.lists[path] = [contents.new_source(split, None)] if defines else []


def _enter_line(
    tree: Tree, contents: Contents, path: str, entry: Entry, sources: list[int]
) -> None:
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
    """Configs that divide the same images in different ways, as folds do, do not leak."""
    rivals: dict[frozenset[tuple[str | None, str | None]], int] = {}

    def division(config: Config) -> frozenset[tuple[str | None, str | None]]:
        return frozenset((role(source.split), source.found) for source in config.sources)

    for folder_pair in contents.folder_pairs if len(contents.configs) > 1 else ():
        for listed in contents.memberships.in_folder(folder_pair.folder):
            sources = sorted(folder_pair.whole.union(listed))
            divisions = [division(owner) for s in sources if (owner := contents.owners[s])]
            if len(set(divisions)) > 1 and len({role(contents.splits[s]) for s in sources}) > 1:
                for own in divisions:
                    rivals.setdefault(own, len(rivals) + 1)
    for source, owner in enumerate(contents.owners):
        if owner and division(owner) in rivals:
            contents.splits[source] += f"-{rivals[division(owner)]}"
