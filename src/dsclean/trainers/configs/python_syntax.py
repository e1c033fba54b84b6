"""Reads a config in MMEngine's Python style, with its bases, by following its statements."""

from __future__ import annotations

import ast
import copy
import os
import warnings
from collections.abc import Iterator
from importlib.machinery import PathFinder

from dsclean.trainers.configs.nodes import (
    UNKNOWN,
    Node,
    base_path,
    merged,
    read_text,
    syntax_error,
)
from dsclean.trainers.configs.python_values import Variables

_BASE = "_base_"
_CHANGING = ("update", "merge", "pop", "append", "extend", "insert", "remove", "clear", "sort")


def parse_python(path: str, chain: tuple[str, ...] = ()) -> Node:
    try:
        with warnings.catch_warnings(action="ignore"):  # of the backslashes in Windows paths
            module = ast.parse(read_text(path))
    except (SyntaxError, ValueError, MemoryError) as error:
        line, problem = getattr(error, "lineno", None), getattr(error, "msg", str(error))
        raise syntax_error(path, line, "Python", problem) from None
    chain, variables = (*chain, path), Variables(path)
    base = Node({}, path, None)
    for statement in module.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="_base_")], value=value):
                base = variables.values[_BASE] = _bases(variables.evaluate(value), chain)
            case ast.With(items=[ast.withitem(ast.Call(ast.Name(id="read_base")))], body=body):
                for line in body:
                    base.is_open |= not _import_base(line, variables, chain)
            case _:
                _follow(statement, variables)
    own = {name: node for name, node in variables.values.items() if name != _BASE}
    return merged(base, Node(own, path, None))


def _bases(named: Node, chain: tuple[str, ...]) -> Node:
    found = Node({}, named.file, named.line)
    for node in named.value if isinstance(named.value, list) else [named]:
        if isinstance(node.value, str) and "::" in node.value:
            package, _, name = node.value.partition("::")
            node = Node(_in_package(package, ".mim", "configs", name), node.file, node.line)
        if node.value is UNKNOWN:
            found.is_open = True
            continue
        base = parse_python(base_path(node, chain), chain)
        # Two keys that share a dict in the base are separate for the config that inherits them.
        found.value |= {key: copy.deepcopy(own) for key, own in base.value.items()}
        found.is_open |= base.is_open
    return found


def _in_package(package: str, *names: str) -> object:
    """Return the path of a file in an installed package, which is not imported for this."""
    spec = PathFinder.find_spec(package) if package.isidentifier() else None
    folders = (spec and spec.submodule_search_locations) or ()
    return next(filter(os.path.isfile, (os.path.join(f, *names) for f in folders)), UNKNOWN)


def _import_base(statement: ast.stmt, variables: Variables, chain: tuple[str, ...]) -> bool:
    """Follow an import under `with read_base():`. Return False if its file is not known."""
    if not isinstance(statement, ast.ImportFrom) or not statement.module:
        return False
    package, *names = parts = f"{statement.module.replace('.', '/')}.py".split("/")
    path: object = "/".join([".."] * (statement.level - 1) + parts)
    if not statement.level and (path := _in_package(package, *names)) is UNKNOWN:
        return False
    base = parse_python(base_path(Node(path, variables.file, statement.lineno), chain), chain)
    for alias in statement.names:
        if alias.name == "*":
            variables.values |= base.value
        elif alias.name in base.value:
            variables.values[alias.asname or alias.name] = base.value[alias.name]
    return not base.is_open


def _follow(statement: ast.stmt, variables: Variables) -> None:
    match statement:
        case ast.Assign(targets=targets, value=value):
            _forget_changed(value, variables)
            node = variables.evaluate(value)
            for target in targets:
                _assign(target, node, variables)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            _assign(target, variables.evaluate(value), variables)
        case ast.ImportFrom(names=aliases):  # a class stands for its name, as in type=CocoDataset
            for alias in aliases:
                is_class = alias.name[0].isupper() and not alias.name.isupper()
                node = Node(alias.name if is_class else UNKNOWN, variables.file, statement.lineno)
                variables.values[alias.asname or alias.name] = node
        case ast.Expr(ast.Call(ast.Attribute(value=owner, attr="update" | "merge")) as call):
            _update(variables.evaluate(owner), variables.arguments(call))
        case ast.Delete(targets=targets) if all(isinstance(t, ast.Name) for t in targets):
            for target in targets:
                variables.values.pop(ast.unparse(target), None)
        case _:
            _forget_changed(statement, variables)


def _assign(target: ast.expr, node: Node, variables: Variables) -> None:
    match target:
        case ast.Name(id=name):
            variables.values[name] = node
        case ast.Attribute(value=owner, attr=name):
            _set(variables.evaluate(owner), name, node)
        case ast.Subscript(value=owner, slice=index):
            _set(variables.evaluate(owner), variables.evaluate(index).value, node)
        case ast.Tuple(elts=parts) if isinstance(node.value, list) and (
            len(parts) == len(node.value)
        ):
            for part, item in zip(parts, node.value, strict=True):
                _assign(part, item, variables)
        case _:
            _forget_changed(target, variables)


def _set(owner: Node, key: object, node: Node) -> None:
    if isinstance(owner.value, dict) and isinstance(key, str):
        owner.value[key] = node
    elif isinstance(owner.value, list) and isinstance(key, int) and abs(key) < len(owner.value):
        items: list[Node] = owner.value
        items[key] = node
    else:
        owner.value = UNKNOWN


def _update(owner: Node, new: Node) -> None:
    """MMEngine's dicts merge the dicts inside them too."""
    if isinstance(owner.value, dict):
        whole = merged(owner, new)
        owner.value, owner.is_open = whole.value, whole.is_open


def _forget_changed(source: ast.AST, variables: Variables) -> None:
    """Make unknown whatever this code may change, such as a loop, a branch or a method."""
    for changed in list(_changed(source)):
        if isinstance(changed, ast.Name) and not isinstance(changed.ctx, ast.Load):
            variables.values[changed.id] = Node(UNKNOWN, variables.file, changed.lineno)
        elif isinstance(changed, ast.Attribute | ast.Subscript) and not isinstance(
            changed.ctx, ast.Load
        ):
            _assign(changed, Node(UNKNOWN, variables.file, changed.lineno), variables)
        elif isinstance((node := variables.evaluate(changed)).value, dict | list):
            if node is variables.values.get(_BASE):
                node.value, node.is_open = {}, True
            else:
                node.value, node.file, node.line = UNKNOWN, variables.file, changed.lineno


def _changed(source: ast.AST) -> Iterator[ast.expr]:
    for part in ast.walk(source):
        match part:
            case ast.Name() | ast.Attribute() | ast.Subscript() if not isinstance(
                part.ctx, ast.Load
            ):
                yield part
            case ast.For(iter=items):
                yield from getattr(items, "elts", [items])
            case ast.Expr(ast.Call(func=called, args=arguments)) if ast.unparse(called) != "print":
                yield from arguments  # it is called only for what it changes
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _CHANGING:
                yield owner
