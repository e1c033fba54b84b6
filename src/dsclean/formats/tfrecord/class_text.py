"""Decodes class texts, which are bytes in a shard and need not be UTF-8."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from dsclean.formats.shared.text_files import encoding_fault
from dsclean.formats.tfrecord.edits import RecodeTexts
from dsclean.formats.tfrecord.schema import as_text
from dsclean.model.faults import Fault
from dsclean.text.encodings import Decoded, decode
from dsclean.text.wording import quoted, short


@lru_cache(maxsize=4096)
def _decoded(value: bytes, encoding: str | None) -> Decoded | None:
    """Return None for UTF-8."""
    decoded = None if value.isascii() else decode(value, encoding)
    return decoded if decoded and decoded.encoding != "utf-8" else None


def text_of(value: bytes, encoding: str | None) -> str:
    """Return the text. Bytes stay escaped unless the user has named their encoding."""
    decoded = _decoded(value, encoding) if encoding else None
    return decoded.text if decoded and decoded.known and not decoded.guessed else as_text(value)


def legacy_texts(
    texts: Iterable[bytes], feature: str, path: str, encoding: str | None
) -> tuple[dict[bytes, str], Fault | None]:
    """Return how the texts that are not UTF-8 read, and one fault for all of them."""
    found = {value: own for value in texts if (own := _decoded(value, encoding))}
    if not found:
        return {}, None
    whole = decode(b"\n".join(found), encoding)
    if any(own.encoding != whole.encoding for own in found.values()):
        whole = Decoded(b"\n".join(found).decode("latin-1"), "latin-1", known=False)
    fault = encoding_fault(whole, path)
    fault.line, fault.values["fields"] = None, (feature,)
    if not whole.known:
        fault.message = f"{short(feature)} is not UTF-8 text; pass --encoding"
        return {}, fault
    readings = {value: own.text for value, own in found.items()}
    sample = quoted(next(iter(readings.values())))
    fault.message = f"{short(feature)} is {whole.encoding_name} ({sample}), not UTF-8"
    fault.edit = RecodeTexts(readings, old=whole.encoding_name, new="UTF-8")
    return readings, fault
