"""Makes a record for each frame of a MOTChallenge sequence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from dsclean.formats.mot import columns, quirks, rows, seqinfo
from dsclean.formats.mot.info_syntax import info_faults
from dsclean.formats.mot.side_files import has_gt, info_of, info_place, labels_of
from dsclean.formats.mot.spelling import spelling_faults
from dsclean.formats.mot.timeline import Timeline, timeline
from dsclean.formats.shared.file_faults import is_checked, is_on_file
from dsclean.formats.shared.rows import (
    are_numbers,
    fields_of,
    read_rows,
    to_number,
)
from dsclean.formats.shared.sequences import (
    STYLE,
    SequenceFiles,
    SequencePart,
    blame,
    checks_frames,
    frame_record,
    say_missing,
)
from dsclean.model.causes import Cause
from dsclean.model.edits import Recode
from dsclean.model.faults import Fault
from dsclean.model.labels import ClassIds
from dsclean.model.records import Record
from dsclean.model.settings import RuleSetting, Settings
from dsclean.storage import Store, paths
from dsclean.text.wording import count, quoted, some


def read(
    neighbours: columns.Neighbours, store: Store, work: SequencePart, settings: Settings
) -> Iterator[Record | Fault]:
    path = work.sequence.annotation if has_gt(work.sequence) else None
    return read_lines(neighbours, store, work, settings, *_lines(store, path, settings))


def read_lines(
    neighbours: columns.Neighbours,
    store: Store,
    work: SequencePart,
    settings: Settings,
    lines: list[str],
    faults: list[Fault],
) -> Iterator[Record | Fault]:
    """As `read`, with the lines of gt.txt and the faults of that text.

    The faults of the whole sequence come before its first record, or on it.
    """
    sequence, checked = work.sequence, checks_frames(work.sequence, settings)
    width = rows.usual_width(lines)
    has_rows = has_gt(sequence) and all(f.cause is not Cause.MERGE_CONFLICT for f in faults)
    if fault := _unreadable(lines, width):
        lines, faults = [], [*faults, fault]
    elif has_gt(sequence) and not width and all(isinstance(f.edit, Recode) for f in faults):
        message = "the file has no rows, so every frame is a background"
        faults.append(Fault(message, Cause.NO_TRACKS))
    info_lines, unread_info = _lines(store, info_of(sequence), settings)
    info = seqinfo.parse(info_place(sequence), info_lines)
    labels, side_faults = labels_of(store, sequence, settings)
    by_frame, strays = rows.by_frame(lines)
    found = timeline(by_frame, info, sequence.frames, checked)
    if width and lines and has_rows and by_frame.keys().isdisjoint(found.frames):
        message = "no row is in a frame of this sequence, so every frame is a background"
        faults.append(Fault(message, Cause.NO_TRACKS))
    faults += [*unread_info, *found.faults, *sequence.faults]
    own_frames = work.of(found.frames)
    is_first = found.frames[0] in own_frames[:1]
    needs_rows = is_first
    if not is_first and (settings.loader or settings.asks_for(Cause.FIELD_VALUE_REFUSED)):
        own_lines = [lines[n - 1] for frame in own_frames for n in by_frame.get(frame, ())]
        needs_rows = columns.may_be_refused(own_lines, width)
    readable = columns.telling_rows(lines, width) if needs_rows else {}
    refused = quirks.refused_values(readable, sequence.annotation, settings)
    if is_first:
        faults += spelling_faults(lines, sequence.annotation)
        odd = [*columns.column_faults(readable, sequence.annotation, neighbours), *refused.on_file]
        odd += quirks.length_faults(info, found, by_frame)
        if info_lines or not unread_info:
            odd += _info_faults(store, sequence, info, info_lines, by_frame, checked=checked)
        # With no edit, a fault that stops the trainer costs the sequence. The others cost nothing.
        faults += (fault for fault in odd if quirks.stops_run(fault, settings))
        side_faults = [*side_faults, *(f for f in odd if not quirks.stops_run(f, settings))]
        side_faults += quirks.layout_faults(sequence, found) if has_gt(sequence) else ()
    missing = [
        f + found.shift for f in found.frames if f + found.shift not in sequence.frames.names
    ]
    # Masking can leave a frame with no rows.
    allows_backgrounds = settings.rules.get("record-empty", RuleSetting()).severity != "error"
    names = list(labels.ids) if labels else []
    class_ids = ClassIds("mot", labels.path, dict(enumerate(names, 1))) if labels else None
    for frame in own_frames:
        record = frame_record(sequence, frame, frame + found.shift, settings)
        own = by_frame.get(frame, [])
        record.line, record.labels = own[0] if own else None, labels
        record.class_ids = class_ids
        record.number_prefix = None if labels else rows.CLASS_PREFIX
        rows.fill(record, {n: lines[n - 1] for n in own}, width, names)
        if refused.by_line:
            record.faults += (refused.by_line[n] for n in own if n in refused.by_line)
        record.complete &= has_rows
        record.maskable &= allows_backgrounds
        if frame == found.frames[0]:
            size = seqinfo.size_fault(
                store, info, sequence.frames if checked else None, _centres(lines)
            )
            if size:
                faults.append(size)
            if is_checked(sequence.splits, settings):
                yield from filter(is_on_file, faults)
                yield from side_faults
            blame(record, sequence, [fault for fault in faults if not is_on_file(fault)])
        if checked and missing and frame + found.shift == missing[0]:
            say_missing(record, sequence, missing)
        yield record
    if work.part == work.parts - 1:
        yield from _outside(sequence, by_frame, found)
        for line in strays:
            message = f"{quoted(lines[line - 1].strip())} does not start with a frame's number"
            yield _rows_apart(
                sequence,
                f"line-{line}",
                [line],
                Fault(
                    message,
                    Cause.ROW_MALFORMED,
                    values={"written": tuple(fields_of(lines[line - 1]))},
                ),
            )


def _lines(store: Store, path: str | None, settings: Settings) -> tuple[list[str], list[Fault]]:
    if path is None:
        return [], []
    file, on_file, faults = read_rows(store, path, settings)
    for fault in on_file:
        if fault.cause is Cause.BYTE_ORDER_MARK:
            fault.variant = "seqinfo" if paths.suffix(path) == ".ini" else "rows"
    return [] if faults else file.lines, [*on_file, *faults]


def _info_faults(
    store: Store,
    sequence: SequenceFiles,
    info: seqinfo.Info,
    lines: list[str],
    annotated: Iterable[int],
    *,
    checked: bool,
) -> Iterator[Fault]:
    if sequence.touched and not info_of(sequence):
        return  # a run on single files can add no file
    frames = sequence.frames if checked else sequence.frames._replace(names={})
    prove = partial(seqinfo.proven_settings, store, sequence.name, frames, annotated)
    for fault in info_faults(info, lines if info_of(sequence) else None, prove):
        # A sequence with no gt.txt is neither trained on nor evaluated.
        if has_gt(sequence) or fault.cause is Cause.SEQINFO_UNUSABLE:
            yield fault


def _unreadable(lines: Sequence[str], width: int) -> Fault | None:
    """Return one fault if most rows of the file are malformed."""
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
    return Fault(message, Cause.ROWS_MALFORMED, bad[0], values={"written": tuple(sample[bad[0]])})


def _centres(lines: Sequence[str]) -> Iterator[tuple[float, float]]:
    for values in map(fields_of, lines[:: 1 + len(lines) // 1000]):
        if len(values) >= rows.FLAG:
            x, y, width, height = map(to_number, values[rows.X : rows.FLAG])
            yield x + width / 2, y + height / 2


def _outside(
    sequence: SequenceFiles, by_frame: dict[int, list[int]], found: Timeline
) -> Iterator[Record]:
    """Yield one record for all rows before the first frame, and one for all after the last."""
    first, last = found.frames[0], found.frames[-1]
    for frames, where in (
        (sorted(f for f in by_frame if f < first), f"before the first frame, {first}"),
        (sorted(f for f in by_frame if f > last), f"past the end: {found.end}"),
    ):
        if lines := [line for frame in frames for line in by_frame[frame]]:
            which = f"frame{'s' * (len(frames) > 1)} {some(map(str, frames))}"
            verb = "is" if len(lines) == 1 else "are"
            fault = Fault(
                f"{count(len(lines), 'row')} of {which} {verb} {where}", Cause.FRAME_OUTSIDE
            )
            record = _rows_apart(sequence, str(frames[0]), lines, fault)
            record.files = sequence.touched  # deleting the last image does this too
            yield record


def _rows_apart(sequence: SequenceFiles, name: str, lines: list[int], fault: Fault) -> Record:
    """Return a record for rows that are in no frame. Its `at` lists their lines.

    These rows can be dropped while the sequence stays.
    """
    record = Record(
        f"{sequence.name}/{name}", sequence.annotation, STYLE, " ".join(map(str, lines)), lines[0]
    )
    record.faults, record.splits, record.complete = [fault], sequence.splits, False
    return record
