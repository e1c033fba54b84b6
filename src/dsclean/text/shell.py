"""Command lines that a user can paste into a shell."""

from __future__ import annotations

import os
import re

from dsclean.text.wording import printable


def command(*words: str) -> str:
    """Return a command line that can be pasted into this system's shell."""
    return " ".join(map(_windows_word if os.name == "nt" else _posix_word, words))


def _posix_word(word: str) -> str:
    import shlex

    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + "".join(_posix_byte(byte) for byte in os.fsencode(word)) + "'"


def _posix_byte(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and byte not in b"'\\!" else f"\\x{byte:02x}"


def _windows_word(word: str) -> str:
    if re.fullmatch(r"[\w./\\:=-]+", word):
        return word
    # No quoting of these characters is safe in both cmd and PowerShell.
    if re.search(r'["$`%!\u201c-\u201e]', word):
        return '"PATH"'
    # Backslashes before a quote count in pairs, and a single one would escape it.
    ending = word[len(word.rstrip("\\")) :]
    return f'"{word}{ending}"'
