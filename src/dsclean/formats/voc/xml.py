"""Parses an XML file's bytes into a tree, safely and in any encoding."""

from __future__ import annotations

import codecs
import re
import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from dsclean import limits
from dsclean.formats.shared.text_files import encoding_fault, merge_fault, no_content_fault
from dsclean.formats.voc.edits import RespellTags
from dsclean.model.causes import Cause
from dsclean.model.edits import Recode
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.text.encodings import Decoded, decode
from dsclean.text.patterns import pattern
from dsclean.text.wording import short

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

DECLARED_ENCODING = pattern(r"""(\s*<\?xml[^>]*?encoding\s*=\s*["'])([^"']*)""")
_LOWER_CASE = bytes(range(ord("a"), ord("z") + 1))
_CAPITALS_AS_A = bytes.maketrans(_LOWER_CASE.upper(), b"A" * 26)
_TAGS_THAT_LOADERS_READ = frozenset(
    {"filename", "size", "width", "height", "object", "name", "bndbox", "difficult"}
    | {"xmin", "ymin", "xmax", "ymax"}
)
_local = threading.local()  # lxml's parsers must not be shared between threads


def decode_xml(data: bytes, settings: Settings) -> Decoded:
    declaration = DECLARED_ENCODING.match(data[:200].decode("latin-1"))
    declared = _codec(declaration[2]) if declaration else None
    if declared and declared.startswith(("utf", "ascii")):
        declared = None  # had it been right, it would not be needed as a fallback
    # Files that say GB2312 routinely hold GBK's further characters.
    return decode(
        data, settings.encoding or ("gb18030" if declared in ("gb2312", "gbk") else declared)
    )


def parse(data: bytes, path: str, settings: Settings, faults: list[Fault]) -> Element | None:
    """Return the root, with tags in lower case and without namespaces. Add to `faults`."""
    from lxml import etree

    if not data.isascii() or b"encoding" in data[:200] or b"\0" in data[:4]:
        decoded = decode_xml(data, settings)
        if fault := _encoding_fault(decoded, path):
            faults.append(fault)
        if not decoded.known:
            if b"<" not in data[:8]:
                faults[-1] = Fault("the file holds binary data, not XML", Cause.FILE_BINARY)
            return None
        data = decoded.text.encode()
    if b"<!ENTITY" in data:
        faults.append(
            Fault("the XML declares entities, which are never expanded", Cause.XML_ENTITY)
        )
        return None
    if not hasattr(_local, "parser"):
        _local.parser = etree.XMLParser(
            encoding="utf-8",
            resolve_entities=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            remove_blank_text=True,  # a quarter quicker
            collect_ids=False,
        )
    if b"\r" in data:  # libxml2 counts lines by LF alone
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        root: Element = etree.fromstring(data, _local.parser)
    except etree.XMLSyntaxError as error:
        from dsclean.formats.voc.expat_tree import parse_with_expat

        if (accepted := parse_with_expat(data)) is None:
            faults.append(_syntax_fault(data, str(error.msg), error.lineno))
            return None
        root = accepted
    if not data.isascii() and (fault := _name_fault(data)):
        faults.append(fault)
        return None
    if b"<!DOCTYPE" in data and next(root.iter(etree.Entity), None) is not None:
        faults.append(Fault("the XML uses entities, which are never expanded", Cause.XML_ENTITY))
        return None
    if b"xmlns" in data or b"<A" in data.translate(
        _CAPITALS_AS_A, _LOWER_CASE
    ):  # a capital in a tag
        _normalise_tags(root, faults)
    return root


def plain_tag(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2].lower()


def _syntax_fault(data: bytes, reason: str, line: int | None) -> Fault:
    if "Excessive depth" in reason:
        message = f"the XML is nested deeper than the limit of {limits.XML_DEPTH}"
        return Fault(message, Cause.LIMIT_EXCEEDED, line)
    if fault := no_content_fault(data) or merge_fault(data.decode(errors="replace"), None):
        return fault
    reason = re.sub(r",? line \d+, column \d+$", "", reason).strip()
    return Fault(f"the XML is malformed: {short(reason, 160)}", Cause.XML_MALFORMED, line)


def _name_fault(data: bytes) -> Fault | None:
    """Report a name that libxml2 allows and expat refuses. Loaders and our edits use expat."""
    from xml.parsers import expat

    try:
        expat.ParserCreate("utf-8").Parse(data, True)
    except expat.ExpatError as error:
        message = "a tag or attribute name has a character that Python's XML parser refuses"
        return Fault(message, Cause.XML_NAME_INVALID, error.lineno)
    return None


def _normalise_tags(root: Element, faults: list[Fault]) -> None:
    first = of_root = None
    for element in root.iter("*"):
        if (tag := plain_tag(str(element.tag))) != element.tag:
            if element is root and tag == "annotation":
                of_root = _spelling_fault(element, tag, Cause.ROOT_SPELLING)
            elif first is None and tag in _TAGS_THAT_LOADERS_READ:
                first = _spelling_fault(element, tag, Cause.TAG_SPELLING)
            if tag.isidentifier():
                element.tag = tag
    if fault := first or of_root:  # one repair corrects all tags
        faults.append(fault)


def _spelling_fault(element: Element, tag: str, cause: Cause) -> Fault:
    written = str(element.tag)
    how = "in a namespace" if "}" in written else f"written <{written}>"
    who = "the usual loaders" if cause is Cause.TAG_SPELLING else "this trainer"
    return Fault(
        f"<{tag}> is {how}, so {who} will not find it",
        cause,
        element.sourceline,
        edit=RespellTags(old=f"<{short(written)}>", new=f"<{tag}>"),
        does="corrects the tags",
        variant=tag,
    )


def _encoding_fault(decoded: Decoded, path: str) -> Fault | None:
    """Judged by Python's ElementTree, which nearly every VOC loader uses."""
    declaration = DECLARED_ENCODING.match(decoded.text)
    declared = declaration[2] if declaration else "utf-8"
    if decoded.encoding == "utf-8":
        if declared.lower() == "utf-8" or (decoded.text.isascii() and _expat_reads(declared)):
            return None
        edit = Recode("utf-8", old=f"declared {declared}", new="UTF-8")
        message = (
            f"the file is UTF-8 but declares {short(declared)}, so the usual loaders misread or "
            "refuse it"
        )
        return Fault(
            message, Cause.WRONG_DECLARATION, 1, edit=edit, does="corrects the declaration"
        )
    if _codec(declared) == _codec(decoded.encoding) and _expat_reads(declared):
        return None
    fault = encoding_fault(decoded, path)
    if decoded.encoding.startswith("utf-16") and (not declaration or "16" in declared):
        fault.message = "the file is UTF-16, which loaders that open it as text cannot read"
        fault.cause = Cause.XML_IN_UTF16
    return fault


def _codec(name: str) -> str | None:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        return None


@lru_cache(maxsize=64)
def _expat_reads(encoding: str) -> bool:
    from xml.parsers import expat

    try:
        expat.ParserCreate().Parse(
            f'<?xml version="1.0" encoding="{encoding}"?><a/>'.encode(), True
        )
    except (expat.ExpatError, ValueError, LookupError):
        return False
    return True
