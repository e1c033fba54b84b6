"""Reads the files that a user names in the settings, such as a baseline or a profile."""

from __future__ import annotations

import os
from typing import Any

from dsclean import limits
from dsclean.errors import LimitError, UsageError
from dsclean.storage.local import LocalStore
from dsclean.text.encodings import decode


def read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_user_file(path).replace("\r\n", "\n").replace("\r", "\n"))
    except ValueError as error:  # also for a number with thousands of digits
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply to be a settings file") from None


def read_user_file(path: str, limit: int = limits.CONFIG_BYTES) -> str:
    """Return the text of a file that the user named, and detect its encoding."""
    try:
        decoded = decode(LocalStore(os.getcwd()).read(path, limit))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; check the path") from None
    except LimitError as error:
        raise UsageError(f"cannot read {path}: {error}") from None
    if not decoded.known:
        raise UsageError(f"{path} is in an encoding that cannot be detected; save it as UTF-8")
    return decoded.text
