"""A record for each frame of a single-object sequence."""

from __future__ import annotations

from collections.abc import Iterator
from math import isfinite, isnan, nan

from dsclean import paths
from dsclean.formats.sequences.columns import are_numbers, fields_of
from dsclean.formats.sequences.frames import (
    Clip,
    Share,
    blame,
    checks_frames,
    frame_record,
    say_missing,
)
from dsclean.formats.sequences.seqlists import Entry, listed_record
from dsclean.formats.sot.track import Track, read_track
from dsclean.formats.textfiles import to_number
from dsclean.model import Box, Fault, Record
from dsclean.settings import Settings
from dsclean.splits import is_evaluation, splits_of
from dsclean.storage import Store
from dsclean.wording import count, quoted


def read(store: Store, work: Share | Entry, settings: Settings) -> Iterator[Record | Fault]:
    if isinstance(work, Entry):
        yield listed_record(work, splits_of(work.path))
        return
    clip = work.clip
    track = read_track(store, clip, settings)
    yield from track.repairs
    missing = []
    if checks_frames(clip, settings) and not (track.faults and track.blamed):
        missing = [image for image in track.images if image not in clip.frames.names]
    hidden = {index for own in track.flags for index in own.hidden()}
    blanks = _blank_rows(track)
    warnings = _blank_warnings(store, clip, track, blanks)
    # Evaluation starts the tracker from the first box, whatever its flag.
    first_maskable = 1 if any(map(is_evaluation, clip.splits)) else 0
    for place in work.of(range(len(track.images))):
        image, index = track.images[place], place - track.skipped
        record = frame_record(clip, place + 1, image, settings)
        record.complete = False
        if 0 <= index < len(track.rows):
            record.line = track.rows[index]
            record.maskable = bool(track.flags) and index >= first_maskable
            if track.readable and record.line not in blanks:
                _read_row(record, track, track.file.lines[record.line - 1], index in hidden)
            blame(record, clip, warnings.get(record.line, ()))
        if place == track.blamed:
            blame(record, clip, track.faults)
        if missing and image == missing[0]:
            say_missing(record, clip, missing)
        yield record


def _read_row(record: Record, track: Track, line: str, hidden: bool) -> None:
    values = fields_of(line)
    # Loaders convert every row, also that of an absent target.
    if not track.is_row(values) or (hidden and not are_numbers(values)):
        what = f"{quoted(line.strip())} is not" if values else "the line is blank, and should be"
        record.faults.append(Fault(f"{what} four numbers, x,y,w,h", "annotation-unreadable"))
    elif not hidden:
        record.boxes.append(_box(values, record.line))
        record.complete = True


def _box(values: list[str], line: int | None) -> Box:
    numbers = list(map(to_number, values))
    if len(numbers) == 4:
        x, y, width, height = numbers
        return Box(x, y, x + width, y + height, "", 0, line, values)
    xs, ys = numbers[::2], numbers[1::2]
    corners = (min(xs), min(ys), max(xs), max(ys)) if isfinite(sum(numbers)) else (nan,) * 4
    return Box(*corners, "", 0, line, shape="rotated")


def _blank_rows(track: Track) -> dict[int, str]:
    """Where there are no flags, a row of zeros or of NaN says that the target is absent."""
    found: dict[int, str] = {}
    for line in track.rows if track.readable and not track.flags else ():
        text = track.file.lines[line - 1].lstrip()
        if text[:1] in "0nN" and track.is_row(values := fields_of(text)) and are_numbers(values):
            if all(isnan(float(value)) for value in values):
                found[line] = "box-not-a-number"
            elif not any(map(float, values)):
                found[line] = "box-empty"
    return found


def _blank_warnings(
    store: Store, clip: Clip, track: Track, blanks: dict[int, str]
) -> dict[int, list[Fault]]:
    """One for each kind of blank row, by the line of its first."""
    found = {}
    for rule in sorted(set(blanks.values())):
        lines = [line for line, own in blanks.items() if own == rule]
        text = quoted(track.file.lines[lines[0] - 1].strip())
        if lines[0] == track.rows[0] and clip.folder is not None:
            fault = Fault(f"the first row is {text}, so a tracker has no box to start from", rule)
        elif rule == "box-not-a-number" and _uses_nan(store, clip):
            continue
        else:
            message = (
                f"{text} ({count(len(lines), 'row')}) is taken for an absent target; a loader "
                "that does not skip such rows will train on them"
            )
            fault = Fault(message, rule, severity="warning")
        found[lines[0]] = [fault]
    return found


def _uses_nan(store: Store, clip: Clip) -> bool:
    """NaN is the rule in UAV123, and in VOT, whose folders have a file named sequence."""
    return clip.folder is None or store.kind(paths.join(clip.folder, "sequence")) == "file"
