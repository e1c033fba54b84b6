"""Finds the videos, tracks and frames in one chunk, and the intact part of a damaged chunk."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean.formats.shared import json_spans
from dsclean.formats.siamban.chunks import Chunk
from dsclean.text.patterns import pattern

# Replaces the videos that follow, so that a chunk from the middle is a JSON text too.
_REST = b'"":0}'
# A box ends at its bracket, whatever it holds, so a bad value affects only one frame.
_FLAT_LIST = pattern(rb"\[[^][{}:]*+\]")
_LEVELS = 3


@dataclass(slots=True)
class Node:
    """A video, a track or a frame."""

    key: str
    key_start: int
    start: int  # of the value
    end: int
    children: list[Node] | None = None  # None for a frame, and for a value that is not an object


class Damage(NamedTuple):
    error: json_spans.JsonError
    lost: bytes  # the text after the last intact entry


@dataclass(slots=True)
class Outline:
    data: bytes  # the chunk as a JSON text of its own, closed after the last intact entry
    shift: int  # turns a position in `data` into one in the file
    videos: list[Node] = field(default_factory=list)
    damage: Damage | None = None


def outline_of(chunk: Chunk) -> Outline:
    opening = b"{" if chunk.offset else b""
    ending = b"" if chunk.last else _REST
    found = Outline(opening + chunk.text + ending, chunk.offset - len(opening))
    data, start = found.data, json_spans.skip_space(found.data)
    try:
        json_spans.require_end(data, _read_object(data, start, 0, found.videos))
    except json_spans.JsonError as error:
        text_end = len(data) - len(ending)
        cut, depth = _last_intact(found.videos, text_end) or (None, 0)
        gap = data[len(data[:text_end].rstrip()) : text_end]
        if cut is None:
            repaired = b"{" + (ending or b"}")
        else:
            repaired = data[:cut] + b"}" * depth + (b"," + gap + ending if ending else b"}\n")
        found = Outline(
            repaired, found.shift, [], Damage(error, data[cut or len(opening) : text_end])
        )
        _read_object(repaired, json_spans.skip_space(repaired), 0, found.videos)
    if ending:
        found.videos.pop()
    return found


def as_chunk_text(data: bytes, chunk: Chunk) -> bytes:
    """Remove the text that `outline_of` added around the chunk."""
    return data[bool(chunk.offset) : None if chunk.last else -len(_REST)]


def _read_object(data: bytes, start: int, depth: int, nodes: list[Node]) -> int:
    """Add an object's members to `nodes`, and return the object's end.

    After an error, `nodes` has all that came before it. A node that was not closed has no `end`.
    """

    def visit(key: str, value: int) -> int | None:
        if depth + 1 == _LEVELS:
            box = _FLAT_LIST.match(data, value)
            nodes.append(Node(key, 0, value, 0))
            return box.end() if box else None
        if data[value : value + 1] != b"{":
            nodes.append(Node(key, 0, value, 0))
            return None
        children: list[Node] = []
        nodes.append(Node(key, 0, value, 0, children))
        return _read_object(data, value, depth + 1, children)

    end = start + 1
    for member in json_spans.members(data, start, depth, visit):
        nodes[-1].key_start = member.key_start
        nodes[-1].end = end = member.end
    return json_spans.closed(data, end)


def _last_intact(nodes: list[Node], limit: int, depth: int = 0) -> tuple[int, int] | None:
    """Return the end of the last whole entry, and how many videos and tracks are open there."""
    for node in reversed(nodes):
        if 0 < node.end <= limit:
            return node.end, depth
        if found := _last_intact(node.children or [], limit, depth + 1):
            return found
    return None
