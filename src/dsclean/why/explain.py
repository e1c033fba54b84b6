"""Makes a verdict from a crash and a dataset, by asking each inquiry in turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

from dsclean.model.settings import Settings
from dsclean.scanning.datasets import scan_location
from dsclean.scanning.open import open_one
from dsclean.scanning.result import Scan
from dsclean.scanning.unit import Unchecked
from dsclean.text.wording import count, some
from dsclean.trainers import load_profile
from dsclean.why.allocations import by_crop, by_match, by_outliers
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.config_mismatches import config_mismatches
from dsclean.why.crash import Crash
from dsclean.why.explanation import Explanation, meaning, trainer_hint
from dsclean.why.findings import by_findings, by_offset, by_range
from dsclean.why.fix import plan_fix
from dsclean.why.lookup_keys import by_class_number, by_key
from dsclean.why.lookup_paths import by_absent_file
from dsclean.why.lookup_values import by_box_count, by_byte, by_text
from dsclean.why.setup import setup_facts
from dsclean.why.stops import by_stops
from dsclean.why.tracebacks import Place
from dsclean.why.trainers import trainer_for

Inquiry = Callable[[Case], Blame]
INQUIRIES: dict[str, Inquiry] = {
    "findings": by_findings,
    "range": by_range,
    "offset": by_offset,
    "class": by_class_number,
    "path": by_absent_file,
    "byte": by_byte,
    "crop": by_crop,
    "match": by_match,
    "outliers": by_outliers,
}
_LOOKUPS = (by_absent_file, by_key, by_text, by_box_count)
_MEMORY = ("crop", "match", "outliers")
_DEPTHS = ("none", "header", "full")


def explain(
    crash: Crash,
    location: str,
    settings_for: Callable[[str | None], Settings],
    *,
    progress: bool = False,
) -> Explanation:
    """`settings_for` returns the user's settings, with this trainer unless they name their own."""
    settings = settings_for(None)
    # Among several formats, the trainer that wrote the log shows which one was being read.
    read = settings.loaders or next((load_profile(name).loaders for name in crash.trainers), {})
    format_name = open_one(location, settings, read).sources[0].format.name
    if trainer := None if settings.trainer else trainer_for(crash.trainers, format_name):
        settings = settings_for(trainer)
    depth = min(settings.images, _images_needed(crash, format_name), key=_DEPTHS.index)
    with ExitStack() as stack:
        scans: list[tuple[Settings, Scan]] = []

        def scan(changes: ExtraSettings) -> Scan:
            wanted = replace(changes.applied_to(settings), images=changes.images or depth)
            wanted = replace(wanted, decisions=None)  # the trainer knows nothing of them
            for used, done in scans:
                if used == wanted:
                    return done
            done = stack.enter_context(
                scan_location(location, wanted, progress=progress, prefer=[format_name])
            )
            scans.append((wanted, done))
            return done

        case = Case(crash, settings, format_name, settings.loaders.get(format_name), scan)
        blame = _inquire(case)
        first = scans[0][1] if scans else scan(ExtraSettings())
        explanation = _conclude(case, blame, first)
        explanation.trainer = settings.trainer
        if blame.suspects:
            explanation.fix = plan_fix(case, blame, first)
        return explanation


def _images_needed(crash: Crash, format_name: str) -> str:
    trace, needs = crash.trace, [crash.signature.images if crash.signature else "none"]
    if _is_open(crash):
        if format_name in ("mot", "sot"):
            needs.append("header")  # only the frames show whether the rows or the length are wrong
        if trace.is_about_image or trace.place is Place.SAMPLE:
            needs.append("full")
        elif crash.literals.absent_files or trace.place is Place.ANNOTATIONS:
            needs.append("header")
    return max(needs, key=_DEPTHS.index)


def _is_open(crash: Crash) -> bool:
    """Whether any fault of the data may be the cause, and not only those that a signature names."""
    signature = crash.signature
    if crash.trace.place is Place.ELSEWHERE:
        return False
    return signature is None or not (
        signature.verdict == "environment"
        or signature.inquiry in _MEMORY
        or signature.kind == "warning"
        or signature.setup in ("classes", "ids", "masks")
    )


def _inquiries(case: Case) -> Iterator[Inquiry]:
    """The most exact first. A known loader's table is better evidence than a lone literal."""
    crash, signature = case.crash, case.crash.signature
    # Memory can run out anywhere, and whatever filled it may have been loaded earlier.
    if signature and (crash.trace.place is not Place.ELSEWHERE or signature.inquiry in _MEMORY):
        own = INQUIRIES[signature.inquiry]
        if own not in _LOOKUPS:
            yield own
    if _is_open(crash):
        yield from (by_stops, *_LOOKUPS) if case.loader else (*_LOOKUPS, by_stops)


def _inquire(case: Case) -> Blame:
    nothing = Blame()
    for inquiry in _inquiries(case):
        if (blame := inquiry(case)).is_found:
            return blame
        nothing.ruled_out += blame.ruled_out
        if inquiry not in _LOOKUPS:
            nothing.remarks += blame.remarks
    return nothing


def _conclude(case: Case, blame: Blame, scan: Scan) -> Explanation:
    crash, signature = case.crash, case.crash.signature
    explanation = Explanation(
        "data",
        blame.means or meaning(crash),
        ruled_out=blame.ruled_out,
        unchecked=list(_unchecked(crash, scan)),
        remarks=blame.remarks,
        advice=signature.advice if signature and not blame.means else "",
    )
    firsts: dict[object, Suspect] = {}
    for suspect in blame.suspects:
        firsts.setdefault(suspect.key or suspect, suspect)
    explanation.suspects = list(firsts.values())
    if blame.suspects:
        return explanation
    if mismatches := config_mismatches(crash, blame, scan):
        explanation.verdict, explanation.advice = "environment", ""
        explanation.text = " ".join(mismatches)
        explanation.setup = setup_facts(scan)
        return explanation
    if signature and signature.setup and not blame.is_found:
        has_masks = signature.setup == "masks" and setup_facts(scan).has_masks
        blame.setup = "" if has_masks else signature.setup_means
    if blame.environment or blame.setup:
        explanation.verdict, explanation.text = "environment", blame.environment or blame.setup
        explanation.setup = setup_facts(scan) if blame.setup else None
        explanation.ids_are_outputs = signature is not None and signature.setup == "ids"
        explanation.advice = trainer_hint(crash) if blame.setup else ""
    elif crash.trace.place is Place.ELSEWHERE and not (signature and signature.verdict != "data"):
        explanation.verdict, explanation.advice, explanation.unchecked = "unknown", "", []
        explanation.text = f"The program failed {Place.ELSEWHERE.value}, so no record is blamed."
    else:
        # If the images were not checked, they may still be the cause.
        is_sure = signature and (signature.verdict == "environment" or not explanation.unchecked)
        explanation.verdict = signature.cleared if signature and is_sure else "unknown"
        records = count(scan.report.records, "record")
        if blame.ruled_out or signature:
            explanation.text += (
                f" Nothing that was checked in this dataset ({records}) explains it."
            )
    if scan.report.errors and not blame.remarks:
        explanation.remarks = [_other_errors(case.scan(ExtraSettings()))]
    explanation.remarks = list(filter(None, explanation.remarks))
    return explanation


def _other_errors(scan: Scan) -> str:
    if not (errors := scan.report.errors):
        return ""
    rules = some(dict.fromkeys(finding.rule for finding in errors))
    return (
        f"The dataset has {count(len(errors), 'error')} ({rules}) that the log does not point to; "
        "see dsclean scan."
    )


def _unchecked(crash: Crash, scan: Scan) -> Iterator[str]:
    settings, signature = scan.source.settings, crash.signature
    layout = next((f for f in scan.report.findings if f.cause == "images-not-found"), None)
    if settings.images != _images_needed(crash, scan.source.format.name):
        how = "read" if settings.images == "none" else "decoded"
        yield f"Images were not {how} (--images {settings.images}), and the cause may be in them."
    elif layout and not (signature and "dataset-layout" in signature.rules):
        yield f"{layout.message[:1].upper()}{layout.message[1:]}."
    elif settings.images == "none" and signature is None and crash.trace.place is Place.UNCLEAR:
        yield "Images were not read; dsclean scan decodes them."
    if number := scan.unchecked.get(Unchecked.NOT_FETCHED):
        yield f"{count(number, 'image')}: not fetched, and so not checked."
    if settings.split:
        yield f"Only {settings.split} was checked (--split)."
    if settings.exempt:
        yield "Records that the settings exempt from a rule were not checked for it."
