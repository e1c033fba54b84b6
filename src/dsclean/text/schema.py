"""Checks settings against a small part of JSON Schema, with messages that say what to write."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dsclean.errors import UsageError
from dsclean.text.wording import did_you_mean, short

Schema = dict[str, Any]
_PYTHON_TYPES: dict[str, Any] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "array": (list, tuple, set, frozenset),
    "object": Mapping,
}
_TYPE_WORDS = {
    "string": "text",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "array": "a list",
    "object": "a table",
}


def table(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "additionalProperties": False}


def validate(value: Any, schema: Schema, where: str, key: str = "") -> None:
    """Raise UsageError if `value` does not fit. `where` and `key` say where it was written."""
    if "enum" in schema:
        if value in schema["enum"]:
            return
        hint = did_you_mean(str(value), schema["enum"])
        if schema.get("title") == "rule":
            raise UsageError(
                f"{where}there is no rule or cause {short(value)}{hint}; see: dsclean rules"
            )
        raise UsageError(f"{where}{key} must be one of {', '.join(schema['enum'])}, not {value!r}")
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    fits = any(isinstance(value, _PYTHON_TYPES[name]) for name in types)
    if not fits or (isinstance(value, bool) and "boolean" not in types):
        wanted = " or ".join(_TYPE_WORDS[name] for name in types)
        raise UsageError(f"{where}{key} must be {wanted}, not {short(repr(value))}")
    if "minimum" in schema and not schema["minimum"] <= value <= schema.get("maximum", 1e300):
        upper = f" and at most {schema['maximum']}" if "maximum" in schema else ""
        raise UsageError(f"{where}{key} must be at least {schema['minimum']}{upper}, not {value}")
    if "items" in schema:
        for item in value:
            validate(item, schema["items"], where, key)
    if schema["type"] == "object":
        known = schema.get("properties", {})
        for name, item in value.items():
            inner = f"{key}.{name}" if key else name
            item_schema = known.get(name, schema["additionalProperties"])
            if not item_schema:
                hint = did_you_mean(str(name), known)
                listed = "see: dsclean rules" if key == "rules" else f"known: {', '.join(known)}"
                raise UsageError(f"{where}unknown setting {inner}{hint}; {listed}")
            validate(item, item_schema, where, inner)
