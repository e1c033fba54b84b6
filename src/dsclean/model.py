"""Records, boxes, faults and edits: what formats and rules exchange. No I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dsclean import paths

Severity = Literal["error", "warning", "note"]
SEVERITY_ORDER: tuple[Severity, ...] = ("error", "warning", "note")  # worst first
Corners = tuple[float, float, float, float]
Size = tuple[float, float]
# A record's annotation file and its place there. Ids can repeat; keys cannot.
Key = tuple[str, int | str]


class BoxStyle(NamedTuple):
    """How a format writes its boxes, and what may be asked of them."""

    names: tuple[str, str, str, str] = ("xmin", "ymin", "xmax", "ymax")
    layout: Literal["xyxy", "xywh", "cxcywh"] = "xyxy"
    # "source" is a frame of unknown size, to which no bounds or pixel sizes apply.
    space: Literal["pixels", "normalised", "source"] = "pixels"
    slack: float = 0.01  # overhang that the format's rounding explains, in the units of `space`
    may_leave: bool = False  # boxes cross the image's edge on purpose
    editable: bool = True  # if not, a box that needs an edit costs its record


@dataclass(slots=True)
class Box:
    """A box as found, valid or not, as corners in its style's space. NaN stands for no number."""

    x1: float
    y1: float
    x2: float
    y2: float
    label: str
    at: int  # unique in the record; the format finds the box again by it
    line: int | None = None
    # The four values as written, in the order of `BoxStyle.names`. More may follow.
    text: Sequence[object] = ()
    # For the last two, the corners are the outline's bounds, and are never rewritten.
    shape: Literal["box", "rotated", "polygon"] = "box"
    flagged: bool = False  # difficult, invalid or crowd: trainers may skip it
    identity: object = None  # tells apart boxes that coincide, such as a track id

    @property
    def corners(self) -> Corners:
        return self.x1, self.y1, self.x2, self.y2


class Edit(NamedTuple):
    """A repair, stated by meaning. The format splices it into the original.

    Rules make `set-box`, `drop-box` and `set-label` (with `box`), `set-size`, and `unlist` (the
    record leaves the splits in `value`). `recode` turns a file from encoding `old` into UTF-8.
    A reader may name other actions in its own faults, and gets them back in `rewrite`.
    """

    action: str
    box: int | None = None
    value: Any = None
    old: str | None = None  # `old`, `new`, `rule` and `line` are for changes.jsonl
    new: str | None = None
    rule: str = ""
    line: int | None = None


@dataclass(slots=True)
class Fault:
    """What a reader or a rule saw. The engine makes a finding of it, by the user's settings."""

    message: str
    rule: str = ""  # readers name it; a rule's own faults leave it out
    line: int | None = None  # default: the box's, then the record's
    path: str | None = None  # default: the record's
    box: Box | None = None
    edit: Edit | None = None  # the repair, where a safe one exists
    does: str = ""  # completes "clean …" when `edit` is applied, or when there is no remedy
    severity: Severity | None = None  # this case differs from the rule's default
    weight: float = 0.0  # higher is worse, within one rule
    related: tuple[str, ...] = ()
    explains: Sequence[Box] = ()  # boxes that look wrong only because of this, so get no finding


class DeclaredSize(NamedTuple):
    """An image's size by its annotation. NaN stands for a missing value or no number."""

    width: float
    height: float
    text: str  # as written, such as "640×480"
    line: int | None = None


class LabelList(NamedTuple):
    """The labels that a dataset allows, with their ids where it has any."""

    path: str
    ids: Mapping[str, int]


@dataclass(slots=True)
class Record:
    """One image and its boxes, with whatever its reader found wrong."""

    id: str
    path: str  # the annotation file
    style: BoxStyle
    at: int | str = 0  # unique within `path`; the format finds the record again by it
    line: int | None = None
    boxes: list[Box] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    size: DeclaredSize | None = None  # None where the format declares none
    image: str | None = None  # where the image should be, whether or not it is there
    image_data: bytes | None = None  # an embedded image, in place of `image`
    image_type: str | None = None  # an embedded image's declared type; "raw" is RGB of `size`
    splits: tuple[str, ...] = ()
    labels: LabelList | None = None
    files: tuple[str, ...] = ()  # files other than `image` that leave with this record
    complete: bool = True  # False if boxes are unknown or partly read, so that none is no fault
    crop: bool = False  # the image is a square cut around the box
    # In a tracking set, frames of a sequence stand or fall together, unless the format can
    # mask a frame whose annotation is bad.
    sequence: str | None = None
    maskable: bool = False
    droppable: bool = True  # False if taking a box out would put other data out of step
    origin: str = ""  # the file that an embedded image was made from

    @property
    def key(self) -> Key:
        return self.path, self.at


@dataclass(slots=True)
class Outcome:
    """What `clean` does to one record. Records that it leaves alone have none."""

    id: str
    path: str
    at: int | str
    unit: int  # which of the plan's units holds the record
    image: str | None = None
    files: tuple[str, ...] = ()
    splits: tuple[str, ...] = ()
    sequence: str | None = None
    edits: list[Edit] = field(default_factory=list)  # in order: a later one overrides
    reasons: list[tuple[str, str]] = field(default_factory=list)  # (rule, why) it is quarantined
    masked: bool = False  # quarantined by a flag, so its files stay

    @property
    def key(self) -> Key:
        return self.path, self.at

    @property
    def quarantined(self) -> bool:
        return bool(self.reasons)


class ImageFacts(NamedTuple):
    """What probing an image showed."""

    # One of missing, not-fetched, outside, unreadable, limit, corrupt, crash; "" for none.
    trouble: str = ""
    detail: str = ""
    kind: str = ""  # jpeg, png, …
    width: int = 0  # as stored, before any EXIF rotation; 0 if unknown
    height: int = 0
    channels: str = ""  # grey, alpha, CMYK or 16-bit; "" for ordinary colour
    orientation: int = 1
    digest: bytes | None = None
    decoded: bool = False
    blank: bool = False


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong, and where."""

    rule: str
    severity: Severity
    record: str | None
    path: str | None
    line: int | None
    message: str
    remedy: str | None = None  # what `clean` does about it; None if nothing
    related: tuple[str, ...] = ()

    def __str__(self) -> str:
        place, record, about = self.path or self.record or "dataset", self.record or "", ""
        shard, _, index = record.rpartition("#")
        if shard and place.endswith(shard):
            place += f"#{index}"
        elif record not in self.message and paths.stem(record) != paths.stem(place):
            about = f"{record}: "  # one of many records in this file
        if self.line is not None:
            place += f":{self.line}"
        return f"{place}: {self.severity} {self.rule}: {about}{self.message}"


class Evidence(NamedTuple):
    """A finding, with what is needed to rank it and to find its record and box again."""

    finding: Finding
    weight: float = 0.0
    key: Key | None = None
    unit: int | None = None
    box: int | None = None
    splits: tuple[str, ...] = ()
