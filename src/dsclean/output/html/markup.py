"""The template engine, and the few functions that the templates call."""

from __future__ import annotations

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dsclean.text.wording import count, percent, printable


@cache
def templates() -> Environment:
    """Every value is escaped, unless it is `Markup`."""
    engine = Environment(
        loader=PackageLoader("dsclean.output.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    engine.filters |= {"counted": count, "percent_of": percent, "prose": _prose, "number": _number}
    engine.globals["bar_parts"] = _bar_parts
    return engine


def _printable(value: object) -> object:
    return printable(value) if type(value) is str else value


def _number(value: int | str) -> str:
    return value if isinstance(value, str) else f"{value:,}"


def _prose(text: str) -> Markup:
    """Return a rule's documentation as HTML. Backticks mark code."""
    pieces = printable(text.replace("\n", " ")).split("`")
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if index % 2 else p for index, p in enumerate(pieces))


def _bar_parts(whole: float, parts: dict[str, float]) -> list[tuple[str, str, str]]:
    """Return the name, the start and the width of each part of a bar."""
    # The smallest part stays visible.
    widths = {name: max(100 * value / whole, 0.8) for name, value in parts.items() if value > 0}
    squeeze = min(1, 100 / (sum(widths.values()) or 1))
    placed, left = [], 0.0
    for name, width in widths.items():
        placed.append((name, f"{left:.2f}%", f"{width * squeeze:.2f}%"))
        left += width * squeeze
    return placed
