"""Checks a profile's content. The tests check the built-in ones, so that a scan need not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from dsclean.errors import UsageError
from dsclean.formats.registry import FORMATS
from dsclean.model.causes import CAUSES
from dsclean.model.loaders import Effect, Filters
from dsclean.rules import RULES
from dsclean.rules.settings_schema import option_schema, rule_tables
from dsclean.text.schema import Schema, table, validate

_TEXT: Schema = {"type": "string"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}
_FLAG: Schema = {"type": "boolean"}
_SOURCE: Schema = {"type": ["string", "array"]}
_FACT = table(
    {
        "says": _TEXT,
        "source": _SOURCE,
        "formats": {"type": "array", "items": {"enum": list(FORMATS)}},
        **{effect.value: _TEXTS for effect in Effect},
    }
)
_FILTERS = table({k.replace("_", "-"): option_schema(v) for k, v in Filters()._asdict().items()})
_LOADER: dict[str, Schema] = {
    "opens": _TEXTS,
    "extensions": _TEXTS,
    "extensions-in-any-case": _FLAG,
    "applies-exif": _FLAG,
    "applies-xmp": _FLAG,
    "filters": _FILTERS,
}
_FACTS: Schema = {"type": "array", "items": _FACT}


def check_profile(content: dict[str, Any], path: str, parts: Sequence[str]) -> dict[str, Any]:
    loader = table({**_LOADER, "uses": {"type": "array", "items": {"enum": list(parts)}}})
    schema = {
        "description": _TEXT,
        "title": _TEXT,
        "ran": _TEXT,
        "aliases": _TEXTS,
        "rules": rule_tables(because=_TEXT, source=_SOURCE),
        "loaders": table(dict.fromkeys(FORMATS, loader)),
        "facts": _FACTS,
    }
    validate(content, table(schema), f"{path}: ")
    if _check_effects(content, path) and not content.get("loaders"):
        raise UsageError(
            f"{path}: a fact says what a loader does, so add a table such as [loaders.voc]"
        )
    return content


def check_part(content: dict[str, Any], path: str) -> None:
    validate(content, table({**_LOADER, "facts": _FACTS}), f"{path}: ")
    _check_effects(content, path)


def _check_effects(content: dict[str, Any], path: str) -> bool:
    """Return whether there are any."""
    names: Schema = {"enum": sorted({*RULES, *CAUSES}), "title": "rule"}
    facts = content.get("facts", ())
    keys = [key for fact in facts for effect in Effect for key in fact.get(effect.value, ())]
    for key in keys:
        validate(key.partition(":")[0], names, f"{path}: ")
    return bool(keys)
