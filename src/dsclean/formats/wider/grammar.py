"""The dialects of a WIDER FACE annotation file, and what each of its lines is."""

from __future__ import annotations

from collections import Counter
from typing import Literal, NamedTuple

from dsclean.formats.shared.rows import is_number
from dsclean.storage import paths
from dsclean.text.encodings import split_lines
from dsclean.text.patterns import pattern

# counted    path, count, rows (the official files)
# uncounted  path, rows
# headed     "# path", rows (RetinaFace)
# sized      "# path width height", rows of corners (SCRFD)
# list       paths alone
Kind = Literal["counted", "uncounted", "headed", "sized", "list"]

MARK = "\ufeff"  # the byte order mark, which joining two files leaves in the middle
SIZED_HEADER = pattern(rf"(.*{paths.IMAGE_ENDING})\s+(\S+)\s+(\S+)")
_EXTENSION = pattern(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")


class Dialect(NamedTuple):
    kind: Kind = "counted"
    width: int = 10  # the usual number of values in a row
    names: tuple[str, ...] = ()  # the first few images
    entry_size: int = 400  # characters, roughly

    @property
    def has_headers(self) -> bool:
        return self.kind in ("headed", "sized")


def is_count(word: str) -> bool:
    return word.removeprefix("+").isdecimal() and len(word) <= 18


def starts_entry(written: str, dialect: Dialect) -> bool:
    """Return True if the stripped line starts an entry.

    This never uses a count, so a wrong count cannot affect later entries.
    """
    if dialect.kind == "list" or _EXTENSION.search(written):
        return True
    if written.startswith(("#", MARK + "#")):
        return dialect.has_headers
    # A path that was cut short, or has no extension.
    return ("/" in written or "\\" in written) and sum(map(is_number, written.split(None, 9))) < 3


def name_in(written: str, dialect: Dialect) -> str:
    """Return the image's name from the stripped first line of an entry."""
    written = written.removeprefix(MARK)
    if not (written.startswith("#") and dialect.has_headers):
        return written
    name = written[1:].lstrip()
    sized = SIZED_HEADER.fullmatch(name) if dialect.kind == "sized" else None
    return sized[1] if sized else name


def dialect_of(head: str, whole: bool) -> Dialect | None:
    """Detect the dialect from the start of a file. Return None if it is not WIDER FACE."""
    if "." not in head:
        return None  # it names no image
    lines = [line.strip() for line in split_lines(head)[: None if whole else -1] if line.strip()]
    kinds: Counter[Kind] = Counter()
    widths: Counter[int] = Counter()
    names, counts = [], 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        words = line.split()
        if line[0] == "#" and (sized := SIZED_HEADER.fullmatch(line)):
            if is_number(sized[2]):
                kinds["sized"] += 1
                names.append(sized[1][1:].lstrip())
        elif paths.is_image(line):
            kinds[_kind_of(line, following)] += 1
            names.append(line.removeprefix("#").lstrip())
        elif len(words) >= 4 and sum(map(is_number, words[:4])) >= 2:
            widths[len(words)] += 1
        else:
            counts += line.isdecimal()
    if not names or len(names) + widths.total() + counts < len(lines) / 2:
        return None
    if widths:
        del kinds["list"]  # entries that have no face, or have lost their count
    kind: Kind = kinds.most_common(1)[0][0] if kinds else "counted"
    width = max(widths, key=lambda w: (widths[w], w in (10, 20)), default=0)
    return Dialect(kind, width, tuple(names[:12]), len(head) // len(names))


def _kind_of(line: str, following: str) -> Kind:
    if line[0] == "#":
        return "headed"
    if is_number(following):
        return "counted"
    return "uncounted" if following and not paths.is_image(following) else "list"
