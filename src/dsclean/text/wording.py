"""Small helpers for messages."""

from __future__ import annotations

from collections.abc import Iterable

from dsclean.text.patterns import pattern

# Control characters, line separators, and marks that reverse the direction of text.
_UNSAFE = pattern("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def count(number: int, noun: str, plural: str = "") -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + ('es' if noun.endswith(('x', 's')) else 's')}"


def number(value: float) -> str:
    """Format a coordinate with no needless digits."""
    return f"{value:.10g}"


def percent(part: float, whole: float) -> str:
    """Return the share as text. It says 0% or 100% only if that is exact."""
    share = 100 * part / whole if whole else 0
    if 0 < share < 0.1:
        return "<0.1%"
    return ">99.9%" if 99.9 < share < 100 else f"{round(share, 1):g}%"


def dimensions(width: float, height: float) -> str:
    return f"{number(width)}×{number(height)}"


def short(text: object, most: int = 80) -> str:
    written = str(text)
    return written if len(written) <= most else written[: most - 1] + "…"


def quoted(text: object) -> str:
    return f'"{short(text)}"'


def class_name(label: str) -> str:
    """Return a label for a table, with quotes only where spaces around it would not show."""
    return f'"{short(label, 60)}"' if label != label.strip() else short(label, 60) or "(no label)"


def some(names: Iterable[str], most: int = 3) -> str:
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def printable(text: str) -> str:
    """Escape the characters in a user's text that a terminal would obey."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""
