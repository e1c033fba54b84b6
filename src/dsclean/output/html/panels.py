"""What is drawn for a finding: one or more panels, each a frame with boxes. page.js draws them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite

from dsclean.images.thumbnail import Thumbnail
from dsclean.model.boxes import Box, BoxStyle, Size, values_of
from dsclean.model.edits import DropBox, SetBox, SetLabel, repaired_boxes
from dsclean.model.findings import Evidence
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.output.html.exhibits import Exhibit
from dsclean.rules.subject import make_subject
from dsclean.scanning.result import Scan
from dsclean.text.wording import count, dimensions, number, printable, short, some

MOST_BOXES = 2000
_MOST_LABELLED = 8  # more labels than this would hide the picture
_FARTHEST = 1e12  # keeps the page's arithmetic finite
_UNKNOWN_FRAME = 640, 480

# Corners in pixels, the label, and "", "guilty" or "repaired".
Drawn = tuple[float, float, float, float, str, str]


@dataclass(slots=True)
class Panel:
    frame: Size | None  # None if the image's size is not known
    image: bytes
    placeholder: str
    title: str = ""
    caption: str = ""
    boxes: list[Drawn] = field(default_factory=list)
    declared: Size | None = None  # if it differs from the frame


def fate(outcome: Outcome | None) -> str:
    return "kept" if outcome is None else "quarantined" if outcome.quarantined else "repaired"


def image_panel(thumbnail: Thumbnail) -> Panel:
    facts = thumbnail.facts
    return Panel(facts and (facts.width, facts.height), thumbnail.stored, thumbnail.why_not)


def panels_for(
    scan: Scan, evidence: Evidence, exhibit: Exhibit, others: Sequence[Exhibit]
) -> list[Panel]:
    record, finding = exhibit.record, evidence.finding
    if others:
        return [_member(scan, member) for member in (exhibit, *others)]
    if finding.rule == "image-rotated" and exhibit.thumbnail.turned:
        return [
            _panel(scan, exhibit, "As stored", "Pillow, TensorFlow", turned=False),
            _panel(scan, exhibit, "Turned by EXIF", "OpenCV, Detectron2", turned=True),
        ]
    before = _panel(scan, exhibit, marked=(_guilty_box(evidence, record), "guilty"))
    if finding.rule == "image-corrupt" and before.image:
        before.title = "As far as it decodes"
        before.caption = before.caption or "Damage too slight to see can still stop a loader"
    outcome = scan.outcomes.get(record.key)
    edits = outcome.edits if outcome else ()
    visible = (edit for edit in edits if isinstance(edit, SetBox | DropBox | SetLabel))
    if own := [edit for edit in visible if edit.rule == finding.rule and edit.box == evidence.box]:
        boxes = repaired_boxes(record.boxes, edits)
        after = _panel(scan, exhibit, boxes=boxes, marked=(evidence.box, "repaired"))
        before.title, after.title, after.declared = "Before", "After", None
        for panel, shown in ((before, record.boxes), (after, boxes)):
            box = next((box for box in shown if box.at == evidence.box), None)
            if isinstance(own[-1], SetLabel) and box:
                panel.caption = short(box.label)
            else:
                panel.caption = _values(box, record.style) if box else "the box is dropped"
        return [before, after]
    # If a record could not be read, its image is not known either.
    return [before] if before.image or before.boxes or record.image or record.complete else []


def _guilty_box(evidence: Evidence, record: Record) -> int | None:
    """Return the box that the finding is about. Some findings give only the box's line."""
    line, own_file = evidence.finding.line, evidence.finding.path == record.path
    if evidence.box is not None or not own_file or line in (None, record.line):
        return evidence.box
    there = [box.at for box in record.boxes if box.line == line]
    return there[0] if len(there) == 1 < len(record.boxes) else None


def _values(box: Box, style: BoxStyle) -> str:
    """Return the box's values as text. They are rounded, so that only repaired values differ."""
    values = zip(style.names, values_of(box.corners, style), strict=True)
    return " ".join(f"{name}={number(round(value, 4))}" for name, value in values)


def _member(scan: Scan, exhibit: Exhibit) -> Panel:
    record = exhibit.record
    what = fate(scan.outcomes.get(record.key))
    title = f"{some(record.splits)}, {what}" if record.splits else what.capitalize()
    return _panel(scan, exhibit, title, record.id)


def _panel(
    scan: Scan,
    exhibit: Exhibit,
    title: str = "",
    caption: str = "",
    *,
    boxes: list[Box] | None = None,
    marked: tuple[int | None, str] = (None, ""),
    turned: bool | None = None,
) -> Panel:
    """Return a record's panel. By default it has the image size that the rules used."""
    record, thumbnail = exhibit
    facts, allowed = thumbnail.facts, (scan.policy.min_side, scan.policy.max_pixels)
    subject = make_subject(record, facts, scan.source.settings, allowed)
    panel = Panel(subject.size, thumbnail.stored, thumbnail.why_not, title, caption)
    if facts and thumbnail.stored:
        stored = facts.width, facts.height
        if turned is None:
            turned = subject.real not in (None, stored)
            panel.declared = subject.declared
        panel.frame = stored[::-1] if turned and facts.orientation >= 5 else stored
        panel.image = thumbnail.turned if turned else thumbnail.stored
        if panel.declared == panel.frame:
            panel.declared = None
    notes = [caption] if caption else []
    if record.style.space == "source" or record.crop:
        notes = notes or ["The box is in the source frame, so it is not drawn"]
    else:
        scale: Size = 1, 1
        if record.style.space == "normalised":
            if not panel.frame:
                notes.append("size unknown")
            scale = panel.frame = panel.frame or _UNKNOWN_FRAME
        notes += _draw(panel, record.boxes if boxes is None else boxes, scale, marked)
    if panel.declared:
        notes.append(f"dashed: the declared {dimensions(*panel.declared)}")
    panel.caption = " · ".join(notes)
    return panel


def _draw(panel: Panel, boxes: list[Box], scale: Size, marked: tuple[int | None, str]) -> list[str]:
    """Add the boxes to the panel, and return notes on those that were not drawn."""
    finite = [box for box in boxes if all(map(isfinite, box.corners))]
    # The marked box comes last, so that it is on top and is never left out.
    shown = sorted(finite, key=lambda box: box.at == marked[0])[-MOST_BOXES:]
    for box in shown:
        x1, y1, x2, y2 = (
            round(max(-_FARTHEST, min(value * scale[index % 2], _FARTHEST)), 1)
            for index, value in enumerate(box.corners)
        )
        role = marked[1] if box.at == marked[0] else ""
        label = short(box.label, 24) if role or len(boxes) <= _MOST_LABELLED else ""
        panel.boxes.append((x1, y1, x2, y2, printable(label), role))
    notes = []
    if any(box.shape != "box" for box in shown):
        notes.append("outlines are drawn as their bounds")
    if len(finite) < len(boxes):
        notes.append(f"{count(len(boxes) - len(finite), 'box')} cannot be drawn")
    if len(shown) < len(finite):
        notes.append(f"{len(shown):,} of {len(finite):,} boxes drawn")
    return notes
