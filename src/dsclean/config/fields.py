"""Every setting, as a JSON Schema fragment. Validation and the published schema share them."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator, KeysView, Mapping
from typing import Any

from dsclean.errors import UsageError
from dsclean.formats.registry import FORMATS
from dsclean.model.causes import CAUSES
from dsclean.rules import RULES
from dsclean.rules.settings_schema import rule_tables
from dsclean.storage import is_url, plain_location
from dsclean.text.schema import Schema, table, validate
from dsclean.text.wording import quoted
from dsclean.trainers import is_trainer_config

_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}
_FLAG: Schema = {"type": "boolean"}
_RULE_NAMES: Schema = {
    "type": "array",
    "items": {"enum": sorted({*RULES, *CAUSES}), "title": "rule"},
}
_NAME_MAP: Schema = {"type": "object", "additionalProperties": _TEXT}
_MEMORY: Schema = {"type": ["string", "integer"]}


FIELDS: dict[str, Schema] = {
    "format": {"enum": list(FORMATS), "description": "Checks only the data in this format."},
    "image-root": {**_TEXT, "description": "The folder that image names are relative to."},
    "labels": {**_TEXT, "description": "A label list or label map."},
    "split": {**_TEXT, "description": "Checks this split alone."},
    "exclude": {**_TEXTS, "description": "Globs for files and folders that are not checked."},
    "images": {"enum": ["full", "header", "none"], "description": "How much of an image to read."},
    "encoding": {**_TEXT, "description": "The encoding of text files that are not UTF-8."},
    "trainer": {**_TEXT, "description": "A profile's name or .toml file, or a trainer's config."},
    "host-memory": {**_MEMORY, "description": 'The trainer\'s RAM, such as "32G" (GiB).'},
    "gpu-memory": {**_MEMORY, "description": 'The trainer\'s GPU memory, such as "8G".'},
    "error": {**_RULE_NAMES, "description": "Rules or causes raised to error."},
    "ignore": {**_RULE_NAMES, "description": "Rules or causes turned off."},
    "strict": {**_FLAG, "description": "Warnings fail the scan too."},
    "baseline": {**_TEXT, "description": "An earlier JSON report, whose findings do not fail."},
    "decisions": {**_TEXT, "description": "A file of decisions, saved from the picture report."},
    "max-quarantine": {
        "type": "number",
        "minimum": 0,
        "maximum": 1,
        "description": "The share of records above which clean refuses.",
    },
    "convert-images": {**_FLAG, "description": "Clean encodes unusable images again."},
    "link": {**_FLAG, "description": "Clean hard-links untouched images."},
    "jobs": {"type": "integer", "minimum": 0, "description": "Worker processes; 0 for none."},
    "cache": {**_FLAG, "description": "Remembers which images decoded well."},
    "scheduler": {**_TEXT, "description": "The address of a Dask scheduler."},
    "rules": {
        **rule_tables(),
        "description": "The severity, remedy and thresholds of each rule or cause.",
    },
    "exempt": {
        "type": "array",
        "items": table({"rules": _RULE_NAMES, "paths": _TEXTS, "records": _TEXTS}),
        "description": "Files or records to which some rules do not apply.",
    },
    "rename": {**_NAME_MAP, "description": "Wrong labels, each with the right one."},
    "drop-labels": {**_TEXTS, "description": "Classes whose boxes are dropped. Their images stay."},
    "tfrecord-features": {**_NAME_MAP, "description": "Standard feature names, each with yours."},
    "tfrecord-box-order": {"enum": ["xyxy", "yxyx"], "description": "Of gtboxes_and_label rows."},
}


def check_settings(values: Mapping[str, Any], where: str, base: str) -> dict[str, Any]:
    """Check and normalise settings. `where` starts each error; paths start from `base`."""
    settings = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in values.items()
    }
    for key in ("error", "ignore", "drop-labels", "exclude"):
        if isinstance(settings.get(key), str):
            settings[key] = [settings[key]]
        elif isinstance(settings.get(key), Iterator | KeysView):
            settings[key] = list(settings[key])
    validate(settings, table(FIELDS), where)
    if both := set(settings.get("error", ())) & set(settings.get("ignore", ())):
        raise UsageError(f"{where}{min(both)} is in both error and ignore; keep one")
    if any(not entry.keys() & {"paths", "records"} for entry in settings.get("exempt", ())):
        raise UsageError(f"{where}each exempt entry needs paths or records; or use ignore")
    if "drop-labels" in settings:
        settings["drop-labels"] = frozenset(label.strip() for label in settings["drop-labels"])
    _refuse_chained_renames(settings.get("rename", {}), where)
    for key in settings.keys() & {"host-memory", "gpu-memory"}:
        settings[key] = _memory(settings[key], where + key)
    trainer = settings.get("trainer", "")
    own_profile = {"trainer"} if trainer.endswith(".toml") or is_trainer_config(trainer) else set()
    for key in settings.keys() & {"image-root", "labels", "baseline", "decisions", *own_profile}:
        settings[key] = plain_location(settings[key])
        if not is_url(settings[key]):
            settings[key] = os.path.abspath(os.path.join(base, settings[key]))
    if "encoding" in settings:
        try:
            "".encode(settings["encoding"])
        except (LookupError, ValueError):
            raise UsageError(f"{where}encoding must be a name such as gbk or cp1251") from None
        settings["encoding"] = codecs.lookup(settings["encoding"]).name
    return settings


def _memory(value: str | int, name: str) -> int:
    match = re.fullmatch(r"\s*(\d{1,18}(?:\.\d+)?)\s*(?:([KMGT])(?:I?B)?)?\s*", str(value).upper())
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if size < 1 << 20:  # also catches a bare 32 that was meant as 32G
        raise UsageError(f"{name} must be a size with a unit, such as 32G or 512M, not {value}")
    return size


def _refuse_chained_renames(rename: Mapping[str, str], where: str) -> None:
    """A new name that is also an old one would be renamed again each time the copy is cleaned."""
    for old, new in rename.items():
        again = rename.get(new, rename.get(new.strip(), new))
        if again != new:
            raise UsageError(
                f"{where}rename turns {quoted(old)} into {quoted(new)}, and {quoted(new)} into "
                f"{quoted(again)}; give each label its final name. To swap or shift names, "
                "clean twice, with temporary names in between"
            )
