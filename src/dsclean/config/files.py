"""Finding and reading settings files."""

from __future__ import annotations

import os
from typing import Any

from dsclean.config.fields import check_settings
from dsclean.errors import UsageError
from dsclean.storage import is_url, plain_location
from dsclean.storage.long_paths import system_path
from dsclean.storage.user_files import read_toml, read_user_file


def find_config(location: str) -> str | None:
    """Return the nearest settings file above the dataset, or above the working directory."""
    location = plain_location(location)
    starts = [os.getcwd()] if is_url(location) else [os.path.abspath(location), os.getcwd()]
    for folder in starts:
        while True:
            own, shared = (os.path.join(folder, n) for n in ("dsclean.toml", "pyproject.toml"))
            if os.path.isfile(system_path(own)):
                return own
            if os.path.isfile(system_path(shared)) and _has_our_table(shared):
                return shared
            folder, below = os.path.dirname(folder), folder
            if folder == below:
                break
    return None


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    path = plain_location(os.fspath(path))
    table = read_toml(path)
    if (ours := _our_table(table)) is not None or os.path.basename(path) == "pyproject.toml":
        table = ours or {}
    return check_settings(table, f"{path}: ", os.path.dirname(os.path.abspath(path)))


def _has_our_table(pyproject: str) -> bool:
    """Whether the file has [tool.dsclean]. A broken one is an error only if it names dsclean."""
    try:
        if "dsclean" not in read_user_file(pyproject):
            return False
    except UsageError:
        return False
    return _our_table(read_toml(pyproject)) is not None


def _our_table(document: dict[str, Any]) -> dict[str, Any] | None:
    tools = document.get("tool")
    ours = tools.get("dsclean") if isinstance(tools, dict) else None
    return ours if isinstance(ours, dict) else None
