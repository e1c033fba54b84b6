"""Checks the type and the length of features. TensorFlow's parser converts nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from dsclean.formats.tfrecord.edits import SetFeature
from dsclean.formats.tfrecord.example import KIND_NAMES, Empty, Features
from dsclean.formats.tfrecord.schema import Names, as_text
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, short, some

_WHOLE_NUMBER = pattern(rb"\s*-?\d{1,15}(?:\.0*)?\s*")
_NUMBER = pattern(rb"\s*-?(?:\d{1,15}\.?\d*|\.\d+)(?:[eE]-\d+)?\s*")
_LARGEST_EXACT_FLOAT = 2**24  # above it, a float32 has lost the last digits of a whole number


class Spec(NamedTuple):
    kind: type
    is_single: bool = False
    sources: tuple[type, ...] = ()  # the types that it can be converted from, with no loss
    is_needed: bool = False  # dsclean itself cannot check the record without it


_NAME = Spec(bytes, True, (int,))
_INTEGERS = Spec(int, False, (float, bytes))
_FLOATS = Spec(float, False, (int, bytes))


@lru_cache(maxsize=8)
def _specs(names: Names, are_rows: bool) -> dict[str, Spec]:
    """Return the features that the trainer of this layout parses."""
    data, side = Spec(bytes, True, (), True), Spec(int, True, (float, bytes), True)
    if are_rows:
        sides = dict.fromkeys((names.raw_width, names.raw_height, names.row_count), side)
        return {names.pixels: data, names.rows: data, names.raw_name: _NAME, **sides}
    return {
        **dict.fromkeys((names.image, names.format), data),
        **dict.fromkeys((names.width, names.height), side),
        # Coordinates in whole numbers are pixels, or fractions that were cut off.
        **dict.fromkeys(names.corners, Spec(float, False, (bytes,), True)),
        **dict.fromkeys((names.text, names.ssd_text), Spec(bytes, is_needed=True)),
        **dict.fromkeys((names.label, names.ssd_label), _INTEGERS._replace(is_needed=True)),
        names.filename: _NAME,
        "image/source_id": _NAME,
        "image/key/sha256": Spec(bytes, True),
        "image/class/text": Spec(bytes),
        "image/class/label": _INTEGERS,
        "image/class/confidence": _FLOATS,
        "image/neg_category_ids": _INTEGERS,
        "image/not_exhaustive_category_ids": _INTEGERS,
        "image/object/area": _FLOATS,
        "image/object/weight": _FLOATS,
        "image/object/is_crowd": _INTEGERS,
        "image/object/difficult": _INTEGERS,
        "image/object/group_of": _INTEGERS,
        "image/object/keypoint/x": _FLOATS,
        "image/object/keypoint/y": _FLOATS,
        "image/object/keypoint/visibility": _INTEGERS,
    }


def type_faults(features: Features, names: Names) -> Iterator[Fault]:
    """Report features that do not parse. Those that dsclean needs and cannot convert are left to
    `schema.values`, which ends the reading of the record."""
    specs = _specs(names, names.rows in features)
    for name, found in features.items():
        if (spec := specs.get(name)) is None:
            continue
        if not found:
            if fault := _empty_list_fault(name, found, spec):
                yield fault
        elif type(found[0]) is not spec.kind or (spec.is_single and len(found) > 1):
            fault = _wrong_list_fault(name, found, spec)
            if fault.edit or not spec.is_needed:
                yield fault


def _wrong_list_fault(name: str, found: list[Any], spec: Spec) -> Fault:
    fault = _fault(name, Cause.VALUE_INVALID if spec.is_needed else Cause.FEATURE_REFUSED)
    if spec.is_single and len(found) > 1:
        fault.message += f"holds {count(len(found), 'value')}, where loaders need one"
        return fault
    has, needs = KIND_NAMES[type(found[0])], KIND_NAMES[spec.kind]
    fault.message += f"holds {has}, where loaders need {needs}"
    if type(found[0]) in spec.sources:
        new = [_converted(value, spec.kind) for value in found]
        if None not in new:
            old = f"{name}: {_shown(found)} as {has}"
            fault.edit = SetFeature(name, new, old=old, new=f"{_shown(new)} as {needs}")
            fault.does = "converts them"
    return fault


def _empty_list_fault(name: str, found: list[Any], spec: Spec) -> Fault | None:
    """An empty list has a type too. A feature with no list at all counts as absent."""
    if not isinstance(found, Empty) or (found.kind is spec.kind and not spec.is_single):
        return None
    fault, has = _fault(name, Cause.FEATURE_REFUSED), f"an empty list of {KIND_NAMES[found.kind]}"
    if spec.is_single:
        fault.message += f"is {has}, where loaders need one value"
        fault.edit, fault.does = SetFeature(name, None, old=f"{name}: {has}"), "removes it"
    else:
        needs = KIND_NAMES[spec.kind]
        fault.message += f"is {has}, where loaders need {needs}"
        new = f"an empty list of {needs}"
        fault.edit = SetFeature(name, Empty(spec.kind), old=f"{name}: {has}", new=new)
        fault.does = "changes its type"
    return fault


def _fault(name: str, cause: Cause) -> Fault:
    return Fault(f"{short(name)} ", cause, values={"fields": (name,)}, variant="type")


def _converted(value: Any, kind: type) -> Any:
    """Return None if the value would change."""
    if kind is bytes:
        return str(value).encode()
    if type(value) is bytes:
        syntax = _WHOLE_NUMBER if kind is int else _NUMBER
        return kind(float(value)) if syntax.fullmatch(value) else None
    if kind is int and not (value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT):
        return None
    return kind(value)


def _shown(found: list[Any]) -> str:
    return some(short(as_text(value) if type(value) is bytes else str(value)) for value in found)
