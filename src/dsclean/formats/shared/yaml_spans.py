"""YAML as a tree of text with positions. No value is ever built, so nothing in it can run."""

from __future__ import annotations

import json
import re

import yaml

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.encodings import split_lines
from dsclean.text.wording import short

DEPTH = 64

_ANCHOR = re.compile(r"&\S+\s+")
_PLAIN = re.compile(r"(?:[^\W\d]|\.\.?/)[\w./-]*")
_NOT_TEXT = frozenset({"null", "true", "false", "yes", "no", "on", "off"})


def parse(content: str, path: str) -> yaml.MappingNode | Fault:
    """An alias stays a reference to one node, so a file of nested aliases stays small."""
    try:
        if fault := _refused(content, path):
            return fault
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark, problem = error.problem_mark, error.problem or "it is malformed"
        if "escape" in problem:
            problem += "; put a Windows path in single quotes"
        elif (at := content.find(":\xa0")) >= 0:
            line = len(split_lines(content[: at + 1]))
            problem += f"; line {line} has a non-breaking space after its colon"
        elif error.context and (start := error.context_mark):
            problem += f", {error.context} from line {start.line + 1}"
        return _unreadable(path, mark.line if mark else 0, mark.column if mark else 0, problem)
    except yaml.reader.ReaderError as error:
        lines = split_lines(content[: error.position + 1])
        return _unreadable(path, len(lines) - 1, len(lines[-1]) - 1, "a control character")
    except (ValueError, OverflowError):  # an escape past the end of Unicode
        return _unreadable(path, 0, 0, "an escape that names no character")
    if not isinstance(root, yaml.MappingNode):
        return _unreadable(path, 0, 0, "expected keys such as train, val and names")
    return root


def _refused(content: str, path: str) -> Fault | None:
    depth = 0
    for event in yaml.parse(content, yaml.SafeLoader):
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


def _unreadable(path: str, line: int, column: int, problem: str) -> Fault:
    message = f"the YAML does not parse at line {line + 1}, column {column + 1}: "
    return Fault(message + short(problem, 200), Cause.YAML_MALFORMED, line + 1, path)


def scalar(node: yaml.Node | None) -> str | None:
    """The text of a single value; None for null, a list or a map."""
    is_text = isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null")
    return str(node.value) if node and is_text else None


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def span(content: str, node: yaml.Node) -> tuple[int, int]:
    """Where a value is written, without its anchor, which aliases may need."""
    start, end = node.start_mark.index, node.end_mark.index
    anchor = _ANCHOR.match(content, start, end)
    return anchor.end() if anchor else start, start + len(content[start:end].rstrip())


def spelled(value: str, old: str) -> str:
    """`value` as YAML, in the quotes of the text that it replaces."""
    if old[:1] == "'":
        return "'" + value.replace("'", "''") + "'"
    if old[:1] != '"' and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    return json.dumps(value, ensure_ascii=False)


def removal(content: str, key: yaml.Node, value: yaml.Node, flow: bool) -> tuple[int, int, str]:
    """The splice that takes a key out and keeps its comment, or else makes its value empty."""
    start, (value_start, end) = key.start_mark.index, span(content, value)
    if value_start < start:  # an alias: the text is that of an earlier key
        alias = re.compile(r"\s*:\s*(\*[^\s,}]+)").match(content, key.end_mark.index)
        return (*alias.span(1), '""') if alias else (start, start, "")
    line_start = start - key.start_mark.column
    if flow or value_start != value.start_mark.index or content[line_start:start].strip():
        return value_start, end, '""'
    rest = re.compile(r"[ \t]*(\r\n|\r|\n|\Z)?").match(content, end)
    assert rest is not None
    return start if rest[1] is None else line_start, rest.end(), ""
