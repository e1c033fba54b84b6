"""Lists that name a record or a sequence on each line: reading them, and rewriting them."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from dsclean.formats.interface import Rewrite
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.text_files import TextFile
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import Tree, paths
from dsclean.text.wording import short

Member = TypeVar("Member", bound=str | int)


class LineChange(NamedTuple):
    """What happens to a line of a list in the cleaned copy."""

    line: int
    dropped_by: str | None  # a rule
    portable: str | None = None  # its new text, if the old one would lead back to the source


def listed_names(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the number and the stripped text of each line that is not blank."""
    return ((n, written) for n, line in enumerate(lines, 1) if (written := line.strip()))


def absent_fault(tree: Tree, wanted: str, list_path: str, line: int) -> Fault:
    """Report that a list names the file `wanted`, which is not there."""
    fault = Fault("", Cause.LISTED_BUT_ABSENT, line, list_path, values={"written": (wanted,)})
    if not paths.is_within_root(wanted):
        fault.cause, fault.message = (
            Cause.PATH_OUTSIDE,
            f"{short(wanted, 300)} lies outside the dataset",
        )
        return fault
    fault.message = f"{short(wanted, 300)} is listed but does not exist"
    if (other := tree.find(wanted)) and other != wanted:
        fault.message += f" ({paths.how_names_differ(wanted, other)})"
    return fault


def rewrite_list(path: str, file: TextFile, changes: Iterable[LineChange]) -> Iterator[Rewrite]:
    """Yield the list's new content, if it changes."""
    editor = LineEditor(file.lines)
    for line, dropped_by, portable in changes:
        if dropped_by:
            editor.drop(line, dropped_by)
        elif portable:
            editor.set_path(line, editor[line].strip(), portable)
    yield from editor.rewrite(path, file)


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
        if folder not in self._by_folder:
            self._by_folder[folder] = array("I", [0]) * files
        step = self._by_folder[folder][position], member
        if step not in self._steps:
            self._steps[step] = len(self._combinations)
            self._combinations.append(tuple(sorted({*self._combinations[step[0]], member})))
        self._by_folder[folder][position] = self._steps[step]

    def of_file(self, folder: str, position: int) -> tuple[Member, ...]:
        own = self._by_folder.get(folder)
        return self._combinations[own[position]] if own else ()

    def in_folder(self, folder: str) -> list[tuple[Member, ...]]:
        """Return each different answer that `of_file` gives in this folder."""
        return [self._combinations[code] for code in sorted(set(self._by_folder.get(folder, [0])))]
