"""Annotation files made of lines, and the faults that any of them can have."""

from __future__ import annotations

import re
from math import nan
from typing import NamedTuple

from dsclean import limits, text
from dsclean.errors import LimitError
from dsclean.model import Edit, Fault
from dsclean.settings import Settings
from dsclean.storage import Store
from dsclean.wording import quoted

ABSENT = "the file does not exist"


class TextFile(NamedTuple):
    decoded: text.Decoded
    lines: list[str]  # with their ends, so that joining them gives the file back
    faults: list[Fault]
    readable: bool = True  # if not, there are no lines, and `faults` says why


def read_text(
    store: Store, path: str, settings: Settings, limit: int = limits.TEXT_FILE_BYTES
) -> TextFile:
    data = read_or_fault(store, path, limit)
    if isinstance(data, Fault):
        return TextFile(text.Decoded(""), [], [data], False)
    decoded = text.decode(data, settings.encoding)
    lines = text.split_lines(decoded.text)
    if len(data) > limits.LINE_CHARACTERS and max(map(len, lines)) > limits.LINE_CHARACTERS:
        line = next(n for n, line in enumerate(lines, 1) if len(line) > limits.LINE_CHARACTERS)
        message = f"the line is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
        return TextFile(decoded, [], [Fault(message, "limit-exceeded", line, path)], False)
    return TextFile(decoded, lines, [] if decoded.is_plain else [encoding_fault(decoded, path)])


def read_or_fault(store: Store, path: str, limit: int) -> bytes | Fault:
    try:
        return store.read(path, limit)
    except FileNotFoundError:
        return Fault(ABSENT, "file-unreadable", path=path)
    except OSError as error:
        return Fault(f"the file cannot be read: {error.strerror}", "file-unreadable", path=path)
    except LimitError as error:
        return Fault(f"the file is not read: {error}", "limit-exceeded", path=path)


def sniff(store: Store, path: str, size: int = 4096) -> str:
    """The start of a file as text, for detection. Empty if it cannot be read."""
    try:
        head = store.head(path, size)
    except OSError:
        return ""
    # The cut may fall inside a character.
    tries = (text.decode(head[: len(head) - cut]) for cut in range(4 if len(head) == size else 1))
    return next((t.text for t in tries if t.encoding.startswith("utf")), text.decode(head).text)


def encoding_fault(decoded: text.Decoded, path: str) -> Fault:
    """For a file that is not plain UTF-8."""
    fault = Fault("", "annotation-encoding", path=path)
    odd = re.search(r"[^\0-\x7f]+", decoded.text)
    if odd and not decoded.bom:
        fault.line = len(text.split_lines(decoded.text[: odd.end()]))
    if not decoded.certain:
        fault.message = "the file is not UTF-8 and its encoding cannot be told; pass --encoding"
        return fault
    if decoded.encoding == "utf-8":
        fault.message = "the file starts with a byte order mark, which many loaders take for text"
        fault.severity, fault.does, old = "warning", "removes it", "UTF-8 with a byte order mark"
    else:
        old, sample = decoded.encoding_name, f" ({quoted(odd[0])})" if odd else ""
        fault.message = f"the file is {old}{sample}, which the usual loaders cannot read"
        if odd and not decoded.encoding.startswith("utf"):
            fault.message += " (if that text looks wrong, pass --encoding)"
        fault.does = "saves it as UTF-8"
    fault.edit = Edit("recode", value=decoded.encoding, old=old, new="UTF-8")
    return fault


def to_number(written: str | None) -> float:
    """As Python's loaders read it; NaN for what is no number."""
    try:
        return float(written or "")
    except ValueError:
        return nan
