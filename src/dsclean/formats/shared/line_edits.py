"""Edits a text file line by line, and records the edits that really changed it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dsclean.formats.interface import Rewrite
from dsclean.formats.shared.text_files import TextFile
from dsclean.model.edits import DropLine, Edit, SetPath


class LineEditor:
    """Lines keep their numbers: a line that is dropped becomes empty."""

    def __init__(self, lines: Iterable[str], first: int = 1) -> None:
        """`first` is the number of the first line, if these are only a part of the file."""
        self.lines, self.first = list(lines), first
        self.applied: list[Edit] = []

    def __getitem__(self, number: int) -> str:
        return self.lines[number - self.first]

    def set(self, number: int, new: str, edit: Edit) -> None:
        """Replace a line. The edit counts as applied only if the line changes."""
        if new != self[number]:
            self.lines[number - self.first] = new
            self.applied.append(edit)

    def clear(self, numbers: range) -> None:
        """Remove a quarantined record. This is not an edit: quarantine.jsonl reports it."""
        self.lines[numbers.start - self.first : numbers.stop - self.first] = [""] * len(numbers)

    def drop(self, number: int, rule: str) -> None:
        self.set(number, "", DropLine(old=self[number].strip(), rule=rule, line=number))

    def set_path(self, number: int, old: str, new: str) -> None:
        self.set(number, self[number].replace(old, new, 1), SetPath(old=old, new=new, line=number))

    def rewrite(self, path: str, file: TextFile) -> Iterator[Rewrite]:
        """Yield the new content of `file`, unless nothing changed."""
        if self.lines != file.lines:
            yield Rewrite(path, ["".join(self.lines).encode()], self.applied, file.decoded.saved_as)
