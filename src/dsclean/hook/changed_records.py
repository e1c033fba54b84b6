"""Finds the records that differ from their earlier state, so that old faults block nobody."""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import xxhash

from dsclean.formats.interface import Plan
from dsclean.hook.datasets import group_by_dataset
from dsclean.hook.history import Earlier, is_index
from dsclean.hook.reading import absolute, image_of, read_items
from dsclean.hook.removals import Contents, removal_faults
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.scanning.open import Source
from dsclean.scanning.selection import Selection
from dsclean.storage import Tree, paths
from dsclean.storage.overlay import OverlayStore


def narrow(source: Source, states: Sequence[Earlier], top: str) -> tuple[Plan, Selection]:
    """Return a plan and a selection of the records to check. `top` is the repository's folder."""
    assert source.focus is not None
    files = {absolute(source, path): path for path in sorted(source.focus)}
    compared = {files[file] for state in states for file in state.compared & files.keys()}
    plan = source.format.plan(source.tree, source.settings, source.focus)
    plan.skipped += [
        f"Git LFS has not fetched the earlier version of {path}, so all its records were checked; "
        "run git lfs fetch --all."
        for file, path in files.items()
        if path not in compared and any(file in state.not_fetched for state in states)
    ]
    whole = Selection(source.focus - compared)
    if not compared and not any(is_index(path) or paths.is_image(path) for path in source.focus):
        plan.faults = [fault for fault in plan.faults if fault.path in source.focus]
        return plan, whole

    if not compared:
        states = []
    # Images can have moved, come or gone only in these cases. Looking for each one takes time.
    follow = bool(states[1:]) or any(state.overlay.hidden for state in states)
    known: set[int] = set()
    old_faults: Counter[Hashable] = Counter()
    earlier_contents = []
    for state in states:
        contents, faults = Contents(), Counter[Hashable]()
        new_names = {old: new for new, old in state.old_names.items()}
        for before in _earlier_sources(source, state, top):
            own_plan = source.format.plan(before.tree, before.settings, before.focus)
            for _, item in read_items(before, own_plan):
                file = absolute(before, item.path)
                file = new_names.get(file, file)
                if isinstance(item, Record):
                    image = image_of(before, item, follow)
                    known.add(_digest(item, image))
                    contents.add(file, image, item)
                else:
                    faults[replace(item, path=file).identity] += 1
        old_faults |= faults
        earlier_contents.append((state, contents))

    new_faults, changed, units, contents = [], set(), set(), Contents()
    for unit, item in read_items(source, plan):
        file = absolute(source, item.path)
        if isinstance(item, Fault):
            identity = replace(item, path=file).identity
            old_faults[identity] -= 1
            if old_faults[identity] < 0 and item.path in source.focus:
                new_faults.append(item)
            continue
        is_old = True
        if compared:
            image = image_of(source, item, follow)
            is_old = _digest(item, image) in known
            contents.add(file, image, item)
        if not is_old or whole.covers(item):
            changed.add(item.key)
            units.add(unit)
    indexes = {file: path for file, path in files.items() if path in compared and is_index(path)}
    new_faults += removal_faults(source, indexes, earlier_contents, contents, files)
    kept = [unit for index, unit in enumerate(plan.units()) if index in units]
    narrowed = replace(plan, units=lambda: kept, records=len(changed), faults=new_faults)
    return narrowed, Selection(frozenset(), frozenset(changed), file_faults=False)


def _earlier_sources(source: Source, state: Earlier, top: str) -> Iterator[Source]:
    """Yield the datasets that held the source's changed files in an earlier state."""
    assert source.focus is not None
    name, root, settings = source.format.name, source.tree.store.root, source.settings
    files = {absolute(source, path) for path in source.focus}
    old_files = {state.old_names[file] for file in files & state.old_names.keys()}
    if any(is_index(file) and file in state.overlay.hidden for file in files):
        old_files.update(state.deleted_indexes)
    store = OverlayStore(top, state.overlay)
    groups = group_by_dataset(sorted(old_files), store, lambda _: name)
    if not groups or not files.isdisjoint(state.compared - set(state.overlay.hidden)):
        groups.setdefault((name, root), set())
    for (_, old_root), focus in groups.items():
        tree = Tree(store.at(old_root))
        # These two are relative to the root, and may not have moved with it.
        image_root, labels = (
            path if path is None or tree.store.kind(path) else absolute(source, path)
            for path in (settings.image_root, settings.labels)
        )
        own = replace(settings, image_root=image_root, labels=labels)
        yield replace(source, tree=tree, settings=own, focus=source.focus | focus)


def _digest(record: Record, image: str) -> int:
    """Hash all that the rules look at in a record, but not its file or its position there."""
    known = record.labels.ids if record.labels else None
    boxes = [(b.corners, b.label, known is None or b.label.strip() in known) for b in record.boxes]
    size = record.size and record.size.text
    faults = sorted(str(fault.cause) for fault in record.faults)
    # Version 2 writes equal values alike, whichever objects they share.
    return xxhash.xxh3_64_intdigest(marshal.dumps((image, size, boxes, faults), 2))
