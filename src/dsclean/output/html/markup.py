"""Builds HTML. Every string is escaped, unless this module made it."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from dsclean.text.wording import printable

_MARKS = {"error": "✕", "warning": "▲", "note": "●"}


class Html(str):
    """A string that is already markup, and so is not escaped again."""


def tag(element: str, /, *children: str, **attributes: object) -> Html:
    """Return an element. The keyword `class_` gives `class`, and `aria_label` `aria-label`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(str(value)))}"'
        for key, value in attributes.items()
    )
    if element in ("input", "meta", "link"):
        return Html(f"<{element}{written}>")
    return Html(f"<{element}{written}>{joined(children)}</{element}>")


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(p if isinstance(p, Html) else escape(printable(p)) for p in parts))


def prose(text: str) -> Html:
    """Return a rule's documentation as HTML. Backticks mark code."""
    pieces = text.replace("\n", " ").split("`")
    return joined(tag("code", piece) if index % 2 else piece for index, piece in enumerate(pieces))


def severity_badge(severity: str) -> Html:
    mark = tag("span", _MARKS[severity], aria_hidden="true")
    return tag("span", mark, f" {severity}", class_=f"badge {severity}")


def bar(whole: float, **parts: float) -> Html:
    """Return a bar with these parts side by side. Each part's name is its CSS class.

    It is SVG, because the page's security policy does not allow inline styles.
    """
    # The smallest part stays visible.
    widths = {name: max(100 * value / whole, 0.8) for name, value in parts.items() if value > 0}
    squeeze = min(1, 100 / (sum(widths.values()) or 1))
    shapes, left = [], 0.0
    for name, width in widths.items():
        place = {"x": f"{left:.2f}%", "width": f"{width * squeeze:.2f}%", "height": "100%"}
        shapes.append(tag("rect", class_=name, **place))
        left += width * squeeze
    return tag("svg", *shapes, class_="bar", aria_hidden="true")
