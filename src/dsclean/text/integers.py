"""Judges numbers as the loaders that call `int()` on their text do."""

from __future__ import annotations


def int_accepts(text: str | None) -> bool:
    """True for "+200" and " 200", but not for "200.0"."""
    try:
        int(text or "")
    except ValueError:
        return False
    return True
