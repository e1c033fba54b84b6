"""Plans a dataset of sequences and their lists, and leaves out quarantined sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from dsclean.formats.interface import Changes, LeaveOut, Output, Plan, Unit
from dsclean.formats.shared.sequences import STYLE, Reader, SequenceFiles, mark_unfetched, units_of
from dsclean.formats.shared.split_lists import LineChange, listed_names, rewrite_list
from dsclean.formats.shared.text_files import read_text
from dsclean.model.causes import Cause
from dsclean.model.edits import EditTypes
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, Tree, paths


class ListEntry(NamedTuple):
    """A line of a list of sequences."""

    path: str
    line: int
    name: str


class SequenceSet(NamedTuple):
    sequences: list[SequenceFiles]
    lists: dict[ListEntry, list[str]]  # each entry, and the annotation files of its sequence
    absent: list[ListEntry]  # the entries that should have a sequence, and have none


SequenceWriter = Callable[[Tree, SequenceFiles, Changes, Settings], Iterator[Output]]


def read_list(store: Store, path: str, settings: Settings) -> tuple[list[ListEntry], list[Fault]]:
    file = read_text(store, path, settings)
    entries = [ListEntry(path, number, name) for number, name in listed_names(file.lines)]
    return entries[1:] if entries and entries[0].name == "name" else entries, file.faults


def plan_sequences(
    tree: Tree,
    settings: Settings,
    found: SequenceSet,
    read: Reader,
    write: SequenceWriter,
    edits: EditTypes,
) -> Plan:
    """`read` and `write` are the format's own, for one sequence."""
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


def _write(
    tree: Tree, settings: Settings, found: SequenceSet, write: SequenceWriter, changes: Changes
) -> Iterator[Output]:
    quarantined = {
        outcome.record.sequence: outcome.rule
        for outcome in changes.outcomes()
        if outcome.quarantined and not outcome.masked
    }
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
    for path, dropped in _dropped_lines(found, changes).items():
        yield from rewrite_list(path, read_text(tree.store, path, settings), dropped)


def _dropped_lines(found: SequenceSet, changes: Changes) -> dict[str, list[LineChange]]:
    """An entry goes if it names nothing, or if all of its sequences leave the list's split."""
    leaving = {
        outcome.record.sequence: outcome
        for outcome in changes.outcomes()
        if outcome.unlisted or (outcome.quarantined and not outcome.masked)
    }
    dropped: dict[str, list[LineChange]] = {}
    for entry, files in found.lists.items():
        split = splits_of(paths.name(entry.path))
        rules = [
            leaving[path].rule_that_removes_from(split) if path in leaving else None
            for path in files
        ]
        if absent := changes.records.get(entry.path, {}).get(entry.line):
            rules = [absent.rule_that_removes_from(split)]
        if rules and all(rules):
            dropped.setdefault(entry.path, []).append(LineChange(entry.line, rules[0]))
    return dropped


def _files_under(tree: Tree, folder: str) -> Iterator[str]:
    yield from tree.paths_in(folder)
    for inner in tree.subfolders(folder):
        yield from _files_under(tree, inner)
