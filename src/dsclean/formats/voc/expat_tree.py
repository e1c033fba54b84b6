"""Reads XML that libxml2 refuses and Python's ElementTree accepts.

Examples are a namespace that is not a valid URI, and an unknown XML version. Nearly every VOC
loader uses ElementTree, so its parser, expat, decides what is an error.
"""

from __future__ import annotations

from typing import Any
from xml.parsers import expat

from lxml import etree

from dsclean import limits

_LAST_LINE = 65_535  # the highest line number that lxml can be given


def parse_with_expat(data: bytes) -> etree._Element | None:
    """Return the root of a UTF-8 document, without attributes, or None if expat refuses it too."""
    parser, builder = expat.ParserCreate("utf-8", "}"), etree.TreeBuilder()
    open_tags: list[str] = []

    def start(name: str, _attributes: object) -> None:
        if len(open_tags) >= limits.XML_DEPTH:
            raise ValueError("too deep")
        namespace, _, tag = name.rpartition("}")
        open_tags.append(f"{{urn:other}}{tag}" if namespace else tag)  # lxml refuses a bad URI
        element: Any = builder.start(open_tags[-1], {})  # type: ignore[func-returns-value]
        element.sourceline = min(parser.CurrentLineNumber, _LAST_LINE)

    def refuse_entity(*_: object) -> None:
        raise ValueError("an entity that is not defined")

    parser.StartElementHandler, parser.CharacterDataHandler = start, builder.data
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, ValueError):
        return None
    return builder.close()
