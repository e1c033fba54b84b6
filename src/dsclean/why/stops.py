"""The general inquiry: findings that stop this loader at the place where it failed."""

from __future__ import annotations

import re
from collections.abc import Callable

from dsclean.model.findings import Evidence
from dsclean.model.loaders import Effect
from dsclean.rules import RULES
from dsclean.rules.memory import is_for_training
from dsclean.scanning.result import Scan
from dsclean.storage import paths
from dsclean.why.case import Blame, Case, ExtraSettings
from dsclean.why.findings import suspect_of
from dsclean.why.logged_paths import LoggedPaths
from dsclean.why.symptoms import can_raise
from dsclean.why.tracebacks import READING, Place

# If the loader is not known, only these are sure to stop it.
_STOP_ANY_LOADER = frozenset(
    {"annotation-unreadable", "annotation-encoding", "annotation-missing", "count-mismatch"}
    | {"label-map-invalid", "record-corrupt", "key-malformed", "dataset-layout", "list-problem"}
    | {"file-unreadable", "image-missing", "image-corrupt"}
)
_ABSENT = ("image-missing", "annotation-missing")


def by_stops(case: Case) -> Blame:
    trace = case.crash.trace
    is_empty = case.crash.signature is not None and case.crash.signature.setup == "paths"
    if trace.place not in READING and not (is_empty and trace.place is Place.UNCLEAR):
        return Blame()
    scan = case.scan(ExtraSettings())
    literals = case.crash.literals
    named = LoggedPaths([*literals.absent_files, *literals.files], scan)

    absent_stems = {paths.stem(path.replace("\\", "/")).lower() for path in literals.absent_files}

    def is_cause(each: Evidence) -> bool:
        rule = each.finding.rule
        if absent_stems and each.key and rule in _ABSENT:
            is_its_stem = paths.stem(each.finding.record or "").lower() in absent_stems
            sequence = (each.finding.record or "").rpartition("/")[0] or each.finding.record
            is_its_sequence = case.format in ("mot", "sot") and any(
                f"/{sequence}/" in "/" + path.replace("\\", "/") for path in literals.absent_files
            )
            return is_its_stem or is_its_sequence or each.key in named.records
        if is_empty:
            return _empties_the_set(each, case)
        # Decoders get past much damage in a JPEG, and little in other types.
        is_jpeg = each.kind is not None and each.kind.variant == "jpeg"
        is_undecodable = rule == "image-corrupt" and (each.key in named.records or not is_jpeg)
        return (is_undecodable or _stops(each, case)) and can_raise(each, case.crash)

    found = list(filter(is_cause, scan.evidence))
    if is_empty and not found:
        found = _faults_of_every_record(scan)
    who = "this loader" if case.loader else "any loader"
    means = (
        f"The program failed {trace.place.value}. The dataset has a fault that stops {who} there."
    )
    if is_empty:
        means = "The loader ended up with no records."
    found = _narrowed(found, case, named)
    if not found:
        return Blame(ruled_out=[f"the faults that are known to stop {who} there"])
    found.sort(key=lambda each: not is_for_training(each.splits))
    return Blame([suspect_of(each) for each in found], means=means)


def _stops(evidence: Evidence, case: Case) -> bool:
    finding = evidence.finding
    if case.loader and evidence.kind:
        effect = case.loader.effect(evidence.kind)
        if effect is not None:
            return effect is Effect.STOPS or _loses_all(evidence, effect)
        # These need no entry in the table: a file's error, and a rule that the profile turns on.
        if finding.severity == "error" and (
            not evidence.key or RULES[finding.rule].severity == "off"
        ):
            return True
    if finding.severity != "error":
        return False
    is_about_labels = re.search(r"(?i)label|class", case.crash.trace.failing_code)
    return finding.rule in _STOP_ANY_LOADER or (
        finding.rule == "label-unknown" and bool(is_about_labels)
    )


def _loses_all(evidence: Evidence, effect: Effect | None) -> bool:
    return effect is Effect.DROPS_RECORD and evidence.values.get("all_records", False)


def _empties_the_set(evidence: Evidence, case: Case) -> bool:
    """Only a fault of a whole file can leave a loader with no records."""
    if evidence.key is not None or evidence.finding.severity != "error":
        return False
    effect = case.loader.effect(evidence.kind) if case.loader and evidence.kind else None
    return effect is not Effect.COPES and evidence.values.get("all_records", True)


def _faults_of_every_record(scan: Scan) -> list[Evidence]:
    found = [e for e in scan.evidence if e.key and e.finding.severity == "error"]
    keys = {each.key for each in found}
    training = (record.key for record in scan.records() if is_for_training(record.splits))
    return found if all(key in keys for key in training) else []


def _narrowed(found: list[Evidence], case: Case, named: LoggedPaths) -> list[Evidence]:
    """Keep the findings that have the log's literals, if any has them."""
    literals, signature = case.crash.literals, case.crash.signature
    if named.records:
        # The log names a record, so no other record is the cause.
        found = [each for each in found if each.key is None or each.key in named.records]
    wanted = {literals.key, literals.text} - {None}

    def has_literal(each: Evidence) -> bool:
        own = (*each.values.get("written", ()), *each.values.get("fields", ()))
        return not wanted.isdisjoint((*own, each.kind.variant if each.kind else ""))

    tests: list[Callable[[Evidence], bool]] = [
        has_literal,
        lambda each: each.key in named.records,
        lambda each: signature is not None and each.finding.rule in signature.rules,
    ]
    for test in tests:
        found = list(filter(test, found)) or found
    return found
