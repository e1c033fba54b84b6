"""Ways of saving the file that dsclean reads, but loaders that split at single spaces do not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dsclean.formats.shared.text_files import merge_fault
from dsclean.formats.wider.chunks import Chunk, Index
from dsclean.formats.wider.grammar import MARK, starts_entry
from dsclean.formats.wider.quirks import RowQuirks, without_quirk
from dsclean.model.causes import Cause
from dsclean.model.edits import Respell
from dsclean.model.faults import Fault
from dsclean.text.encodings import count_line_ends
from dsclean.text.patterns import pattern

_BLANK = pattern(r"\n(?=[ \t]*+\r?\n)")
# Only in rows, since a name may hold two spaces.
_GAP = pattern(r"(?<![^\r\n])(?=[-+.\de \t]++(?![^\r\n]))(?:[^\s]++ ?(?![ \t]))*+[^\s]*+[ \t]++\S")

# A row in which such a gap is next to one of the four coordinates.
_GAP_IN_BOX = pattern(
    r"(?<![^\r\n])[ \t]*+(?:[-+.\de]++ ){0,3}(?:(?<= )[ \t]|[-+.\de]++\t)[ \t]*+[-+.\d]"
)

# What the file has, and what clean writes in its place.
_SPELLINGS = {
    Cause.BLANK_LINE: ("blank lines", "no blank lines"),
    Cause.EXTRA_SPACES: ("tabs or runs of spaces between values", "single spaces"),
    Cause.BACKSLASH: ("backslashes in paths", "forward slashes"),
    Cause.STRAY_BYTE_ORDER_MARK: ("a byte order mark in the middle", "no byte order mark"),
}


def spelling_faults(index: Index, chunks: Iterable[Chunk]) -> Iterator[Fault]:
    """Yield one fault for each spelling, or only the fault for merge markers.

    This reads every chunk, so it also finds an entry that is over the size limit.
    """
    lines: dict[Cause, int] = {}
    quirks, has_gap_in_box = RowQuirks(index), False
    for chunk in chunks:
        if conflict := merge_fault(chunk.text, index.path, chunk.line):
            yield conflict
            return
        for cause, at in _oddities(chunk.text):
            lines.setdefault(cause, chunk.line + count_line_ends(chunk.text[:at]))
        if Cause.EXTRA_SPACES in lines and not has_gap_in_box:
            has_gap_in_box = bool(_GAP_IN_BOX.search(chunk.text))
        quirks.see(chunk)
    for cause, line in lines.items():
        old, new = _SPELLINGS[cause]
        message = f"the file has {old}, which the usual loaders fail on"
        edit = Respell(cause, old=old, new=new)
        fault = Fault(message, cause, line, index.path, edit=edit, does="writes it the usual way")
        fault.variant = index.reader
        if cause is Cause.EXTRA_SPACES and index.reader == "official" and not has_gap_in_box:
            fault.variant = "after-the-box"
        yield fault
    yield from quirks.faults()


def respelled(line: str, edit: Respell, index: Index) -> str:
    """Return the line without one of the unusual spellings."""
    spelling = edit.spelling
    if edit.variant:
        return without_quirk(line, edit.variant, index)
    if spelling is Cause.STRAY_BYTE_ORDER_MARK:
        return line.replace(MARK, "")
    written = line.strip()
    if not written:
        return "" if spelling is Cause.BLANK_LINE else line
    if starts_entry(written, index.dialect):
        return line.replace("\\", "/") if spelling is Cause.BACKSLASH else line
    if spelling is Cause.EXTRA_SPACES and _GAP.search(line):
        return " ".join(written.split()) + line[len(line.rstrip("\r\n")) :]
    return line


def _oddities(text: str) -> Iterator[tuple[Cause, int]]:
    text = text.rstrip()  # blank lines at the very end stop few loaders
    if blank := _BLANK.search(text) or ("\r" in text and re.search("\r(?=\r)", text)):
        yield Cause.BLANK_LINE, blank.end()
    if ("\t" in text or "  " in text) and (gap := _GAP.search(text)):
        yield Cause.EXTRA_SPACES, gap.end()
    if "\\" in text:
        yield Cause.BACKSLASH, text.index("\\")
    if MARK in text:
        yield Cause.STRAY_BYTE_ORDER_MARK, text.index(MARK)
