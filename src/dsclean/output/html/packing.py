"""Packs the pictures and the tables for the page's scripts, each within its share of the size."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from dsclean.output.html.items import Address
from dsclean.output.html.panels import Panel
from dsclean.output.html.privacy import Redact

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)


class Album:
    """Holds each distinct image once, however many cards show it."""

    def __init__(self, redact: Redact, number_of: Callable[[Address], int]) -> None:
        self.size = 0
        self._images: dict[str, int] = {}
        self._redact, self._number_of = redact, number_of

    def add(self, panels: Sequence[Panel], most_bytes: int) -> list[dict[str, Any]] | None:
        """Return the panels as picture.js takes them, or None if the album would get too large."""
        new: dict[str, int] = {}

        def number(jpeg: bytes) -> int:
            text = base64.b64encode(jpeg).decode()
            if text in self._images:
                return self._images[text]
            return new.setdefault(text, len(self._images) + len(new))

        described = []
        for panel in panels:
            near = panel.close_up
            described.append(
                {
                    "frame": panel.frame,
                    "image": number(panel.image) if panel.image else None,
                    "placeholder": panel.placeholder,
                    "title": self._redact(panel.title),
                    "caption": self._redact(panel.caption),
                    "boxes": panel.boxes,
                    "declared": panel.declared,
                    "closeUp": near and [number(near.jpeg), near.region, near.is_reduced],
                    "member": panel.member and self._number_of(panel.member),
                }
            )
        size = self.size + len(as_json([described, list(new)])) + 20
        if size > most_bytes:
            return None
        self.size = size
        self._images |= new
        return described

    @property
    def images(self) -> list[str]:
        return list(self._images)


def deflated(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode())).decode()


def as_json(value: object) -> str:
    """Return ASCII JSON with no "<", so that it cannot end the script element that holds it."""
    return _ENCODER.encode(value).replace("<", "\\u003c")
