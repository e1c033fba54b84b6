"""Trainer profiles: TOML files that set the severities, remedies and parameters of rules."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from dsclean.errors import UsageError
from dsclean.rules.settings_schema import rule_tables
from dsclean.storage.user_files import read_toml
from dsclean.text.schema import table, validate
from dsclean.text.wording import did_you_mean, short

_FOLDER = os.path.join(os.path.dirname(__file__), "profiles")


class Fact(NamedTuple):
    says: str
    sources: tuple[str, ...]  # each as repository@commit:file


class Profile(NamedTuple):
    name: str  # or the path of the user's own file
    description: str
    aliases: tuple[str, ...]
    rules: Mapping[str, Mapping[str, Any]]  # as in a settings file
    reasons: Mapping[str, Fact]  # why each rule is set so
    facts: tuple[Fact, ...]  # what else is known of the trainer


def load_profile(name: str) -> Profile:
    """Load a built-in profile by name or alias, or the user's own by a path ending in .toml."""
    if name.lower().endswith(".toml"):
        return _read(name, name)
    wanted = name.lower()
    if wanted in _names():
        return _read(wanted, os.path.join(_FOLDER, f"{wanted}.toml"))
    known = {each: p for p in built_in_profiles() for each in (p.name, *p.aliases)}
    if wanted in known:
        return known[wanted]
    raise UsageError(
        f"there is no trainer {short(name)}{did_you_mean(wanted, known)}; choose from "
        f"{', '.join(sorted(known))}, or give the path of your own .toml profile"
    )


def built_in_profiles() -> list[Profile]:
    return [load_profile(name) for name in _names()]


def _names() -> list[str]:
    return sorted(name[:-5] for name in os.listdir(_FOLDER) if name.endswith(".toml"))


def _read(name: str, path: str) -> Profile:

    content = read_toml(path)
    validate(content, _schema(), f"{path}: ")
    rules = content.get("rules", {})
    reasons = {
        rule: _fact(table.pop("because", ""), table.pop("source", ()))
        for rule, table in rules.items()
    }
    facts = [_fact(f.get("says", ""), f.get("source", ())) for f in content.get("facts", ())]
    aliases = tuple(content.get("aliases", ()))
    return Profile(name, content.get("description", ""), aliases, rules, reasons, tuple(facts))


def _fact(says: str, source: str | list[str]) -> Fact:
    return Fact(says, (source,) if isinstance(source, str) else tuple(map(str, source)))


def _schema() -> dict[str, Any]:

    text, source = {"type": "string"}, {"type": ["string", "array"]}
    return table(
        {
            "description": text,
            "aliases": {"type": "array", "items": text},
            "rules": rule_tables(because=text, source=source),
            "facts": {"type": "array", "items": table({"says": text, "source": source})},
        }
    )
