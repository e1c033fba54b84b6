"""The report for a person at a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from dsclean.model.findings import Finding
from dsclean.report import Report
from dsclean.rules import RULES
from dsclean.text.wording import count, printable

SHOWN_PER_RULE = 10
_COLOURS = {"error": "31", "warning": "33", "note": "36"}


def names_to_raise(rule: str, findings: list[Finding]) -> list[str]:
    """Return the rule's name, or only some of its causes if others would make `clean` refuse."""
    if not findings[0].path or not RULES[rule].remedies:
        return []
    causes = {finding.cause or rule for finding in findings}
    refused = {cause.public_name for cause in RULES[rule].refuses}
    return sorted(causes - refused) if causes & refused else [rule]


def _group(finding: Finding) -> tuple[str, str, object]:
    """A loader's crashes are listed by cause and line, so that a common one hides no other."""
    place = finding.cause, finding.exception, finding.path, finding.line
    return finding.severity, finding.rule, place if finding.rule == "loader-crash" else None


def finding_lines(report: Report, *, show_all: bool = False, colour: bool = False) -> Iterator[str]:
    listed = (finding for finding in report.findings if show_all or finding.severity != "note")
    for (severity, rule, _), group in groupby(listed, _group):
        findings = list(group)
        shown = findings if show_all else findings[:SHOWN_PER_RULE]
        for finding in shown:
            line, label = printable(str(finding)), f"{severity} {rule}"
            yield (
                line.replace(label, f"\x1b[1;{_COLOURS[severity]}m{label}\x1b[0m", 1)
                if colour
                else line
            )
        if rest := len(findings) - len(shown):
            yield f"  … and {rest:,} more {rule} (--all shows them)"
        if severity == "warning" and rule == "label-similar":
            yield "  clean renames a label that is under [rename] in dsclean.toml"
        elif severity == "warning" and (names := names_to_raise(rule, findings)):
            yield f"  clean leaves warnings alone, unless you pass --error {','.join(names)}"
        yield ""


def cleaning_words(report: Report) -> str:
    if not (report.repaired or report.quarantined):
        return "repair these files"
    return f"repair {count(report.repaired, 'record')} and quarantine {len(report.quarantined):,}"
