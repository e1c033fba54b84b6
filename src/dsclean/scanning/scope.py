"""Finds the splits of a trainer's config in a dataset, and keeps the scan to them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from dsclean.model.causes import Cause
from dsclean.model.exclusions import is_excluded
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.scope import FoundSplit, Scope
from dsclean.model.settings import Settings
from dsclean.model.splits import fold_in, is_evaluation, is_training
from dsclean.model.trainer_config import ConfigSplit, DataPath, TrainerConfig
from dsclean.scanning.config_paths import follow, start_folder
from dsclean.storage import Tree, paths

_ON_TWO_FILES = Cause.CATEGORIES_DIFFER, Cause.CATEGORIES_REORDERED, Cause.CATEGORIES_FEWER
_LISTS = ("voc", "yolo")  # formats whose splits are lists of records
# Files whose faults matter only to a trainer that is given them.
_GIVEN_FILES = {"voc": (".txt",), "yolo": (".yaml", ".yml", ".data")}
_FITS = {"train": is_training, "val": is_evaluation}


def find_scope(tree: Tree, config: TrainerConfig, format_name: str, *, whole: bool) -> Scope:
    if config.format and config.format.value != format_name:
        return Scope()
    start = None if tree.store.remote else start_folder(config)
    exact = {path: follow(path, start) if start else [] for path in config.data_paths()}
    inside = {path: _inside(tree, found) for path, found in exact.items()}
    is_here = any(split.annotations and inside[split.annotations] for split in config.splits)
    is_elsewhere = not is_here and any(
        s.annotations and exact[s.annotations] for s in config.splits
    )
    if is_elsewhere and not whole:
        return Scope()  # a commit may touch other datasets than the config's
    places = inside if is_here else _by_endings(tree, list(exact))
    for split in config.splits:
        # Images and label lists may be outside the dataset.
        for path in filter(None, (split.images if is_here else None, split.label_list)):
            places[path] = places[path] or tuple(p.replace("\\", "/") for p in exact[path])
    splits = tuple(_found(tree, split, places, format_name) for split in config.splits)
    # Where the training data is not found, the user has given other data, to be checked whole.
    narrows = whole and any(own.is_found and own.split.role == "train" for own in splits)
    if format_name == "yolo" and any(own.names for own in splits):
        narrows = False  # the format knows a list by its key in a config that may not be ours
    if not whole:  # a few files are read without their lists
        splits = tuple(own._replace(names=frozenset()) for own in splits)
    outside = frozenset(path for path in exact if is_here and exact[path] and not places[path])
    return Scope(splits, places, outside, is_here, narrows)


def _inside(tree: Tree, found: Iterable[str]) -> tuple[str, ...]:
    store, inner = tree.store, []
    for path in found:
        given = path.replace("\\", "/"), store.root.replace("\\", "/").rstrip("/")
        pairs = (given, (store.real(path), store.real("")))
        inner += [own[len(root) + 1 :] for own, root in pairs if paths.is_under(own, root)][:1]
    return tuple(inner)


def _by_endings(tree: Tree, named: list[DataPath]) -> dict[DataPath, tuple[str, ...]]:
    """If vid/train.json and det/train.json both fit, the name of the dataset's folder decides."""
    places = {path: _by_ending(tree, path) for path in named}
    home = paths.name(tree.store.real(""))
    at_home = {path for path in named if home in paths.parts(path.written)}
    taken = {places[path] for path in at_home}
    return {p: () if own in taken and p not in at_home else own for p, own in places.items()}


def _by_ending(tree: Tree, path: DataPath) -> tuple[str, ...]:
    """Follow a path from another machine, by the longest ending that the dataset has."""
    for tail in paths.tails(path.written)[:-1]:
        if tree.store.kind(tail):
            return (tail,)
        folder = paths.parent(tail)
        is_pattern = any(mark in paths.name(tail) for mark in "*?[") and tree.store.kind(folder)
        if is_pattern and (found := [p for p in tree.paths_in(folder) if fnmatchcase(p, tail)]):
            return tuple(found)
    return ()


def _found(
    tree: Tree, split: ConfigSplit, places: dict[DataPath, tuple[str, ...]], format_name: str
) -> FoundSplit:
    own = places[split.annotations] if split.annotations else ()
    images = next(iter(places[split.images]), None) if split.images else None
    if own and tree.store.kind(own[0]) == "folder":
        return FoundSplit(split, folder=own[0] if format_name == "yolo" else None)
    if own and format_name in _LISTS:
        fold, stem = fold_in(paths.parent(own[0])), paths.stem(own[0])
        names = {f"{fold.written}/{stem}" if fold and format_name == "voc" else stem}
        if format_name == "yolo" and split.annotations:
            names.add(split.annotations.own.key.partition("[")[0])
        return FoundSplit(split, names=frozenset(names), images=images)
    return FoundSplit(split, frozenset(own), images=images)


def label_list_of(scope: Scope) -> str | None:
    named = (own.split.label_list for own in scope.splits)
    return next((place for path in named if path for place in scope.places[path]), None)


def with_config_splits(items: Iterable[Record | Fault], scope: Scope) -> Iterator[Record | Fault]:
    """Put each record into the splits that the config uses it for, whatever its file is called."""
    listed = frozenset(name for own in scope.splits for name in own.names)
    for item in items:
        if isinstance(item, Record):
            own = next((own for own in scope.splits if own.is_found and own.covers(item)), None)
            if own is None or listed:
                item.splits = tuple(name for name in item.splits if name in listed)
            elif not any(map(_FITS[own.split.role], item.splits)):
                item.splits = (own.split.role,)
        yield item


def is_in_scope(fault: Fault, tree: Tree, settings: Settings, format_name: str) -> bool:
    """Return False for a fault on a file that is excluded, or that the trainer is not given."""
    scope, path = settings.scope, fault.path
    if is_excluded(path, scope.excluded):
        return False
    if not scope.narrows or not path or not tree.is_file(path) or paths.is_image(path):
        return True
    if format_name in _LISTS and paths.suffix(path) not in _GIVEN_FILES[format_name]:
        return True
    if fault.cause in _ON_TWO_FILES:
        return len(scope.files.keys() & {path, *fault.related}) > 1
    if fault.cause is Cause.CATEGORY_NAME_TWICE:
        return not scope.files.keys().isdisjoint([path, *fault.related])
    given = {settings.labels, *(place for places in scope.places.values() for place in places)}
    return path in given or path in _inside(tree, {named.own.file for named in scope.places})
