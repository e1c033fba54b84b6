"""Makes a verdict from a crash and a dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from dsclean.model.settings import Settings
from dsclean.report import counts_line
from dsclean.scanning.result import Scan
from dsclean.scanning.run import scan_location
from dsclean.scanning.unit import Unchecked
from dsclean.text.wording import count, some
from dsclean.why.allocations import by_crop, by_match, by_outliers
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.crash import Crash
from dsclean.why.findings import by_findings, by_offset, by_range
from dsclean.why.fix import Fix, plan_fix
from dsclean.why.labels import by_label
from dsclean.why.signatures import Signature

INQUIRIES: dict[str, Callable[[Case], Blame]] = {
    "findings": by_findings,
    "range": by_range,
    "offset": by_offset,
    "label": by_label,
    "crop": by_crop,
    "match": by_match,
    "outliers": by_outliers,
}
# What each inquiry looks for, if it does not use a signature's rules.
_SOUGHT = {
    "label": "records with that label",
    "crop": "image-too-large and crop-too-large (--trainer paddledet-blazeface)",
    "match": "match-too-large (--trainer fpn-tensorflow) and too-many-boxes",
    "outliers": "image-too-large, too-many-boxes and lesser outliers",
}
_DEPTHS = ("none", "header", "full")


@dataclass(slots=True)
class Explanation:
    verdict: str  # data, environment or unknown
    text: str
    suspects: list[Suspect] = field(default_factory=list)  # one a record, most likely first
    ruled_out: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    advice: str = ""
    fix: Fix | None = None
    wants_dataset: bool = False  # True if a dataset would help to find the cause

    @property
    def records(self) -> list[str]:
        return list(dict.fromkeys(s.id for s in self.suspects if s.id is not None))


def explain(
    crash: Crash, location: str | None, settings: Settings, *, progress: bool = False
) -> Explanation:
    signature = crash.signature
    if location is None:
        return _from_the_log_alone(crash)
    depth = min(settings.images, signature.images if signature else "none", key=_DEPTHS.index)
    with ExitStack() as stack:
        scans: list[tuple[Settings, Scan]] = []

        def scan(changes: ExtraSettings) -> Scan:
            wanted = replace(changes.applied_to(settings), images=changes.images or depth)
            for used, done in scans:
                if used == wanted:
                    return done
            done = stack.enter_context(scan_location(location, wanted, progress=progress))
            scans.append((wanted, done))
            return done

        if signature is None:
            return _unrecognised(crash, scan(ExtraSettings()))
        case = Case(crash, signature, settings, scan)
        blame = INQUIRIES[signature.inquiry](case)
        first = scans[0][1] if scans else scan(ExtraSettings())
        explanation = _conclude(signature, blame, first)
        if blame.suspects:
            explanation.fix = plan_fix(case, blame, first)
        return explanation


def _unknown_words(crash: Crash) -> str:
    if crash.quote:
        return "This error is not one that dsclean knows, so nothing ties it to a record."
    return (
        "The log shows no error that dsclean knows, and no traceback. Check that it holds standard "
        "error too (2>&1); a process that just says Killed ran out of host memory."
    )


def _from_the_log_alone(crash: Crash) -> Explanation:
    signature = crash.signature
    if signature is None:
        return Explanation("unknown", _unknown_words(crash))
    sought = _SOUGHT.get(signature.inquiry) or ", ".join([*signature.rules, *signature.rule_out])
    return Explanation(
        signature.verdict,
        signature.means,
        unchecked=[f"No dataset was given, to scan for {sought}."] if sought else [],
        advice=signature.advice if signature.verdict != "data" else "",
        wants_dataset=bool(sought),
    )


def _unrecognised(crash: Crash, scan: Scan) -> Explanation:
    explanation = Explanation("unknown", _unknown_words(crash))
    explanation.unchecked = ["Images were not read; dsclean scan decodes them."]
    if scan.report.errors:
        explanation.remarks = [_other_errors(scan)]
    else:
        explanation.ruled_out = [f"errors in the annotations ({counts_line(scan.report)})"]
    return explanation


def _other_errors(scan: Scan) -> str:
    errors = scan.report.errors
    rules = some(dict.fromkeys(finding.rule for finding in errors))
    return (
        f"The dataset has {count(len(errors), 'error')} ({rules}) that the log does not point to; "
        "see dsclean scan."
    )


def _conclude(signature: Signature, blame: Blame, scan: Scan) -> Explanation:
    explanation = Explanation(
        "data",
        signature.means,
        ruled_out=blame.ruled_out,
        unchecked=list(_unchecked(signature, scan)),
        remarks=blame.remarks,
        advice=signature.advice,
    )
    firsts: dict[object, Suspect] = {}
    for suspect in blame.suspects:
        firsts.setdefault(suspect.key or suspect, suspect)
    explanation.suspects = list(firsts.values())
    if blame.environment:
        explanation.verdict, explanation.text = "environment", blame.environment
        explanation.advice = ""
    elif not blame.suspects:
        # If the images were not checked, they may still be the cause.
        in_doubt = explanation.unchecked and signature.verdict != "environment"
        explanation.verdict = "unknown" if in_doubt else signature.cleared
        records = count(scan.report.records, "record")
        explanation.text += f" Nothing that was checked in this dataset ({records}) explains it."
        if signature.verdict == "environment" and signature.rule_out and scan.report.boxes:
            explanation.ruled_out.append("an empty dataset")
    return explanation


def _unchecked(signature: Signature, scan: Scan) -> Iterator[str]:
    settings = scan.source.settings
    layout = next((f for f in scan.report.findings if f.rule == "dataset-layout"), None)
    if settings.images != signature.images:
        how = "read" if settings.images == "none" else "decoded"
        yield f"Images were not {how} (--images {settings.images}), and the cause may be in them."
    elif layout and "dataset-layout" not in signature.rules:
        yield f"{layout.message[:1].upper()}{layout.message[1:]}."
    if number := scan.unchecked.get(Unchecked.NOT_FETCHED):
        yield f"{count(number, 'image')}: not fetched, and so not checked."
    if settings.split:
        yield f"Only {settings.split} was checked (--split)."
    if settings.exempt:
        yield "Records that the settings exempt from a rule were not checked for it."
