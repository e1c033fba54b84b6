"""Reads seqinfo.ini, and compares it with the frames."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from dsclean.formats.mot.edits import SetLength
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.sequences import Frames
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit, SetSize
from dsclean.model.faults import Fault
from dsclean.storage import Store, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import dimensions, number

SETTING = pattern(r"\s*(\w+)\s*[=:][ \t]*(.*)", re.DOTALL)
_HEAD = 64 << 10


class Info(NamedTuple):
    path: str
    values: dict[str, tuple[str, int]]  # by key in lower case: as written, and the line

    def text(self, key: str) -> str:
        return self.values.get(key, ("", 0))[0]

    def line(self, key: str) -> int | None:
        return self.values[key][1] if key in self.values else None

    def whole(self, key: str) -> int | None:
        """Return the key's value if it is a whole number above 0, and otherwise None."""
        return int(self.text(key)) or None if re.fullmatch(r"[0-9]{1,18}", self.text(key)) else None


def parse(path: str, lines: Iterable[str]) -> Info:
    found = ((n, SETTING.fullmatch(line.rstrip())) for n, line in enumerate(lines, 1))
    return Info(path, {match[1].lower(): (match[2], n) for n, match in found if match})


def proven_settings(
    store: Store, name: str, frames: Frames, annotated: Iterable[int]
) -> dict[str, str]:
    """Return the settings that the frames and the rows leave no doubt about."""
    if not frames.names:
        return {}
    proven = {"name": name, "imExt": paths.extension(frames.path(next(iter(frames.names))))}
    length = len(frames.names)
    # Frames that are missing at the end would have rows.
    if list(frames.names) == list(range(1, length + 1)) and max(annotated, default=0) <= length:
        proven["seqLength"] = str(length)
    if len(sizes := set(_real_sizes(store, frames))) == 1:
        proven["imWidth"], proven["imHeight"] = map(str, sizes.pop())
    return proven


def apply(editor: LineEditor, edit: Edit) -> None:
    new: dict[str, float] = {}
    if isinstance(edit, SetLength):
        new = {"seqlength": edit.frames}
    elif isinstance(edit, SetSize):
        new = {"imwidth": edit.size[0], "imheight": edit.size[1]}
    for at, line in enumerate(list(editor.lines), 1):
        if (match := SETTING.fullmatch(line.rstrip())) and (key := match[1].lower()) in new:
            editor.set(at, line[: match.start(2)] + number(new[key]) + line[match.end(2) :], edit)


def set_length(fault: Fault, info: Info, length: int) -> Fault:
    fault.edit = SetLength(length, old=info.text("seqlength"), new=str(length))
    fault.does = f"sets it to {length}"
    return fault


def size_fault(
    store: Store, info: Info, frames: Frames | None, centres: Iterable[tuple[float, float]]
) -> Fault | None:
    """Report a wrong declared size. It has a repair if the size is swapped or is not usable."""
    if "imwidth" not in info.values or "imheight" not in info.values:
        return None
    written = info.text("imwidth"), info.text("imheight")
    text = "×".join(written)
    declared = info.whole("imwidth") or 0, info.whole("imheight") or 0
    sizes = _real_sizes(store, frames) if frames else []
    cause = Cause.SIZE_ZERO if "0" in written else Cause.SIZE_UNUSABLE
    fault = Fault(
        f"the declared size is {text}",
        cause,
        info.line("imwidth"),
        info.path,
        values={"written": written},
    )
    if not sizes or declared in sizes:
        return None if all(declared) else fault
    width, height = real = max(sizes, key=sizes.count)
    fault.message += f", but the frames are {dimensions(*real)}"
    fault.cause = Cause.SIZE_DIFFERS if all(declared) else cause
    if not all(declared) or declared == (height, width):
        fits = [x <= width and y <= height for x, y in centres]
        if sum(fits) >= 0.9 * len(fits):  # a few leave the frame on purpose
            fault.edit = SetSize(real, old=text, new=dimensions(*real))
            fault.does = f"sets it to {dimensions(*real)}"
    return fault


def _real_sizes(store: Store, frames: Frames) -> list[tuple[int, int]]:
    """Return the sizes of the first, middle and last frame. Another rule reports one odd frame."""
    from dsclean.images.header import read_header
    from dsclean.images.kinds import DamagedImageError

    names, sizes = list(frames.names.values()), []
    if not names:
        return []
    for name in (names[0], names[len(names) // 2], names[-1]):
        try:
            header = read_header(store.head(paths.join(frames.folder, name), _HEAD))
        except (OSError, DamagedImageError):
            continue
        if header.width:
            sizes.append((header.width, header.height))
    return sizes
