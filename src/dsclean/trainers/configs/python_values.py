"""Works out the value of a Python expression from its syntax. Nothing is ever run."""

from __future__ import annotations

import ast
import operator
import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from dsclean.trainers.configs.nodes import UNKNOWN, Node

_LONGEST = 100_000  # items of a list, or characters
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_JOINS = ("os.path.join", "osp.join", "path.join")


@dataclass(slots=True)
class Variables:
    file: str
    values: dict[str, Node] = field(default_factory=dict)

    def evaluate(self, source: ast.expr) -> Node:
        """A variable gives its own node, so its value keeps the line where it is written."""
        found = self._value(source)
        return found if isinstance(found, Node) else Node(found, self.file, source.lineno)

    def _value(self, source: ast.expr) -> Any:
        match source:
            case ast.Constant(value=str(text)) if "{{" in text:
                return UNKNOWN  # MMEngine fills it in, as from the environment
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return self.values.get(name, UNKNOWN)
            case ast.Set(elts=[ast.Set(elts=[inner])]):  # {{_base_.name}}
                return self.evaluate(inner)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return self._list(items)
            case ast.Dict(keys=keys, values=values):
                names = [key and self.evaluate(key).value for key in keys]
                return self._dict(source, list(zip(names, values, strict=True)))
            case ast.Attribute(value=owner, attr=name):
                return _item(self.evaluate(owner).value, name)
            case ast.Subscript(value=owner, slice=index):
                return _item(self.evaluate(owner).value, self.evaluate(index).value)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _calculate(ast.Sub(), 0, self.evaluate(operand).value)
            case ast.BinOp(left=left, op=op, right=right):
                return _calculate(op, self.evaluate(left).value, self.evaluate(right).value)
            case ast.JoinedStr(values=parts):
                return self._text(parts)
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                return self.evaluate(inner)
            case ast.Call():
                return self._call(source)
        return UNKNOWN

    def _list(self, items: list[ast.expr]) -> Any:
        found: list[Node] = []
        for item in items:
            if not isinstance(item, ast.Starred):
                found.append(self.evaluate(item))
            elif isinstance(inner := self.evaluate(item.value).value, list):
                found += inner
            else:
                return UNKNOWN
        return found if len(found) <= _LONGEST else UNKNOWN

    def _dict(self, source: ast.expr, pairs: list[tuple[Any, ast.expr]]) -> Node:
        """A key of None stands for `**`."""
        found = Node({}, self.file, source.lineno)
        for key, value in pairs:
            node = self.evaluate(value)
            if key is None and isinstance(node.value, dict):
                found.value |= node.value
                found.is_open |= node.is_open
            elif isinstance(key, str | int):
                found.value[str(key)] = node
            else:
                found.is_open = True
        return found

    def arguments(self, call: ast.Call) -> Node:
        """Return the dict that `dict` would make of a call's arguments."""
        pairs: list[tuple[Any, ast.expr]] = [(None, argument) for argument in call.args]
        return self._dict(call, pairs + [(k.arg, k.value) for k in call.keywords])

    def _text(self, parts: list[ast.expr]) -> Any:
        values = [self.evaluate(part).value for part in parts]
        if not all(type(value) in (str, int) for value in values):
            return UNKNOWN
        text = "".join(map(str, values))
        return text if len(text) <= _LONGEST else UNKNOWN

    def _call(self, call: ast.Call) -> Any:
        name = ast.unparse(call.func)
        if name == "dict":
            return self.arguments(call)
        values = [self.evaluate(argument).value for argument in call.args]
        match name, values:
            case "len", [list(items)]:
                return len(items)
            case "list" | "tuple", [list(items)]:
                return list(items)
        if name in _JOINS and values and all(isinstance(value, str) for value in values):
            return posixpath.join(*values)[:_LONGEST]
        return UNKNOWN


def _item(owner: Any, key: Any) -> Any:
    if isinstance(owner, dict) and isinstance(key, str | int):
        return owner.get(str(key), UNKNOWN)
    if isinstance(owner, list) and isinstance(key, int) and -len(owner) <= key < len(owner):
        return owner[key]
    return UNKNOWN


def _calculate(op: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(op, ast.Add) and type(left) is type(right) and isinstance(left, str | list):
        return left + right if len(left) + len(right) <= _LONGEST else UNKNOWN
    if all(type(value) in (int, float) and abs(value) < 1e12 for value in (left, right)):
        with suppress(KeyError, ArithmeticError):
            return _ARITHMETIC[type(op)](left, right)
    return UNKNOWN
