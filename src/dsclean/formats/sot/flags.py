"""Files with one value a frame, on lines of their own or all on one line."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dsclean.formats.interface import Rewrite
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.rows import are_numbers, is_number
from dsclean.formats.shared.text_files import TextFile
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit, Mask
from dsclean.model.faults import Fault
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted

_VALUE = pattern(r"[^\s,;]+")


class Flags(NamedTuple):
    path: str
    values: list[str]

    def hidden(self) -> set[int]:
        """Return the positions of the frames whose target is absent, counted from 0."""
        cover = _is_cover(self.path)
        hiding = {v for v in set(self.values) if is_number(v) and (float(v) == 0) == cover}
        return {index for index, value in enumerate(self.values) if value in hiding}


def _is_cover(path: str) -> bool:
    """Return True for GOT-10k's file that says how much of the target is visible, from 0 to 8."""
    return paths.name(path).lower() == "cover.label"


def parse(path: str, file: TextFile) -> Flags:
    return Flags(path, _VALUE.findall(file.decoded.text))


def unreadable(flags: Flags, file: TextFile) -> Fault | None:
    if why := why_unusable(file.decoded.text):
        cause = Cause.VALUE_INVALID if flags.values else Cause.FILE_EMPTY
        return Fault(f"the flag file {why}", cause, path=flags.path)
    if are_numbers(flags.values):
        return None
    line, value = next(
        (n, value)
        for n, text in enumerate(file.lines, 1)
        for value in _VALUE.findall(text)
        if not is_number(value)
    )
    return Fault(
        f"the flag {quoted(value)} is not a number",
        Cause.VALUE_INVALID,
        line,
        flags.path,
        values={"written": (value,)},
    )


def telling(files: Iterable[str]) -> list[str]:
    """Return the files that say whether the target is absent."""
    found = [path for path in files if paths.name(path).lower() != "cut_by_image.label"]
    return [path for path in found if not _is_cover(path)] or found


def to_set(files: Iterable[str]) -> list[str]:
    """Return the files that a mask changes. GOT-10k trains by absence, and evaluates by cover."""
    files = list(files)
    return list(dict.fromkeys([*telling(files)[:1], *filter(_is_cover, files)]))


def masked(path: str, file: TextFile, rules: dict[int, str]) -> Rewrite:
    """Return the file with frames hidden. `rules` maps their positions, from 0, to their rules."""
    hidden, new = parse(path, file).hidden(), "0" if _is_cover(path) else "1"
    edits: list[Edit] = []
    pieces, index = [], 0
    for number, line in enumerate(file.lines, 1):
        position = 0
        for match in _VALUE.finditer(line):
            if index in rules and index not in hidden:
                pieces += [line[position : match.start()], new]
                position = match.end()
                before, after = (f"frame {index + 1}: {value}" for value in (match[0], new))
                edits.append(Mask(old=before, new=after, rule=rules[index], line=number))
            index += 1
        pieces.append(line[position:])
    return Rewrite(path, ["".join(pieces).encode()], edits, file.decoded.saved_as)
