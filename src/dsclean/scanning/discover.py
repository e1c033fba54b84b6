"""Finds every dataset in a folder."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from dsclean.formats.registry import FORMATS, Format, is_absorbed
from dsclean.formats.unread import find_unread
from dsclean.model.exclusions import Globs, globs_from, is_excluded
from dsclean.model.settings import Settings
from dsclean.scanning.homes import find_homes, find_roots
from dsclean.scanning.not_data import find_not_data
from dsclean.storage import Tree, paths
from dsclean.storage.tree_view import without
from dsclean.text.wording import quoted, some


class Found(NamedTuple):
    """A dataset, before any of its records is read."""

    format: Format
    tree: Tree  # without what belongs to another dataset of this format, or to none
    example: str  # a file that shows it
    home: str = ""  # its top folder, if the format has several datasets here


class Discovery(NamedTuple):
    datasets: list[Found]  # a dataset comes after those that it may have been made from
    originals: list[Found]  # not asked for, but those that were may have been made from them
    tree: Tree  # without what was passed over
    skipped: list[str]


def discover(whole: Tree, settings: Settings, *, divide: bool) -> Discovery:
    """Unless `divide`, all data of one format is one dataset."""
    not_data = find_not_data(whole)
    found = _discover(whole, settings, not_data, divide)
    if not_data and not any(own.example for own in found.datasets):
        return _discover(whole, settings, {}, divide)  # so the user must mean those folders
    return found


def _discover(whole: Tree, settings: Settings, not_data: dict[str, str], divide: bool) -> Discovery:
    config = settings.trainer_config
    if config:
        not_data = {}  # the config says where the data is
    given = [whole.store.real(path) for path in (settings.image_root, settings.labels) if path]
    not_data = {
        folder: kind
        for folder, kind in not_data.items()
        if not any(paths.is_under(path, whole.store.real(folder)) for path in given)
    }
    tree = without(whole, not_data)
    excluded = _excluded_paths(tree, globs_from(whole.store.real(""), settings.exclude))
    visible = without(tree, excluded)
    skipped = [*_passed_over(whole, not_data), *_unmatched(whole, settings)]

    def datasets_of(name: str, example: str, divide: bool) -> Iterator[Found]:
        known = FORMATS[name]
        roots = find_roots(visible, known, example) if example and (divide or excluded) else [""]
        # A dataset's lists may name what is excluded inside it. That is read, but not checked.
        outside = [p for p in excluded if not any(paths.is_under(p, root) for root in roots)]
        homes = find_homes(visible, known, roots) if divide else [""]
        for home in homes:
            others = [other for other in homes if other and other != home]
            others += [r for r in roots if home and not paths.is_under(r, home)]
            yield Found(known, without(tree, [*outside, *others]), example, home)

    chosen = settings.format
    if not chosen and config and config.format and FORMATS[config.format.value].detect(visible):
        chosen = config.format.value
    if chosen:
        example = FORMATS[chosen].detect(visible) or ""
        originals = _detect(visible, _possible_originals(FORMATS[chosen]))
        return Discovery(
            list(datasets_of(chosen, example, divide and not config)),
            [own for name, path in originals.items() for own in datasets_of(name, path, True)],
            visible,
            skipped,
        )
    seen = _detect(visible, FORMATS)
    kept = {name: path for name, path in seen.items() if not is_absorbed(visible, path, name, seen)}
    skipped += [
        f"Raw {name} data lies beside the crops, unchecked: pass --format {name} for it."
        for name in seen
        if name not in kept
    ]
    if kept:
        skipped += [f"Not read: {kind}." for kind in find_unread(visible)]
    found = [own for name, path in kept.items() for own in datasets_of(name, path, divide)]
    return Discovery(found, [], visible, skipped)


def _detect(tree: Tree, names: Collection[str]) -> dict[str, str]:
    in_order = sorted(names, key=lambda name: FORMATS[name].generation)
    return {name: path for name in in_order if (path := FORMATS[name].detect(tree))}


def _possible_originals(known: Format) -> list[str]:
    if not known.is_always_converted:
        return []
    return [name for name, other in FORMATS.items() if other.generation < known.generation]


def _excluded_paths(tree: Tree, globs: Globs) -> list[str]:
    """Return the files and folders that match, without those inside a folder that matches."""
    found: list[str] = []
    for folder in tree.walk() if globs else ():
        if not is_excluded(folder, globs):
            inside = (*tree.subfolders(folder), *tree.paths_in(folder))
            found += [path for path in inside if is_excluded(path, globs)]
    return found


def _unmatched(tree: Tree, settings: Settings) -> Iterator[str]:
    for pattern in settings.exclude:
        if not _excluded_paths(tree, globs_from(tree.store.real(""), [pattern])):
            yield f"--exclude {quoted(pattern)} matches no file or folder."


def _passed_over(tree: Tree, not_data: dict[str, str]) -> Iterator[str]:
    """Name the folders that a user may have wanted checked. Plain code needs no mention."""
    kinds = {*paths.IMAGE_TYPES, ".xml", ".csv", ".record", ".tfrecord"}
    with_data: dict[str, dict[str, None]] = {}
    for folder in tree.walk() if not_data else ():
        top = next((f for f in (folder, *paths.ancestors(folder)) if f in not_data), None)
        if top and (paths.name(folder) == "labels" or not kinds.isdisjoint(tree.suffixes(folder))):
            with_data.setdefault(not_data[top], {})[top] = None
    for kind, folders in with_data.items():
        yield f"Passed over as {kind}: {some(folders)}. To check such a folder, give it as PATH."
