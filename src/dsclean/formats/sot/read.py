"""Makes a record for each frame of a single-object sequence."""

from __future__ import annotations

from collections.abc import Iterator
from math import isnan

from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.rows import are_numbers, bounds_of, fields_of, to_number
from dsclean.formats.shared.sequences import (
    SequenceFiles,
    SequencePart,
    blame,
    checks_frames,
    frame_record,
    say_missing,
)
from dsclean.formats.sot.track import Track, read_track
from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation
from dsclean.storage import Store, paths
from dsclean.text.wording import count, quoted


def read(store: Store, work: SequencePart, settings: Settings) -> Iterator[Record | Fault]:
    sequence = work.sequence
    track = read_track(store, sequence, settings)
    if is_checked(sequence.splits, settings):
        yield from track.file_faults
    missing = []
    if checks_frames(sequence, settings) and not (track.faults and track.blamed):
        missing = [image for image in track.images if image not in sequence.frames.names]
    hidden = {index for own in track.flags for index in own.hidden()}
    blanks = _blank_rows(track)
    blank_faults = _blank_faults(store, sequence, track, blanks)
    # Evaluation starts the tracker from the first box, whatever its flag.
    first_maskable = 1 if any(map(is_evaluation, sequence.splits)) else 0
    for place in work.of(range(len(track.images))):
        image, index = track.images[place], place - track.skipped
        record = frame_record(sequence, place + 1, image, settings)
        record.complete = False
        if 0 <= index < len(track.rows):
            record.line = track.rows[index]
            record.maskable = bool(track.flags) and index >= first_maskable
            if track.readable and record.line not in blanks:
                _read_row(record, track, track.file.lines[record.line - 1], index in hidden)
            blame(record, sequence, blank_faults.get(record.line, ()))
        if place == track.blamed:
            blame(record, sequence, track.faults)
        if missing and image == missing[0]:
            say_missing(record, sequence, missing)
        yield record


def _read_row(record: Record, track: Track, line: str, hidden: bool) -> None:
    values = fields_of(line)
    # Loaders convert every row, also that of an absent target.
    if not track.is_row(values) or (hidden and not are_numbers(values)):
        what = f"{quoted(line.strip())} is not" if values else "the line is blank, and should be"
        record.faults.append(
            Fault(
                f"{what} four numbers, x,y,w,h",
                Cause.ROW_MALFORMED,
                values={"written": tuple(values)},
            )
        )
    elif not hidden:
        record.boxes.append(_box(values, record.line))
        record.complete = True


def _box(values: list[str], line: int | None) -> Box:
    numbers = list(map(to_number, values))
    if len(numbers) == 4:
        x, y, width, height = numbers
        return Box(x, y, x + width, y + height, "", 0, line, values)
    return Box(*bounds_of(numbers), "", 0, line, shape="rotated")


def _blank_rows(track: Track) -> dict[int, Cause]:
    """Return the rows of zeros or NaN. In a set with no flags, they mean an absent target."""
    found: dict[int, Cause] = {}
    if track.flags or not track.readable:
        return found
    for line in track.rows:
        text = track.file.lines[line - 1].lstrip()
        if text[:1] in "0nN" and track.is_row(values := fields_of(text)) and are_numbers(values):
            if all(isnan(float(value)) for value in values):
                found[line] = Cause.NAN_FOR_ABSENT
            elif not any(map(float, values)):
                found[line] = Cause.ZEROS_FOR_ABSENT
    return found


def _blank_faults(
    store: Store, sequence: SequenceFiles, track: Track, blanks: dict[int, Cause]
) -> dict[int, list[Fault]]:
    """Return one fault for each kind of blank row, by the line of the first such row."""
    found = {}
    for cause in dict.fromkeys(blanks.values()):
        lines = [line for line, own in blanks.items() if own is cause]
        text = quoted(track.file.lines[lines[0] - 1].strip())
        if lines[0] == track.rows[0] and sequence.folder is not None:
            worse = (
                Cause.NO_AREA if cause is Cause.ZEROS_FOR_ABSENT else Cause.COORDINATE_NOT_A_NUMBER
            )
            fault = Fault(f"the first row is {text}, so a tracker has no box to start from", worse)
        elif cause is Cause.NAN_FOR_ABSENT and _uses_nan(store, sequence):
            continue
        else:
            message = (
                f"{text} ({count(len(lines), 'row')}) is taken for an absent target; a loader "
                "that does not skip such rows will train on them"
            )
            fault = Fault(message, cause)
        found[lines[0]] = [fault]
    return found


def _uses_nan(store: Store, sequence: SequenceFiles) -> bool:
    """Return True for UAV123 and VOT, where NaN is normal. VOT has a file named sequence."""
    return sequence.folder is None or store.kind(paths.join(sequence.folder, "sequence")) == "file"
