"""Finds the boxes in a sample of any shape, and runs the box rules on them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import isfinite
from typing import Any

from dsclean.errors import UsageError
from dsclean.text.wording import short
from dsclean.trials.attempts import Boxes, Plan
from dsclean.trials.crashes import error_text

_KEYS = ("boxes", "bboxes", "gt_bbox", "gt_bboxes")
_DEPTH = 2  # (image, {"boxes": …})
_MOST_PARTS = 8  # a longer list is data, such as the rows of an image
_SOUND_BOX = [0, 0, 100, 100]
_ON_ONE_BOX = ("box-not-a-number", "box-inverted", "box-empty")


def check_boxes(sample: object, function: Callable[[Any], Any] | None, plan: Plan) -> Boxes | None:
    """Return None if the sample has no boxes. `function` is the user's own way to find them."""
    try:
        if function is None:
            found = _find(sample, _DEPTH)
        else:
            given = function(sample)
            found = dict(given) if isinstance(given, Mapping) else {"boxes": given}
        if found is None or found["boxes"] is None:
            return None
        box_format = plan.box_format or ("xyxy" if function else None)
        arguments = {"box_format": box_format, **_own_description(found["boxes"]), **found}
        if arguments["box_format"] is None:
            return _check_in_any_format(found["boxes"], plan)
        # Without labels, one box under two labels would look like a duplicate.
        ignore = [*plan.ignore, *(["box-duplicate"] if found.get("labels") is None else [])]
        findings = plan.check(**arguments, ignore=ignore)
        return Boxes(len(found["boxes"]), findings)
    except Exception as error:
        reason = str(error) if isinstance(error, UsageError) else error_text(error)
        return Boxes(unreadable=short(reason, 160))


def _is_torchvision(value: object) -> bool:
    return hasattr(value, "canvas_size") and hasattr(value, "format")


def _own_description(boxes: Any) -> dict[str, Any]:
    if not _is_torchvision(boxes):
        return {}
    height, width = boxes.canvas_size
    return {"box_format": boxes.format.name.lower(), "size": (width, height)}


def _find(value: Any, depth: int) -> dict[str, Any] | None:
    """Return the arguments of `check` for the first boxes in a sample."""
    if _is_torchvision(value):
        return {"boxes": value}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        for key in _KEYS:
            if key in value and (boxes := value[key]) is not None:
                labels = value.get("labels")
                fits = getattr(labels, "ndim", 0) == 1 or isinstance(labels, list | tuple)
                has_labels = fits and len(value["labels"]) == len(boxes)
                return {"boxes": boxes, "labels": labels if has_labels else None}
        parts = list(value.values())
    elif isinstance(value, list | tuple) and len(value) <= _MOST_PARTS:
        parts = list(value)
    else:
        return None
    return next(filter(None, (_find(part, depth - 1) for part in parts)), None) if depth else None


def _check_in_any_format(boxes: Any, plan: Plan) -> Boxes:
    """Report only what is wrong whether the last two numbers are a corner or a size."""
    as_corners = plan.check(boxes, ignore=plan.ignore)
    result = Boxes(len(boxes), has_format=False)
    if any(finding.rule in _ON_ONE_BOX for finding in as_corners):
        rows = boxes.tolist() if hasattr(boxes, "tolist") else boxes
        real = [row if any(row) else _SOUND_BOX for row in rows]  # rows of zeros may be padding
        result.as_corners = [
            f for f in plan.check(real, ignore=plan.ignore) if f.rule in _ON_ONE_BOX
        ]
        # Other rows are replaced, not removed, so that each box keeps its number.
        certain = [row if _is_wrong_in_any_format(*map(float, row)) else _SOUND_BOX for row in rows]
        findings = plan.check(certain, box_format="xywh", ignore=plan.ignore)
        result.findings = [finding for finding in findings if finding.rule in _ON_ONE_BOX]
    return result


def _is_wrong_in_any_format(a: float, b: float, c: float, d: float) -> bool:
    if not isfinite(a + b + c + d):
        return True
    # A row of zeros may be padding, and negative numbers may be offsets from an anchor.
    return min(a, b, c, d) >= 0 and min(c, d) == 0 and any((a, b, c, d))
