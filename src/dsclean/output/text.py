"""The report for a person at a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from dsclean.model.findings import Finding
from dsclean.report import Report
from dsclean.rules import RULES
from dsclean.text.wording import count, printable

SHOWN_PER_RULE = 10
_EXAMPLES = 3  # of a cause that is summed up, if it has too many findings to list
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


def _lines_of_rule(findings: list[Finding], sums: dict[str, str], show_all: bool) -> Iterator[str]:
    """`sums` has the sentence that sums up each common cause."""
    severity, rule = findings[0].severity, findings[0].rule
    by_cause: dict[str, list[Finding]] = {"": []}  # rare causes first, or they look like examples
    for finding in findings:
        cause = finding.cause if finding.cause and finding.cause in sums else ""
        by_cause.setdefault(cause, []).append(finding)
    for cause, own in by_cause.items():
        if cause:
            yield f"{severity} {rule}: {sums[cause]}."
        most = _EXAMPLES if cause and len(own) > SHOWN_PER_RULE else SHOWN_PER_RULE
        shown = own if show_all else own[:most]
        yield from map(str, shown)
        if rest := len(own) - len(shown):
            yield f"  … and {rest:,} more {rule} (--all shows them)"


def finding_lines(report: Report, *, show_all: bool = False, colour: bool = False) -> Iterator[str]:
    listed = (finding for finding in report.findings if show_all or finding.severity != "note")
    for (severity, rule, _), group in groupby(listed, _group):
        findings, label = list(group), f"{severity} {rule}"
        coloured = f"\x1b[1;{_COLOURS[severity]}m{label}\x1b[0m" if colour else label
        sums = {c.cause: c.message for c in report.common_causes if c[:2] == (severity, rule)}
        for line in _lines_of_rule(findings, sums, show_all):
            yield printable(line).replace(label, coloured, 1)
        if severity == "warning" and rule == "label-similar":
            yield "  clean renames a label that is under [rename] in dsclean.toml"
        elif severity == "warning" and (names := names_to_raise(rule, findings)):
            yield f"  clean leaves warnings alone, unless you pass --error {','.join(names)}"
        yield ""


def cleaning_words(report: Report) -> str:
    if not (report.repaired or report.quarantined):
        return "repair these files"
    return f"repair {count(report.repaired, 'record')} and quarantine {len(report.quarantined):,}"


def cleaned_words(report: Report) -> str:
    """Say what `clean` or `fix` did. A repair of a whole file counts for no record."""
    quarantined = len(report.quarantined)
    kept = count(report.records - quarantined, "record")
    words = f"{kept} kept ({report.repaired:,} repaired), {quarantined:,} quarantined"
    if files := {f.path for f in report.findings if f.remedy == "repair" and f.record is None}:
        words += f", {count(len(files), 'file')} repaired as a whole"
    return words
