"""Paths of more than 260 characters, which Windows takes for missing unless they have a prefix."""

from __future__ import annotations

import os

_PREFIX, _SHARE_PREFIX = "\\\\?\\", "\\\\?\\UNC\\"
# A new folder's path may have 247 characters. Callers may add a name of their own, too.
_LONGEST_PLAIN = 200


def system_path(path: str) -> str:
    """Return an absolute path as it must be passed to the system. It is not for messages."""
    if os.name == "nt" and (len(path) > _LONGEST_PLAIN or path.startswith(_PREFIX)):
        return unlimited(path)
    return path


def unlimited(path: str) -> str:
    """Return a spelling of the path to which names of any length can be joined."""
    if os.name != "nt":
        return path
    # With the prefix, Windows no longer understands `/` and `..`.
    path = os.path.abspath(without_prefix(path))
    return _SHARE_PREFIX + path[2:] if path.startswith("\\\\") else _PREFIX + path


def without_prefix(path: str) -> str:
    if os.name != "nt":
        return path
    if path.startswith(_SHARE_PREFIX):
        return "\\\\" + path.removeprefix(_SHARE_PREFIX)
    return path.removeprefix(_PREFIX) if path[5:6] == ":" else path
