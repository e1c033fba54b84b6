"""Reads label maps with protobuf's text-format parser, as the Object Detection API does."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.wording import quoted, short

# message -> (field, type, whether it repeats), numbered from 1, as in StringIntLabelMap.
_MESSAGES = {
    "Keypoint": [("id", "int32", False), ("label", "string", False)],
    "Item": [
        ("name", "string", False),
        ("id", "int32", False),
        ("display_name", "string", False),
        ("keypoints", "Keypoint", True),
        ("ancestor_ids", "int32", True),
        ("descendant_ids", "int32", True),
        ("frequency", "LVISFrequency", False),
        ("instance_count", "int32", False),
    ],
    "LabelMap": [("item", "Item", True)],
}
_FREQUENCIES = ("UNSPECIFIED", "FREQUENT", "COMMON", "RARE")
_CLASS_FIELDS = ("id", "name", "display_name")


class Item(NamedTuple):
    line: int  # of its first field
    id: int
    name: str
    display_name: str
    written: tuple[str, ...] = ()  # the two names, with any spaces around them


def read_items(text: str, path: str) -> list[Item] | Fault:
    """Return the items of a label map, or the one fault that makes the map unusable."""
    lines = text.split("\n")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes
            text_format.MergeLines(lines, _label_map_class(keep_repeats=False)())
            parsed = _items_with_repeats(lines)
    except text_format.ParseError as error:
        return _syntax_fault(error, lines, path)
    items = []
    for line, item in parsed:
        for field in _CLASS_FIELDS:
            if len(set(values := getattr(item, field))) > 1:
                message = (
                    f"one item sets {field} to {quoted(values[0])} and to {quoted(values[-1])}, "
                    "and TensorFlow keeps only the last; give each class its own item { }"
                )
                return Fault(message, Cause.LABEL_FIELD_TWICE, line, path)
        name, shown = (next(iter(names), "").strip() for names in (item.name, item.display_name))
        number = next(iter(item.id), 0)
        if number < 0 or (not item.id and "background" not in (name, shown)):
            message = "the item needs an id of 1 or more"
            return Fault(message, Cause.LABEL_MAP_MALFORMED, line, path)
        items.append(Item(line, number, name, shown, (*item.name[:1], *item.display_name[:1])))
    return items


def _items_with_repeats(lines: list[str]) -> list[tuple[int, Any]]:
    """Return each item with its line. The parser gives no lines, so note how far it has read."""
    label_map = _label_map_class(keep_repeats=True)()
    starts: list[int] = []

    def watched() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            yield line
            starts.extend([number] * (len(label_map.item) - len(starts)))

    text_format.MergeLines(watched(), label_map)
    return list(zip(starts, label_map.item, strict=True))


def _syntax_fault(error: text_format.ParseError, lines: list[str], path: str) -> Fault:
    line = error.GetLine()
    reason = re.sub(r"^[\d:]+ : ", "", str(error))
    if line:
        reason = reason.removeprefix(f"'{lines[line - 1]}': ")
    message = f"TensorFlow cannot parse the label map: {short(reason.rstrip('.'), 120)}"
    if line and re.search("[\u2018\u2019\u201c\u201d]", lines[line - 1]):
        message += "; use straight quotes"
    return Fault(message, Cause.LABEL_MAP_MALFORMED, line, path)


@cache
def _label_map_class(keep_repeats: bool) -> Any:
    """With `keep_repeats`, an item keeps every id and name that it is given, not only the last."""
    file = descriptor_pb2.FileDescriptorProto(name="label_map.proto")
    frequency = file.enum_type.add(name="LVISFrequency")
    for number, name in enumerate(_FREQUENCIES):
        frequency.value.add(name=name, number=number)
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, (field_name, kind, repeats) in enumerate(fields, 1):
            field = message.field.add(name=field_name, number=number)
            is_list = repeats or (keep_repeats and field_name in _CLASS_FIELDS)
            field.label = field.LABEL_REPEATED if is_list else field.LABEL_OPTIONAL
            if kind.islower():
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            else:
                field.type = field.TYPE_MESSAGE if kind in _MESSAGES else field.TYPE_ENUM
                field.type_name = f".{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("LabelMap"))
