"""Formats: a package each, which satisfies `base.Format` and is imported on first use."""

from __future__ import annotations

from importlib import import_module
from typing import cast

from dsclean.formats.base import Format
from dsclean.settings import FORMAT_NAMES


def load_format(name: str) -> Format:
    return cast(Format, import_module(f"dsclean.formats.{name}"))


def candidates(chosen: str | None) -> dict[str, Format]:
    return {name: load_format(name) for name in FORMAT_NAMES if chosen in (None, name)}
