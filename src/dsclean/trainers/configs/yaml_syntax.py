"""Parses a YAML config. Tags are kept as names, and nothing is built from them."""

from __future__ import annotations

import yaml

from dsclean.trainers.configs.nodes import UNKNOWN, Node, read_text, syntax_error

_STANDARD = "tag:yaml.org,2002:"
_PLAIN_TYPES = tuple(_STANDARD + name for name in ("int", "float", "bool", "null"))


def parse_yaml(path: str) -> Node:
    try:
        root = yaml.compose(read_text(path), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise syntax_error(path, line, "YAML", error.problem or "it does not parse") from None
    except yaml.YAMLError as error:
        raise syntax_error(path, None, "YAML", str(error).partition("\n")[0]) from None
    if root is None:
        return Node({}, path, None)
    if not isinstance(root, yaml.MappingNode):
        raise syntax_error(path, None, "YAML", "it must consist of lines such as key: value")
    found = _convert(root, path, None, {})
    found.line = None
    return found


def _convert(source: yaml.Node, path: str, line: int | None, done: dict[int, Node]) -> Node:
    """`line` is that of the key, which is where a user looks for a list or a dict."""
    if id(source) in done:
        return done[id(source)]
    tag = source.tag[1:] if source.tag.startswith("!") else ""
    if line is None or isinstance(source, yaml.ScalarNode):
        line = source.start_mark.line + 1
    node = done[id(source)] = Node(UNKNOWN, path, line, tag)
    if isinstance(source, yaml.SequenceNode):
        node.value = [_convert(item, path, None, done) for item in source.value]
    elif isinstance(source, yaml.MappingNode):
        values: dict[str, Node] = {}
        for key, value in source.value:
            own = _convert(value, path, key.start_mark.line + 1, done)
            if key.tag == _STANDARD + "merge":
                for part in own.value if isinstance(own.value, list) else [own]:
                    values = {**part.value, **values} if isinstance(part.value, dict) else values
            elif isinstance(key.value, str):
                values[key.value] = own
        node.value = values
    else:
        node.value = _scalar(source)
    return node


def _scalar(source: yaml.Node) -> object:
    if source.tag not in _PLAIN_TYPES:
        return source.value if "python/" not in source.tag else UNKNOWN
    try:
        return yaml.SafeLoader("").construct_object(source)
    except (ValueError, KeyError, IndexError, yaml.YAMLError):
        return UNKNOWN
