"""Turns the frames of an index, or crops that have none, into records."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from math import inf, isfinite, nan
from typing import NamedTuple

from dsclean.formats.shared import json_spans
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.rows import float_for
from dsclean.formats.siamban.chunks import Chunk, Index, videos_in
from dsclean.formats.siamban.edits import DropDamage, SetKey
from dsclean.formats.siamban.fast_path import usual_frames
from dsclean.formats.siamban.outline import Damage, Node, Outline, outline_of
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.record_runs import RecordRun, as_records
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, short

CORNERS = BoxStyle(("x1", "y1", "x2", "y2"), space="source")
SIZES = BoxStyle(("x", "y", "w", "h"), "xywh", space="source")
CROP = ".x.jpg"
COMPANIONS = (".z.jpg", ".m.png")  # the template, and SiamMask's mask

_NUMBER = r"(?:-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|NaN|-?Infinity)"
_VALUE = rf"[ \t\r\n]*+({_NUMBER})[ \t\r\n]*+"
_BOX = pattern(rf"\[{_VALUE},{_VALUE}(?:,{_VALUE},{_VALUE})?\]")


class Frames(NamedTuple):
    source: Index
    chunk: Chunk
    first: int = 0  # a long video is shared among several units
    stop: int | None = None


class Crops(NamedTuple):
    """Crops that no index covers."""

    folder: str
    images: list[str]


def read_frames(store: Store, work: Frames, settings: Settings) -> Iterator[Record | Fault]:
    """Yield a record for each frame. Its `at` is the offset of its key."""
    return as_records(read_runs(store, work, settings))


def read_runs(
    store: Store, work: Frames, settings: Settings
) -> Iterator[RecordRun | Record | Fault]:
    index, chunk, first, stop = work
    if run := _usual_run(index, chunk):
        return iter([run.part(first, stop) if first or stop else run])
    items = _frames(store, index, chunk)
    if first or stop:
        items = islice(as_records(items), first, stop)
    if is_checked(splits_of(index.path), settings):
        return items
    return (item for item in items if not isinstance(item, Fault))


def read_crops(store: Store, work: Crops, settings: Settings) -> Iterator[Record]:
    return (_lone_crop(work.folder, image) for image in work.images)


def _lone_crop(folder: str, image: str) -> Record:
    name = image[len(folder) :].lstrip("/")[: -len(CROP)]
    record = Record(name, folder, CORNERS, name, image=image, complete=False, crop=True)
    record.splits = splits_of(name)
    record.files = tuple(image[: -len(CROP)] + ending for ending in COMPANIONS)
    return record


def _frames(store: Store, index: Index, whole: Chunk) -> Iterator[RecordRun | Record | Fault]:
    for chunk in videos_in(whole):
        if run := _usual_run(index, chunk):
            yield run
            continue
        outline = outline_of(chunk)
        reader = _Reader(store, index, outline, json_spans.Lines(outline.data, chunk.line))
        for video in outline.videos:
            yield from reader.video(video)
        if outline.damage:
            yield _damage_fault(index, chunk, outline.shift, outline.damage)


def _usual_run(index: Index, chunk: Chunk) -> RecordRun | None:
    if not (found := index.has_crops and usual_frames(chunk)):
        return None
    ids, bases = [], []
    for video, key, frames in found.tracks:
        # No frame is named "." or "..", so any name gives the folder that `_add_crop` would.
        folder = _resolved(paths.join(_folder_of(index, video), "x"))[:-1]
        ids += [f"{video}/{frame}.{key}" for frame in frames]
        bases += [f"{folder}{frame}.{key}" for frame in frames]
    companions = [[base + ending for base in bases] for ending in index.companions]
    return RecordRun(
        index.path,
        CORNERS,
        splits_of(index.path),
        crop=True,
        ids=ids,
        ats=found.offsets,
        lines=found.lines,
        images=[base + CROP for base in bases],
        files=list(zip(*companions, strict=True)),
        texts=found.texts,
        corners=[list(map(float_for("".join(column)), column)) for column in found.texts],
    )


def _folder_of(index: Index, video: str) -> str:
    if paths.is_absolute(video):  # the loader then ignores its root
        return video.replace("\\", "/")
    return paths.resolve(index.crops, video)


def _resolved(path: str) -> str:
    return paths.resolve("", path) if "./" in path else path


def _damage_fault(index: Index, chunk: Chunk, shift: int, damage: Damage) -> Fault:
    error, lost = damage
    offset = min(error.offset + shift, chunk.offset + len(chunk.text)) + len(index.encoding.bom)
    shown = " ".join(lost[:400].decode(errors="replace").split())
    frames = lost.count(b"[")
    if error.cause is Cause.JSON_TRUNCATED and chunk.last:
        message = (
            f"the index is cut short at byte {offset:,}, so what came after is unknown and is best "
            "written again"
        )
        does = "closes it after the last whole frame"
    else:
        message = f"the JSON is malformed at byte {offset:,}: {error.reason}"
        does = (
            f"drops the rest of this video ({count(frames, 'frame')})" if frames else "repairs it"
        )
    edit = DropDamage(chunk.offset, old=short(shown, 200), new="")
    return Fault(
        message, error.cause, chunk.line + error.line - 1, index.path, edit=edit, does=does
    )


def is_frame(key: str) -> bool:
    """Return True if the loader reads this key as a frame. It skips all other keys."""
    return key.isdigit()


class _Reader(NamedTuple):
    store: Store
    source: Index
    outline: Outline
    lines: json_spans.Lines

    def video(self, video: Node) -> Iterator[Record | Fault]:
        if video.children is None:
            yield self._misshapen(video, video.key, "a video is an object of tracks")
            return
        last = {track.key: track for track in video.children}
        folder = _folder_of(self.source, video.key)
        for track in video.children:
            if track.children is None:
                name = f"{video.key}/{track.key}"
                yield self._misshapen(track, name, "a track is an object of frames")
            else:
                yield from self._track(video.key, folder, track, last[track.key] is not track)

    def _track(
        self, video: str, folder: str, track: Node, hidden: bool
    ) -> Iterator[Record | Fault]:
        frames = track.children or []
        last = {frame.key: frame for frame in frames}
        has_frames = any(map(is_frame, last))
        for frame in frames:
            key = frame.key
            record = self._record(frame, f"{video}/{key}.{track.key}")
            if not is_frame(key):
                if why := self._why_not_ignored(frame, has_frames):
                    record.faults.append(Fault(why, Cause.KEY_NOT_A_FRAME))
                    record.complete = False
                    yield record
                elif key[:1].isdigit() and _BOX.fullmatch(self._written(frame)):
                    message = f"the frame key {quoted(key)} of {short(video)} is not only digits"
                    cause = Cause.FIELD_VALUE_REFUSED
                    yield Fault(message, cause, record.line, record.path, variant="frame-key")
                continue
            self._add_box(record, frame)
            if len(key) == 6 and key.isascii():
                self._add_crop(record, paths.join(folder, f"{key}.{track.key}"))
            else:
                self._check_key(record, frame, paths.join(folder, "{}." + track.key), last)
            if hidden or last[key] is not frame:
                what = f"track {quoted(track.key)}" if hidden else f"frame {quoted(key)}"
                message = f"{what} of {short(video)} comes again, and the loader keeps the last"
                record.faults.append(Fault(message, Cause.KEY_TWICE))
            yield record

    def _record(self, node: Node, name: str) -> Record:
        path, at = self.source.path, node.key_start + self.outline.shift
        line = self.lines.at(node.key_start)
        return Record(name, path, CORNERS, at, line, splits=splits_of(path), crop=True)

    def _written(self, node: Node) -> str:
        return self.outline.data[node.start : node.end].decode(errors="replace")

    def _shown(self, node: Node) -> str:
        return short(" ".join(self._written(node)[:2000].split()))

    def _misshapen(self, node: Node, name: str, expected: str) -> Record:
        record = self._record(node, name)
        message = f"{short(name)} holds {self._shown(node)}, but {expected}"
        record.faults.append(Fault(message, Cause.VALUE_INVALID))
        record.complete = False
        return record

    def _why_not_ignored(self, node: Node, has_frames: bool) -> str:
        if not has_frames:
            return (
                f"{quoted(node.key)} is not a frame number, and a track with none stops the loader"
            )
        written = self._written(node)
        if _BOX.fullmatch(written) or written.startswith("{"):
            return ""
        return f"{quoted(node.key)} holds {self._shown(node)}, which the loader takes for a box"

    def _add_box(self, record: Record, frame: Node) -> None:
        written = self._written(frame)
        if box := _BOX.fullmatch(written):
            text = box.groups() if box[3] else box.groups()[:2]
            values = [float(value) for value in text]
        else:
            text = _values_as_text(written)
            values = [nan] * len(text)  # text or null among them
        if len(text) == 2:
            record.style, text, values = SIZES, ("0", "0", *text), [0, 0, *values]
        if len(text) == 4:
            x1, y1, x2, y2 = values
            record.boxes.append(Box(x1, y1, x2, y2, "", 0, record.line, text))
            if _is_out_of_range(x2 - x1, y2 - y1):
                message = f"the box {self._shown(frame)} is too small or too large to be scaled"
                record.faults.append(Fault(message, Cause.FIELD_VALUE_REFUSED, variant="box-size"))
        else:
            message = (
                f"the box of {short(record.id)} is {self._shown(frame)}, where the loader needs "
                "[x1, y1, x2, y2] or [w, h]"
            )
            record.faults.append(Fault(message, Cause.VALUE_INVALID))
            record.complete = False

    def _add_crop(self, record: Record, base: str) -> None:
        if not self.source.has_crops:
            return
        base = _resolved(base)
        record.image = base + CROP
        record.files = tuple(base + ending for ending in self.source.companions)

    def _check_key(self, record: Record, frame: Node, pattern: str, taken: dict[str, Node]) -> None:
        """Check a key that is not six ASCII digits. The loader pads its number to six."""
        key, (before, _, after) = frame.key, pattern.rpartition("{}.")
        proper = f"{int(key):06d}" if key.isdecimal() and len(key) < 100 else ""
        base = f"{before}{proper}.{after}"
        if proper == key:
            self._add_crop(record, base)
            return
        fault = Fault(
            f"the frame key {quoted(key)} is not six digits, which ends in a KeyError",
            Cause.KEY_NOT_SIX_DIGITS,
        )
        record.faults.append(fault)
        inside = paths.is_within_root(base) or paths.is_under(base, self.source.crops)
        if proper in taken:
            fault.message += f", and {proper} is there as well"
        elif proper and inside and self.store.kind(base + CROP) == "file":
            self._add_crop(record, base)
            taken[proper] = frame
            fault.edit, fault.does = SetKey(proper, old=key, new=proper), f"writes {proper}"
        else:
            fault.message += ", and there is no crop under the proper name"
            endings = (CROP, *self.source.companions)
            record.files = tuple(f"{before}{key}.{after}{ending}" for ending in endings)


def _is_out_of_range(width: float, height: float) -> bool:
    """Whether the area of a box with its context, by which loaders divide, is 0 or infinite."""
    if not (width > 0 and height > 0 and isfinite(width + height)):
        return False  # the box rules report it
    context = (width + height) / 2
    return (width + context) * (height + context) in (0, inf)


def _values_as_text(written: str) -> tuple[str, ...]:
    """Return the items of a flat list, or nothing if only Python reads them as numbers."""
    if written[0] != "[" or re.search(r"[\[{]", written[1:]):
        return ()
    values = tuple(value.strip() for value in written[1:-1].split(","))
    odd = [value for value in values if not re.fullmatch(_NUMBER, value)]
    return values if odd and all(re.match(r'-?[A-Za-z"]', value) for value in odd) else ()
