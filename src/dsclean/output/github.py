"""Findings as GitHub Actions workflow commands, which show as annotations on a pull request."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.output.changed_first import changed_first
from dsclean.report import Report, counts_line
from dsclean.storage import paths
from dsclean.text.wording import printable


def annotation_lines(report: Report, root: str) -> Iterator[str]:
    """Yield the lines to print. `root` is the dataset's folder within the repository.

    Notes are only counted. GitHub shows ten errors of a step, so changed files come first.
    """
    shown = [finding for finding in report.findings if finding.severity != "note"]
    for finding in changed_first(shown, report.root):
        fields = {"file": finding.path and paths.resolve(root, finding.path), "line": finding.line}
        fields["title"] = f"dsclean {finding.rule}"
        properties = ",".join(
            f"{k}={_property(str(value))}" for k, value in fields.items() if value
        )
        about = "" if (finding.path or "").endswith(finding.record or "") else f"{finding.record}: "
        yield f"::{finding.severity} {properties}::{_data(about + finding.message)}"
    for common in report.common_causes:
        yield f"::notice title=dsclean {common.rule}::{_data(common.message)}"
    for sentence in [*report.skipped, *report.notices]:
        yield f"::notice title=dsclean::{_data(sentence)}"
    yield f"dsclean: {counts_line(report)}."


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
