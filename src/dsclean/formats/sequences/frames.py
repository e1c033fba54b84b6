"""A sequence, its frames on disk, and their records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from dsclean import paths
from dsclean.formats.base import Unit
from dsclean.model import BoxStyle, Fault, Record
from dsclean.settings import Settings
from dsclean.storage import Store, Tree
from dsclean.wording import count, some

T = TypeVar("T")

STYLE = BoxStyle(("x", "y", "w", "h"), "xywh", may_leave=True)
# A still scene repeats, a target may be away, and what holds for one frame holds for all.
SEVERITIES = {
    "image-duplicate": "off",
    "record-empty": "off",
    "image-channels": "off",
}

_NUMBERED = re.compile(r"(.*?)([0-9]{1,18})(\D*)", re.DOTALL)
_FRAMES_PER_UNIT = 128
_MOST_UNITS = 16  # each unit of a sequence reads its whole annotation file


class Frames(NamedTuple):
    """The images of a sequence."""

    folder: str
    names: dict[int, str]  # by the number in the name, or by place from 1; in order
    pattern: tuple[str, int, str]  # prefix, digits and ending of a frame's name
    # False if absent frames are no fault of this sequence: see `say_once_without_images`.
    expected: bool = True

    def path(self, frame: int) -> str:
        prefix, digits, ending = self.pattern
        return paths.join(
            self.folder, self.names.get(frame) or f"{prefix}{frame:0{digits}}{ending}"
        )


class Clip(NamedTuple):
    """One sequence."""

    name: str
    folder: str | None  # all of whose files are the sequence's; None if it has no such folder
    annotation: str  # which may be absent
    extras: tuple[str, ...]  # flag files, or seqinfo.ini
    frames: Frames
    splits: tuple[str, ...] = ()
    touched: tuple[str, ...] = ()  # its files that the run is about, if not about all
    faults: tuple[Fault, ...] = ()


class Share(NamedTuple):
    """The work of a unit: one of several equal runs of a sequence's frames."""

    clip: Clip
    part: int
    parts: int

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[
            len(items) * self.part // self.parts : len(items) * (self.part + 1) // self.parts
        ]


def name_of(store: Store, folder: str) -> str:
    return paths.name(folder or store.real("").replace("\\", "/").rstrip("/"))


def find_frames(tree: Tree, options: Sequence[str], usual: tuple[str, int, str]) -> Frames:
    """The frames in the first of these folders that has images."""
    # A README's screenshots are no frames: a frame's name has a number in it.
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


def under_image_root(root: str, folder: str, name: str, alone: bool) -> list[str]:
    """Where --image-root may keep the sequence that is annotated in `folder`."""
    above = paths.parent(folder).split("/")
    tails = [paths.join(root, *above[start:], name) for start in range(len(above) + 1)]
    return list(dict.fromkeys([*tails, *([root] if alone else [])]))


def say_once_without_images(
    tree: Tree, clips: list[Clip], settings: Settings
) -> tuple[list[Clip], list[Fault]]:
    """If nearly no sequence of a split has frames, the root is wrong rather than the sequences."""
    if settings.images == "none":
        return clips, []
    totals = Counter(clip.splits for clip in clips)
    bare = [c for c in clips if c.frames.expected and not c.frames.names]
    fetchable = {c.annotation for c in bare if _is_in_dvc(tree, c.frames.folder)}
    bare = [clip for clip in bare if clip.annotation not in fetchable]
    lacking = Counter(clip.splits for clip in bare)
    lost = [clip for clip in bare if lacking[clip.splits] >= 0.9 * totals[clip.splits]]
    faults = []
    if lost:
        message = (
            f"found no frames for {count(len(lost), 'sequence')} of {len(clips):,}: those of "
            f"{lost[0].name} should be in {lost[0].frames.folder or 'its folder'}; pass "
            "--image-root with the folder that holds the sequences, or --images none to "
            "check the annotations alone"
        )
        faults.append(Fault(message, "dataset-layout", path=lost[0].annotation))
    excused = fetchable | {clip.annotation for clip in lost}

    def excuse(clip: Clip) -> Clip:
        if clip.annotation in fetchable:
            message = f"{clip.frames.folder} is tracked by DVC but absent: run dvc pull"
            clip = clip._replace(faults=(*clip.faults, Fault(message, "image-not-fetched")))
        return clip._replace(frames=clip.frames._replace(expected=False))

    return [excuse(clip) if clip.annotation in excused else clip for clip in clips], faults


def _is_in_dvc(tree: Tree, folder: str) -> bool:
    return any(tree.is_file(f"{f}.dvc") for f in [folder, *paths.ancestors(folder)] if f)


def units_of(clips: Iterable[Clip], settings: Settings) -> Iterator[Unit]:
    size = _FRAMES_PER_UNIT * (8 if settings.images == "none" else 1)
    for clip in clips:
        parts = min(1 + len(clip.frames.names) // size, _MOST_UNITS)
        for part in range(parts):
            yield Unit(Share(clip, part, parts), (clip.annotation, *clip.extras))


def checks_frames(clip: Clip, settings: Settings) -> bool:
    return settings.images != "none" and clip.frames.expected


def frame_record(clip: Clip, frame: int, image: int, settings: Settings) -> Record:
    """A frame with no boxes yet. `image` is the number of its file."""
    looked_for = settings.images == "none" or image in clip.frames.names
    return Record(
        f"{clip.name}/{frame}",
        clip.annotation,
        STYLE,
        frame,
        image=clip.frames.path(image) if looked_for else None,  # see `say_missing`
        splits=clip.splits,
        files=tuple(path for path in clip.touched if not paths.is_image(path)),
        sequence=clip.annotation,
    )


def blame(record: Record, clip: Clip, faults: Sequence[Fault]) -> None:
    """Lays faults of the whole sequence on one frame. No flag can hide them."""
    if faults:
        record.faults += faults
        record.maskable, record.files = False, clip.touched


def say_missing(record: Record, clip: Clip, images: Sequence[int]) -> None:
    """One finding for all the absent frames of a sequence, on the first of them."""
    frames = clip.frames
    if len(images) == 1 and frames.names:
        record.image = frames.path(images[0])  # the engine looks for a near miss
        return
    message = f"{frames.folder or 'the folder'} holds none of the frames of {clip.name}"
    if frames.names:
        names = some(paths.name(frames.path(image)) for image in images)
        message = f"{frames.folder or 'the folder'} lacks {count(len(images), 'frame')}: {names}"
    blame(record, clip, [Fault(message, "image-missing")])
