"""A video sequence, its frames on disk, and their records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from dsclean.formats.interface import Unit
from dsclean.formats.shared.find_images import under_image_root
from dsclean.model.boxes import BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits
from dsclean.storage import Store, Tree, paths
from dsclean.storage.dvc import is_waiting_in_dvc
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, some

T = TypeVar("T")

STYLE = BoxStyle(("x", "y", "w", "h"), "xywh", may_leave=True)

_NUMBERED = pattern(r"(.*?)([0-9]{1,18})(\D*)", re.DOTALL)
_FRAMES_PER_UNIT = 128
_MOST_UNITS = 16  # each unit of a sequence reads its whole annotation file


class Frames(NamedTuple):
    """The images of a sequence."""

    folder: str
    names: dict[int, str]  # by the number in the name, or by place from 1; in order
    pattern: tuple[str, int, str]  # prefix, digits and ending of a frame's name
    # False if it is known that the frames cannot be found, so their absence is not a fault.
    expected: bool = True

    def path(self, frame: int) -> str:
        prefix, digits, ending = self.pattern
        return paths.join(
            self.folder, self.names.get(frame) or f"{prefix}{frame:0{digits}}{ending}"
        )


class SequenceFiles(NamedTuple):
    """One sequence."""

    name: str
    folder: str | None  # all of whose files are the sequence's; None if it has no such folder
    annotation: str  # which may be absent
    extras: tuple[str, ...]  # flag files, or seqinfo.ini
    frames: Frames
    splits: Splits = ()
    touched: tuple[str, ...] = ()  # the files that the run checks, if it does not check all
    faults: tuple[Fault, ...] = ()


class SequencePart(NamedTuple):
    """The work of a unit: one of several equal runs of a sequence's frames."""

    sequence: SequenceFiles
    part: int
    parts: int

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[
            len(items) * self.part // self.parts : len(items) * (self.part + 1) // self.parts
        ]


Reader = Callable[[Store, SequencePart, Settings], Iterator[Record | Fault]]


def name_of(store: Store, folder: str) -> str:
    return paths.name(folder or store.real("").replace("\\", "/").rstrip("/"))


def find_frames(tree: Tree, options: Sequence[str], usual: tuple[str, int, str]) -> Frames:
    """Return the frames in the first of these folders that has images."""
    # A README's screenshots are not frames: a frame's name has a number in it.
    named = ((f, name) for f in options if tree.has_images(f) for name in tree.peek(f).files)
    folder = next(
        (f for f, name in named if paths.is_image(name) and _NUMBERED.fullmatch(paths.stem(name))),
        None,
    )
    if folder is None:
        return Frames(options[0], {}, usual)
    images = list(filter(paths.is_image, tree.names(folder)))
    numbered = [match for name in images if (match := _NUMBERED.fullmatch(name))]
    for (prefix, ending), uses in Counter((m[1], m[3]) for m in numbered).most_common(1):
        own = [match for match in numbered if (match[1], match[3]) == (prefix, ending)]
        names = dict(sorted((int(match[2]), match[0]) for match in own))
        if 2 * uses > len(images) and len(names) == uses:  # the rest are previews and the like
            return Frames(folder, names, (prefix, min(len(match[2]) for match in own), ending))
    return Frames(folder, dict(enumerate(images, 1)), usual)


def sequence_places(image_root: str, folder: str, name: str, alone: bool) -> list[str]:
    """Return where `--image-root` may keep the sequence that is annotated in `folder`."""
    places = [
        paths.join(above, name) for above in under_image_root(image_root, paths.parent(folder))
    ]
    return [*places, image_root] if alone else places


def mark_unfetched(tree: Tree, sequence: SequenceFiles, settings: Settings) -> SequenceFiles:
    """Give a sequence one fault if its frames are in DVC and were not fetched."""
    frames = sequence.frames
    if (
        frames.names
        or not checks_frames(sequence, settings)
        or not is_waiting_in_dvc(tree, frames.path(1))
    ):
        return sequence
    message = f"{frames.folder} is tracked by DVC but absent: run dvc pull"
    faults = (*sequence.faults, Fault(message, Cause.IMAGE_NOT_FETCHED))
    return sequence._replace(faults=faults, frames=frames._replace(expected=False))


def units_of(
    read: Reader, sequences: Iterable[SequenceFiles], settings: Settings
) -> Iterator[Unit[SequencePart]]:
    size = _FRAMES_PER_UNIT * (8 if settings.images == "none" else 1)
    for sequence in sequences:
        parts = min(1 + len(sequence.frames.names) // size, _MOST_UNITS)
        for part in range(parts):
            yield Unit(
                read, SequencePart(sequence, part, parts), (sequence.annotation, *sequence.extras)
            )


def checks_frames(sequence: SequenceFiles, settings: Settings) -> bool:
    return settings.images != "none" and sequence.frames.expected


def frame_record(sequence: SequenceFiles, frame: int, image: int, settings: Settings) -> Record:
    """Return the record of a frame, with no boxes yet. `image` is the number of its file."""
    looked_for = settings.images == "none" or image in sequence.frames.names
    return Record(
        f"{sequence.name}/{frame}",
        sequence.annotation,
        STYLE,
        frame,
        image=sequence.frames.path(image) if looked_for else None,  # see `say_missing`
        splits=sequence.splits,
        files=tuple(path for path in sequence.touched if not paths.is_image(path)),
        sequence=sequence.annotation,
    )


def blame(record: Record, sequence: SequenceFiles, faults: Sequence[Fault]) -> None:
    """Add faults of the whole sequence to one frame. A flag cannot hide them."""
    if faults:
        record.faults += faults
        record.maskable, record.files = False, sequence.touched


def say_missing(record: Record, sequence: SequenceFiles, images: Sequence[int]) -> None:
    """Report all the absent frames of a sequence as one fault, on the first of them."""
    frames, folder = sequence.frames, sequence.frames.folder or "the folder"
    if not frames.names:
        blame(
            record,
            sequence,
            [Fault(f"{folder} holds none of the frames of {sequence.name}", Cause.NO_FRAMES)],
        )
    elif len(images) == 1:
        record.image = frames.path(images[0])  # the scan then looks for a similar name
    else:
        names = some(paths.name(frames.path(image)) for image in images)
        message = f"{folder} lacks {count(len(images), 'frame')}: {names}"
        blame(record, sequence, [Fault(message, Cause.FRAMES_ABSENT)])
