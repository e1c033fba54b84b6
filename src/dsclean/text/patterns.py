"""Regular expressions that are compiled on first use.

A run uses few of the patterns that it imports, and compiling them all would take a tenth of the
hook's time.
"""

from __future__ import annotations

import re
import sys
from typing import Any, AnyStr, cast

# After a repeat of `(?:…)*+` has failed half way, these versions go on from the wrong place.
_MISMATCHES_POSSESSIVE_GROUPS = sys.version_info < (3, 11, 5)
# An escape, a set of characters, or a bracket with the possessive quantifier that may follow it.
_TOKEN = r"(?s)\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\(|\)((?:[*+?]|\{[\d,]+\})\+)?"


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        source = self.pattern
        if _MISMATCHES_POSSESSIVE_GROUPS:
            source = with_atomic_repeats(source)
        method = getattr(re.compile(source, self._flags), name)
        setattr(self, name, method)  # so that later calls do not come here
        return method


def pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`. Call the result's methods, and do not pass it to functions of `re`.

    A pattern with a possessive group must be made here, so that it is right on every Python.
    """
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))


def with_atomic_repeats(source: str | bytes) -> str | bytes:
    """Write each `(…)*+` as `(?>(…))*+`, which means the same, and which no Python mismatches."""
    text = source if isinstance(source, str) else source.decode("latin-1")
    opened: list[int] = []
    additions: list[tuple[int, str]] = []
    for token in re.finditer(_TOKEN, text):
        if token[0] == "(":
            opened.append(token.start())
        elif token[0][0] == ")" and opened:
            start = opened.pop()
            if token[1]:
                additions += [(start, "(?>"), (token.start(), ")")]
    for place, addition in sorted(additions, reverse=True):
        text = text[:place] + addition + text[place:]
    return text if isinstance(source, str) else text.encode("latin-1")
