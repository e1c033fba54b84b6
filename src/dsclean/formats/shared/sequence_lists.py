"""Plans a dataset of sequences and their lists, and leaves out quarantined sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from dsclean.formats.interface import Changes, LeaveOut, Output, Plan, Unit
from dsclean.formats.shared.sequence_list_faults import ListEntry
from dsclean.formats.shared.sequences import STYLE, Reader, SequenceFiles, mark_unfetched, units_of
from dsclean.formats.shared.split_lists import LineChange, read_list, rewrite_list
from dsclean.model.causes import Cause
from dsclean.model.edits import EditTypes
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, Tree, paths


class SequenceSet(NamedTuple):
    sequences: list[SequenceFiles]
    lists: dict[ListEntry, list[str]]  # each entry, and the annotation files of its sequence
    absent: list[ListEntry]  # the entries that should have a sequence, and have none


SequenceWriter = Callable[[Tree, SequenceFiles, Changes, Settings], Iterator[Output]]


def plan_sequences(
    tree: Tree,
    settings: Settings,
    found: SequenceSet,
    read: Reader,
    write: SequenceWriter,
    edits: EditTypes,
) -> Plan:
    """Return the plan. `read` and `write` are the format's functions for one sequence."""
    sequences = [mark_unfetched(tree, sequence, settings) for sequence in found.sequences]

    def units() -> Iterator[Unit[Any]]:
        yield from units_of(read, sequences, settings)
        yield from (Unit(_read_absent, entry) for entry in found.absent)

    return Plan(
        units=units,
        write=partial(_write, tree, settings, found._replace(sequences=sequences), write),
        edits=edits,
        records=sum(len(sequence.frames.names) for sequence in sequences) or None,
        image_folders=sorted(
            {sequence.frames.folder for sequence in sequences if sequence.frames.names}
        ),
        companions=[path for sequence in sequences if sequence.touched for path in sequence.extras],
    )


def _read_absent(store: Store, entry: ListEntry, settings: Settings) -> Iterator[Record]:
    fault = Fault(f"{entry.name} is listed, but has no annotation", Cause.LISTED_BUT_ABSENT)
    yield Record(
        f"{entry.name}/1",
        entry.path,
        STYLE,
        entry.line,
        entry.line,
        faults=[fault],
        splits=splits_of(entry.path),
        complete=False,
    )


def quarantined_sequences(changes: Changes) -> dict[str, str]:
    """Return the annotation file of each sequence that leaves the copy, with the rule."""
    return {
        outcome.record.sequence: outcome.rule
        for outcome in changes.outcomes()
        if outcome.quarantined and not outcome.masked and outcome.record.sequence is not None
    }


def _write(
    tree: Tree, settings: Settings, found: SequenceSet, write: SequenceWriter, changes: Changes
) -> Iterator[Output]:
    quarantined = quarantined_sequences(changes)
    kept = [sequence for sequence in found.sequences if sequence.annotation not in quarantined]
    in_use = {a for c in kept for p in (c.annotation, c.frames.path(0)) for a in paths.ancestors(p)}
    shared = {path for sequence in kept for path in sequence.extras}
    for sequence in found.sequences:
        if sequence.annotation not in quarantined:
            yield from write(tree, sequence, changes, settings)
            continue
        files = [
            p
            for p in (sequence.annotation, *sequence.extras)
            if p not in shared and tree.is_file(p)
        ]
        if sequence.folder is not None and sequence.folder not in in_use and not sequence.touched:
            files += _files_under(tree, sequence.folder)
        for path in files:
            yield LeaveOut(
                path, quarantined[sequence.annotation], f"{sequence.name} is quarantined"
            )
    for path, lines in _line_changes(found, changes).items():
        if path in changes.files or any(line.dropped_by for line in lines):
            file = read_list(tree.store, path, settings)
            yield from rewrite_list(path, file, lines, changes.files.get(path, ()))


def _line_changes(found: SequenceSet, changes: Changes) -> dict[str, list[LineChange]]:
    """Return what happens to the lines of each list.

    A line is dropped if it names nothing, or if all of its sequences leave the list's split.
    """
    leaving = {
        outcome.record.sequence: outcome
        for outcome in changes.outcomes()
        if outcome.unlisted or (outcome.quarantined and not outcome.masked)
    }
    by_list: dict[str, list[LineChange]] = {}
    for entry, files in found.lists.items():
        split = splits_of(paths.name(entry.path))
        rules = [
            leaving[path].rule_that_removes_from(split) if path in leaving else None
            for path in files
        ]
        if absent := changes.records.get(entry.path, {}).get(entry.line):
            rules = [absent.rule_that_removes_from(split)]
        rule = rules[0] if rules and all(rules) else None
        by_list.setdefault(entry.path, []).append(LineChange(entry.line, rule))
    return by_list


def _files_under(tree: Tree, folder: str) -> Iterator[str]:
    yield from tree.paths_in(folder)
    for inner in tree.subfolders(folder):
        yield from _files_under(tree, inner)
