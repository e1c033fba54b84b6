"""Reads lists of sequences, and finds what is wrong with them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.sequences import SequenceFiles
from dsclean.formats.shared.split_lists import Repeats, listed_names, read_list
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, paths
from dsclean.text.wording import count, quoted, some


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


def read_sequence_list(store: Store, path: str, settings: Settings) -> SequenceList:
    file = read_list(store, path, settings)
    if not file.readable:
        return SequenceList(path, [], file.faults, False)
    entries = [ListEntry(path, number, name) for number, name in listed_names(file.lines)]
    if entries and entries[0].name == "name":  # the heading of a seqmap
        del entries[0]
    if not entries:
        message = "the list names no sequence, so a loader that reads it gets none; write it again"
        return SequenceList(path, [], [Fault(message, Cause.LIST_UNUSABLE, path=path)], False)
    repeats = Repeats()
    for entry in entries:
        repeats.see(entry.line, entry.name)
    return SequenceList(path, entries, [*file.faults, *repeats.faults(path, file)])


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
