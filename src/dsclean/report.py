"""The result of a scan or a clean."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dsclean.errors import DatasetError
from dsclean.formats.registry import FORMATS
from dsclean.model.findings import SEVERITY_ORDER, Finding
from dsclean.model.splits import is_training
from dsclean.text.wording import count, printable, quoted, some

SCHEMA_VERSION = 1
TRIAL_FORMAT = "loader"  # the `format` of a report from `trial`
LEAVE_ONE_OUT = "To copy that dataset as it is, pass its files to --exclude"
_ERRORS_IN_EXCEPTION = 10


class Loss(NamedTuple):
    """A class or a split of which `clean` would remove over half of the records."""

    kind: str  # "class" or "split"
    name: str
    lost: int
    records: int
    rule: str  # the one that removes the most


class TrainerVerdict(NamedTuple):
    """What one trainer would do with the dataset as it is."""

    trainer: str
    # loads, stops, loses-records, loses-boxes, misreads, or unknown if its profile does not say
    verdict: str
    causes: tuple[str, ...] = ()  # the most frequent first, without those that the user ignores
    example: str = ""


class CommonCause(NamedTuple):
    """Sums up the many findings that have one cause. Each of them is still in the report."""

    severity: str
    rule: str
    cause: str
    findings: int
    message: str  # such as "785 XML files have no image (78.5% of 1,000)"


class Contents(NamedTuple):
    """What was read of one dataset. Paths are relative to the report's root."""

    home: str = ""  # its top folder, if the root has several datasets of this format
    annotations: tuple[str, ...] = ()  # a few files, or a few folders that hold all of them
    images: tuple[str, ...] = ()  # folders; none if the images are embedded, or were not read
    splits: Mapping[str, int] = {}  # the records in each; "" counts those that are in none
    labels: tuple[str, ...] = ()  # that the boxes have, without those that their list lacks
    label_lists: tuple[str, ...] = ()


@dataclass(repr=False)
class Report:
    """What a scan found. From `clean`, it describes the source, and what was done about it."""

    format: str | None  # None for several formats, or if the hook saw no dataset
    findings: list[Finding]  # errors first; within a rule, worst first
    quarantined: list[str]  # ids of the records that `clean` quarantines
    records: int
    boxes: int
    repaired: int = 0  # records that `clean` edits and keeps
    skipped: list[str] = field(default_factory=list)  # checks that could not run
    notices: list[str] = field(default_factory=list)
    root: str = ""  # the folder or URL that the findings' paths are relative to
    _failing: list[Finding] = field(default_factory=list)
    _losses: tuple[Loss, ...] = ()
    _emptied: tuple[str, ...] = ()  # splits that the trainer needs, and that `clean` would empty
    _way_out: str = ""  # what to do first, if `clean` must change a file that it cannot change
    trainers: tuple[TrainerVerdict, ...] = ()  # of this format; empty if a trainer was given
    contents: Contents | None = None  # None from the hook and `trial`, and for several datasets
    # If the path holds several datasets, a report for each. This report is then their sum.
    datasets: tuple[Report, ...] = ()
    failure: str | None = None  # why this one of several datasets could not be read
    _repeated: tuple[str, ...] = ()  # rules whose warnings only repeat those on the source
    common_causes: tuple[CommonCause, ...] = ()

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def ok(self) -> bool:
        """Whether `dsclean scan` would exit with 0, given `strict` and `baseline`."""
        return not self._failing and not self.failures

    @property
    def failures(self) -> list[str]:
        """A sentence for each dataset that could not be read."""
        failed = (own for own in self.datasets or (self,) if own.failure)
        return [f"{own.title} could not be read: {own.failure}" for own in failed]

    @property
    def title(self) -> str:
        """The words for this dataset, such as "YOLO in v2", or for all of several."""
        if self.datasets:
            return f"All {len(self.datasets)} datasets"
        title = FORMATS[self.format].title if self.format in FORMATS else "The dataset"
        return f"{title} in {self.contents.home}" if self.contents and self.contents.home else title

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
        lines = [
            f"{counts_line(self)}:",
            *self.failures,
            *shown,
            *([f"… and {rest:,} more"] if rest else []),
        ]
        raise DatasetError("\n".join(lines), self)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `--output-format json` prints it."""
        document = lazy_document(self)
        return {**document, "findings": list(document["findings"])}

    def _overview(self) -> dict[str, Any]:
        """Return all keys of the JSON report but the findings."""
        overview: dict[str, Any] = {
            "format": self.format,
            "ok": self.ok,
            "summary": self.summary,
            "skipped": self.skipped,
            "notices": self.notices,
            "trainers": [{**own._asdict(), "causes": list(own.causes)} for own in self.trainers],
            "common_causes": [own._asdict() for own in self.common_causes],
        }
        if self.contents:
            fields = self.contents._asdict().items()
            overview["contents"] = {k: list(v) if isinstance(v, tuple) else v for k, v in fields}
        if self.datasets:
            overview["datasets"] = [
                {**own._overview(), "failure": own.failure} for own in self.datasets
            ]
        return overview

    def _repr_html_(self) -> str:
        from dsclean.rules import RULES
        from dsclean.text.notebook import html_summary

        unchanged = self.records - self.repaired - len(self.quarantined)
        lines = [
            f"{counts_line(self)}.",
            f"Cleaning keeps {unchanged:,} unchanged, repairs {self.repaired:,} and quarantines "
            f"{len(self.quarantined):,}.",
        ]
        if self.format == TRIAL_FORMAT:
            lines[1] = f"{count(len(self.quarantined), 'sample')} to skip."
        counts = Counter((finding.rule, finding.severity) for finding in self.findings)
        rows = [
            (rule, severity, f"{number:,}", RULES[rule].summary.replace("`", ""))
            for (rule, severity), number in counts.items()
        ]
        verdict = "Passed" if self.ok else "Failed"
        return html_summary(verdict, lines, rows, [*self.failures, *self.skipped, *self.notices])

    def __repr__(self) -> str:
        return f"<Report {self.format}: {counts_line(self)}, {len(self.quarantined):,} quarantined>"


def combine(reports: Sequence[Report]) -> Report:
    """Return the sum of the reports on the datasets under one root."""
    if len(reports) == 1:
        return reports[0]
    formats = {own.format for own in reports if own.format}
    # A table beside a dataset does not change the format that a program expects.
    formats = {name for name in formats if not FORMATS[name].is_companion} or formats
    findings = [finding for own in reports for finding in own.findings]
    return Report(
        format=formats.pop() if len(formats) == 1 else None,
        findings=sorted(findings, key=lambda f: (SEVERITY_ORDER.index(f.severity), f.rule)),
        quarantined=[record for own in reports for record in own.quarantined],
        records=sum(own.records for own in reports),
        boxes=sum(own.boxes for own in reports),
        repaired=sum(own.repaired for own in reports),
        skipped=[f"{own.title}: {line}" for own in reports for line in own.skipped],
        notices=[f"{own.title}: {line}" for own in reports for line in own.notices],
        root=reports[0].root,
        _failing=[finding for own in reports for finding in own._failing],
        trainers=tuple(verdict for own in reports for verdict in own.trainers),
        datasets=tuple(reports),
        common_causes=tuple(
            common._replace(message=f"{own.title}: {common.message}")
            for own in reports
            for common in own.common_causes
        ),
    )


def lazy_document(report: Report) -> dict[str, Any]:
    """Return `Report.to_dict` with an iterator for its findings, which takes no memory."""
    places = {id(f): at for at, own in enumerate(report.datasets) for f in own.findings}
    findings = (
        {
            "rule": finding.rule,
            "cause": finding.cause or finding.rule,
            "severity": finding.severity,
            "record": finding.record,
            "path": finding.path,
            "line": finding.line,
            "message": finding.message,
            "remedy": finding.remedy,
            "related": list(finding.related),
            **_trial_keys(finding),
            **({"dataset": places.get(id(finding))} if places else {}),
        }
        for finding in report.findings
    )
    return {"schema_version": SCHEMA_VERSION, **report._overview(), "findings": findings}


def _trial_keys(finding: Finding) -> dict[str, Any]:
    if finding.seed is None:
        return {}
    return {"seed": finding.seed, "files": list(finding.files), "exception": finding.exception}


def counts_line(report: Report) -> str:
    numbers = report.summary
    found = ", ".join(count(numbers[f"{word}s"], word) for word in ("error", "warning", "note"))
    return f"{found} in {count(report.records, 'record')} ({count(report.boxes, 'box')})"


def refusal(report: Report, max_quarantine: float) -> str | None:
    """Return why `clean` would write nothing, or None if it would write the copy."""
    for own in report.datasets:
        if reason := own.failure or refusal(own, max_quarantine):
            return f"for {own.title}, {reason}. {LEAVE_ONE_OUT}"
    if report.datasets:
        return None
    if stuck := [finding for finding in report.errors if finding.remedy is None]:
        others = f" (and {len(stuck) - 1:,} more)" if stuck[1:] else ""
        return f"this error has no safe remedy{others}: {stuck[0]}"
    if len(report.quarantined) >= report.records:
        return "every record would be quarantined; see why with dsclean scan"
    if emptied := emptied_split(report):
        return f"{emptied}; see why with dsclean scan, and correct those errors in the source"
    if loss := loss_above(report, max_quarantine):
        return (
            f"{loss}, which suggests one cause behind them; see dsclean scan, or raise "
            f"--max-quarantine (now {max_quarantine:g}) to {share_needed(report):g}"
        )
    return None


def emptied_split(report: Report) -> str | None:
    """Describe the needed splits that `clean` would empty. No setting allows that."""
    if not report._emptied:
        return None
    if any(map(is_training, report._emptied)):
        return f"{some(report._emptied)} would have nothing left to train on"
    return f"{some(report._emptied)} would have no record left, and the trainer needs it"


def loss_above(report: Report, max_quarantine: float) -> str | None:
    """Describe what `clean` would remove too much of: the dataset, a class or a split."""
    quarantined = len(report.quarantined)
    if quarantined > max_quarantine * report.records:
        return f"{quarantined:,} of {count(report.records, 'record')} would be quarantined"
    if heavy := [loss for loss in report._losses if loss.lost > max_quarantine * loss.records]:
        kind, name, lost, records, rule = heavy[0]
        others = f" (like {some(quoted(loss.name) for loss in heavy[1:])})" if heavy[1:] else ""
        return (
            f"the {kind} {quoted(name)}{others} would lose {lost:,} of its "
            f"{count(records, 'record')}, mostly to {rule}"
        )
    return None


def share_needed(report: Report) -> float:
    """Return the lowest `--max-quarantine`, in whole percent, under which no guard refuses."""
    parts = [
        (len(report.quarantined), report.records),
        *((loss.lost, loss.records) for loss in report._losses),
    ]
    # One percent more than fits exactly, so that rounding cannot matter.
    return min(1, max(100 * lost // max(records, 1) + 1 for lost, records in parts) / 100)
