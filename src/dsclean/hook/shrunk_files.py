"""Counts what deleted files and smaller shards held, which only the earlier state can show."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from dsclean.errors import UsageError
from dsclean.formats.interface import Plan
from dsclean.hook.datasets import find_datasets
from dsclean.hook.history import Earlier
from dsclean.hook.reading import absolute, image_of, read_items
from dsclean.hook.removals import Contents, removal_faults
from dsclean.model.records import Record
from dsclean.scanning.open import Source
from dsclean.storage import Tree
from dsclean.storage.overlay import OverlayStore


def shrunk_file_plans(
    sources: Sequence[Source], states: Sequence[Earlier], top: str, options: Mapping[str, Any]
) -> Iterator[tuple[Source, Plan]]:
    """Yield each earlier dataset that lost much, with a plan that holds only those faults.

    `sources` are the datasets of the changed files as they are now.
    """
    shrunk = set.intersection(*(state.shrunk for state in states)) if states else set()
    if not shrunk:
        return
    changed = {file for source in sources for file in _files(source) if os.path.isfile(file)}
    present = cache(lambda: _contents(sources, changed))
    stores = [OverlayStore(top, state.overlay) for state in states]
    found: list[Source] = []
    with suppress(UsageError):  # the settings name a folder that is gone, and git never had it
        found += find_datasets(sorted(shrunk), stores[0], options, stores[0].at)
    for source in found:
        files, root = _files(source), source.tree.store.root
        earlier = [
            (state, _contents([replace(source, tree=Tree(store.at(root)))], files))
            for state, store in zip(states, stores, strict=True)
        ]
        # Most deleted files hold one image's labels, and need no look at the present files.
        if any(removal_faults(source, files, earlier, Contents(), ())) and (
            faults := list(removal_faults(source, files, earlier, present(), changed))
        ):
            yield source, replace(_plan(source), units=tuple, records=0, faults=faults, skipped=[])


def _files(source: Source) -> dict[str, str]:
    """Return the dataset's changed files, by their absolute paths."""
    return {absolute(source, path): path for path in sorted(source.focus or ())}


def _plan(source: Source) -> Plan:
    return source.format.plan(source.tree, source.settings, source.focus)


def _contents(sources: Iterable[Source], files: Collection[str]) -> Contents:
    contents = Contents()
    for source in sources:
        if any(file in files for file in _files(source)):
            for _, item in read_items(source, _plan(source)):
                if isinstance(item, Record) and (file := absolute(source, item.path)) in files:
                    contents.add(file, image_of(source, item, follow=True), item)
    return contents
