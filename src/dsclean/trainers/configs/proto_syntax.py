"""Parses protobuf's text format without a schema, so that the keys of any release are read."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted
from dsclean.trainers.configs.nodes import Node, read_text, syntax_error

_TOKEN = pattern(r"""#.*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.+-]+|\S""", re.ASCII)
_WORD = pattern(r"[\w.+-]+", re.ASCII)
_CLOSING = {"{": "}", "<": ">"}
_FLAGS = {"true": True, "True": True, "false": False, "False": False}


class _Token(NamedTuple):
    text: str  # empty at the end of the file
    line: int


def parse_proto(path: str) -> Node:
    """A key that is written several times gets a list."""
    lines = read_text(path).split("\n")
    tokens = [
        _Token(text, number)
        for number, line in enumerate(lines, 1)
        for text in _TOKEN.findall(line)
        if text[0] != "#"
    ]
    end = _Token("", tokens[-1].line if tokens else 1)
    return _message([end, *reversed(tokens)], path, None, "")


def _message(tokens: list[_Token], path: str, line: int | None, closing: str) -> Node:
    """`tokens` has the next token last."""
    fields: dict[str, list[Node]] = {}
    while (name := tokens.pop()).text != closing:
        if name.text in (",", ";"):
            continue
        if not name.text:
            raise syntax_error(path, line, "protobuf text", f"this block has no closing {closing}")
        if name.text == "[" and len(tokens) > 2 and tokens[-2].text == "]":  # an extension
            name, _ = tokens.pop(), tokens.pop()
        elif not name.text.isidentifier():
            raise _unexpected(name, path, "a key")
        if tokens[-1].text == ":":
            tokens.pop()
        elif tokens[-1].text not in ("{", "<", "["):
            raise _unexpected(tokens[-1], path, f"a colon after {name.text}")
        fields.setdefault(name.text, []).extend(_values(tokens, path))
    values = {
        key: own[0] if len(own) == 1 else Node(own, path, own[0].line)
        for key, own in fields.items()
        if own
    }
    return Node(values, path, line)


def _values(tokens: list[_Token], path: str) -> list[Node]:
    text, line = token = tokens.pop()
    if text in _CLOSING:
        return [_message(tokens, path, line, _CLOSING[text])]
    if text == "[":
        items = []
        while tokens[-1].text != "]":
            items += _values(tokens, path)
            if tokens[-1].text == ",":
                tokens.pop()
        tokens.pop()
        return items
    if _is_string(text):
        whole = text[1:-1]
        while _is_string(tokens[-1].text):
            whole += tokens.pop().text[1:-1]
        return [Node(re.sub(r"""\\([\\"'])""", r"\1", whole), path, line)]
    if not _WORD.fullmatch(text):
        raise _unexpected(token, path, "a value")
    for convert in (int, float):
        with suppress(ValueError):
            return [Node(convert(text), path, line)]
    return [Node(_FLAGS.get(text, text), path, line)]


def _is_string(text: str) -> bool:
    return len(text) > 1 and text[0] in "\"'"


def _unexpected(token: _Token, path: str, wanted: str) -> Exception:
    found = quoted(token.text) if token.text else "the end of the file"
    if token.text in ("\u2018", "\u2019", "\u201c", "\u201d"):
        found += "; use straight quotes"
    return syntax_error(path, token.line, "protobuf text", f"expected {wanted}, but found {found}")
