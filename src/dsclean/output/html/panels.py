"""What is drawn on a card: one or more panels, each a frame with boxes. picture.js draws them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite

from dsclean.images.thumbnail import CloseUp, Thumbnail
from dsclean.model.boxes import Box, BoxStyle, Size, values_of
from dsclean.model.edits import BoxEdit, SetLabel, repaired_boxes
from dsclean.model.findings import Evidence
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.output.html.exhibits import Exhibit, has_boxes_in_image
from dsclean.output.html.items import Address
from dsclean.rules.subject import written
from dsclean.text.wording import count, dimensions, number, printable, short

MOST_BOXES = 2000
_FARTHEST = 1e12  # keeps the page's arithmetic finite
_UNKNOWN_FRAME = 640, 480

# Corners in pixels, the label, and "", "guilty", "repaired" or "sampled".
Drawn = tuple[float, float, float, float, str, str]
Marked = tuple[int | None, str]  # a box's `at`, and its role


@dataclass(slots=True)
class Panel:
    frame: Size | None  # None if the image's size is not known
    image: bytes
    placeholder: str
    title: str = ""
    caption: str = ""
    boxes: list[Drawn] = field(default_factory=list)
    declared: Size | None = None  # if it differs from the frame
    close_up: CloseUp | None = None
    member: Address | None = None  # its record, if it is one of several side by side


def image_panel(thumbnail: Thumbnail) -> Panel:
    facts = thumbnail.facts
    return Panel(facts and (facts.width, facts.height), thumbnail.stored, thumbnail.why_not)


def sample_panel(exhibit: Exhibit, label: str | None) -> Panel:
    return _panel(exhibit, marked=(sampled_box(exhibit.record, label), "sampled"))


def member_panels(evidence: Evidence, members: Sequence[tuple[Address, Exhibit]]) -> list[Panel]:
    """Return a panel for the finding's own record, which comes first, and for each companion."""
    panels: list[Panel] = []
    for address, exhibit in members:
        at = None if panels else guilty_box(evidence, exhibit.record)
        panels.append(_panel(exhibit, marked=(at, "guilty")))
        panels[-1].member = address
    return panels


def finding_panels(evidence: Evidence, exhibit: Exhibit, outcome: Outcome | None) -> list[Panel]:
    record, finding = exhibit.record, evidence.finding
    if finding.rule == "image-rotated" and exhibit.thumbnail.turned:
        return [
            _panel(exhibit, "As stored", "Pillow, TensorFlow", turned=False),
            _panel(exhibit, "Turned by EXIF", "OpenCV, Detectron2", turned=True),
        ]
    at = guilty_box(evidence, record)
    edits = outcome.edits if outcome else ()
    own = [e for e in edits if isinstance(e, BoxEdit) and e.box == at]
    if own and finding.remedy:
        repaired, by_label = (
            repaired_boxes(record.boxes, edits),
            isinstance(evidence.repair, SetLabel),
        )
        old, new = (
            _values(boxes, at, record.style, by_label) for boxes in (record.boxes, repaired)
        )
        after = _panel(
            exhibit._replace(declared=None), "After", new, boxes=repaired, marked=(at, "repaired")
        )
        return [_panel(exhibit, "Before", old, marked=(at, "guilty")), after]
    panel = _panel(exhibit, marked=(at, "guilty"))
    if finding.rule == "image-corrupt" and panel.image:
        panel.title = "As far as it decodes"
        panel.caption = panel.caption or "Damage too slight to see can still stop a loader"
    # If a record could not be read, its image is not known either.
    return [panel] if panel.image or panel.boxes or record.image or record.complete else []


def guilty_box(evidence: Evidence, record: Record) -> int | None:
    """Return the box that the finding is about. Some findings give only the box's line."""
    line, own_file = evidence.finding.line, evidence.finding.path == record.path
    if evidence.box is not None or not own_file or line in (None, record.line):
        return evidence.box
    there = [box.at for box in record.boxes if box.line == line]
    return there[0] if len(there) == 1 < len(record.boxes) else None


def sampled_box(record: Record, label: str | None) -> int | None:
    return next((box.at for box in record.boxes if box.label == label), None)


def _values(boxes: list[Box], at: int | None, style: BoxStyle, by_label: bool) -> str:
    """Return a box's values as text. They are rounded, so that only repaired values differ."""
    box = next((box for box in boxes if box.at == at), None)
    if box is None:
        return "the box is dropped"
    if by_label:
        return short(box.label)
    values = zip(style.names, values_of(box.corners, style), strict=True)
    return " ".join(f"{name}={number(round(value, 4))}" for name, value in values)


def _panel(
    exhibit: Exhibit,
    title: str = "",
    caption: str = "",
    *,
    boxes: list[Box] | None = None,
    marked: Marked = (None, ""),
    turned: bool | None = None,
) -> Panel:
    """Return a record's panel. By default it has the image size that the rules used."""
    record, thumbnail, facts = exhibit.record, exhibit.thumbnail, exhibit.thumbnail.facts
    panel = Panel(exhibit.size, thumbnail.stored, thumbnail.why_not, title)
    if facts and thumbnail.stored:
        stored = facts.width, facts.height
        if turned is None:
            turned, panel.declared = exhibit.is_turned, exhibit.declared
            panel.close_up = exhibit.close_ups.get(marked[0])
        panel.frame = stored[::-1] if turned and facts.orientation >= 5 else stored
        panel.image = thumbnail.turned if turned else thumbnail.stored
        if panel.declared == panel.frame:
            panel.declared = None
    notes = [caption] if caption else []
    if has_boxes_in_image(record):
        scale: Size = 1, 1
        if record.style.space == "normalised":
            if not panel.frame:
                notes.append("size unknown")
            scale = panel.frame = panel.frame or _UNKNOWN_FRAME
        notes += _draw(panel, record, record.boxes if boxes is None else boxes, scale, marked)
    else:
        notes.append("the box is not drawn: it is in the frame that this crop was cut from")
    if panel.declared:
        notes.append(f"dashed: the declared {dimensions(*panel.declared)}")
    panel.caption = " · ".join(notes)
    return panel


def _draw(panel: Panel, record: Record, boxes: list[Box], scale: Size, marked: Marked) -> list[str]:
    """Add the boxes to the panel, and return notes on those that were not drawn."""
    # The marked box comes last, so that it is on top and is never left out.
    boxes = sorted(boxes, key=lambda box: box.at == marked[0])
    finite = [box for box in boxes if all(map(isfinite, box.corners))]
    shown = finite[-MOST_BOXES:]
    for box in shown:
        x1, y1, x2, y2 = (
            round(max(-_FARTHEST, min(value * scale[index % 2], _FARTHEST)), 1)
            for index, value in enumerate(box.corners)
        )
        role = marked[1] if box.at == marked[0] else ""
        panel.boxes.append((x1, y1, x2, y2, printable(short(box.label, 24)), role))
    notes = []
    if any(box.shape != "box" for box in shown):
        notes.append("outlines are drawn as their bounds")
    if broken := [box for box in boxes if not all(map(isfinite, box.corners))]:
        notes.append(
            f"{count(len(broken), 'box')} cannot be drawn, as a value is not a number "
            f"({written(broken[-1], record.style)})"
        )
    if len(shown) < len(finite):
        notes.append(f"{len(shown):,} of {len(finite):,} boxes drawn, to keep the page small")
    if not record.complete:
        notes.append("boxes that are absent or could not be read are not drawn")
    return notes
