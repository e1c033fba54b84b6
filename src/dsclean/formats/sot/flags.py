"""Files with one value a frame, on lines of their own or all on one line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.base import Rewrite
from dsclean.formats.sequences.columns import are_numbers
from dsclean.formats.textfiles import TextFile
from dsclean.model import Edit, Fault
from dsclean.wording import quoted

_VALUE = re.compile(r"[^\s,;]+")


class Flags(NamedTuple):
    path: str
    values: list[str]

    def hidden(self) -> set[int]:
        """The places of the frames whose target is absent, from 0."""
        cover = _is_cover(self.path)
        hiding = {v for v in set(self.values) if are_numbers([v]) and (float(v) == 0) == cover}
        return {index for index, value in enumerate(self.values) if value in hiding}


def _is_cover(path: str) -> bool:
    """GOT-10k's cover is how much of the target shows, from 0 to 8."""
    return paths.name(path).lower() == "cover.label"


def parse(path: str, file: TextFile) -> Flags:
    return Flags(path, _VALUE.findall(file.decoded.text))


def unreadable(flags: Flags, file: TextFile) -> Fault | None:
    if are_numbers(flags.values):
        return None
    line, value = next(
        (n, value)
        for n, text in enumerate(file.lines, 1)
        for value in _VALUE.findall(text)
        if not are_numbers([value])
    )
    return Fault(
        f"the flag {quoted(value)} is no number", "annotation-unreadable", line, flags.path
    )


def telling(files: Iterable[str]) -> list[str]:
    """The files that say whether the target is absent."""
    found = [path for path in files if paths.name(path).lower() != "cut_by_image.label"]
    return [path for path in found if not _is_cover(path)] or found


def to_set(files: Iterable[str]) -> list[str]:
    """GOT-10k's trainers read absence and its evaluation reads cover, so a mask needs both."""
    files = list(files)
    return list(dict.fromkeys([*telling(files)[:1], *filter(_is_cover, files)]))


def masked(path: str, file: TextFile, rules: dict[int, str]) -> Rewrite:
    """`rules` has the place of each frame to hide, from 0, and the rule that asks for it."""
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
                edits.append(Edit("mask", None, None, before, after, rules[index], number))
            index += 1
        pieces.append(line[position:])
    return Rewrite(path, [file.decoded.encode("".join(pieces))], edits)
