"""Makes the splices that change or add a top-level key of a YAML file."""

from __future__ import annotations

from yaml import Node

from dsclean.formats.shared.yaml_spans import Document, scalar
from dsclean.formats.yolo.edits import Splice


def replaced(document: Document, node: Node, text: str) -> Splice:
    return Splice(*document.span(node), text)


def key_node(document: Document, key: str) -> Node | None:
    """Return None also for a key that is merged in from another map."""
    return next((own for own, _ in reversed(document.root.value) if scalar(own) == key), None)


def with_key(document: Document, key: str, text: str, place: str | None = None) -> Splice | None:
    """Give a key that is absent or empty a value. Return None if its value is an alias."""
    if own := key_node(document, key):
        start, key_end = document.span(own)
        end = document.span(document.values[key])[1]
        return Splice(start, end, f"{key}: {text}", place) if end >= key_end else None
    first = document.root.value[0][0]
    start = document.span(first)[0]
    line_end = "\r\n" if "\r\n" in document.content else "\n"
    after = ", " if document.root.flow_style else line_end + " " * first.start_mark.column
    return Splice(start, start, f"{key}: {text}", place, after)
