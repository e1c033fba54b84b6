"""The fields of a VOC file that are not about its objects."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from dsclean.formats.shared.rows import to_number
from dsclean.formats.voc.xml import parse
from dsclean.model.faults import Fault
from dsclean.model.records import DeclaredSize
from dsclean.model.settings import Settings
from dsclean.text.patterns import pattern
from dsclean.text.wording import short

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

# Any text that this accepts is well-formed XML, on one line and not blank.
_VALUE = pattern(r">((?! )[^<>&\x00-\x1f]++)</")
# A plain comment holds no value, and no value follows it.
_NO_PLAIN_COMMENT = pattern(r"<!(?!--[^<>]*+(?<=--)>[ \t\r\n]*+<)")
_MARK = "\x7f"
_LONGEST_KEPT = 4096  # characters


class Field(NamedTuple):
    text: str | None
    sourceline: int | None


class Head(NamedTuple):
    fields: dict[str, Field]  # <folder>, <filename> and <id>, where the file has them
    database: str | None  # in <source>
    size_line: int | None  # the root's, if there is no <size>
    sides: tuple[str | None, str | None] | None  # in <size>

    @property
    def size(self) -> DeclaredSize:
        return _declared_size(self.sides, self.size_line)


def head_of(root: Element) -> Head:
    # Of two with the same tag, the first counts.
    children = root.iterchildren("folder", "filename", "size", "id", reversed=True)
    elements = {str(child.tag): child for child in children}
    size, sides = elements.pop("size", root), None
    if size is not root:
        values = {child.tag: child.text or "" for child in reversed(size)}
        sides = values.get("width"), values.get("height")
    fields = {tag: Field(element.text, element.sourceline) for tag, element in elements.items()}
    return Head(fields, root.findtext("source/database"), size.sourceline, sides)


def read_head(document: str, settings: Settings) -> Head | None:
    """Read a document that has no objects. Return None if it has any fault.

    One tool writes the same text around the values in all files, so that is parsed only once.
    """
    is_odd = "<!" in document and bool(_NO_PLAIN_COMMENT.search(document))
    is_odd = is_odd or document.find("<?", 1) >= 0 or _MARK in document
    if is_odd or not document.isascii() or len(document) > _LONGEST_KEPT:
        return _parsed(document, settings)
    parts = _VALUE.split(document)
    if not (shape := _shape(tuple(parts[::2]))):
        return None
    value = dict(zip(shape.marks, parts[1::2], strict=True)).get
    fields, database, size_line, sides = shape.head
    return Head(
        {tag: Field(value(text, text), line) for tag, (text, line) in fields.items()},
        value(database, database),
        size_line,
        sides and (value(sides[0], sides[0]), value(sides[1], sides[1])),
    )


class _Shape(NamedTuple):
    head: Head  # with a mark in place of each value
    marks: list[str | None]


@lru_cache(maxsize=64)
def _shape(around_values: tuple[str, ...]) -> _Shape | None:
    marks = [f"{_MARK}{number}" for number in range(1, len(around_values))]
    marked = "".join(
        f">{mark}</{rest}" for mark, rest in zip(marks, around_values[1:], strict=True)
    )
    head = _parsed(around_values[0] + marked, Settings())
    return head and _Shape(head, [*marks])


def _parsed(document: str, settings: Settings) -> Head | None:
    faults: list[Fault] = []
    root = parse(document.encode(), "", settings, faults)
    return None if faults or root is None or root.tag != "annotation" else head_of(root)


@lru_cache(maxsize=1024)
def _declared_size(sides: tuple[str | None, str | None] | None, line: int | None) -> DeclaredSize:
    if sides is None:
        return DeclaredSize(to_number(None), to_number(None), "missing", line, (None, None))
    width, height = ((side or "").strip() or None for side in sides)
    written = f"{short(width or '(none)', 24)}×{short(height or '(none)', 24)}"
    return DeclaredSize(to_number(width), to_number(height), written, line, (width, height))
