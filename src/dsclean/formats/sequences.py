"""What the tracking formats share: frames on disk, rows of numbers, and lists of sequences."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from dsclean import paths
from dsclean.formats.base import Changes, LeaveOut, Rewrite, Unit
from dsclean.formats.textfiles import TextFile, read_text, sniff
from dsclean.model import BoxStyle, Edit, Fault, Record
from dsclean.settings import Settings
from dsclean.splits import role
from dsclean.storage import Store, Tree
from dsclean.wording import count, number, some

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


class Entry(NamedTuple):
    """A line of a list of sequences."""

    path: str
    line: int
    name: str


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
            f"found no frames for {len(lost):,} of {count(len(clips), 'sequence')}, such as "
            f"{lost[0].name} in {lost[0].frames.folder or 'its folder'}; pass --image-root with "
            "the folder that holds the sequences, or --images none to check the annotations alone"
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


def read_rows(
    store: Store, path: str, settings: Settings
) -> tuple[TextFile, list[Fault], list[Fault]]:
    """The file, its faults that a repair mends, and those that cost the sequence."""
    file = read_text(store, path, settings)
    return file, [f for f in file.faults if f.edit], [f for f in file.faults if not f.edit]


def fields_of(line: str) -> list[str]:
    """A row's values, parted by commas, semicolons, tabs or spaces."""
    row = line.strip()
    if ";" in row:
        return [value.strip() for value in row.removesuffix(";").split(";")]
    if " " not in row and "\t" not in row:
        return row.removesuffix(",").split(",") if row else []
    words = row.split()
    if len(words) >= 4 and not any(word[0] == "," or word[-1] == "," for word in words):
        return words  # a comma within one is a decimal comma
    return re.split(r"\s*,\s*|\s+", row.removesuffix(",").rstrip())


def are_numbers(values: Iterable[str]) -> bool:
    """Whether a loader converts them without raising, as it does NaN."""
    try:
        list(map(float, values))
    except ValueError:
        return False
    return True


def sniff_widths(store: Store, path: str) -> set[int]:
    """How many numbers the first rows have. Empty if most rows are not numbers."""
    rows = [fields_of(line) for line in sniff(store, path, 1024).splitlines() if line.strip()][:8]
    widths = [len(row) for row in rows if are_numbers(row)]
    return set(widths) if 2 * len(widths) >= len(rows) else set()


def semicolon_faults(lines: Sequence[str], path: str) -> list[Fault]:
    first = next((n for n, line in enumerate(lines, 1) if ";" in line), None)
    message = "values are parted by semicolons, which the usual loaders cannot read; use commas"
    return [Fault(message, "annotation-dialect", first, path)] if first else []


def with_fields(line: str, new: dict[int, str]) -> str:
    """The row with some values replaced, and all between them as it was."""
    pieces, position = [], 0
    for index, old in enumerate(fields_of(line)):
        start = line.index(old, position)
        pieces += [line[position:start], new.get(index, old)]
        position = start + len(old)
    return "".join(pieces) + line[position:]


def with_box(line: str, first: int, corners: Sequence[float]) -> str:
    """`first` is the column of x. A value that does not change keeps its spelling."""
    x1, y1, x2, y2 = corners
    old = fields_of(line)
    new = enumerate(map(number, (x1, y1, x2 - x1, y2 - y1)), first)
    return with_fields(line, {at: value for at, value in new if float(value) != float(old[at])})


def read_list(store: Store, path: str, settings: Settings) -> tuple[list[Entry], list[Fault]]:
    file = read_text(store, path, settings)
    entries = [Entry(path, n, line.strip()) for n, line in enumerate(file.lines, 1) if line.strip()]
    return entries[1:] if entries and entries[0].name == "name" else entries, file.faults


def listed_record(entry: Entry, splits: tuple[str, ...]) -> Record:
    """For a name in a list that has no annotation."""
    fault = Fault(f"{entry.name} is listed, but has no annotation", "annotation-missing")
    return Record(
        f"{entry.name}/1",
        entry.path,
        STYLE,
        entry.line,
        entry.line,
        [],
        [fault],
        splits=splits,
        complete=False,
    )


class Layout(NamedTuple):
    """A plan's state."""

    clips: list[Clip]
    lists: dict[Entry, list[str]]  # each entry, and the annotation files of its sequence


def rewrite_sequences(
    tree: Tree,
    layout: Layout,
    changes: Changes,
    settings: Settings,
    rewrite_clip: Callable[[Clip], Iterable[Rewrite | LeaveOut]],
) -> Iterator[Rewrite | LeaveOut]:
    """Takes withheld sequences out of the copy and its lists. `rewrite_clip` gets the others."""
    withheld = {
        path: outcome.reasons[0][0]
        for path, own in changes.records.items()
        for outcome in own.values()
        if outcome.quarantined and outcome.sequence is not None and not outcome.masked
    }
    kept = [clip for clip in layout.clips if clip.annotation not in withheld]
    in_use = {a for c in kept for p in (c.annotation, c.frames.path(0)) for a in paths.ancestors(p)}
    shared = {path for clip in kept for path in clip.extras}
    for clip in layout.clips:
        if clip.annotation not in withheld:
            yield from rewrite_clip(clip)
            continue
        files = [p for p in (clip.annotation, *clip.extras) if p not in shared and tree.is_file(p)]
        if clip.folder is not None and clip.folder not in in_use and not clip.touched:
            files += _files_under(tree, clip.folder)
        for path in files:
            yield LeaveOut(path, withheld[clip.annotation], f"{clip.name} is quarantined")
    yield from _rewrite_lists(tree, layout, changes, settings, withheld)


def _rewrite_lists(
    tree: Tree, layout: Layout, changes: Changes, settings: Settings, withheld: dict[str, str]
) -> Iterator[Rewrite]:
    unlisted = {
        (path, split): edit.rule
        for path, own in changes.records.items()
        for outcome in own.values()
        for edit in outcome.edits
        for split in (edit.value if edit.action == "unlist" else ())
    }
    gone: dict[str, dict[int, str]] = {}
    for entry, files in layout.lists.items():
        split = role(paths.name(entry.path))
        rules = [withheld.get(path) or unlisted.get((path, split)) for path in files]
        if entry.line in changes.records.get(entry.path, ()):
            gone.setdefault(entry.path, {})[entry.line] = "annotation-missing"
        elif rules and rules[0] and all(rules):
            gone.setdefault(entry.path, {})[entry.line] = rules[0]
    for path, lines in gone.items():
        file = read_text(tree.store, path, settings)
        text = "".join(line for n, line in enumerate(file.lines, 1) if n not in lines)
        edits = [
            Edit("drop-line", old=file.lines[n - 1].strip(), rule=rule, line=n)
            for n, rule in lines.items()
        ]
        yield Rewrite(path, [file.decoded.encode(text)], edits)


def _files_under(tree: Tree, folder: str) -> Iterator[str]:
    yield from tree.paths_in(folder)
    for inner in tree.subfolders(folder):
        yield from _files_under(tree, inner)
