"""Reads lists of sequences, and finds what is wrong with them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.formats.shared.file_faults import is_checked, why_unusable
from dsclean.formats.shared.sequences import SequenceFiles
from dsclean.formats.shared.split_lists import listed_names
from dsclean.formats.shared.text_files import read_text
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit, edit_type
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, paths
from dsclean.text.wording import count, quoted, some

MARK = "\ufeff"  # the byte order mark


@edit_type
class DropRepeats(Edit):
    """Drop the lines of a list that repeat an earlier line."""

    action = "drop-repeats"
    lines: tuple[int, ...]


class RemoveMarks(Edit):
    """Remove the byte order marks from the middle of a list."""

    action = "remove-marks"


class ListEntry(NamedTuple):
    """A line of a list of sequences."""

    path: str
    line: int
    name: str


class SequenceList(NamedTuple):
    path: str
    entries: list[ListEntry]
    faults: list[Fault]
    usable: bool = True  # if not, there are no entries, and `faults` says why


class MatchedList(NamedTuple):
    """A list, together with the sequences that it is about."""

    file: SequenceList
    named: list[SequenceFiles]  # those whose names it has
    scope: list[SequenceFiles]  # those that its place and its name say it is for


def read_list(store: Store, path: str, settings: Settings) -> SequenceList:
    file = read_text(store, path, settings)
    if not file.readable:
        return SequenceList(path, [], file.faults, False)
    names = listed_names(line.replace(MARK, "") for line in file.lines)
    entries = [ListEntry(path, number, name) for number, name in names]
    if entries and entries[0].name == "name":  # the heading of a seqmap
        del entries[0]
    if why := why_unusable(file.decoded.text) or (None if entries else "names no sequence"):
        message = f"the list {why}, so a loader that reads it gets no sequence; write it again"
        return SequenceList(path, [], [Fault(message, Cause.LIST_UNUSABLE, path=path)], False)
    faults = [*file.faults, *_repeat_faults(entries), *_mark_faults(path, file.lines)]
    return SequenceList(path, entries, faults)


def _repeat_faults(entries: Sequence[ListEntry]) -> Iterator[Fault]:
    first = {entry.name: entry.line for entry in reversed(entries)}
    if repeats := [entry for entry in entries if first[entry.name] != entry.line]:
        names = some(dict.fromkeys(entry.name for entry in repeats))
        yield Fault(
            f"the list has {count(len(repeats), 'repeated line')} ({names}), so a loader uses "
            "the same sequence more than once",
            Cause.LINE_REPEATED,
            repeats[0].line,
            repeats[0].path,
            edit=DropRepeats(tuple(entry.line for entry in repeats), old=names),
            does="drops the repeats",
        )


def _mark_faults(path: str, lines: Sequence[str]) -> Iterator[Fault]:
    if line := next((n for n, text in enumerate(lines, 1) if MARK in text), None):
        yield Fault(
            "a byte order mark is in the middle of the file, and loaders read it as part of a name",
            Cause.STRAY_BYTE_ORDER_MARK,
            line,
            path,
            edit=RemoveMarks(old="a byte order mark", new=""),
            does="removes it",
        )


def list_faults(lists: Sequence[MatchedList], settings: Settings) -> list[Fault]:
    """Return the faults of all lists. A sequence that no list names counts in only one of them."""
    explained = {sequence.annotation for own in lists for sequence in own.named}
    listed = frozenset(explained)
    faults: list[Fault] = []
    # A broken list comes first, because it explains why its sequences are in no list.
    for own in sorted(lists, key=lambda own: bool(own.named)):
        path, found = own.file.path, list(own.file.faults)
        if own.named:
            left = [s for s in _expected_in(own) if s.annotation not in explained]
            if left:
                message = (
                    f"no list names {count(len(left), 'sequence')} ({some(s.name for s in left)}), "
                    "and a loader that reads the lists skips such sequences; add their names"
                )
                found.append(Fault(message, Cause.NOT_LISTED, path=path))
        else:
            left = [s for s in own.scope if s.annotation not in listed]
            if own.file.usable:
                # If other lists name every sequence, this one is for data that was not downloaded.
                found = [_no_name_fault(own.file, left[0])] if left else []
        explained.update(sequence.annotation for sequence in left)
        if is_checked(splits_of(path), settings):
            faults += found
    return faults


def _no_name_fault(file: SequenceList, example: SequenceFiles) -> Fault:
    first = file.entries[0]
    message = (
        f"none of the names in the list exists: it has {quoted(first.name)}, and the sequences "
        f"have names such as {quoted(example.name)}; write it again"
    )
    return Fault(message, Cause.LIST_UNUSABLE, first.line, file.path)


def _expected_in(own: MatchedList) -> list[SequenceFiles]:
    """Return the sequences beside those that the list names, if the list defines their split.

    A list that only picks some training sequences for evaluation defines no split.
    """
    name = paths.name(own.file.path)
    splits = splits_of(name)
    homes = {
        _home(sequence)
        for sequence in own.named
        if name == "list.txt" or splits == ("train",) or (splits and splits == sequence.splits)
    }
    return [sequence for sequence in own.scope if _home(sequence) in homes]


def _home(sequence: SequenceFiles) -> str:
    """Return the folder that holds the sequence. LaSOT's folders for categories do not count."""
    folder = paths.parent(sequence.folder or sequence.annotation)
    is_category = paths.name(folder) == sequence.name.rpartition("-")[0] and not sequence.splits
    return paths.parent(folder) if is_category else folder
