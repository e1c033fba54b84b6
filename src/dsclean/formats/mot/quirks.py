"""Collects what only some loaders mind in a sequence, and decides what it can cost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsclean.formats.mot import columns
from dsclean.formats.mot.detect import SEQINFO
from dsclean.formats.mot.seqinfo import Info
from dsclean.formats.mot.side_files import info_of
from dsclean.formats.mot.timeline import Timeline
from dsclean.formats.shared.sequences import SequenceFiles
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.loaders import Effect, FaultKind
from dsclean.model.settings import Settings
from dsclean.storage import paths
from dsclean.text.wording import count


class RefusedValues(NamedTuple):
    by_line: dict[int, Fault]  # these cost only their frames
    on_file: list[Fault]


def stops_run(fault: Fault, settings: Settings) -> bool:
    """Whether a fault that is off by default is an error in this run, if it has no edit."""
    cause = fault.cause
    assert cause
    if cause is Cause.SEQINFO_UNUSABLE:
        return False  # it is on the file, which the user can copy again
    if cause.public_name in settings.chosen:
        return settings.rules[cause.public_name].severity == "error"
    kind = FaultKind(cause.rule, cause, fault.variant, is_quirk=True)
    return settings.loader is not None and settings.loader.effect(kind) is Effect.STOPS


def refused_values(rows: columns.Rows, path: str, settings: Settings) -> RefusedValues:
    """Where most rows are refused alike, the cause is not in the rows, so it is one fault."""
    by_variant: dict[str, list[Fault]] = {}
    for fault in columns.refused_values(rows, not columns.lacks_classes(rows)):
        by_variant.setdefault(fault.variant, []).append(fault)
    found = RefusedValues({}, [])
    for faults in by_variant.values():
        if stops_run(faults[0], settings) and 2 * len(faults) <= len(rows):
            found.by_line.update((fault.line or 0, fault) for fault in faults)
        else:
            found.on_file.append(columns.summed_up(faults, path))
    return found


def layout_faults(sequence: SequenceFiles, found: Timeline) -> Iterator[Fault]:
    """Report files that are not where the benchmarks have them. Only the user can move them."""
    folder = sequence.folder or ""
    for path, usual in ((sequence.annotation, "gt/gt.txt"), (info_of(sequence), SEQINFO)):
        if path and path != paths.join(folder, usual):
            message = f"loaders look for this file at {paths.join(folder, usual)}; move it there"
            yield Fault(message, Cause.LAYOUT_NOT_READ, path=path, variant="annotation")
    frames = sequence.frames
    is_usual = paths.name(frames.folder) == "img1" and frames.pattern[:2] == ("", 6)
    if frames.names and (found.shift or not is_usual):
        example = frames.path(next(iter(frames.names)))
        message = (
            f"the first frame is {example}, where the benchmarks have img1/000001.jpg for frame 1; "
            "rename the frames"
        )
        yield Fault(message, Cause.LAYOUT_NOT_READ, path=sequence.annotation, variant="frames")


def length_faults(info: Info, found: Timeline, annotated: Iterable[int]) -> Iterator[Fault]:
    """Report a cut of a longer video, whose rows keep the frame numbers of that video."""
    length, last = info.whole("seqlength"), max(annotated, default=0)
    if length and found.frames[0] > 1 and last > length:
        message = (
            f"seqLength gives {count(length, 'frame')}, but the rows count them from "
            f"{found.frames[0]} to {last}"
        )
        line = info.line("seqlength")
        yield Fault(message, Cause.FIELD_VALUE_REFUSED, line, info.path, variant="length")
