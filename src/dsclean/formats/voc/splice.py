"""Edits XML in place. Serialising a tree would change bytes that nobody edited."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from dsclean.formats.voc.xml import plain_tag
from dsclean.text.patterns import pattern

_TAG = pattern(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
_DEFAULT_NAMESPACE = pattern(rb"""\s+xmlns\s*=\s*(?:"[^"]*"|'[^']*')""")
_COMMENT = pattern(rb"<!--.*?-->|<\?.*?\?>", re.DOTALL)


@dataclass(slots=True)
class Node:
    tag: str
    name: bytes  # as written
    start: int
    inner_start: int
    inner_end: int = 0
    end: int = 0
    text: str = ""
    children: list[Node] = field(default_factory=list)

    def child(self, tag: str) -> Node | None:
        return next((child for child in self.children if child.tag == tag), None)


class Splicer:
    """Collects replacements of byte ranges in a well-formed UTF-8 document."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._splices: list[tuple[int, int, bytes]] = []
        self.nodes = _parse(data)  # in document order, so the root is first

    @property
    def splices(self) -> int:
        """How many replacements have been collected."""
        return len(self._splices)

    def set_text(self, node: Node, value: str, *, keep_padding: bool = True) -> None:
        """Replace a value. Keep the white space, comments and CDATA section around it."""
        new = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").encode()
        if node.inner_start == node.end:
            self._fill_empty(node, new)
            return
        inner = self._data[node.inner_start : node.inner_end]
        visible = _COMMENT.sub(lambda match: b" " * len(match[0]), inner)
        old = (node.text.strip() if keep_padding else node.text).encode()
        if visible.strip() == old or (
            visible.strip() == b"<![CDATA[%b]]>" % old and new == value.encode()
        ):
            start = node.inner_start + visible.find(
                old, visible.find(b"[CDATA[") + 7 if b"<" in visible else 0
            )
            self._splices.append((start, start + len(old), new))
        else:
            self._splices.append((node.inner_start, node.inner_end, new))

    def remove(self, node: Node) -> None:
        """Remove a node, and also its lines if nothing else is on them."""
        indent = self._indent(node)
        after = re.compile(rb"[ \t]*(?:\r\n|\r|\n)").match(self._data, node.end)
        if after and indent[:1] in (b"\r", b"\n"):
            self._splices.append((node.start - len(indent.lstrip(b"\r\n")), after.end(), b""))
        else:
            self._splices.append((node.start, node.end, b""))

    def add_first(self, parent: Node, markup: str) -> None:
        """Add a first child. It gets its own line if the other children have theirs."""
        if parent.inner_start == parent.end:
            self._fill_empty(parent, markup.encode())
            return
        indent = self._indent(parent.children[0]) if parent.children else b""
        self._splices.append((parent.inner_start, parent.inner_start, indent + markup.encode()))

    def add_after(self, sibling: Node, markup: str) -> None:
        self._splices.append((sibling.end, sibling.end, self._indent(sibling) + markup.encode()))

    def reorder(self, parent: Node, tags: tuple[str, ...]) -> None:
        """Put these children first. Do not combine this with other edits inside `parent`."""
        first = [node for tag in tags if (node := parent.child(tag))]
        wanted = first + [node for node in parent.children if all(node is not n for n in first)]
        for place, node in zip(parent.children, wanted, strict=True):
            if node is not place:
                self._splices.append((place.start, place.end, self._data[node.start : node.end]))

    def respell(self, node: Node) -> None:
        """Write a node's tag as `node.tag`, in no namespace. Do not combine with other edits."""
        opening = self._data[node.start : node.inner_start]
        rest = _DEFAULT_NAMESPACE.sub(b"", opening[1 + len(node.name) :])
        if (new := b"<%b%b" % (node.tag.encode(), rest)) != opening:
            self._splices.append((node.start, node.inner_start, new))
        if node.name != node.tag.encode() and node.end > node.inner_start:
            self._splices.append((node.inner_end, node.end, b"</%b>" % node.tag.encode()))

    def result(self) -> bytes:
        pieces, position = [], 0
        for start, end, new in sorted(self._splices, key=lambda splice: splice[:2]):
            if start >= position:  # otherwise it is inside something that was removed
                pieces += [self._data[position:start], new]
                position = end
        return b"".join([*pieces, self._data[position:]])

    def _fill_empty(self, node: Node, content: bytes) -> None:
        self._splices.append((node.end - 2, node.end, b">%b</%b>" % (content, node.name)))

    def _indent(self, node: Node) -> bytes:
        """Return the line end and the spaces before a node."""
        start = node.start
        while start and self._data[start - 1] in b" \t":
            start -= 1
        before = self._data[max(0, start - 2) : start]
        start -= 2 if before == b"\r\n" else before.endswith((b"\r", b"\n"))
        return self._data[start : node.start]


def _parse(data: bytes) -> list[Node]:
    parser = expat.ParserCreate("utf-8")
    nodes: list[Node] = []
    open_nodes: list[Node] = []

    def start(name: str, _attributes: object) -> None:
        tag = _TAG.match(data, parser.CurrentByteIndex)
        assert tag is not None
        node = Node(plain_tag(name), tag[1], tag.start(), tag.end())
        if open_nodes:
            open_nodes[-1].children.append(node)
        open_nodes.append(node)
        nodes.append(node)

    def end(_name: str) -> None:
        node = open_nodes.pop()
        if data[node.inner_start - 2 : node.inner_start] == b"/>":
            node.inner_end = node.end = node.inner_start
        else:
            node.inner_end = parser.CurrentByteIndex
            node.end = data.index(b">", node.inner_end) + 1

    def characters(content: str) -> None:
        if not open_nodes[-1].children:
            open_nodes[-1].text += content

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parser.Parse(data, True)
    return nodes
