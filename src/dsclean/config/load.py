"""Settings from their sources. Later ones win: trainer profile, settings file, arguments."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from dsclean.config.fields import check_settings
from dsclean.config.files import find_config, read_config
from dsclean.errors import UsageError
from dsclean.model.causes import CAUSES, Cause
from dsclean.model.loaders import Loader
from dsclean.model.settings import Exemption, RuleSetting, Settings
from dsclean.text.schema import validate
from dsclean.trainers import is_trainer_config, load_profile, profile_for


def load_settings(location: str | None, arguments: Mapping[str, Any]) -> Settings:
    """Return the settings. `arguments` are keywords of `dsclean.scan`; None means not given.

    With a `location`, the settings file nearest to it is used, unless `config` names one.
    """
    given = {key.replace("_", "-"): value for key, value in arguments.items() if value is not None}
    for entry in given.pop("set", ()):
        name, option, value = _parse_set(entry)
        tables = given["rules"] = dict(given.get("rules", {}))
        tables[name] = {**tables.get(name, {}), option: value}
    # A settings file is copied with its dataset, where it would shift the ids a second time.
    shift = given.pop("shift-class-ids", 0)
    validate(shift, {"type": "integer"}, "", "shift-class-ids")
    config = given.pop("config", None)
    if not isinstance(config, str | os.PathLike | None):
        raise UsageError(f"config must be the path of a settings file, not {config!r}")
    if config is None and location is not None:
        config = find_config(location)
    layers = [read_config(config) if config else {}, check_settings(given, "", "")]
    merged = {**layers[0], **layers[1]}
    rule_layers = [_rule_tables(layer) for layer in layers]
    if shift and "split" in merged:
        raise UsageError("--shift-class-ids must change all splits alike, so drop --split")
    # What the user asks for by name is done, even if the rest of its rule is turned off.
    for asked, cause in (
        (shift, Cause.CLASS_ID_SHIFTED),
        (merged.get("drop-labels"), Cause.LABEL_DROPPED),
    ):
        if asked:
            rule_layers.append({cause.public_name: {"severity": "error", "remedy": "repair"}})
    chosen = {name for layer in rule_layers for name, own in layer.items() if "severity" in own}
    loaders: Mapping[str, Loader] = {}
    trainer_config = None
    if "trainer" in merged:
        if is_trainer_config(merged["trainer"]):
            from dsclean.trainers.configs import read_trainer_config

            trainer_config = read_trainer_config(merged["trainer"])
        profile = profile_for(trainer_config) if trainer_config else load_profile(merged["trainer"])
        loaders = profile.loaders
        rule_layers.insert(0, profile.rules)
    elif merged.get("convert-images"):
        rule_layers.insert(0, {Cause.TYPE_DIFFERS.public_name: {"severity": "error"}})
    if merged.get("convert-images") and merged.get("images", "full") != "full":
        raise UsageError("--convert-images must decode the images, so drop --images")
    plain = {
        key.replace("-", "_"): value
        for key, value in merged.items()
        if key not in ("rules", "error", "ignore", "exempt")
    }
    plain["max_quarantine_given"] = "max-quarantine" in merged
    exempt = tuple(
        Exemption(
            tuple(entry.get("rules", ())),
            tuple(entry.get("paths", ())),
            frozenset(entry.get("records", ())),
        )
        for layer in layers
        for entry in layer.get("exempt", ())
    )
    return Settings(
        **plain,
        loaders=loaders,
        trainer_config=trainer_config,
        rules=_merge_rules(rule_layers),
        chosen=frozenset(chosen),
        exempt=exempt,
        shift_class_ids=shift,
    )


def _parse_set(entry: str) -> tuple[str, str, Any]:
    import tomllib

    name, _, rest = entry.partition(".")
    option, equals, written = rest.partition("=")
    if not equals:
        raise UsageError(f"--set takes RULE.OPTION=VALUE, such as box-tiny.min-side=4, not {entry}")
    try:
        return name, option, tomllib.loads(f"value = {written}")["value"]
    except tomllib.TOMLDecodeError:
        return name, option, written  # a bare word


def _rule_tables(layer: Mapping[str, Any]) -> Mapping[str, Mapping[str, Any]]:
    tables = {name: dict(table) for name, table in layer.get("rules", {}).items()}
    for key, severity in (("error", "error"), ("ignore", "off")):
        for name in layer.get(key, ()):
            tables.setdefault(name, {})["severity"] = severity
    return tables


def _merge_rules(layers: list[Mapping[str, Mapping[str, Any]]]) -> dict[str, RuleSetting]:
    tables: dict[str, dict[str, Any]] = {}
    for layer in layers:
        # What a later layer says about a rule also replaces what earlier ones say about its causes.
        for name in tables.keys() & CAUSES.keys():
            for key in layer.get(CAUSES[name].rule, ()):
                tables[name].pop(key, None)
        for name, table in layer.items():
            tables.setdefault(name, {}).update(table)
    return {
        name: RuleSetting(
            table.pop("severity", None),
            table.pop("remedy", None),
            {key.replace("-", "_"): value for key, value in table.items()},
        )
        for name, table in tables.items()
    }
