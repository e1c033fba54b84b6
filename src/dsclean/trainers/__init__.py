"""Trainer profiles: TOML files that say what a trainer's loaders do with each cause."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from dsclean.errors import UsageError
from dsclean.model.loaders import Effect, Filters, Loader
from dsclean.model.trainer_config import TrainerConfig
from dsclean.storage.user_files import read_toml, read_user_file
from dsclean.text.wording import did_you_mean, short

FOLDER = os.path.dirname(__file__)
_EFFECTS = {effect.value: effect for effect in Effect}


class Fact(NamedTuple):
    says: str
    sources: tuple[str, ...]  # each as repository@commit:file
    effects: Mapping[str, Effect] = {}  # by "rule", "cause" or "cause:variant"
    formats: tuple[str, ...] = ()  # empty if it holds for all of the trainer's loaders


class Profile(NamedTuple):
    name: str  # or the path of the user's own file
    description: str
    aliases: tuple[str, ...]
    rules: Mapping[str, Mapping[str, Any]]  # as in a settings file
    reasons: Mapping[str, Fact]  # why each rule is set so
    facts: tuple[Fact, ...]
    loaders: Mapping[str, Loader] = {}  # by format
    ran: str = ""  # the version that was run; empty if its source was only read


def load_profile(name: str) -> Profile:
    """Load a built-in profile by name or alias, or the user's own by a path ending in .toml."""
    if name.lower().endswith(".toml"):
        from dsclean.trainers.schema import check_profile

        return _profile(name, check_profile(read_toml(name), name, names_in("parts")))
    wanted = name.lower()
    if wanted in names_in("profiles"):
        return _built_in(wanted)
    known = {each: p for p in built_in_profiles() for each in (p.name, *p.aliases)}
    if wanted in known:
        return known[wanted]
    raise UsageError(
        f"there is no trainer {short(name)}{did_you_mean(wanted, known)}; choose from "
        f"{', '.join(sorted(known))}, or give the path of your own .toml profile or of the "
        "trainer's config"
    )


def is_trainer_config(name: str) -> bool:
    """Whether `--trainer` names a trainer's own config. No profile has a dot or a slash."""
    return not name.lower().endswith(".toml") and any(mark in name for mark in "./\\")


def profile_for(config: TrainerConfig) -> Profile:
    """Return the config's profile, with the config's values in place of the stock ones."""
    profile = _built_in(config.profile)
    rules = {
        name: {**profile.rules.get(name, {}), **config.rules.get(name, {})}
        for name in {**profile.rules, **config.rules}
    }
    harmless = [
        *config.copes,
        *(n for n, own in config.rules.items() if own.get("severity") == "off"),
    ]
    filters: dict[str, Any] = dict(config.filters)
    loaders = {
        name: loader._replace(
            effects={**loader.effects, **dict.fromkeys(harmless, Effect.COPES)},
            filters=loader.filters._replace(**filters),
        )
        for name, loader in profile.loaders.items()
    }
    return profile._replace(rules=rules, loaders=loaders)


def built_in_profiles() -> list[Profile]:
    return [_built_in(name) for name in names_in("profiles")]


@cache
def profiles_for(format_name: str) -> tuple[Profile, ...]:
    """Return the built-in profiles that read a format, without their prose and sources."""
    from dsclean.trainers.brief import read_brief

    texts = {name: read_user_file(_path("profiles", name)) for name in names_in("profiles")}
    return tuple(
        _profile(name, read_brief(text))
        for name, text in texts.items()
        if f"[loaders.{format_name}]" in text
    )


def built_in_texts() -> list[str]:
    folders = ("profiles", "parts")
    return [read_user_file(_path(folder, name)) for folder in folders for name in names_in(folder)]


def names_in(folder: str) -> list[str]:
    files = os.listdir(os.path.join(FOLDER, folder))
    return sorted(name[:-5] for name in files if name.endswith(".toml"))


def _path(folder: str, name: str) -> str:
    return os.path.join(FOLDER, folder, f"{name}.toml")


@cache
def _built_in(name: str) -> Profile:
    return _profile(name, read_toml(_path("profiles", name)))


@cache
def _part(name: str) -> tuple[Mapping[str, Any], tuple[Fact, ...]]:
    """Read what several trainers share, such as an image decoder. It is like a loader's table."""
    from dsclean.trainers.brief import read_brief

    table = read_brief(read_user_file(_path("parts", name)))
    return table, tuple(map(_fact, table.get("facts", ())))


def _profile(name: str, content: Mapping[str, Any]) -> Profile:
    rules = {rule: dict(table) for rule, table in content.get("rules", {}).items()}
    reasons = {
        rule: _fact({"says": table.pop("because", ""), "source": table.pop("source", ())})
        for rule, table in rules.items()
    }
    facts = tuple(map(_fact, content.get("facts", ())))
    title = content.get("title", "this trainer")
    loaders = {
        format_name: _loader(name, title, format_name, table, facts)
        for format_name, table in content.get("loaders", {}).items()
    }
    description, aliases = content.get("description", ""), tuple(content.get("aliases", ()))
    return Profile(
        name, description, aliases, rules, reasons, facts, loaders, content.get("ran", "")
    )


def _fact(table: Mapping[str, Any]) -> Fact:
    source = table.get("source", ())
    return Fact(
        table.get("says", ""),
        (source,) if isinstance(source, str) else tuple(map(str, source)),
        {key: effect for word, effect in _EFFECTS.items() for key in table.get(word, ())},
        tuple(table.get("formats", ())),
    )


def _loader(
    name: str, title: str, format_name: str, own: Mapping[str, Any], facts: tuple[Fact, ...]
) -> Loader:
    """Later parts win over earlier ones, and the profile wins over its parts."""
    parts = [_part(part) for part in ("every-loader", *own.get("uses", ()))]
    table = {
        key: value for layer in (*(part for part, _ in parts), own) for key, value in layer.items()
    }
    effects: dict[str, Effect] = {}
    for fact in (*(fact for _, shared in parts for fact in shared), *facts):
        if not fact.formats or format_name in fact.formats:
            effects |= fact.effects
    return Loader(
        name,
        title,
        effects,
        opens=tuple(table.get("opens", ())),
        extensions=tuple(table.get("extensions", ())),
        extensions_in_any_case=table.get("extensions-in-any-case", False),
        applies_exif=table.get("applies-exif"),
        applies_xmp=table.get("applies-xmp", False),
        filters=Filters(**{k.replace("-", "_"): v for k, v in table.get("filters", {}).items()}),
    )
