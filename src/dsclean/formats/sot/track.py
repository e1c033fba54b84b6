"""Matches a sequence's rows, flags and frames, and finds the faults of the whole sequence."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsclean.formats.shared.rows import (
    are_numbers,
    fields_of,
    is_number,
    read_rows,
    semicolon_faults,
)
from dsclean.formats.shared.sequences import SequenceFiles, checks_frames
from dsclean.formats.shared.text_files import TextFile
from dsclean.formats.sot import flags
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, paths
from dsclean.text.wording import count, quoted

# OTB sequences whose rows cover only some of their frames: the first of those, and how many.
_PARTLY_ANNOTATED = {
    "david": (300, 471),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
}


@dataclass(slots=True)
class Track:
    file: TextFile
    rows: list[int] = field(default_factory=list)  # the line of each annotated frame, from 1
    skipped: int = 0  # frames before the first row
    images: list[int] = field(default_factory=list)  # the number of each frame's file
    flags: list[flags.Flags] = field(default_factory=list)
    file_faults: list[Fault] = field(default_factory=list)  # these cost no record
    faults: list[Fault] = field(default_factory=list)  # of the whole sequence
    blamed: int = 0  # the place of the frame that carries them
    readable: bool = True  # if not, its rows are not checked one by one
    polygons: bool = False  # VOT's rows are corners, and some are plain boxes

    def is_row(self, values: list[str]) -> bool:
        return len(values) == 4 or (self.polygons and len(values) >= 8 and len(values) % 2 == 0)


def read_track(store: Store, sequence: SequenceFiles, settings: Settings) -> Track:
    path = sequence.annotation
    file, on_file, faults = read_rows(store, path, settings)
    if not file.readable and store.kind(path) is None:
        faults = [
            Fault(f"{sequence.name} has frames, but no annotation", Cause.SEQUENCE_NOT_ANNOTATED)
        ]
    track = Track(file, file_faults=on_file, faults=faults, readable=file.readable and not faults)
    for extra in sequence.extras:
        own, on_file, faults = read_rows(store, extra, settings)
        track.file_faults += on_file
        if not (own.readable or faults):  # merge markers: it is unknown which frames are absent
            track.readable = False
            continue
        track.flags.append(flags.parse(extra, own))
        track.faults += faults or filter(None, [flags.unreadable(track.flags[-1], own)])
    checked = checks_frames(sequence, settings)
    frames = len(sequence.frames.names) if checked else 0
    _find_rows(track, {frames, *(len(own.values) for own in track.flags)} - {0})
    _place_frames(track, sequence)
    if track.readable and not track.faults:
        _compare_counts(track, sequence, frames)
    track.faults += [*sequence.faults, *semicolon_faults(file.lines, path)]
    telling = flags.telling(sequence.extras)
    track.flags = [own for own in track.flags if own.path in telling]
    return track


def _find_rows(track: Track, lengths: set[int]) -> None:
    """Fill `track.rows`. `lengths` has the numbers of rows that the frames and flags suggest."""
    lines = track.file.lines
    rows = [n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")]
    # Loaders skip blank lines, unless one stands for a frame.
    if rows and len(rows) not in lengths and rows[-1] in lengths:
        rows = list(range(1, rows[-1] + 1))
    track.rows = rows
    if not track.readable:
        return
    if not rows:
        track.faults.append(Fault("the file has no rows", Cause.NO_ENTRIES))
        return
    sample = {n: fields_of(lines[n - 1]) for n in rows[:: 1 + len(rows) // 50]}
    track.polygons = 3 * sum(len(values) >= 8 for values in sample.values()) > len(sample)
    bad = [n for n, values in sample.items() if not (track.is_row(values) and are_numbers(values))]
    first = lines[rows[0] - 1].strip()
    if len(bad) > max(2, len(sample) / 2):
        message = (
            f"most rows are not x,y,w,h in numbers, such as {quoted(lines[bad[0] - 1].strip())}"
        )
        track.faults.append(
            Fault(message, Cause.ROWS_MALFORMED, bad[0], values={"written": tuple(sample[bad[0]])})
        )
        track.readable = False
    elif rows[0] in bad and len(rows) not in lengths and _is_heading(first):
        message = f"{quoted(first)} is a heading, which loaders take for frame 1; remove it"
        track.faults.append(
            Fault(
                message, Cause.HEADING_ROW, rows.pop(0), values={"written": tuple(fields_of(first))}
            )
        )


def _is_heading(line: str) -> bool:
    return bool(line) and not any(is_number(value) for value in fields_of(line))


def _place_frames(track: Track, sequence: SequenceFiles) -> None:
    """Give row N the Nth image, unless the images' numbers show which of them are absent."""
    numbers, rows = list(sequence.frames.names), len(track.rows)
    if not numbers:
        track.images = list(range(1, max(rows, 1) + 1))
    elif len(numbers) < rows and numbers[-1] - numbers[0] + 1 == rows:
        track.images = list(range(numbers[0], numbers[-1] + 1))
    elif len(numbers) < rows == numbers[-1] and numbers[0] > 0:
        track.images = list(range(1, rows + 1))
    else:
        track.images = [*numbers, *range(numbers[-1] + 1, numbers[-1] + 1 + rows - len(numbers))]
    if (first := _first_annotated(sequence, rows)) and len(numbers) >= first - 1 + rows:
        track.skipped = first - 1


def _first_annotated(sequence: SequenceFiles, rows: int) -> int | None:
    # A sequence that is the whole dataset has whatever name its copy was given.
    nameless = sequence.folder == "" and "_rect" in sequence.annotation
    for name, (first, length) in _PARTLY_ANNOTATED.items():
        if rows == length and (nameless or sequence.name.lower() == name):
            return first
    return None


def _compare_counts(track: Track, sequence: SequenceFiles, frames: int) -> None:
    rows = len(track.rows)
    odd = [own for own in track.flags if len(own.values) != rows]
    # Test sets give the first box alone, for the tracker to start from.
    held_out = (
        rows == 1 and not track.flags and "train" not in sequence.splits + splits_of(sequence.name)
    )
    partly = frames > rows and (held_out or _first_annotated(sequence, rows))
    has_gaps = bool(frames) and frames < rows and track.images[-1] in sequence.frames.names
    if frames and frames != rows and not partly and not has_gaps:
        where = sequence.frames.folder or "its folder"
        message = f"the file has {count(rows, 'row')} for the {count(frames, 'frame')} in {where}"
        track.blamed = min(rows, frames)
        track.faults.append(
            Fault(message, Cause.FRAME_COUNT_WRONG, track.rows[min(frames, rows - 1)])
        )
    elif odd:
        names = " and ".join(
            paths.relative(own.path, paths.parent(sequence.annotation)) for own in odd
        )
        values = len(odd[0].values)
        message = f"the file has {count(rows, 'row')}, against {count(values, 'flag')} in {names}"
        track.blamed = min(values, rows - 1)
        track.faults.append(Fault(message, Cause.FRAME_COUNT_WRONG, track.rows[track.blamed]))
    if odd:  # it is unknown which frames the flags are for
        track.readable = False
