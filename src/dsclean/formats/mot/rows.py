"""The rows of gt.txt: frame, track, x, y, w, h, flag, and then class and visibility, or x, y, z."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isfinite

from dsclean.formats.shared.rows import are_numbers, fields_of, is_number, to_number
from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, short

TRACK, X, FLAG, CLASS = 1, 2, 6, 7
CLASS_PREFIX = "class "  # of the label for a class that has no name
_FIRST = pattern(r"[\s\ufeff]*([^\s,;]*)")


def by_frame(lines: Sequence[str]) -> tuple[dict[int, list[int]], list[int]]:
    """Return the line numbers of each frame's rows, and of the rows that name no frame."""
    frames: dict[int, list[int]] = {}
    known: dict[str, list[int]] = {}
    strays: list[int] = []
    for number, line in enumerate(lines, 1):
        head = line.partition(",")[0]
        if head not in known:
            if not line.strip():
                continue
            head = match[1] if (match := _FIRST.match(line)) else ""
            frame = to_number(head)
            known[head] = frames.setdefault(int(frame), []) if frame.is_integer() else strays
        known[head].append(number)
    return frames, strays


def usual_width(lines: Sequence[str]) -> int:
    widths = [len(fields_of(line)) for line in lines[:: 1 + len(lines) // 50] if line.strip()]
    return max(sorted(set(widths), reverse=True), key=widths.count, default=0)


def is_flagged(values: Sequence[str]) -> bool:
    return len(values) > FLAG and to_number(values[FLAG]) == 0


def malformed(values: Sequence[str], width: int) -> str | None:
    """Return why no loader can read this row. The box rules report text in a coordinate."""
    if len(values) != width:
        return f"has {count(len(values), 'value')}, where the other rows have {width}"
    if not to_number(values[1]).is_integer():
        return f"has {quoted(values[1])} for its track, which is not a whole number"
    if not are_numbers(values[X:] if is_flagged(values) else values[FLAG:]):
        return f"has {quoted(next(v for v in values if not is_number(v)))}, which is not a number"
    return None


def broken_box_rule(values: Sequence[str]) -> str | None:
    """Return the rule that a row's box fails, if no loader can use the box."""
    x, y, width, height = map(to_number, values[X:FLAG])
    if not isfinite(x + y + width + height):
        return Cause.COORDINATE_NOT_A_NUMBER.rule
    if width < 0 or height < 0:
        return Cause.NEGATIVE_SIZE.rule
    return None if width and height else Cause.NO_AREA.rule


def repeats(rows: dict[int, list[str]]) -> Iterator[tuple[int, int]]:
    """Yield each line that repeats a track of the frame, with the first line of that track."""
    seen: dict[float, int] = {}
    for line, values in rows.items():
        track = float(values[1])
        # -1 stands for no track, and regions to ignore often share track 0.
        has_track = track > 0 or (track == 0 and not is_flagged(values))
        if has_track and seen.setdefault(track, line) != line:
            yield line, seen[track]


def fill(record: Record, rows: dict[int, str], width: int, names: Sequence[str]) -> None:
    """Add the boxes and faults of its rows to a frame. `names` has each class's label, from 1."""
    sound: dict[int, list[str]] = {}
    boxes: dict[int, Box] = {}
    for line, text in rows.items():
        values = fields_of(text)
        if why := malformed(values, width):
            record.faults.append(
                Fault(
                    f"{quoted(text.strip())} {why}",
                    Cause.ROW_MALFORMED,
                    line,
                    values={"written": tuple(values)},
                )
            )
            continue
        sound[line] = values
        if not is_flagged(values):
            x, y, w, h = map(to_number, values[X:FLAG])
            label = label_of(values, names)
            box = Box(x, y, x + w, y + h, label, line, line, values[X:FLAG], identity=line)
            if label and (kind := float(values[CLASS])).is_integer():
                box.class_id = int(kind)
            boxes[line] = box
        elif rule := broken_box_rule(values):
            message = (
                f"{quoted(text.strip())} has an invalid box, and converters such as DanceTrack's "
                "use it although its flag is 0"
            )
            edit = DropBox(line, old=text.strip())
            fault = Fault(message, Cause.FLAGGED_BOX_INVALID, line, edit=edit, variant=rule)
            fault.does = "drops the row"
            record.faults.append(fault)
    for line, first in repeats(sound):
        message = (
            f"track {short(sound[line][1])} is twice in frame {record.at}, here and on line {first}"
        )
        fault = Fault(message, Cause.TRACK_TWICE, line)
        if sound[line] == sound[first]:
            fault.box, fault.does = boxes.get(line), "drops the copy"
            fault.edit = DropBox(line, old=rows[line].strip())
        record.faults.append(fault)
    record.boxes = list(boxes.values())
    record.complete = not rows or bool(boxes)
    record.maskable = bool(rows) and width > FLAG


def label_of(values: Sequence[str], names: Sequence[str]) -> str:
    if len(values) not in (CLASS + 1, CLASS + 2):  # ten columns end in x, y, z and have no class
        return ""
    kind = float(values[CLASS])
    if kind.is_integer() and 1 <= kind <= len(names):
        return names[int(kind) - 1]
    return "" if kind == -1 else f"{CLASS_PREFIX}{kind:g}"
