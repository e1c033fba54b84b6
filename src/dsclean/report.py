"""The result of a scan or a clean."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from dsclean.errors import DatasetError
from dsclean.model.findings import Finding
from dsclean.text.wording import count, printable

SCHEMA_VERSION = 1
_ERRORS_IN_EXCEPTION = 10


@dataclass(repr=False)
class Report:
    """What a scan found. From `clean`, it describes the source, and what was done about it."""

    format: str | None  # None if the hook saw no dataset, or several formats
    findings: list[Finding]  # errors first; within a rule, worst first
    quarantined: list[str]  # ids of the records that `clean` quarantines
    records: int
    boxes: int
    repaired: int = 0  # records that `clean` edits and keeps
    skipped: list[str] = field(default_factory=list)  # checks that could not run
    notices: list[str] = field(default_factory=list)
    root: str = ""  # the folder or URL that the findings' paths are relative to
    _failing: list[Finding] = field(default_factory=list)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def ok(self) -> bool:
        """Whether `dsclean scan` would exit with 0, given `strict` and `baseline`."""
        return not self._failing

    @property
    def summary(self) -> dict[str, int]:
        severities = Counter(finding.severity for finding in self.findings)
        return {
            "records": self.records,
            "boxes": self.boxes,
            "errors": severities["error"],
            "warnings": severities["warning"],
            "notes": severities["note"],
            "quarantined": len(self.quarantined),
            "repaired": self.repaired,
        }

    def raise_for_errors(self) -> None:
        """Raises DatasetError, which names the first few records, unless the report is `ok`."""
        if self.ok:
            return
        shown = [printable(str(finding)) for finding in self._failing[:_ERRORS_IN_EXCEPTION]]
        rest = len(self._failing) - len(shown)
        lines = [f"{counts_line(self)}:", *shown, *([f"… and {rest:,} more"] if rest else [])]
        raise DatasetError("\n".join(lines), self)

    def to_dict(self) -> dict[str, Any]:
        """As `--output-format json` prints it."""
        return {
            "schema_version": SCHEMA_VERSION,
            "format": self.format,
            "ok": self.ok,
            "summary": self.summary,
            "findings": [
                {
                    "rule": finding.rule,
                    "cause": finding.cause,
                    "severity": finding.severity,
                    "record": finding.record,
                    "path": finding.path,
                    "line": finding.line,
                    "message": finding.message,
                    "remedy": finding.remedy,
                    "related": list(finding.related),
                }
                for finding in self.findings
            ],
            "skipped": self.skipped,
            "notices": self.notices,
        }

    def _repr_html_(self) -> str:
        from dsclean.rules import RULES
        from dsclean.text.notebook import html_summary

        unchanged = self.records - self.repaired - len(self.quarantined)
        lines = [
            f"{counts_line(self)}.",
            f"Cleaning keeps {unchanged:,} unchanged, repairs {self.repaired:,} and quarantines "
            f"{len(self.quarantined):,}.",
        ]
        counts = Counter((finding.rule, finding.severity) for finding in self.findings)
        rows = [
            (rule, severity, f"{number:,}", RULES[rule].summary.replace("`", ""))
            for (rule, severity), number in counts.items()
        ]
        verdict = "Passed" if self.ok else "Failed"
        return html_summary(verdict, lines, rows, [*self.skipped, *self.notices])

    def __repr__(self) -> str:
        return f"<Report {self.format}: {counts_line(self)}, {len(self.quarantined):,} quarantined>"


def counts_line(report: Report) -> str:
    numbers = report.summary
    found = ", ".join(count(numbers[f"{word}s"], word) for word in ("error", "warning", "note"))
    return f"{found} in {count(report.records, 'record')} ({count(report.boxes, 'box')})"


def refusal(report: Report, max_quarantine: float) -> str | None:
    """Why `clean` would write nothing."""
    if stuck := [finding for finding in report.errors if finding.remedy is None]:
        others = f" (and {len(stuck) - 1:,} more)" if stuck[1:] else ""
        return f"this error has no safe remedy{others}: {stuck[0]}"
    quarantined = len(report.quarantined)
    if quarantined >= report.records:
        return "every record would be quarantined; see why with dsclean scan"
    if quarantined > max_quarantine * report.records:
        return (
            f"{quarantined:,} of {count(report.records, 'record')} would be quarantined, which "
            f"suggests one cause behind them; see dsclean scan, or raise --max-quarantine "
            f"(now {max_quarantine:g})"
        )
    return None
