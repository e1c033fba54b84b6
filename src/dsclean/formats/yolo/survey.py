"""Reads every config and list of a tree, and enters what they say on the shelves."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.textfiles import read_text
from dsclean.formats.yolo import layout
from dsclean.formats.yolo.configs import Config, Source, config_for, read_config
from dsclean.formats.yolo.lists import Entry, entries, is_list
from dsclean.formats.yolo.shelves import Memberships, Shelf, Shelves, find_shelves
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.splits import role
from dsclean.storage import Tree


class Absent(NamedTuple):
    """An image that a list names and that is not there."""

    shelf: Shelf | None  # None outside the dataset
    entry: Entry
    list_path: str
    sources: set[int]


@dataclass(slots=True)
class Survey:
    shelves: Shelves
    configs: list[Config] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)  # the split of each source, by its number
    owners: list[Config | None] = field(default_factory=list)  # likewise, who names it
    lists: dict[str, list[int]] = field(default_factory=dict)  # each with the sources that it is
    memberships: Memberships = field(default_factory=Memberships)
    absent: dict[str, Absent] = field(default_factory=dict)  # by record id
    faults: list[Fault] = field(default_factory=list)

    def new_source(self, split: str, owner: Config | None) -> int:
        self.splits.append(split)
        self.owners.append(owner)
        return len(self.splits) - 1

    def record_id(self, entry: Entry) -> str:
        shelf = self.shelves.by_folder.get(entry.folder)
        return shelf.record_id(entry.name) if shelf else paths.join(entry.folder, entry.name)


def take_survey(tree: Tree, settings: Settings) -> Survey:
    survey = Survey(find_shelves(tree, settings.image_root))
    homes = dict.fromkeys(map(paths.parent, tree.with_suffix(*layout.CONFIG_SUFFIXES)))
    found = [path for home in tree.without_aliases(homes) for path in layout.configs_in(tree, home)]
    configs = [read_config(tree, path, settings) for path in found]
    # A trainer's checkout holds configs for many datasets that are not here.
    if any(config.places and not config.downloads for config in configs):
        configs = [c for c in configs if not c.downloads or _is_all_here(c)]
    governing = {id(config_for(configs, shelf.folder)) for shelf in survey.shelves}
    survey.configs = [c for c in configs if c.places or id(c) in governing or len(configs) == 1]
    for config in survey.configs:
        survey.faults += config.faults
        _enter_config(tree, survey, config)
    _find_other_lists(tree, survey)
    for path, sources in survey.lists.items():
        file = read_text(tree.store, path, settings)
        survey.faults += file.faults
        for entry in entries(tree, path, file.lines) if sources else ():
            _enter_line(tree, survey, path, entry, sources)
    for shelf in survey.shelves:
        shelf.config = shelf.config or config_for(survey.configs, shelf.folder)
        if shelf.config is None and len(survey.configs) == 1 and not survey.configs[0].places:
            shelf.config = survey.configs[0]
    _number_rival_configs(survey)
    return survey


def _is_all_here(config: Config) -> bool:
    return len(config.places) == len(config.sources)


def _enter_config(tree: Tree, survey: Survey, config: Config) -> None:
    lost = [source for source in config.sources if source.found is None]
    survey.faults += [_not_found(tree, config, source) for source in lost]
    for source in config.sources:
        if (place := source.found) is None:
            continue
        number = survey.new_source(source.split, config)
        if tree.is_file(place):
            survey.lists.setdefault(place, []).append(number)
            continue
        filled = (f for f in tree.walk() if paths.is_under(f, place) and tree.has_images(f))
        known = [f for f in survey.shelves.by_folder if paths.is_under(f, place)]
        for folder in dict.fromkeys([*known, *filled]) or [place]:
            survey.shelves.get(folder).whole.add(number)


def _not_found(tree: Tree, config: Config, source: Source) -> Fault:
    written = source.written
    whole = written if paths.is_absolute(written) else paths.join(config.base, written)
    target = whole if paths.is_absolute(whole) else paths.resolve(paths.parent(config.path), whole)
    if not tree.store.remote and tree.store.kind(target):
        message = (
            f"{source.split} is {whole}, which lies outside the dataset and was not checked; "
            "scan the folder that holds both"
        )
        return Fault(message, "path-outside", source.line, config.path)
    message = f"{source.split} is {written}, which is not in the dataset"
    if other := tree.find_folder(target) or tree.find(target):
        message += f" ({paths.how_names_differ(target, other)})"
    # Exports name a test split whether or not they have one, and training never opens it.
    fault = Fault(f"{message}; correct the path", "dataset-layout", source.line, config.path)
    fault.severity = "note" if source.split == "test" else "warning"
    return fault


def _find_other_lists(tree: Tree, survey: Survey) -> None:
    """Lists that no config names. They lose quarantined lines, and may define a split."""
    crowded = {shelf.labels for shelf in survey.shelves}
    found = [
        paths.join(folder, name)
        for folder in tree.without_aliases(f for f in tree.walk() if ".txt" in tree.suffixes(f))
        for name in tree.names(folder)
        if name[-4:].lower() == ".txt"
        and (
            folder not in crowded or name.lower().startswith(("train", "val", "test", "autosplit"))
        )
    ]
    found = [path for path in found if path not in survey.lists and is_list(tree, path)]
    taken, stems = set(map(role, survey.splits)), Counter(map(paths.stem, found))
    for path in found:
        stem = paths.stem(path)
        split = stem if stems[stem] == 1 else paths.join(paths.parent(path), stem)
        # Where a config gives the training data, other lists of it are leftovers.
        defines = role(stem) and role(stem) not in taken and not (taken and "autosplit" in stem)
        survey.lists[path] = [survey.new_source(split, None)] if defines else []


def _enter_line(tree: Tree, survey: Survey, path: str, entry: Entry, sources: list[int]) -> None:
    shelf = survey.shelves.by_folder.get(entry.folder)
    folder = entry.folder
    if shelf is None and paths.is_within_root(folder) and "\0" not in folder:
        shelf = survey.shelves.get(folder) if paths.is_image(entry.name) else None
    if shelf is not None:
        shelf.config = shelf.config or survey.owners[sources[0]]
        names = tree.names(shelf.images)
        for position in tree.matches(shelf.images, entry.name):
            if names[position] == entry.name and paths.is_image(entry.name):
                for source in sources:
                    survey.memberships.add(tree, shelf, position, source)
                return
    absent = survey.absent.setdefault(survey.record_id(entry), Absent(shelf, entry, path, set()))
    absent.sources.update(sources)


def _number_rival_configs(survey: Survey) -> None:
    """Configs that divide the same images in different ways, as folds do, do not leak."""
    rivals: dict[frozenset[tuple[str | None, str | None]], int] = {}

    def division(config: Config) -> frozenset[tuple[str | None, str | None]]:
        return frozenset((role(source.split), source.found) for source in config.sources)

    for shelf in survey.shelves if len(survey.configs) > 1 else ():
        for code in sorted(set(shelf.listed or [0])):
            sources = sorted(shelf.whole | survey.memberships.combinations[code])
            divisions = [division(owner) for s in sources if (owner := survey.owners[s])]
            if len(set(divisions)) > 1 and len({role(survey.splits[s]) for s in sources}) > 1:
                for own in divisions:
                    rivals.setdefault(own, len(rivals) + 1)
    for source, owner in enumerate(survey.owners):
        if owner and division(owner) in rivals:
            survey.splits[source] += f"-{rivals[division(owner)]}"
