"""Parses and edits tf.train.Example. It has its own descriptor pool, apart from TensorFlow's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

# A feature's values are all bytes, all floats or all whole numbers.
Features = dict[str, list[Any]]

KIND_NAMES = {bytes: "bytes", float: "floats", int: "whole numbers"}
_LISTS = {bytes: "bytes_list", float: "float_list", int: "int64_list"}
_KINDS = {name: kind for kind, name in _LISTS.items()}


class Empty(list[Any]):
    """An empty list of values. It still has a type, which TensorFlow checks."""

    def __init__(self, kind: type) -> None:
        self.kind = kind


# message -> (field, type, whether it repeats), numbered from 1. The map of features is read as
# the list of entries that it is on the wire, which keeps their order.
_MESSAGES = {
    "BytesList": [("value", "bytes", True)],
    "FloatList": [("value", "float", True)],
    "Int64List": [("value", "int64", True)],
    "Feature": [
        ("bytes_list", "BytesList", False),
        ("float_list", "FloatList", False),
        ("int64_list", "Int64List", False),
    ],
    "Entry": [("key", "string", False), ("value", "Feature", False)],
    "Features": [("feature", "Entry", True)],
    "Example": [("features", "Features", False)],
    # For editing: entries stay the bytes that they were.
    "RawFeatures": [("feature", "bytes", True)],
    "RawExample": [("features", "RawFeatures", False)],
}


def _message_classes(*names: str) -> list[Any]:
    file = descriptor_pb2.FileDescriptorProto(name="example.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for number, (field_name, kind, repeats) in enumerate(fields, 1):
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if repeats else field.LABEL_OPTIONAL
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            if name == "Feature":
                field.oneof_index = 0
        if name == "Feature":
            message.oneof_decl.add(name="kind")
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]


_Example, _RawExample, _Entry = _message_classes("Example", "RawExample", "Entry")


def parse(payload: bytes) -> Features | None:
    """Return the features, or None if the payload is not an Example or has no features."""
    features: Features = {}
    try:
        for entry in _Example.FromString(payload).features.feature[:]:  # slices are quicker
            feature = entry.value
            kind = feature.WhichOneof("kind")
            features[entry.key] = (
                (getattr(feature, kind).value[:] or Empty(_KINDS[kind])) if kind else []
            )
    except (DecodeError, UnicodeDecodeError):
        return None
    return features or None


def replaced(payload: bytes, new: Mapping[str, list[Any] | None]) -> bytes:
    """Set these features, or remove them for None. The others keep their bytes and their order."""
    example = _RawExample.FromString(payload)
    entries, absent = [], {name: values for name, values in new.items() if values is not None}
    for raw in example.features.feature:
        entry = _Entry.FromString(raw)
        if entry.key not in new:
            entries.append(raw)
        elif (values := new[entry.key]) is not None:
            entries.append(_filled(entry, values))
            absent.pop(entry.key, None)
    entries.extend(_filled(_Entry(key=name), values) for name, values in absent.items())
    example.features.feature[:] = entries
    return bytes(example.SerializeToString())


def _filled(entry: Any, values: list[Any]) -> bytes:
    if isinstance(values, Empty):
        kind = _LISTS[values.kind]
    else:
        kind = _LISTS[type(values[0])] if values else entry.value.WhichOneof("kind")
    getattr(entry.value, kind).SetInParent()
    getattr(entry.value, kind).value[:] = values
    return bytes(entry.SerializeToString())
