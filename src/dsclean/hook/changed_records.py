"""Within a changed index, finds the entries that changed, so that old faults block nobody."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace

from dsclean.formats.interface import Plan
from dsclean.hook.git import Repository
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.scanning.open import Source
from dsclean.scanning.selection import Selection, record_digest
from dsclean.storage import Tree, paths
from dsclean.storage.overlay import OverlayStore

# Text files that may describe many records. Images, XML files and shards are checked whole.
_INDEXES = (".txt", ".json", ".yaml", ".yml", ".pbtxt", ".data", ".names", ".ini", ".label")


def narrow(source: Source, repository: Repository | None) -> tuple[Plan, Selection]:
    assert source.focus is not None
    root = source.tree.store.root
    indexes = {
        os.path.normpath(os.path.join(root, path)): path
        for path in sorted(source.focus)
        if paths.suffix(path) in _INDEXES
    }
    versions = repository.earlier_versions(list(indexes)) if repository and indexes else {}
    earlier = {indexes[file]: content for file, content in versions.items()}
    plan = source.format.plan(source.tree, source.settings, source.focus)
    whole = Selection(source.focus - earlier.keys())
    known: set[int] = set()
    old_faults: Counter[Hashable] = Counter()
    if earlier:
        before = replace(source, tree=Tree(OverlayStore(root, earlier)))
        for _, item in _items(
            before, source.format.plan(before.tree, source.settings, source.focus)
        ):
            if isinstance(item, Record):
                known.add(record_digest(item))
            else:
                old_faults[item.identity] += 1
    elif not indexes and not any(map(paths.is_image, source.focus)):
        plan.faults = [fault for fault in plan.faults if fault.path in source.focus]
        return plan, whole

    faults, changed, units, records = [], set(), set(), 0
    for unit, item in _items(source, plan):
        if isinstance(item, Fault):
            old_faults[item.identity] -= 1
            if old_faults[item.identity] < 0 and item.path in source.focus:
                faults.append(item)
            continue
        if not whole.covers(item):
            if not earlier or (mark := record_digest(item)) in known:
                continue
            changed.add(mark)
        units.add(unit)
        records += 1
    kept = [unit for index, unit in enumerate(plan.units()) if index in units]
    narrowed = replace(plan, units=lambda: kept, records=records, faults=faults)
    return narrowed, Selection(whole.files, frozenset(changed), file_faults=False)


def _items(source: Source, plan: Plan) -> Iterator[tuple[int, Record | Fault]]:
    yield from ((-1, fault) for fault in plan.faults)
    for index, unit in enumerate(plan.units()):
        for item in unit.read(source.tree.store, unit.work, source.settings):
            yield index, item
