"""A record for each frame of a MOTChallenge sequence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dsclean.formats.mot import rows, seqinfo
from dsclean.formats.mot.planner import has_gt, info_of, labels_of
from dsclean.formats.mot.timeline import Timeline, timeline
from dsclean.formats.sequences.columns import are_numbers, fields_of, read_rows, semicolon_faults
from dsclean.formats.sequences.frames import (
    STYLE,
    Clip,
    Share,
    blame,
    checks_frames,
    frame_record,
    say_missing,
)
from dsclean.formats.sequences.seqlists import Entry, listed_record
from dsclean.formats.textfiles import to_number
from dsclean.model import Fault, Record
from dsclean.settings import Settings
from dsclean.splits import splits_of
from dsclean.storage import Store
from dsclean.wording import count, quoted, some


def read(store: Store, work: Share | Entry, settings: Settings) -> Iterator[Record | Fault]:
    if isinstance(work, Entry):
        yield listed_record(work, splits_of(work.path))
        return
    clip, checked = work.clip, checks_frames(work.clip, settings)
    lines, faults = _lines(store, clip.annotation if has_gt(clip) else None, settings)
    width = rows.usual_width(lines)
    if fault := _unreadable(lines, width):
        lines, faults = [], [*faults, fault]
    elif has_gt(clip) and not (width or faults):
        message = "the file has no rows, so every frame is a background"
        faults.append(Fault(message, "annotation-unreadable", severity="warning"))
    info_lines, info_faults = _lines(store, info_of(clip), settings)
    info = seqinfo.parse(info_of(clip) or "", info_lines)
    labels, label_faults = labels_of(store, clip, settings)
    by_frame, strays = rows.by_frame(lines)
    found = timeline(by_frame, info, clip.frames, checked)
    faults += [*info_faults, *found.faults, *clip.faults]
    faults += semicolon_faults(lines, clip.annotation)
    missing = [f + found.shift for f in found.frames if f + found.shift not in clip.frames.names]
    for frame in work.of(found.frames):
        record = frame_record(clip, frame, frame + found.shift, settings)
        own = by_frame.get(frame, [])
        record.line, record.labels = own[0] if own else None, labels
        rows.fill(record, {n: lines[n - 1] for n in own}, width, list(labels.ids) if labels else ())
        record.complete &= has_gt(clip)
        if frame == found.frames[0]:
            size = seqinfo.size_fault(
                store, info, clip.frames if checked else None, _centres(lines)
            )
            faults += [size] if size else []
            yield from (fault for fault in faults if fault.edit)
            yield from label_faults
            blame(record, clip, [fault for fault in faults if not fault.edit])
        if checked and missing and frame + found.shift == missing[0]:
            say_missing(record, clip, missing)
        yield record
    if work.part == work.parts - 1:
        yield from _outside(clip, by_frame, found)
        for line in strays:
            message = f"{quoted(lines[line - 1].strip())} does not start with a frame's number"
            yield _rows_apart(clip, f"line-{line}", [line], Fault(message, "annotation-unreadable"))


def _lines(store: Store, path: str | None, settings: Settings) -> tuple[list[str], list[Fault]]:
    if path is None:
        return [], []
    file, repairs, faults = read_rows(store, path, settings)
    return [] if faults else file.lines, [*repairs, *faults]


def _unreadable(lines: Sequence[str], width: int) -> Fault | None:
    """One fault for a file that is wrong throughout."""
    numbers = range(1, len(lines) + 1, 1 + len(lines) // 50)
    sample = {n: fields_of(lines[n - 1]) for n in numbers if lines[n - 1].strip()}
    bad = [
        n
        for n, row in sample.items()
        if len(row) < rows.FLAG
        or not are_numbers(row)
        or not all(float(v).is_integer() for v in row[:2])
    ]
    if not bad or (width >= rows.FLAG and len(bad) <= max(2, len(sample) / 2)):
        return None
    example = quoted(lines[bad[0] - 1].strip())
    message = f"most rows are not frame,track,x,y,w,h in numbers, such as {example}"
    return Fault(message, "annotation-unreadable", bad[0])


def _centres(lines: Sequence[str]) -> Iterator[tuple[float, float]]:
    for values in map(fields_of, lines[:: 1 + len(lines) // 1000]):
        if len(values) >= rows.FLAG:
            x, y, width, height = map(to_number, values[rows.X : rows.FLAG])
            yield x + width / 2, y + height / 2


def _outside(clip: Clip, by_frame: dict[int, list[int]], found: Timeline) -> Iterator[Record]:
    """One record for all rows before the first frame, and one for all past the last."""
    first, last = found.frames[0], found.frames[-1]
    for frames, where in (
        (sorted(f for f in by_frame if f < first), f"before the first frame, {first}"),
        (sorted(f for f in by_frame if f > last), f"past the end: {found.end}"),
    ):
        if lines := [line for frame in frames for line in by_frame[frame]]:
            which = f"frame{'s' * (len(frames) > 1)} {some(map(str, frames))}"
            verb = "lies" if len(lines) == 1 else "lie"
            fault = Fault(f"{count(len(lines), 'row')} of {which} {verb} {where}", "id-dangling")
            record = _rows_apart(clip, str(frames[0]), lines, fault)
            record.files = clip.touched  # deleting the last image does this too
            yield record


def _rows_apart(clip: Clip, name: str, lines: list[int], fault: Fault) -> Record:
    """Rows that are in no frame, and so can go without the sequence. `at` lists their lines."""
    record = Record(
        f"{clip.name}/{name}", clip.annotation, STYLE, " ".join(map(str, lines)), lines[0]
    )
    record.faults, record.splits, record.complete = [fault], clip.splits, False
    return record
