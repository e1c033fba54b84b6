"""Decides which frames a sequence has. Its rows, images and seqinfo.ini may disagree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dsclean.formats.mot import seqinfo
from dsclean.formats.mot.seqinfo import Info
from dsclean.formats.shared.sequences import Frames
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.wording import count, quoted

MOST_FRAMES = 1_000_000


@dataclass(slots=True)
class Timeline:
    frames: Sequence[int] = ()
    shift: int = 0  # from a frame's number to its image's
    faults: list[Fault] = field(default_factory=list)  # those with an edit are on seqinfo.ini
    end: str = ""  # for messages: the reason why the sequence ends there


def timeline(rows: Mapping[int, list[int]], info: Info, images: Frames, checked: bool) -> Timeline:
    """Return a sequence's frames. Unless `checked`, the images are used only for their names."""
    found, numbers = Timeline(), list(images.names)
    length = _declared_length(info, numbers if checked else [], found.faults)
    low, high = min(rows, default=1), max(rows, default=1)
    start = 1
    if low == 0 and (numbers[:1] == [0] or high < (length or len(numbers) or high + 1)):
        start = 0
        message = "frames count from 0, where loaders and the evaluation count from 1"
        shifted = checked and numbers[:1] == [1]
        found.faults.append(
            Fault(message, Cause.FRAMES_SHIFTED if shifted else Cause.FRAMES_FROM_ZERO, rows[0][0])
        )
        found.shift = 1 if numbers[:1] == [1] else 0
    elif numbers[:1] == [0]:
        found.shift = -1
    elif numbers and numbers[0] > 1 and length in (None, len(numbers)):  # a cut of a longer video
        if rows and low >= numbers[0] and high > len(numbers):
            start = numbers[0]
        elif high <= len(numbers) == numbers[-1] - numbers[0] + 1:
            found.shift = numbers[0] - 1
    present = [number - found.shift for number in numbers] if checked else []
    if length and present:
        length = _agreed_length(info, length, present[-1] - start + 1, high - start + 1, found)
    if length:
        found.frames = range(start, start + length)
        found.end = f"seqinfo.ini gives {count(length, 'frame')}"
    elif present:
        found.frames = sorted({*present, *(f for f in rows if start <= f <= present[-1])})
        found.end = f"the last image is {images.path(numbers[-1])}"
    else:
        found.frames = sorted(frame for frame in rows if frame >= start) or [1]
    return found


def _declared_length(info: Info, numbers: list[int], faults: list[Fault]) -> int | None:
    length, line = info.whole("seqlength"), info.line("seqlength")
    if length and length > MOST_FRAMES:
        message = f"seqLength is {length:,}, past the limit of {MOST_FRAMES:,} frames"
        faults.append(Fault(message, Cause.LIMIT_EXCEEDED, line, info.path))
        return None
    if line and length is None:
        message = f"seqLength is {quoted(info.text('seqlength'))}, which is not a number of frames"
        fault = Fault(
            message,
            Cause.VALUE_INVALID,
            line,
            info.path,
            values={"written": (info.text("seqlength"),)},
            variant="length",
        )
        if numbers and numbers[-1] == len(numbers):
            faults.append(seqinfo.set_length(fault, info, len(numbers)))
            return len(numbers)
        faults.append(fault)
    return length


def _agreed_length(info: Info, length: int, images: int, annotated: int, found: Timeline) -> int:
    message = f"seqLength is {length}, but the images run to frame {images}"
    fault = Fault(message, Cause.FRAME_COUNT_WRONG, info.line("seqlength"), info.path)
    if length < images <= MOST_FRAMES:
        # With no rows past the declared end, the images there are unused, but do no harm.
        fault.cause = Cause.FRAME_COUNT_WRONG if annotated > length else Cause.UNUSED_FRAMES
        fault.variant = "too-short"
        found.faults.append(seqinfo.set_length(fault, info, images))
        return images
    if images < length - 1 and annotated <= images:
        found.faults.append(fault)
        return max(images, 1)
    return length
