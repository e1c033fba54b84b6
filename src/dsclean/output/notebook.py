"""A report's summary as a table, for notebooks."""

from __future__ import annotations

from collections import Counter
from html import escape

from dsclean.report import Report, counts_line
from dsclean.rules import RULES
from dsclean.wording import printable

_COLUMNS = {"Rule": "left", "Severity": "left", "Findings": "right", "What it means": "left"}


def summary_table(report: Report) -> str:
    """With no colours of its own, so that it suits any theme."""
    quarantined = len(report.quarantined)
    unchanged = report.records - report.repaired - quarantined
    parts = [
        f"<p><strong>{'Passed' if report.ok else 'Failed'}:</strong> {counts_line(report)}.<br>"
        f"Cleaning keeps {unchanged:,} unchanged, repairs {report.repaired:,} "
        f"and quarantines {quarantined:,}.</p>"
    ]
    if counts := Counter((finding.rule, finding.severity) for finding in report.findings):
        rows = "".join(
            _row("td", rule, severity, f"{number:,}", RULES[rule].summary.replace("`", ""))
            for (rule, severity), number in counts.items()
        )
        parts.append(f"<table><thead>{_row('th', *_COLUMNS)}</thead><tbody>{rows}</tbody></table>")
    parts += [f"<p>{_text(sentence)}</p>" for sentence in [*report.skipped, *report.notices]]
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
