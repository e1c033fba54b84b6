"""`dsclean.check`: the box rules on one sample in memory, such as after augmentation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import nan
from typing import Any, Literal

from dsclean.config.load import load_settings
from dsclean.errors import UsageError
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.edits import DropBox, EditTypes, SetBox, SetLabel, SetSize
from dsclean.model.findings import Finding, Ruling
from dsclean.model.records import DeclaredSize, Record
from dsclean.scanning.findings import cause_name, final_remedy
from dsclean.scanning.outcomes import decide
from dsclean.scanning.policy import Policy
from dsclean.scanning.record_checks import RecordChecker
from dsclean.text.wording import dimensions, short

BoxFormat = Literal["xyxy", "xywh", "cxcywh"]

_NAMES: dict[BoxFormat, tuple[str, str, str, str]] = {
    "xyxy": ("x1", "y1", "x2", "y2"),
    "xywh": ("x", "y", "w", "h"),
    "cxcywh": ("cx", "cy", "w", "h"),
}
# The slack allows for float32.
_STYLES = {
    (layout, normalized): BoxStyle(names, layout, "normalised", 1e-5, numbered=True)
    if normalized
    else BoxStyle(names, layout, numbered=True)
    for layout, names in _NAMES.items()
    for normalized in (False, True)
}
# A finding's remedy is what `clean` would do in a format that can make these edits.
_EDITS: EditTypes = frozenset({SetBox, DropBox, SetLabel, SetSize})
_MOST_CHECKERS = 64
_checkers: dict[str, RecordChecker] = {}


def check(
    boxes: Any,
    size: Any = None,
    *,
    box_format: BoxFormat = "xyxy",
    normalized: bool = False,
    labels: Any = None,
    id: str | None = None,
    error: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    rules: Mapping[str, Mapping[str, Any]] | None = None,
    trainer: str | None = None,
) -> list[Finding]:
    """Return the errors and warnings of one sample. An empty list means that it is good.

    `boxes` is N×4, as a list, an array or a CPU tensor, and is never changed. `size` is
    (width, height). With `labels`, one box under two labels is no duplicate. `id` becomes each
    finding's `record`. No settings file is read.
    """
    style = _STYLES.get((box_format, bool(normalized))) if isinstance(box_format, str) else None
    if style is None:
        raise UsageError(f"box_format must be xyxy, xywh or cxcywh, not {short(repr(box_format))}")
    rows = _as_list(boxes, "boxes of shape (N, 4)")
    if tuple(getattr(boxes, "shape", ())[1:]) not in ((), (4,)):
        raise _wrong_shape(boxes)
    names = [""] * len(rows)
    if labels is not None:
        names = [str(label) for label in _as_list(labels, "a label for each box")]
    if len(names) != len(rows):
        raise UsageError(f"expected a label for each of the {len(rows)} boxes, not {len(names)}")
    record = Record(id or "", "", style, size=None if size is None else _declared(size))
    for index, row in enumerate(rows):
        try:
            a, b, c, d = row
            a, b, c, d = a + 0.0, b + 0.0, c + 0.0, d + 0.0
            if type(a + b + c + d) is not float:
                a, b, c, d = _numbers(row, boxes)
        except (TypeError, ValueError, OverflowError):
            a, b, c, d = _numbers(row, boxes)
        if box_format == "xywh":
            c, d = a + c, b + d
        elif box_format == "cxcywh":
            a, b, c, d = a - c / 2, b - d / 2, a + c / 2, b + d / 2
        record.boxes.append(Box(a, b, c, d, "", index, None, (), "box", False, names[index]))
    rulings = _checker(error, ignore, rules, trainer).check(record, None).rulings
    return _findings(rulings, id) if rulings else []


def _findings(rulings: list[Ruling], id: str | None) -> list[Finding]:
    outcome = next(iter(decide(rulings, list).outcomes.values()), None)
    return [
        Finding(
            ruling.rule,
            ruling.severity,
            id,
            None,
            None,
            ruling.fault.message,
            final_remedy(ruling, outcome),
            cause=cause_name(ruling),
        )
        for ruling in rulings
        if ruling.severity != "note"
    ]


def _checker(error: Any, ignore: Any, rules: Any, trainer: str | None) -> RecordChecker:
    key = repr((error, ignore, rules, trainer))
    if (checker := _checkers.get(key)) is None:
        if len(_checkers) > _MOST_CHECKERS:
            _checkers.clear()
        options = {"error": error, "ignore": ignore, "rules": rules, "trainer": trainer}
        checker = _checkers[key] = RecordChecker(Policy(load_settings(None, options), "", _EDITS))
    return checker


def _as_list(values: Any, expected: str) -> list[Any] | tuple[Any, ...]:
    if hasattr(values, "tolist"):  # NumPy, PyTorch and JAX
        values = values.tolist()
    elif hasattr(values, "numpy"):  # TensorFlow
        values = values.numpy().tolist()
    if not isinstance(values, list | tuple):
        raise UsageError(
            f"expected {expected}, as a list, array or tensor, not {short(repr(values))}"
        )
    return values


def _numbers(row: Any, boxes: Any) -> list[float]:
    if not (isinstance(row, list | tuple) or getattr(row, "ndim", 0) > 0):
        raise _wrong_shape(boxes)
    values = _as_list(row, "boxes of shape (N, 4)")
    if len(values) != 4 or any(isinstance(value, list | tuple) for value in values):
        raise _wrong_shape(boxes)
    return [_number(value) for value in values]


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return nan


def _declared(size: Any) -> DeclaredSize:
    values = _as_list(size, "size as (width, height)")
    if len(values) != 2:
        raise UsageError(f"expected size as (width, height), not {short(repr(size))}")
    width, height = _number(values[0]), _number(values[1])
    return DeclaredSize(width, height, dimensions(width, height))


def _wrong_shape(boxes: Any) -> UsageError:
    given = f"shape {tuple(boxes.shape)}" if hasattr(boxes, "shape") else short(repr(boxes))
    return UsageError(
        f"expected boxes of shape (N, 4), a row of four numbers for each, not {given}"
    )
