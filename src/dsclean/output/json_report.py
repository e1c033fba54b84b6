"""Writes the JSON report one finding at a time, so that its text is never held whole."""

from __future__ import annotations

import json
from collections.abc import Iterator
from json.encoder import encode_basestring_ascii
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
    """`json.dumps` takes several times as long, and most values are simple."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if value is None or value == []:
        return "null" if value is None else "[]"
    return (
        json.dumps(value, indent=2).replace("\n", "\n      ")
        if isinstance(value, list)
        else json.dumps(value)
    )
