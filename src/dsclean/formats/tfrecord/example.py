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
            features[entry.key] = getattr(feature, kind).value[:] if kind else []
    except (DecodeError, UnicodeDecodeError):
        return None
    return features or None


def replaced(payload: bytes, new: Mapping[str, list[Any]]) -> bytes:
    """Return the Example with these features set. The others keep their bytes and their order."""
    example = _RawExample.FromString(payload)
    entries, absent = example.features.feature, dict(new)
    for index, raw in enumerate(entries):
        entry = _Entry.FromString(raw)
        if entry.key in new:
            entries[index] = _filled(entry, new[entry.key])
            absent.pop(entry.key, None)
    entries.extend(_filled(_Entry(key=name), values) for name, values in absent.items())
    return bytes(example.SerializeToString())


def _filled(entry: Any, values: list[Any]) -> bytes:
    kind = _LISTS[type(values[0])] if values else entry.value.WhichOneof("kind")
    getattr(entry.value, kind).value[:] = values
    return bytes(entry.SerializeToString())
