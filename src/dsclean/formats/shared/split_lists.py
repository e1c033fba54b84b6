"""Lists that name a record or a sequence on each line: reading them, and rewriting them."""

from __future__ import annotations

from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from dsclean.formats.interface import Rewrite
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.text_files import TextFile, first_lines, read_text, sniff
from dsclean.model.causes import Cause
from dsclean.model.edits import DropLine, Edit, EditTypes, SetPath, edit_type
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation, role
from dsclean.storage import Store, Tree, paths
from dsclean.text.wording import count, quoted, short

Member = TypeVar("Member", bound=str | int)

LEAST_ABSENT = 3  # if a list has this many names and none exists, the list itself is wrong

_MARK = "\ufeff"  # a byte order mark
_MERGE_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


@edit_type
class DropRepeats(Edit):
    """Drop the lines of a list that repeat an earlier line."""

    action = "drop-repeats"
    lines: frozenset[int]


class RemoveMarks(Edit):
    """Remove the byte order marks inside a list."""

    action = "remove-marks"


@edit_type
class SetLines(Edit):
    """Write lines of a list as loaders need them. See `list_syntax`."""

    action = "set-lines"
    lines: Mapping[int, str]  # by number, each with its line end; "" drops the line


@edit_type
class AddHeading(Edit):
    action = "add-heading"
    text: str


LIST_EDITS: EditTypes = frozenset({DropRepeats, RemoveMarks, SetLines, AddHeading})


class LineChange(NamedTuple):
    """What happens to a line of a list in the cleaned copy."""

    line: int
    dropped_by: str | None  # a rule
    portable: str | None = None  # its new text, if the old one would lead back to the source


def listed_names(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and the stripped text of each line that is not blank.

    A byte order mark shows where two lists were joined, so it also ends a name.
    """
    for number, line in enumerate(lines, 1):
        if _MARK in line:
            yield from ((number, name) for part in line.split(_MARK) if (name := part.strip()))
        elif written := line.strip():
            yield number, written


def first_names(store: Store, path: str, most: int) -> list[str]:
    """Return the first names in a file, without merge markers, to detect its kind."""
    names = listed_names(first_lines(store, path, most))
    return [name for _, name in names if not name.startswith(_MERGE_MARKERS)]


def is_damaged_list(store: Store, path: str) -> bool:
    """Whether a file is named like the list of a split, and does not hold text."""
    return bool(role(paths.stem(path)) and _damage(sniff(store, path)))


def blank_lists_beside(tree: Tree, lists: Iterable[str]) -> Iterator[str]:
    """Yield each train.txt that is beside a known list, and has no name to be detected by."""
    known = set(lists)
    for folder in sorted(set(map(paths.parent, known))):
        path = paths.join(folder, "train.txt")
        if path not in known and tree.is_file(path) and not first_names(tree.store, path, 1):
            yield path


def _damage(text: str) -> str | None:
    return why_unusable(text) if text.strip() else None  # an empty list is valid


def read_list(store: Store, path: str, settings: Settings, splits: Iterable[str] = ()) -> TextFile:
    """Read a list that defines `splits`. If it is not text, the result has no lines."""
    file = read_text(store, path, settings)
    if damage := _damage(file.decoded.text):
        return TextFile(
            file.decoded,
            [],
            [_unusable(f"the list {damage}; export or copy it again", path, splits)],
            False,
        )
    if file.readable and _MARK in file.decoded.text:
        line = next(number for number, text in enumerate(file.lines, 1) if _MARK in text)
        message = (
            "a byte order mark is inside the list, as when lists are joined, and loaders take it "
            "for part of a name"
        )
        edit = RemoveMarks(old=count(file.decoded.text.count(_MARK), "byte order mark"))
        file.faults.append(
            Fault(message, Cause.STRAY_BYTE_ORDER_MARK, line, path, edit=edit, does="removes it")
        )
    return file


def nothing_exists_fault(path: str, splits: Iterable[str], names: int, example: str) -> Fault:
    """Report a list of which no name exists."""
    message = (
        f"none of the list's {count(names, 'name')} exists, such as {short(example, 300)}; make "
        "the list again from this dataset, or remove it"
    )
    return _unusable(message, path, splits)


def _unusable(message: str, path: str, splits: Iterable[str]) -> Fault:
    needed = any(role(split) not in (None, "test") for split in splits)
    return Fault(message, Cause.SPLIT_LIST_UNUSABLE if needed else Cause.LIST_UNUSABLE, path=path)


def not_listed_fault(path: str, unlisted: int, total: int, example: str) -> Fault:
    """Report the records that no list names. `path` is one of the lists."""
    message = (
        f"{unlisted:,} of {count(total, 'record')} {'is' if unlisted == 1 else 'are'} in no split "
        f"list, such as {example}; training does not use a record until a list names it"
    )
    return Fault(message, Cause.NOT_LISTED, path=path)


def should_cover_all(splits: Iterable[str]) -> bool:
    """Whether these lists should name every record. With only val or test, the rest is train."""
    return not all(map(is_evaluation, splits))


class Repeats:
    """Finds the lines of one list that name the same record as an earlier line."""

    def __init__(self) -> None:
        self._seen: set[Hashable] = set()
        self._lines: list[int] = []

    def see(self, line: int, record: Hashable) -> None:
        if record in self._seen:
            self._lines.append(line)
        self._seen.add(record)

    def faults(self, path: str, file: TextFile) -> Iterator[Fault]:
        """Yield one fault for the list, if any line is repeated."""
        if not self._lines:
            return
        first, number = self._lines[0], len(self._lines)
        example = file.lines[first - 1].replace(_MARK, " ").strip()
        message = (
            f"the list has {count(number, 'repeated line')}, such as {quoted(example)}, and "
            "loaders use a record once for each line"
        )
        edit = DropRepeats(frozenset(self._lines), old=count(number, "repeated line"))
        yield Fault(message, Cause.LINE_REPEATED, first, path, edit=edit, does="drops the repeats")


def absent_fault(tree: Tree, wanted: str, list_path: str, line: int) -> Fault:
    """Report that a list names the file `wanted`, which is not there."""
    fault = Fault("", Cause.LISTED_BUT_ABSENT, line, list_path, values={"written": (wanted,)})
    if not paths.is_within_root(wanted):
        fault.cause, fault.message = (
            Cause.PATH_OUTSIDE,
            f"{short(wanted, 300)} is outside the dataset",
        )
        return fault
    fault.message = f"{short(wanted, 300)} is listed but does not exist"
    if (other := tree.find(wanted)) and other != wanted:
        fault.message += f" ({paths.how_names_differ(wanted, other)})"
    return fault


def rewrite_list(
    path: str, file: TextFile, changes: Iterable[LineChange], edits: Sequence[Edit] = ()
) -> Iterator[Rewrite]:
    """Yield the list's new content, if it changes. `edits` are those planned for the file."""
    editor = LineEditor(file.lines)
    for line, own in groupby(changes, lambda change: change.line):
        _change_line(editor, line, list(own))
    for edit in sorted(edits, key=lambda edit: isinstance(edit, RemoveMarks)):
        if isinstance(edit, DropRepeats):
            _drop_repeats(editor, edit)
        elif isinstance(edit, RemoveMarks):
            for line, text in enumerate(editor.lines, 1):
                if _MARK in text:
                    editor.set(line, _lines_of(_names_in(text), text, file), edit)
        elif isinstance(edit, SetLines):
            for line, text in edit.lines.items():
                if editor[line] == file.lines[line - 1]:  # otherwise it is dropped or corrected
                    editor.set(line, text, edit)
    for heading in (edit for edit in edits if isinstance(edit, AddHeading)):
        editor.set(1, heading.text + (_end_of(file.lines[0]) or "\n") + editor[1], heading)
    yield from editor.rewrite(path, file)


def _change_line(editor: LineEditor, line: int, changes: list[LineChange]) -> None:
    """A line has one change for each of its names. Only joined lists give it several names."""
    if len(changes) == 1:
        if rule := changes[0].dropped_by:
            editor.drop(line, rule)
        elif new := changes[0].portable:
            editor.set_path(line, _names_in(editor[line])[0], new)
        return
    old, end = _names_in(editor[line]), _end_of(editor[line])
    names: list[str] = list(old)
    for index, (name, (_, rule, new)) in enumerate(zip(old, changes, strict=False)):
        if rule or new:
            names[index] = "" if rule or not new else new
            text = _MARK.join(filter(None, names))
            edit = DropLine(rule=rule) if rule else SetPath(new=new)
            editor.set(line, text and text + end, replace(edit, old=name, line=line))


def _drop_repeats(editor: LineEditor, edit: DropRepeats) -> None:
    earlier: set[str] = set()
    for line, text in enumerate(editor.lines, 1):
        names = _names_in(text)
        if line in edit.lines:
            # Of several names on one line, some may be new.
            kept = _MARK.join(n for n in dict.fromkeys(names) if names[1:] and n not in earlier)
            editor.set(line, kept and kept + _end_of(text), edit)
        earlier.update(names)


def _names_in(line: str) -> list[str]:
    return [name for _, name in listed_names([line])]


def _end_of(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _lines_of(names: list[str], old: str, file: TextFile) -> str:
    """Return the text that replaces the line `old`, with each name on its own line."""
    between = _end_of(file.lines[0]) or "\n"
    return between.join(names) + _end_of(old) if names else ""


class Memberships(Generic[Member]):
    """Remembers which lists name each file of a folder, in four bytes for each file."""

    def __init__(self) -> None:
        self._by_folder: dict[str, array[int]] = {}  # positions in `_combinations`
        self._combinations: list[tuple[Member, ...]] = [()]
        self._steps: dict[tuple[int, Member], int] = {}

    def __contains__(self, folder: str) -> bool:
        """Whether any list names a file of this folder."""
        return folder in self._by_folder

    def add(self, folder: str, files: int, position: int, member: Member) -> None:
        """Note that `member` names the file at `position`, in a folder that has `files` files."""
        self.add_all(folder, files, (position,), member)

    def add_all(self, folder: str, files: int, positions: Iterable[int], member: Member) -> None:
        if folder not in self._by_folder:
            self._by_folder[folder] = array("I", [0]) * files
        codes, steps = self._by_folder[folder], self._steps
        for position in positions:
            if (step := (codes[position], member)) not in steps:
                steps[step] = len(self._combinations)
                self._combinations.append(tuple(sorted({*self._combinations[step[0]], member})))
            codes[position] = steps[step]

    def of_file(self, folder: str, position: int) -> tuple[Member, ...]:
        own = self._by_folder.get(folder)
        return self._combinations[own[position]] if own else ()

    def unnamed(self, folder: str) -> Iterator[int]:
        """Yield the positions of the files that no list names, in a folder that lists use."""
        return (at for at, code in enumerate(self._by_folder.get(folder, ())) if not code)

    def members(self, folder: str) -> set[Member]:
        """Return the lists that name a file of this folder."""
        return {member for own in self.in_folder(folder) for member in own}

    def in_folder(self, folder: str) -> list[tuple[Member, ...]]:
        """Return each different answer that `of_file` gives in this folder."""
        return [self._combinations[code] for code in sorted(set(self._by_folder.get(folder, [0])))]
