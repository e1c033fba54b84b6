"""The crash signatures, as read from signatures.toml, which explains their keys."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple


class Signature(NamedTuple):
    name: str
    title: str
    example: str
    cues: Sequence[str]
    pattern: re.Pattern[str]
    means: str
    advice: str = ""
    near: str = ""
    kind: str = "crash"
    follows: Sequence[str] = ()
    verdict: str = "data"
    cleared: str = "unknown"
    inquiry: str = "findings"
    looks_for: str = ""
    rules: Sequence[str] = ()
    only: Mapping[str, Mapping[str, Sequence[object]]] = {}
    formats: Mapping[str, str] = {}
    options: Mapping[str, Mapping[str, Any]] = {}
    rule_out: Sequence[str] = ()
    images: str = "none"
    setup: str = ""
    setup_means: str = ""
    for_trainer: Mapping[str, str] = {}


@cache
def load_signatures() -> tuple[Signature, ...]:
    with open(os.path.join(os.path.dirname(__file__), "signatures.toml"), "rb") as file:
        entries = tomllib.load(file)
    return tuple(_signature(name, entry) for name, entry in entries.items())


def _signature(name: str, entry: dict[str, Any]) -> Signature:
    # PowerShell wraps long lines, so a space in a message may have become a line break.
    entry["pattern"] = re.compile(entry["pattern"].replace(" ", r"\s+"), re.ASCII)
    return Signature(name, **{key.replace("-", "_"): value for key, value in entry.items()})
