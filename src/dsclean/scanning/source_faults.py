"""Words how a record differs from its source, and works out the edits that end the difference."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import BoxEdit, DropBox, EditBoxes, SetLabel, repaired_boxes
from dsclean.model.faults import Fault
from dsclean.model.outcomes import Outcome
from dsclean.rules.same_boxes import Difference, Vocabulary, difference, overlay
from dsclean.rules.subject import called, set_box, written
from dsclean.scanning.twins import Side, Twin
from dsclean.text.wording import count, quoted, short


def source_name(twin: Twin, box: Box | None = None) -> str:
    """Return the source's file, with a line or an id where that helps to find it."""
    record = twin.source.record
    line = (box and box.line) or record.line
    if line:
        return f"{record.path}:{line}"
    is_alone = record.path in record.files or record.path == record.id or record.at == 0
    return record.path if is_alone else f"{record.path} ({short(record.id)})"


def difference_fault(twin: Twin, found: Difference) -> Fault:
    """Describe the first difference, and count the others."""
    box: Box | None = None
    if found.moved:
        box, other = found.moved[0]
        cause = Cause.SOURCE_BOX_DIFFERS
        message = (
            f"{_shown(box, twin.own)}, but {source_name(twin, other)} has "
            f"{_shown(other, twin.source, twin.own)}"
        )
    elif found.extra:
        box, cause = found.extra[0], Cause.SOURCE_BOX_DIFFERS
        message = f"{_shown(box, twin.own)} is not in {source_name(twin)}"
    elif found.relabelled:
        (box, other), cause = found.relabelled[0], Cause.SOURCE_LABEL_DIFFERS
        message = (
            f"a box is labelled {quoted(box.label)}, but {quoted(other.label)} in "
            f"{source_name(twin, other)}"
        )
    else:
        other, cause = found.lost[0], Cause.SOURCE_BOX_LOST
        message = f"the record lacks {_shown(other, twin.source)} of {source_name(twin, other)}"
    if found.size > 1:
        message += f" (and {count(found.size - 1, 'more difference')})"
    return fault_on(twin, message, cause, box, weight=found.size)


def fault_on(
    twin: Twin, message: str, cause: Cause, box: Box | None = None, weight: float = 0
) -> Fault:
    record = twin.own.record
    line = (box and box.line) or record.line
    fault = Fault(message, cause, line, record.path, box, weight=weight)
    fault.related, fault.values["related_keys"] = (twin.source.record.id,), (twin.source.facts.key,)
    return fault


def _shown(box: Box, side: Side, other: Side | None = None) -> str:
    """Give a box in pixels where the size is known, so that both sides can be compared by eye."""
    style, size = side.record.style, side.size
    label = short(box.label.strip(), 40) or "a box"
    if style.space == "normalised" and size is None:
        return f"{label} at {written(box, style)}"
    x, y = size if size and style.space == "normalised" else (1, 1)
    corners = ", ".join(
        f"{round(value, 1):g}" for value in (box.x1 * x, box.y1 * y, box.x2 * x, box.y2 * y)
    )
    is_resized = size and other and other.size not in (None, size)
    return f"{label} at ({corners})" + (
        f" in {size[0]:g}×{size[1]:g}" if size and is_resized else ""
    )


def outcome_of_source(twin: Twin) -> Outcome:
    facts = twin.source.facts
    return twin.scan.outcomes.get(facts.key) or Outcome(facts.ref)


def edits_towards_source(
    twin: Twin, boxes: Sequence[Box], vocabulary: Vocabulary
) -> EditBoxes | None:
    """Return the edits that turn `boxes` into those of the cleaned source. None if none can."""
    record, outcome = twin.own.record, outcome_of_source(twin)
    if outcome.quarantined:
        return None
    wanted = repaired_boxes(twin.source.record.boxes, outcome.edits)
    found = difference(overlay(boxes, wanted, twin.frame), vocabulary)
    if found.lost or (found.size and not record.style.editable):
        return None
    # Masks and keypoints would stay with the box that the record had before.
    if found.moved and any((record.extras or {}).values()):
        return None
    if found.extra and (not record.droppable or len(found.extra) == len(boxes)):
        return None
    edits = list(_edits(twin, found, vocabulary))
    return EditBoxes(tuple(filter(None, edits))) if all(edits) else None


def _edits(twin: Twin, found: Difference, vocabulary: Vocabulary) -> Iterator[BoxEdit | None]:
    """None stands for a change that cannot be made."""
    record, frame = twin.own.record, twin.frame
    for box, other in found.moved:
        x1, y1, x2, y2 = corners = frame.tidied(frame.from_source(other))
        is_sound = x1 < x2 and y1 < y2 and frame.distance(corners, frame.from_source(other)) <= 1
        edit = set_box(box, record.style, corners) if is_sound else None
        yield edit and replace(edit, line=box.line)
    for box, other in (*found.moved, *found.relabelled):
        if not vocabulary.agree(box, other):
            label = vocabulary.translate(other.label)
            is_known = record.labels is not None and label in record.labels.ids
            is_free = (
                record.labels is None and record.number_prefix is None and not record.label_ids
            )
            relabel = SetLabel(box.at, label, old=box.label, new=label, line=box.line)
            yield relabel if is_known or is_free else None
    for box in found.extra:
        old = f"{called(box, record.style)} {written(box, record.style)}"
        yield DropBox(box.at, old=old, line=box.line)
