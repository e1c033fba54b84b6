"""Finds the record that each of the user's decisions is about, or finds that there is none."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dsclean.model.choices import Choice
from dsclean.model.findings import Ruling
from dsclean.model.records import Key, Record
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.marks import Mark, Marker, Name, is_position, name_of, portable
from dsclean.scanning.open import Source
from dsclean.storage import paths
from dsclean.text.wording import printable, short


class Candidate(NamedTuple):
    """A record that has the name which a decision gives."""

    facts: RecordFacts
    mark: Mark
    maskable: bool
    is_masked: bool


class Match(NamedTuple):
    """If `records` is empty and there is no `trouble`, what the choice asks for is already done."""

    choice: Choice
    records: Sequence[Candidate] = ()
    trouble: str = ""  # why the choice is not applied


def match_choices(
    choices: Iterable[Choice],
    source: Source,
    records: Iterable[RecordFacts],
    reread: Callable[[Iterable[int]], Iterable[Record]],
    rulings: Sequence[Ruling],
    *,
    sees_all: bool,
) -> Iterator[Match]:
    """Yield a match for each choice that is about the checked records.

    Unless the run `sees_all` of the dataset, a record that is not found may still exist.
    """
    by_name: dict[Name, list[Choice]] = {}
    for choice in choices:
        by_name.setdefault(name_of(_from_root(choice, source)), []).append(choice)
    files, wanted = {file for file, _ in by_name}, {}
    files_read, further_down = set(), dict[str, str]()
    for facts in records:
        if (file := portable(facts.path)) in files:
            files_read.add(file)
            if is_position(facts.path, facts.id) or (file, portable(facts.id)) in by_name:
                wanted[facts.key] = facts
        else:
            for folder in paths.ancestors(file)[:-1]:
                if (rest := file[len(folder) + 1 :]) in files:
                    further_down.setdefault(rest, folder)
    found = _candidates(wanted, by_name, source, reread, rulings)
    faulty = {(ruling.record.key, ruling.rule) for ruling in rulings if ruling.record}
    is_absent = cache(lambda file: not _exists(file, source))
    for name, own in by_name.items():
        if name in found:
            if any(one.facts.selected for one in found[name]):
                yield from (_match(choice, found[name], faulty) for choice in own)
        elif (below := further_down.get(name[0])) and _starts_elsewhere(name[0], source):
            trouble = f"its path starts in {short(below)}, not in the folder that was checked"
            yield from (Match(choice, trouble=trouble) for choice in own)
        # A file that exists and gave no records belongs to another dataset in the same folder.
        elif sees_all and (name[0] in files_read or (source.is_first and is_absent(name[0]))):
            for choice in own:
                is_lost = choice.decision == "keep"
                yield Match(choice, trouble="the record is not there" if is_lost else "")


def _exists(file: str, source: Source) -> bool:
    """This asks the store, because the tree hides the files of other datasets."""
    is_usable = paths.is_within_root(file) and printable(file) == file
    return is_usable and source.tree.store.kind(file) == "file"


def _starts_elsewhere(file: str, source: Source) -> bool:
    """Whether even the path's first part is absent. A quarantine would have left that folder."""
    return source.tree.store.kind(file.partition("/")[0]) is None


def _from_root(choice: Choice, source: Source) -> Choice:
    """A file that was saved for a folder above the dataset has paths that start from there."""
    root = source.tree.store.root.replace("\\", "/").rstrip("/")
    for folder in paths.ancestors(choice.file):
        if folder and root.endswith(f"/{folder}") and not _exists(choice.file, source):
            file, record = (n.removeprefix(f"{folder}/") for n in (choice.file, choice.record))
            return choice._replace(file=file, record=record)
    return choice


def _candidates(
    wanted: dict[Key, RecordFacts],
    names: Collection[Name],
    source: Source,
    reread: Callable[[Iterable[int]], Iterable[Record]],
    rulings: Iterable[Ruling],
) -> dict[Name, list[Candidate]]:
    found: dict[Name, list[Candidate]] = {}
    not_fetched = {r.record.key for r in rulings if r.record and r.rule == "image-not-fetched"}
    marker = Marker(source.settings, not_fetched)
    for record in reread({facts.unit for facts in wanted.values()}) if wanted else ():
        if facts := wanted.get(record.key):
            mark = marker.mark(record, facts)
            if mark.name in names:
                is_masked = record.sequence is not None and all(b.flagged for b in record.boxes)
                candidate = Candidate(facts, mark, record.maskable, is_masked)
                found.setdefault(mark.name, []).append(candidate)
    return found


def _match(
    choice: Choice, namesakes: list[Candidate], faulty: Collection[tuple[Key, str]]
) -> Match:
    same = [one for one in namesakes if one.mark.fits(choice)]
    copies = choice.copies or 1
    if len(same) == copies:
        return Match(choice, [same[(choice.copy or 1) - 1]])
    if len(same) > copies:
        return Match(choice, same[:1], f"{len(same):,} records are now the same as that one")
    if same:
        # Of several equal records, some were quarantined or repaired. The others must stay.
        return Match(choice, same if choice.decision == "keep" else ())
    record = namesakes[0]
    if choice.decision == "quarantine":
        # With `copies`, the records that still have the name are the other ones.
        is_done = choice.copies is not None or record.is_masked
    elif choice.decision == "repair":
        rules = choice.rules or ()
        is_done = choice.copies is not None or all(
            (record.facts.key, r) not in faulty for r in rules
        )
    else:
        is_done = False
    if is_done:
        return Match(choice)
    is_image = choice.digest.startswith(record.mark.annotation)
    return Match(choice, [record], f"its {'image' if is_image else 'annotation'} has changed since")
