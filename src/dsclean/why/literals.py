"""Takes from a crash the paths, keys and numbers that can be looked up in a dataset."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.why.logs import readable
from dsclean.why.tracebacks import Trace


class BadByte(NamedTuple):
    encoding: str
    value: int
    position: int


class Literals(NamedTuple):
    files: tuple[str, ...] = ()  # that the errors name
    absent_files: tuple[str, ...] = ()  # that the program did not find
    key: str | None = None  # that a dict or a list lacked
    text: str | None = None  # that did not convert to a number
    limit: int | None = None  # the size of something that was too small
    bad_byte: BadByte | None = None


_ENDING = rf"(?:{paths.IMAGE_ENDING}|\.(?:xml|txt|json|ini|yaml|(?:tf)?records?))\b"
_FILE = pattern(rf"""['"]([^'"\n]{{1,400}}{_ENDING})['"]|([^\s'"\[(=]{{1,400}}{_ENDING})""")
_NOT_FOUND = pattern(
    r"(?i)no such file|not found|not exist|illegal (?:image|xml) file|can't open|missing path"
    r"|(?:cannot|couldn't|could not) (?:load|open|read|find)"
)
_NO_SUCH = pattern(r"""(?:No such file or directory|\w specified): u?['"](.+?)['"]""")
_KEY = pattern(
    r"""KeyError: (?:"\w+: )?(?:u?b?(['"])(.{1,200}?)\1|(?:np\.\w+\()?(-?\d+)\b)"""
    r"""|Error: (['"])(.{1,200}?)\4 is not in list"""
)
_TEXT = pattern(r"""(?:to float|with base 10): [ub]?(['"])(.{1,300}?)\1""")
_LIMIT = pattern(
    r"out of bounds for (?:axis|dimension) \d with size (\d+)"
    r"|from shape \(\d+,.*into shape \((\d+),"
)
_BAD_BYTE = pattern(r"'([\w-]+)' codec can't decode byte 0x(\w\w) in position (\d+)")
_SAME_IN_PYTHON = {"charmap": "cp1252"}  # the usual one; the message does not say which


def read_literals(trace: Trace) -> Literals:
    errors = "\n".join(trace.errors) or trace.text
    absent = [name for line in trace.text.splitlines()[::-1][:200] for name in _absent(line)]
    key, text, limit = _KEY.search(errors), _TEXT.search(errors), _LIMIT.search(errors)
    bad_byte = None
    if byte := _BAD_BYTE.search(errors):
        encoding = _SAME_IN_PYTHON.get(byte[1], byte[1])
        bad_byte = BadByte(encoding, int(byte[2], 16), int(byte[3][:18]))
    return Literals(
        files=tuple(dict.fromkeys(_files(errors))),
        absent_files=tuple(dict.fromkeys(absent)),
        key=_unescaped(key[2] or key[3] or key[5]) if key else None,
        text=_unescaped(text[2]).strip() if text else None,
        limit=int((limit[1] or limit[2])[:18]) if limit else None,
        bad_byte=bad_byte,
    )


def _files(text: str) -> list[str]:
    return [(quoted or bare).replace("\\\\", "\\") for quoted, bare in _FILE.findall(text)]


def _absent(line: str) -> list[str]:
    if exact := _NO_SUCH.search(line):
        return [exact[1].replace("\\\\", "\\").replace("\\ufeff", "\ufeff")]
    return _files(line) if _NOT_FOUND.search(line) else []


def _unescaped(key: str) -> str:
    """Undo the escapes in a printed text. Python 2 escapes every character that is not ASCII."""
    if re.search(r"\\[xutnr\\]", key):
        with suppress(UnicodeError):
            plain = codecs.decode(key.encode("latin-1", "backslashreplace"), "unicode_escape")
            return readable(plain) if key.isascii() and max(plain) <= "\xff" else plain
    return key
