"""seqinfo.ini, and whether it tells the truth about its frames."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.sequences.frames import Frames
from dsclean.model import Edit, Fault
from dsclean.storage import Store
from dsclean.wording import dimensions

_SETTING = re.compile(r"\s*(\w+)\s*[=:][ \t]*(.*)", re.DOTALL)
_HEAD = 64 << 10


class Info(NamedTuple):
    path: str
    values: dict[str, tuple[str, int]]  # by key in lower case: as written, and the line

    def text(self, key: str) -> str:
        return self.values.get(key, ("", 0))[0]

    def line(self, key: str) -> int | None:
        return self.values[key][1] if key in self.values else None

    def whole(self, key: str) -> int | None:
        """None unless it is a whole number above 0."""
        return int(self.text(key)) or None if re.fullmatch(r"[0-9]{1,18}", self.text(key)) else None


def parse(path: str, lines: Iterable[str]) -> Info:
    found = ((n, _SETTING.fullmatch(line.rstrip())) for n, line in enumerate(lines, 1))
    return Info(path, {match[1].lower(): (match[2], n) for n, match in found if match})


def edited(lines: Sequence[str], edits: Iterable[Edit]) -> str:
    new = {k: str(v) for edit in edits if edit.action != "recode" for k, v in edit.value.items()}

    def line_of(line: str) -> str:
        match = _SETTING.fullmatch(line.rstrip())
        if match is None or match[1].lower() not in new:
            return line
        return line[: match.start(2)] + new[match[1].lower()] + line[match.end(2) :]

    return "".join(map(line_of, lines))


def set_length(fault: Fault, info: Info, length: int) -> Fault:
    fault.edit = Edit(
        "set-length", None, {"seqlength": length}, info.text("seqlength"), str(length)
    )
    fault.does = f"sets it to {length}"
    return fault


def size_fault(
    store: Store, info: Info, frames: Frames | None, centres: Iterable[tuple[float, float]]
) -> Fault | None:
    """With an edit where the size is merely swapped, or no size at all."""
    if "imwidth" not in info.values or "imheight" not in info.values:
        return None
    text = f"{info.text('imwidth')}×{info.text('imheight')}"
    declared = info.whole("imwidth") or 0, info.whole("imheight") or 0
    sizes = _real_sizes(store, frames) if frames else []
    fault = Fault(f"the declared size is {text}", "size-invalid", info.line("imwidth"), info.path)
    if not sizes or declared in sizes:
        return None if all(declared) else fault
    width, height = real = max(sizes, key=sizes.count)
    fault.message += f", but the frames are {dimensions(*real)}"
    fault.rule = "size-mismatch" if all(declared) else fault.rule
    if not all(declared) or declared == (height, width):
        fits = [x <= width and y <= height for x, y in centres]
        if sum(fits) >= 0.9 * len(fits):  # a few leave the frame on purpose
            new = {"imwidth": width, "imheight": height}
            fault.edit = Edit("set-size", None, new, text, dimensions(*real))
            fault.does = f"sets it to {dimensions(*real)}"
    return fault


def _real_sizes(store: Store, frames: Frames) -> list[tuple[int, int]]:
    """Of the first, middle and last frame. One odd frame is another rule's case."""
    from dsclean.images.header import DamagedImageError, read_header

    names, sizes = list(frames.names.values()), []
    for name in [names[0], names[len(names) // 2], names[-1]] if names else ():
        try:
            header = read_header(store.head(paths.join(frames.folder, name), _HEAD))
        except (OSError, DamagedImageError):
            continue
        sizes += [(header.width, header.height)] if header.width else []
    return sizes
