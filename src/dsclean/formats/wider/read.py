"""Turns a run of entries into records."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite

from dsclean import limits
from dsclean.formats.shared.rows import float_for, is_number, to_number
from dsclean.formats.shared.text_files import long_line_fault
from dsclean.formats.wider.chunks import Chunk, Index
from dsclean.formats.wider.grammar import (
    MARK,
    SIZED_HEADER,
    Dialect,
    is_count,
    name_in,
    starts_entry,
)
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import DeclaredSize, Record
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, paths
from dsclean.text.encodings import count_line_ends, split_lines
from dsclean.text.wording import count, quoted

LABEL = "face"
SIZES = BoxStyle(("x", "y", "w", "h"), "xywh")
CORNERS = BoxStyle(("x1", "y1", "x2", "y2"))
_INVALID = 7  # the column of the official files' invalid flag


@dataclass(slots=True)
class _Entry:
    record: Record
    count: str | None = None  # as written
    count_line: int | None = None
    unreadable: list[Fault] = field(default_factory=list)


def read(store: Store, work: tuple[Index, Chunk], settings: Settings) -> Iterator[Record]:
    """Yield the records. A record's `at` is the line of its path, and a box's that of its row."""
    index, chunk = work
    dialect, sizes = index.dialect, index.dialect.kind != "sized"
    # What follows a row's four coordinates repeats a lot, so each spelling is checked only once.
    flags: dict[str, bool] = {}
    entry = _Entry(_record(index, f"{index.path}:{chunk.line}", chunk.line))  # before any path
    boxes, convert = entry.record.boxes, float_for(chunk.text.replace(".jpg", ""))
    for number, line in enumerate(split_lines(chunk.text.replace(MARK, "")), chunk.line):
        words = line.split(None, 4)
        if len(words) == 5 and (flagged := flags.get(words[4])) is not None:
            try:
                x, y = convert(words[0]), convert(words[1])
                right, bottom = x + convert(words[2]), y + convert(words[3])
            except ValueError:
                pass
            else:
                boxes.append(Box(x, y, right, bottom, LABEL, number, number, words, "box", flagged))
                continue
        if not words:
            continue
        written = line.strip()
        if len(line) > limits.LINE_CHARACTERS:
            entry.record.faults.append(long_line_fault(number))
            entry.record.complete = False
        elif starts_entry(written, dialect):
            yield from _finish(entry, dialect)
            entry = _begin(index, written, number)
            boxes = entry.record.boxes
        elif dialect.kind == "counted" and len(words) == 1 and not (entry.count or boxes):
            entry.count, entry.count_line = written, number
        elif _add_row(entry, written.split(), number, dialect) and sizes and len(words) == 5:
            flags[words[4]] = boxes[-1].flagged
    for record in _finish(entry, dialect):
        if chunk.is_last and _is_cut_short(entry, chunk, dialect):
            fault = record.faults[-1]
            fault.message = f"the file ends in mid-entry: {fault.message}"
            fault.values["ends_file"] = True
        yield record


def _is_cut_short(entry: _Entry, chunk: Chunk, dialect: Dialect) -> bool:
    """Whether the file's last entry lacks its count, some rows, or the end of its last row."""
    record, written = entry.record, entry.count
    if record.image is None or not record.faults:
        return False
    fault = record.faults[-1]
    if fault.cause is Cause.FACE_COUNT_WRONG:
        rows = len(record.boxes)
        return not rows if written is None else is_count(written) and int(written) > rows
    is_in_last_line = fault.line == chunk.line + count_line_ends(chunk.text)
    return (
        is_in_last_line
        and 0 < len(fault.values.get("written", ())) < dialect.width
        and fault.cause is Cause.ROW_MALFORMED
    )


def _record(index: Index, name: str, line: int) -> Record:
    style = CORNERS if index.dialect.kind == "sized" else SIZES
    return Record(name, index.path, style, line, line, splits=splits_of(index.path))


def image_path(index: Index, name: str) -> str:
    name = name.replace("\\", "/").removeprefix(index.prefix)
    return name if paths.is_absolute(name) else paths.resolve(index.images, name)


def _begin(index: Index, written: str, line: int) -> _Entry:
    dialect = index.dialect
    name = name_in(written, dialect)
    entry = _Entry(record := _record(index, name or f"{index.path}:{line}", line))
    if not name:
        entry.unreadable.append(Fault("the header names no image", Cause.VALUE_MISSING, line))
        return entry
    record.image = image_path(index, name)
    if dialect.has_headers and written[0] != "#":
        message = 'the path lacks its "# ", so loaders take it for a row'
        entry.unreadable.append(Fault(message, Cause.ROW_MALFORMED, line))
    elif dialect.kind == "sized":
        size = SIZED_HEADER.fullmatch(written)
        width, height = written_size = (size[2], size[3]) if size else (None, None)
        text = f"{width or '?'}×{height or '?'}"
        record.size = DeclaredSize(to_number(width), to_number(height), text, line, written_size)
    # RetinaFace's test split has headers alone: its faces are unknown, not absent.
    if dialect.kind == "list" or (dialect.has_headers and not dialect.width):
        record.complete = dialect.kind != "list" and record.splits != ("test",)
    return entry


def _add_row(entry: _Entry, words: list[str], line: int, dialect: Dialect) -> bool:
    """Add a row to the entry. Return True if all values after the coordinates are valid."""
    if why := _why_unreadable(words, dialect):
        message = f"the row {quoted(' '.join(words))} {why}"
        fault = Fault(message, Cause.ROW_MALFORMED, line, values={"written": tuple(words)})
        if len(words) >= 4 and all(map(is_number, words[:4])):
            fault.variant = "after-the-box"
        entry.unreadable.append(fault)
        return False
    x, y, right, bottom = map(to_number, words[:4])
    if dialect.kind != "sized":
        right, bottom = x + right, y + bottom
    box = Box(x, y, right, bottom, LABEL, line, line, words)
    entry.record.boxes.append(box)
    if not dialect.has_headers:
        box.flagged = len(words) >= 10 and to_number(words[_INVALID]) == 1
    elif dialect.kind == "sized":
        box.flagged = len(words) == 5 and to_number(words[4]) == 1
    if isfinite(sum(map(to_number, words[4:]))):
        return True
    if isfinite(x + y + right + bottom):
        odd = next((w for w in words[4:] if not isfinite(to_number(w))), words[4])
        what = "landmarks" if dialect.has_headers else "attributes"
        message = f"{LABEL} has {quoted(odd)} among its {what}, which is not a number"
        entry.record.faults.append(
            Fault(message, Cause.POINT_NOT_A_NUMBER, box=box, values={"written": (odd,)})
        )
    return False


def _why_unreadable(words: list[str], dialect: Dialect) -> str:
    width = len(words)
    if width < 4:
        hint = ", separated by spaces" if any("," in w or ";" in w for w in words) else ""
        return f"has {count(width, 'value')}, where a face needs at least 4{hint}"
    if not any(is_number(word.replace(",", ".")) for word in words[:4]):
        return "holds no coordinates"
    if width == dialect.width:
        return ""
    usual = dialect.width or (20 if dialect.has_headers else 10)
    fits = width in (4, 5, 19, 20) if dialect.has_headers else width >= min(usual, 10)
    return "" if fits else f"has {width} values, where the other rows have {usual}"


def _finish(entry: _Entry, dialect: Dialect) -> Iterator[Record]:
    record = entry.record
    if record.image is None:
        lines = [
            *(box.at for box in record.boxes[:1]),
            *(f.line or 0 for f in entry.unreadable[:1]),
        ]
        if not (lines or entry.count or record.faults):
            return
        if (record.boxes and not entry.unreadable) or entry.count:
            line = entry.count_line or min(lines)
            entry.unreadable = [Fault("no image path comes before this", Cause.VALUE_MISSING, line)]
        record.boxes = []
    elif dialect.kind == "counted" and not entry.unreadable and record.complete:
        _check_count(entry)
    if entry.unreadable:
        first, others = entry.unreadable[0], len(entry.unreadable) - 1
        first.message += f" (and {count(others, 'more line')} of this entry)" if others else ""
        record.faults.append(first)
        record.complete = False
    yield record


def _check_count(entry: _Entry) -> None:
    record, written = entry.record, entry.count
    boxes = record.boxes
    if written is None:
        message = f"the path is followed by no count and {count(len(boxes), 'row')}"
    elif not is_count(written):
        message = f"the count {quoted(written)} is not a whole number of faces"
    elif int(written) == len(boxes):
        return
    elif int(written) == 0 and len(boxes) == 1 and boxes[0].corners == (0, 0, 0, 0):
        line = boxes.pop().line
        message = "the row of zeros after a count of 0 can be taken for a face"
        record.faults.append(Fault(message, Cause.PLACEHOLDER_ROW, line))
        return
    else:
        follow = "follows" if len(boxes) == 1 else "follow"
        message = f"the count is {written}, but {count(len(boxes), 'row')} {follow}"
    # If a path was lost, these rows are partly another image's, so they are not checked.
    record.faults.append(Fault(message, Cause.FACE_COUNT_WRONG, entry.count_line, explains=boxes))
    record.complete = False
