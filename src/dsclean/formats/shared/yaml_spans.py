"""Parses YAML into text with positions. It builds no value, so nothing in a file can run."""

from __future__ import annotations

import json
from bisect import bisect_right
from typing import Any

import yaml

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.encodings import split_lines
from dsclean.text.patterns import pattern
from dsclean.text.wording import short

DEPTH = 64

_ANCHOR = pattern(r"&\S+\s+")
_PLAIN = pattern(r"(?:[A-Za-z]:|\w[\w.-]*)?/[\w./-]*")
# Ultralytics removes these characters if a file does not parse with them.
_SPECIAL = pattern("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")


class Document:
    """A parsed file, whose top level is a map."""

    def __init__(self, content: str, root: yaml.MappingNode) -> None:
        self.content, self.root, self.values = content, root, _values_by_key(root)
        # The positions in the parsed text at which a special character was removed.
        self._removed = [m.start() - n for n, m in enumerate(_SPECIAL.finditer(content))]

    def span(self, node: yaml.Node) -> tuple[int, int]:
        """Return where a value is written, without its anchor, which aliases may need."""
        first, last = node.start_mark.index, node.end_mark.index - 1
        start = first + bisect_right(self._removed, first)
        end = last + bisect_right(self._removed, last) + 1
        anchor = _ANCHOR.match(self.content, start, end)
        return anchor.end() if anchor else start, start + len(self.content[start:end].rstrip())


def parse(content: str, path: str) -> Document | Fault:
    """Parse a file that either of PyYAML's parsers accepts, or return its fault.

    YOLOv5 uses the parser in Python. Ultralytics uses libyaml, which allows more tabs. An alias
    stays a reference to one node, so a file of nested aliases stays small.
    """
    plain, faults = _SPECIAL.sub("", content), []
    for loader in filter(None, (yaml.SafeLoader, getattr(yaml, "CSafeLoader", None))):
        root = _compose(plain, path, loader)
        if not isinstance(root, Fault):
            return Document(content, root)
        if root.cause is Cause.LIMIT_EXCEEDED:
            return root
        faults.append(root)
    return max(faults, key=lambda fault: fault.line or 0)  # the parser that came further


def _compose(content: str, path: str, loader: Any) -> yaml.MappingNode | Fault:
    try:
        if fault := _refused(content, path, loader):
            return fault
        root = yaml.compose(content, loader)
    except yaml.MarkedYAMLError as error:
        mark, problem = error.problem_mark, error.problem or "it is malformed"
        if "escape" in problem or "hexdecimal" in problem:
            problem += "; put a Windows path in single quotes"
        elif (at := content.find(":\xa0")) >= 0:
            line = len(split_lines(content[: at + 1]))
            problem += f"; line {line} has a non-breaking space after its colon"
        elif error.context and (start := error.context_mark):
            problem += f", {error.context} from line {start.line + 1}"
        return _unreadable(path, mark.line if mark else 0, mark.column if mark else 0, problem)
    except (ValueError, OverflowError):  # an escape past the end of Unicode
        return _unreadable(path, 0, 0, "an escape that names no character")
    if not isinstance(root, yaml.MappingNode):
        return _unreadable(path, 0, 0, "expected keys such as train, val and names")
    return root


def _refused(content: str, path: str, loader: Any) -> Fault | None:
    depth = 0
    for event in yaml.parse(content, loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        mark, tag = event.start_mark, getattr(event, "tag", None)
        assert mark is not None
        if depth > DEPTH:
            message = f"the YAML is nested deeper than the limit of {DEPTH} levels"
            return Fault(message, Cause.LIMIT_EXCEEDED, mark.line + 1, path)
        if tag not in (None, "!") and tag not in yaml.SafeLoader.yaml_constructors:
            return _unreadable(path, mark.line, mark.column, f"safe loaders refuse the tag {tag}")
    return None


def _values_by_key(root: yaml.MappingNode) -> dict[str, yaml.Node]:
    """Return the values of a map, and of the maps that it merges with `<<`. Each is read once."""
    values: dict[str, yaml.Node] = {}
    pending: list[yaml.Node] = [root]
    seen: set[int] = set()
    while pending:
        if id(node := pending.pop()) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            pending += reversed(node.value)
        elif isinstance(node, yaml.MappingNode):
            for key, value in {scalar(key) or "": value for key, value in node.value}.items():
                if key == "<<":
                    pending.append(value)
                else:
                    values.setdefault(key, value)
    return values


def _unreadable(path: str, line: int, column: int, problem: str) -> Fault:
    message = f"the YAML does not parse at line {line + 1}, column {column + 1}: "
    return Fault(message + short(problem, 200), Cause.YAML_MALFORMED, line + 1, path)


def scalar(node: yaml.Node | None) -> str | None:
    """Return the text of a single value, or None for null, a list or a map."""
    is_text = isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null")
    return str(node.value) if node and is_text else None


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def spelled(path: str, old: str) -> str:
    """Return a path as YAML, in the quotes of the text `old` that it replaces."""
    if old[:1] == "'" and path.isprintable():
        return "'" + path.replace("'", "''") + "'"
    if old[:1] != '"' and _PLAIN.fullmatch(path):
        return path
    return json.dumps(path, ensure_ascii=False)
