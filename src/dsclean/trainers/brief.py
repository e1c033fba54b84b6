"""Reads built-in profiles without their prose and sources, from a form that is parsed already.

Every scan needs them, and parsing TOML would take a tenth of a short one. `make reference` writes
brief.json. A profile that has changed since then is parsed again, so the file is never wrong.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import cache
from typing import Any

import xxhash

from dsclean.storage.user_files import read_user_file

FILE = os.path.join(os.path.dirname(__file__), "brief.json")
_PROSE = ("says", "because", "source")


def read_brief(text: str) -> dict[str, Any]:
    """Return the content of a profile or a part, given its text. Do not change the result."""
    return _stored().get(_digest(text)) or _parse(text)


def brief_json(texts: Iterable[str]) -> str:
    """Return the content for `FILE`, with a line for each text."""
    lines = (f'"{_digest(text)}": {json.dumps(_parse(text))}' for text in texts)
    return "{\n" + ",\n".join(lines) + "\n}\n"


@cache
def _stored() -> dict[str, dict[str, Any]]:
    stored: dict[str, dict[str, Any]] = json.loads(read_user_file(FILE))
    return stored


def _digest(text: str) -> str:
    return xxhash.xxh3_64_hexdigest(text.replace("\r\n", "\n").encode())


def _parse(text: str) -> dict[str, Any]:
    import tomllib

    content = tomllib.loads(text)
    for table in (*content.get("facts", ()), *content.get("rules", {}).values()):
        for key in _PROSE:
            table.pop(key, None)
    return content
