"""Groups changed files by the dataset that they belong to."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from dsclean.config.load import load_settings
from dsclean.formats.registry import candidates, is_absorbed
from dsclean.model.exclusions import globs_from, is_excluded
from dsclean.scanning.open import Source, make_source
from dsclean.storage import LocalStore, Tree, paths

# Once this many files of one kind in a folder had the same dataset, the rest share it. Asking
# every format about every file would make --all-files slow.
_ENOUGH_ALIKE = 3
_KINDS_IN_BULK = frozenset({".xml", ".txt", *paths.IMAGE_TYPES})


def find_datasets(
    files: Sequence[str],
    repository: LocalStore | None,
    options: Mapping[str, Any],
    store_at: Callable[[str], LocalStore] = LocalStore,
) -> Iterator[Source]:
    """Yield the datasets of these absolute paths. Files that are in no dataset are skipped."""
    settings_at = cache(lambda folder: load_settings(folder, options))
    settings_at(os.getcwd())  # report a bad option or settings file even if nothing changed
    top = repository.root if repository else os.getcwd()
    files = [f for f in files if not _is_excluded(f, top, settings_at(os.path.dirname(f)).exclude)]
    groups = group_by_dataset(files, repository, lambda folder: settings_at(folder).format)
    for (name, root), focus in groups.items():
        yield make_source(Tree(store_at(root)), name, settings_at(root), frozenset(focus))


def _is_excluded(file: str, top: str, patterns: Collection[str]) -> bool:
    path = file.removeprefix(os.path.join(top, "")).replace(os.sep, "/")
    return bool(patterns) and is_excluded(path, globs_from(top, patterns))


def group_by_dataset(
    files: Iterable[str], repository: LocalStore | None, format_at: Callable[[str], str | None]
) -> dict[tuple[str, str], set[str]]:
    """Return the files' paths within their datasets, by the format's name and the dataset's root.

    `format_at` gives the format that is set for a folder, or None to try all formats.
    """
    trees: dict[str, Tree] = {}
    datasets: dict[tuple[str, str], set[str]] = {}
    seen: dict[tuple[str, str], Counter[tuple[tuple[str, str], ...]]] = {}
    for file in files:
        top, path = LocalStore(file).from_top()
        if repository and file.startswith(os.path.join(repository.root, "")):
            top, path = repository, os.path.relpath(file, repository.root).replace(os.sep, "/")
        if (
            paths.is_system_file(paths.name(path))
            or paths.name(paths.parent(path)) == ".ipynb_checkpoints"
        ):
            continue
        tree = trees.setdefault(top.root, Tree(top))
        earlier = seen.setdefault((os.path.dirname(file), paths.suffix(path)), Counter())
        homes, times = next(iter(earlier.most_common(1)), ((), 0))
        if not homes or times < _ENOUGH_ALIKE or paths.suffix(path) not in _KINDS_IN_BULK:
            formats = candidates(format_at(os.path.dirname(file)))
            found = {name: module.locate(tree, path) for name, module in formats.items()}
            roots = {name: location.root for name, location in found.items() if location}
            homes = tuple(h for h in roots.items() if not is_absorbed(tree, path, h[0], roots))
            earlier[homes] += 1
        for name, root in homes:
            datasets.setdefault((name, top.at(root).root), set()).add(paths.relative(path, root))
    return datasets
