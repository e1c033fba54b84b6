"""The settings of each rule and cause, as JSON Schema. Settings files and profiles share them."""

from __future__ import annotations

from dsclean.rules import RULES, Rule
from dsclean.text.schema import Schema, table

_SEVERITY: Schema = {"enum": ["error", "warning", "note", "off"]}


def rule_tables(**more: Schema) -> Schema:
    """Return the schema of the `rules` table. Each table in it also allows the keys in `more`."""
    tables: dict[str, Schema] = {}
    for rule in RULES.values():
        common = {"severity": _SEVERITY, **_remedies(rule), **more}
        options = {
            key.replace("_", "-"): option_schema(value) for key, value in rule.options.items()
        }
        tables |= dict.fromkeys((cause.public_name for cause in rule.causes), table(common))
        tables[rule.name] = table({**common, **options})
    return table(dict(sorted(tables.items())))


def _remedies(rule: Rule) -> dict[str, Schema]:
    return {"remedy": {"enum": list(rule.remedies)}} if rule.remedies else {}


def option_schema(default: object) -> Schema:
    if isinstance(default, tuple):
        return {"type": "array", "items": option_schema(default[0] if default else "")}
    if isinstance(default, bool | str):
        return {"type": "boolean" if isinstance(default, bool) else "string"}
    return {"type": "number", "minimum": 0}
