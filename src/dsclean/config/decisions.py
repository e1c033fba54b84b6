"""Reads the file of decisions that the picture report saves."""

from __future__ import annotations

import json
import re
from typing import Any

from dsclean import limits
from dsclean.errors import UsageError
from dsclean.model.choices import Choice
from dsclean.storage.user_files import read_user_file
from dsclean.text.schema import Schema, table, validate
from dsclean.text.wording import short

VERSION = 1
_DIGEST = "^[0-9a-f]{16}(-[0-9a-f]{16})?$"
_REQUIRED = ["file", "record", "decision", "digest"]
_ENTRY: Schema = table(
    {
        "file": {
            "type": "string",
            "description": "The record's annotation file, relative to the dataset",
        },
        "record": {"type": "string", "description": "The record's id"},
        "decision": {"enum": ["keep", "repair", "quarantine"]},
        "digest": {
            "type": "string",
            "pattern": _DIGEST,
            "description": "Of the record's boxes, labels and declared size; then of its image",
        },
        "rules": {
            "type": "array",
            "items": {"type": "string"},
            "description": "The rules whose findings are accepted or repaired. If absent, all",
        },
        "copy": {
            "type": "integer",
            "minimum": 1,
            "description": "Only if records in the file share an id or an embedded image: which "
            "of the records with this digest is meant",
        },
        "copies": {
            "type": "integer",
            "minimum": 1,
            "description": "With copy: how many records had this digest",
        },
        "note": {"type": "string", "description": "Your own words, which go into the logs"},
    }
)
SCHEMA: Schema = {
    **table(
        {
            "$schema": {"type": "string"},
            "schema_version": {"type": "integer", "minimum": 1},
            "decisions": {"type": "array", "items": {**_ENTRY, "required": _REQUIRED}},
        }
    ),
    "required": ["decisions"],
}


def read_decisions(path: str) -> list[Choice]:
    """Return the file's entries. Raise UsageError for one that is wrong, or contradicts another."""
    document = _parse(path)
    version = document.get("schema_version", VERSION)
    if isinstance(version, int) and version > VERSION:
        raise UsageError(f"{path} was saved by a newer dsclean; upgrade to read it")
    validate({**document, "decisions": []}, SCHEMA, f"{path}: ")
    choices: dict[tuple[object, ...], Choice] = {}
    for number, entry in enumerate(document["decisions"], 1):
        choice = _choice(entry, f"{path}: decision {number}")
        same = choice.file, choice.record, choice.digest, choice.copy
        if choices.setdefault(same, choice) != choice:
            raise UsageError(f"{path} has two decisions on {short(choice.record)}; delete one")
    return list(choices.values())


def _parse(path: str) -> dict[str, Any]:
    text = read_user_file(path, limits.TEXT_FILE_BYTES)
    try:
        document = json.loads(text) if text.strip() else None
    except json.JSONDecodeError as error:
        if re.search("^<{7}", text, re.MULTILINE):
            raise UsageError(f"{path} has an unfinished git merge; finish it first") from None
        raise UsageError(
            f"{path}:{error.lineno} is not valid JSON ({error.msg}); correct it, or save the "
            "decisions again from the picture report"
        ) from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or not isinstance(document.get("decisions"), list):
        raise UsageError(
            f"{path} is not a file of decisions; save one from the page that this writes: "
            "dsclean scan PATH --html report.html"
        )
    return document


def _choice(entry: object, where: str) -> Choice:
    if not isinstance(entry, dict):
        raise UsageError(f"{where} must be an object, not {short(repr(entry))}")
    entry = {key: value for key, value in entry.items() if value is not None}
    if missing := [key for key in _REQUIRED if key not in entry]:
        raise UsageError(f"{where} has no {' or '.join(missing)}; save it from the picture report")
    validate(entry, _ENTRY, f"{where}: ")
    choice = Choice(**entry)
    if choice.rules is not None:
        choice = choice._replace(rules=tuple(choice.rules))
    if not re.fullmatch(_DIGEST, choice.digest):
        raise UsageError(f"{where}: {short(choice.digest)} is not a digest that dsclean made")
    if (choice.copy or 1) > (choice.copies or 1):
        raise UsageError(f"{where}: copy must not be above copies")
    return choice
