"""The top of the page: the verdict, what becomes of the records, and the counts by rule."""

from __future__ import annotations

from collections import Counter

from dsclean.output.html.markup import Html, bar, prose, severity_badge, tag
from dsclean.output.html.privacy import Redact
from dsclean.report import Report, counts_line, refusal
from dsclean.scanning.policy import ActiveRule
from dsclean.scanning.result import Scan
from dsclean.text.wording import count, percent

_MOST_NOTICES = 30
_REMEDIES = {
    "repair": "repairs",
    "drop-box": "drops the box",
    "quarantine": "quarantines",
    "leave-out": "leaves out",
}


def verdict(scan: Scan, cleaned: bool, redact: Redact) -> Html:
    report = scan.report
    refused = None if cleaned else refusal(report, scan.source.settings.max_quarantine)
    tone, mark, headline = _headline(report, cleaned)
    found = f"{'The source had' if cleaned else 'Found'} {counts_line(report)}."
    parts = [
        tag("h1", tag("span", mark, class_="mark", aria_hidden="true"), tag("span", headline)),
        tag("p", found, class_="lead"),
    ]
    if refused and report.errors:
        parts.append(tag("p", tag("strong", "Cleaning would be refused: "), redact(refused), "."))
    # If an error has no remedy, it is not known what happens to the records.
    if report.records and all(finding.remedy for finding in report.errors):
        parts.append(_fates(report, cleaned))
    sentences = [*report.skipped, *_sequences(scan), *report.notices][:_MOST_NOTICES]
    if sentences:
        parts.append(tag("ul", *(tag("li", redact(s)) for s in sentences), class_="notices"))
    return tag("section", *parts, id="verdict", class_=f"sheet {tone}")


def _headline(report: Report, cleaned: bool) -> tuple[str, str, str]:
    numbers = report.summary
    if cleaned:
        kept = report.records - numbers["quarantined"]
        return "good", "✓", f"Cleaned: {kept:,} of {count(report.records, 'record')} kept"
    if numbers["errors"]:
        return "error", "✕", f"Not ready for training: {count(numbers['errors'], 'error')}"
    if numbers["warnings"]:
        return "warning", "!", f"No errors, but {count(numbers['warnings'], 'warning')} to look at"
    return "good", "✓", "No errors in what was checked" if report.skipped else "Ready for training"


def _fates(report: Report, cleaned: bool) -> Html:
    quarantined = len(report.quarantined)
    numbers = {
        "kept": report.records - report.repaired - quarantined,
        "repaired": report.repaired,
        "quarantined": quarantined,
    }
    tiles = (
        tag(
            "div",
            tag("dt", "kept unchanged" if name == "kept" else name),
            tag("dd", tag("b", f"{number:,}"), " ", tag("span", percent(number, report.records))),
            class_=name,
        )
        for name, number in numbers.items()
    )
    return tag(
        "div",
        tag("h2", f"What cleaning {'did' if cleaned else 'would do'} to the records"),
        bar(report.records, **numbers),
        tag("dl", *tiles),
        class_="fates",
    )


def _sequences(scan: Scan) -> list[str]:
    """Return a sentence on why more is quarantined than the findings show, if that is so."""
    blamed = {evidence.key for evidence in scan.evidence}
    number = sum(
        outcome.quarantined and outcome.record.sequence is not None and key not in blamed
        for key, outcome in scan.outcomes.items()
    )
    if not number:
        return []
    frames = count(number, "frame")
    return [f"The quarantine includes {frames} with no fault, because it takes whole sequences."]


def with_thresholds(text: str, active: ActiveRule) -> Html:
    """Return a rule's documentation, with the current value after each setting that it names."""
    for name, value in active.options.items():
        if isinstance(value, int | float) and not isinstance(value, bool):
            setting = f"`{name.replace('_', '-')}`"
            text = text.replace(setting, f"{setting} ({value:,.10g})", 1)
    return prose(text)


def rule_table(scan: Scan) -> Html:
    report, rules = scan.report, scan.policy.rules
    remedies: dict[tuple[str, str], Counter[str | None]] = {}
    for finding in report.findings:
        remedies.setdefault((finding.severity, finding.rule), Counter())[finding.remedy] += 1
    rows = (
        tag(
            "tr",
            tag("td", severity_badge(severity)),
            tag("th", tag("a", rule, href=f"#{rule}"), scope="row"),
            tag("td", f"{own.total():,}", class_="number"),
            tag("td", _what_clean_does(own, severity), class_="remedy"),
            tag("td", _meaning(rules[rule]), class_="meaning"),
        )
        for (severity, rule), own in remedies.items()
    )
    head = tag(
        "tr",
        tag("th", "Severity"),
        tag("th", "Rule"),
        tag("th", "Count", class_="number"),
        tag("th", "Cleaning", class_="remedy"),
        tag("th", "What it means", class_="meaning"),
    )
    table = tag("table", tag("thead", head), tag("tbody", *rows))
    return tag("section", table, id="rules", class_="sheet", aria_label="Counts by rule")


def _meaning(active: ActiveRule) -> Html:
    return with_thresholds(active.rule.summary.partition(". ")[0].rstrip("."), active)


def _what_clean_does(remedies: Counter[str | None], severity: str) -> str:
    nothing = "refuses" if severity == "error" else "leaves alone"
    words = {_REMEDIES.get(remedy or "", nothing): n for remedy, n in remedies.most_common()}
    return ", ".join(f"{w} ({n:,})" if len(words) > 1 else w for w, n in words.items())
