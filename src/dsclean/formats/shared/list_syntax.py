"""Collects the lines of a list that dsclean understands, but that some loaders cannot follow."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.shared.split_lists import SetLines, listed_names
from dsclean.formats.shared.text_files import TextFile
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.wording import count, quoted


class OddLines:
    """Makes one fault for each variant of `list-syntax` in a list."""

    def __init__(self, path: str, file: TextFile) -> None:
        self._path, self._file = path, file
        self._new_lines: dict[tuple[str, str], dict[int, str]] = {}

    def add(self, line: int, variant: str, what: str, new: str) -> None:
        """`what` completes "3 lines with …". `new` corrects all that is odd in the line.

        If `new` is empty the line is removed, and `what` is a noun for it, such as "comment".
        """
        old = self._file.lines[line - 1]
        end = old[len(old.rstrip("\r\n")) :]
        self._new_lines.setdefault((variant, what), {})[line] = new and new + end

    def add_blank_lines(self, variant: str) -> None:
        for line, text in enumerate(self._file.lines, 1):
            if text.isspace():
                self.add(line, variant, "blank line", "")

    def faults(self) -> Iterator[Fault]:
        for (variant, what), lines in self._new_lines.items():
            first, new = next(iter(lines.items()))
            old = self._file.lines[first - 1].rstrip("\r\n")
            message = f"the list has {count(len(lines), what)}"
            if new:
                message = (
                    f"the list has {count(len(lines), 'line')} with {what}, such as {quoted(old)}"
                )
            names = sum(1 for _ in listed_names(self._file.lines))
            yield Fault(
                message,
                Cause.LIST_SYNTAX,
                first,
                self._path,
                edit=SetLines(lines, old=old, new=new.strip() or None),
                does=f"writes {quoted(new.strip())}" if new else f"removes {what}s",
                values={"all_records": bool(new) and len(lines) >= names},
                variant=variant,
            )
