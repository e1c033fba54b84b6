"""The filters, and a section for each rule that page.js fills with cards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from dsclean.output.html.contents import Contents
from dsclean.output.html.markup import Html, prose, severity_badge, tag
from dsclean.output.html.overview import with_thresholds
from dsclean.output.html.privacy import Redact
from dsclean.scanning.policy import ActiveRule
from dsclean.scanning.result import Scan
from dsclean.text.wording import count

_MOST_SPLITS = 50


def galleries(scan: Scan, contents: Contents, redact: Redact) -> Html:
    findings = scan.report.findings
    totals = Counter(finding.rule for finding in findings)
    severities: dict[str, list[str]] = {}
    for rule, severity in dict.fromkeys((f.rule, f.severity) for f in findings):
        severities.setdefault(rule, []).append(severity)
    splits = sorted({split for evidence in scan.evidence for split in evidence.splits})
    search = tag("input", name="search", type="search", placeholder="File or record name")
    filters = tag(
        "form",
        tag("label", tag("span", "Search"), search, class_="search"),
        _choice("Rule", "rule", totals),
        _choice("Severity", "severity", dict.fromkeys(finding.severity for finding in findings)),
        _choice("Split", "split", map(redact, splits[:_MOST_SPLITS])),
        _choice("Outcome", "fate", ("quarantined", "repaired", "kept")),
        tag("button", "Reset", type="reset"),
        id="filters",
        role="search",
        autocomplete="off",
    )
    return tag(
        "section",
        tag("h2", "Findings, worst first"),
        *_left_out(len(findings), contents),
        filters,
        tag(
            "p",
            "The galleries need JavaScript: open this file in a browser.",
            id="status",
            role="status",
        ),
        _legend(),
        _viewer(),
        *(
            _section(scan.policy.rules[rule], severities[rule], n, contents.listed[rule])
            for rule, n in totals.items()
        ),
        id="findings",
    )


def _choice(title: str, name: str, values: Iterable[str]) -> Html:
    options = [tag("option", value, value=value) for value in values]
    select = tag("select", tag("option", "any", value=""), *options, name=name)
    return tag("label", tag("span", title), select)


def _left_out(total: int, contents: Contents) -> list[Html]:
    sentences = []
    if unlisted := total - contents.listed.total():
        sentences.append(
            f"Left out to keep this page small: {unlisted:,} of {count(total, 'finding')}, which "
            "the filters and the search do not see. `--output-format json` lists them all."
        )
    if contents.unpictured:
        sentences.append(
            f"Pictures are for the worst of each rule, and were left out for "
            f"{count(contents.unpictured, 'finding')}."
        )
    return [tag("p", prose(" ".join(sentences)), id="left-out")] if sentences else []


def _legend() -> Html:
    keys = {"guilty": "✕ the box at fault", "repaired": "✓ after repair", "other": "other boxes"}
    return tag(
        "ul", *(tag("li", text, class_=name) for name, text in keys.items()), class_="legend"
    )


def _viewer() -> Html:
    close = tag("button", "Close", type="button")
    return tag("dialog", tag("header", tag("h4"), close), tag("div"), aria_label="Enlarged picture")


def _section(active: ActiveRule, severities: list[str], total: int, listed: int) -> Html:
    rule = active.rule.name
    number = count(total, "finding") + (f", the first {listed:,} listed" if listed < total else "")
    return tag(
        "section",
        tag(
            "header",
            tag("h3", rule),
            *map(severity_badge, severities),
            tag("span", number, class_="total"),
        ),
        tag("p", with_thresholds(active.rule.doc, active), class_="doc"),
        tag("div", class_="cards"),
        tag("button", type="button", class_="more", hidden=""),
        id=rule,
        class_="rule",
    )
