"""Writes the JSON report one finding at a time, so that its text is never held whole."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from dsclean.report import Report, lazy_document


def json_lines(report: Report) -> Iterator[str]:
    """Yield the lines of `json.dumps(report.to_dict(), indent=2)`, several at a time."""
    document = lazy_document(report)
    findings = document.pop("findings")
    opening = json.dumps({**document, "findings": []}, indent=2)
    if not report.findings:
        yield opening
        return
    yield opening.removesuffix("]\n}")
    for number, finding in enumerate(findings, 1):
        members = ",\n".join([f'      "{key}": {_value(own)}' for key, own in finding.items()])
        yield f"    {{\n{members}\n    }}{',' if number < len(report.findings) else ''}"
    yield "  ]\n}"


def _value(value: Any) -> str:
    """`json` is several times slower with `indent`, and most values need none."""
    if isinstance(value, list) and value:
        return json.dumps(value, indent=2).replace("\n", "\n      ")
    return json.dumps(value)
