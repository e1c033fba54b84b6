"""Ways of saving the file that dsclean reads, but loaders that split at single spaces do not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dsclean.formats.wider.chunks import Chunk, Index, count_line_ends
from dsclean.formats.wider.grammar import starts_entry
from dsclean.model import Edit, Fault

RESPELL = "respell"

_BLANK = re.compile(r"\n(?=[ \t]*+\r?\n)")
# Only in rows, since a name may hold two spaces.
_GAP = re.compile(
    r"(?<![^\r\n])(?=[-+.\de \t]++(?![^\r\n]))(?:[^\s]++ ?(?![ \t]))*+[^\s]*+[ \t]++\S"
)


def spelling_faults(index: Index, chunks: Iterable[Chunk]) -> Iterator[Fault]:
    """At most one for the file. It reads every chunk, which also proves that they can be cut."""
    lines: dict[str, int] = {}
    for chunk in chunks:
        for oddity, at in _oddities(chunk.text):
            lines.setdefault(oddity, chunk.line + count_line_ends(chunk.text[:at]))
    if lines:
        what = " and ".join(lines)
        yield Fault(
            f"the file has {what}, which the usual loaders trip on",
            "annotation-dialect",
            min(lines.values()),
            index.path,
            edit=Edit(RESPELL, old=what, new="single spaces, forward slashes and no blank lines"),
            does="writes it the usual way",
        )


def _oddities(text: str) -> Iterator[tuple[str, int]]:
    text = text.rstrip()  # blank lines at the very end trouble few loaders
    if blank := _BLANK.search(text) or ("\r\r" in text and re.search("\r(?=\r)", text)):
        yield "blank lines", blank.end()
    if ("\t" in text or "  " in text) and (gap := _GAP.search(text)):
        yield "tabs or runs of spaces between values", gap.end()
    if "\\" in text:
        yield "backslashes in paths", text.index("\\")


def respelled(line: str, index: Index) -> str:
    written = line.strip()
    if not written:
        return ""
    ending = line[len(line.rstrip("\r\n")) :]
    if starts_entry(written, index.dialect):
        return written.replace("\\", "/") + ending
    return " ".join(written.split()) + ending if _GAP.search(line) else line
