"""A report's summary as a table, for notebooks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from dsclean.text.wording import printable

_COLUMNS = {"Rule": "left", "Severity": "left", "Findings": "right", "What it means": "left"}


def html_summary(
    verdict: str, lines: Iterable[str], rows: Sequence[Sequence[str]], notes: Iterable[str]
) -> str:
    """Return HTML with no colours of its own, so that it suits any theme."""
    parts = [f"<p><strong>{verdict}:</strong> {'<br>'.join(map(_text, lines))}</p>"]
    if rows:
        body = "".join(_row("td", *row) for row in rows)
        parts.append(f"<table><thead>{_row('th', *_COLUMNS)}</thead><tbody>{body}</tbody></table>")
    parts += [f"<p>{_text(note)}</p>" for note in notes]
    # The classes keep Jupyter from reading two dollar signs in a file name as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(cell: str, *texts: str) -> str:
    cells = (
        f'<{cell} style="text-align: {side}">{_text(text)}</{cell}>'
        for text, side in zip(texts, _COLUMNS.values(), strict=True)
    )
    return f"<tr>{''.join(cells)}</tr>"


def _text(text: str) -> str:
    return escape(printable(text))
