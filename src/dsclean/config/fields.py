"""Every setting, as a JSON Schema fragment. Validation and the published schema share them."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator, KeysView, Mapping
from typing import Any

from dsclean.errors import UsageError
from dsclean.rules import RULES, Rule
from dsclean.settings import FORMAT_NAMES
from dsclean.storage import is_url
from dsclean.wording import did_you_mean, short

Schema = dict[str, Any]

SEVERITIES = ["error", "warning", "note", "off"]
_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}
_FLAG: Schema = {"type": "boolean"}
_RULE_NAMES: Schema = {"type": "array", "items": {"enum": sorted(RULES), "title": "rule"}}
_NAME_MAP: Schema = {"type": "object", "additionalProperties": _TEXT}
_MEMORY: Schema = {"type": ["string", "integer"]}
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


def _option_schema(default: object) -> Schema:
    if isinstance(default, tuple):
        return {"type": "array", "items": _option_schema(default[0]) if default else _TEXT}
    if isinstance(default, bool | str):
        return _FLAG if isinstance(default, bool) else _TEXT
    return {"type": "number", "minimum": 0}


def rule_properties(rule: Rule) -> dict[str, Schema]:
    options = {key.replace("_", "-"): _option_schema(v) for key, v in rule.options.items()}
    remedy = {"remedy": {"enum": list(rule.remedies)}} if rule.remedies else {}
    return {"severity": {"enum": SEVERITIES}, **remedy, **options}


FIELDS: dict[str, Schema] = {
    "format": {"enum": list(FORMAT_NAMES), "description": "Skips detection."},
    "image-root": {**_TEXT, "description": "The folder that image names are relative to."},
    "labels": {**_TEXT, "description": "A label list or label map."},
    "split": {**_TEXT, "description": "Checks this split alone."},
    "images": {"enum": ["full", "header", "none"], "description": "How much of an image to read."},
    "encoding": {**_TEXT, "description": "The encoding of text files that are not UTF-8."},
    "trainer": {**_TEXT, "description": "A trainer profile's name, or a path to a .toml file."},
    "host-memory": {**_MEMORY, "description": 'The trainer\'s RAM, such as "32G" (GiB).'},
    "gpu-memory": {**_MEMORY, "description": 'The trainer\'s GPU memory, such as "8G".'},
    "error": {**_RULE_NAMES, "description": "Rules raised to error."},
    "ignore": {**_RULE_NAMES, "description": "Rules turned off."},
    "strict": {**_FLAG, "description": "Warnings fail the scan too."},
    "baseline": {**_TEXT, "description": "An earlier JSON report, whose findings do not fail."},
    "max-quarantine": {
        "type": "number",
        "minimum": 0,
        "maximum": 1,
        "description": "The share of records above which clean refuses.",
    },
    "link": {**_FLAG, "description": "Clean hard-links untouched images."},
    "jobs": {"type": "integer", "minimum": 0, "description": "Worker processes; 0 for none."},
    "cache": {**_FLAG, "description": "Remembers which images decoded well."},
    "scheduler": {**_TEXT, "description": "The address of a Dask scheduler."},
    "rules": {
        **table({name: table(rule_properties(rule)) for name, rule in sorted(RULES.items())}),
        "description": "Each rule's severity, remedy and thresholds.",
    },
    "exempt": {
        "type": "array",
        "items": table({"rules": _RULE_NAMES, "paths": _TEXTS, "records": _TEXTS}),
        "description": "Files or records to which some rules do not apply.",
    },
    "rename": {**_NAME_MAP, "description": "Wrong labels, each with the right one."},
    "tfrecord-features": {**_NAME_MAP, "description": "Standard feature names, each with yours."},
    "tfrecord-box-order": {"enum": ["xyxy", "yxyx"], "description": "Of gtboxes_and_label rows."},
}


def check_settings(values: Mapping[str, Any], where: str, base: str) -> dict[str, Any]:
    """Checked and normalised. `where` opens each complaint; paths are relative to `base`."""
    settings = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in values.items()
    }
    for key in ("error", "ignore"):
        if isinstance(settings.get(key), str):
            settings[key] = [settings[key]]
        elif isinstance(settings.get(key), Iterator | KeysView):
            settings[key] = list(settings[key])
    validate(settings, table(FIELDS), where)
    if both := set(settings.get("error", ())) & set(settings.get("ignore", ())):
        raise UsageError(f"{where}{min(both)} is in both error and ignore; keep one")
    if any(not entry.keys() & {"paths", "records"} for entry in settings.get("exempt", ())):
        raise UsageError(f"{where}each exempt entry needs paths or records; or use ignore")
    for key in settings.keys() & {"host-memory", "gpu-memory"}:
        settings[key] = _memory(settings[key], where + key)
    own_profile = {"trainer"} if settings.get("trainer", "").endswith(".toml") else set()
    for key in settings.keys() & {"image-root", "labels", "baseline", *own_profile}:
        if not is_url(settings[key]):
            settings[key] = os.path.abspath(os.path.join(base, os.path.expanduser(settings[key])))
    if "encoding" in settings:
        try:
            "".encode(settings["encoding"])
        except LookupError:
            raise UsageError(f"{where}encoding must be a name such as gbk or cp1251") from None
        settings["encoding"] = codecs.lookup(settings["encoding"]).name
    return settings


def validate(value: Any, schema: Schema, where: str, key: str = "") -> None:
    """The few JSON Schema keywords used above, with messages that say what to write."""
    if "enum" in schema:
        if value in schema["enum"]:
            return
        hint = did_you_mean(str(value), schema["enum"])
        if schema.get("title") == "rule":
            raise UsageError(f"{where}there is no rule {short(value)}{hint}; see: dsclean rules")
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


def _memory(value: str | int, name: str) -> int:
    match = re.fullmatch(r"\s*(\d{1,18}(?:\.\d+)?)\s*(?:([KMGT])(?:I?B)?)?\s*", str(value).upper())
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if size < 1 << 20:  # also catches a bare 32 that was meant as 32G
        raise UsageError(f"{name} must be a size with a unit, such as 32G or 512M, not {value}")
    return size
