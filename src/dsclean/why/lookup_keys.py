"""Looks up a key that the trainer did not find: is it a class, a class id, or a field?"""

from __future__ import annotations

import re
from collections.abc import Iterator

import msgspec

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.model.boxes import Box
from dsclean.model.records import Record
from dsclean.scanning.result import Scan
from dsclean.text.wording import count, quoted, some
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.findings import suspect_of
from dsclean.why.tracebacks import READING, Place

_UNKNOWN_LABEL = "The loader met a label that is not in the trainer's list of classes."
_ADVICE = (
    "If the class is real, add it to the trainer's list. If it is a mistake, put it under [rename] "
    "in dsclean.toml, and clean corrects it."
)
# A class in more of the records than this is real, so the trainer's list is what is wrong.
_MOST_SHARE, _MOST_RECORDS = 0.3, 3
_JSON_BYTES = limits.GIB


def by_key(case: Case) -> Blame:
    key = case.crash.literals.key
    if key is None or case.crash.trace.place is Place.MODEL:
        return Blame()
    for inquire in (_by_findings, _by_label, _by_field):
        if (blame := inquire(case, key)).is_found:
            return blame
    return Blame(ruled_out=[f"a class named {quoted(key)}"])


def by_class_number(case: Case) -> Blame:
    """For a message that gives a class number which the model does not have."""
    numbers = set(case.crash.all_of("number"))
    scan = case.scan(ExtraSettings())
    if found := [
        each
        for each in scan.evidence
        if (each.finding.rule == "label-map-invalid" and each.finding.severity == "error")
        or (
            each.finding.rule in ("label-unknown", "id-dangling")
            and not numbers.isdisjoint(each.values.get("written", ()))
        )
    ]:
        return Blame([suspect_of(each) for each in found])
    return Blame(ruled_out=[f"a box with the class {some(sorted(numbers))} that has no name"])


def _by_findings(case: Case, key: str) -> Blame:
    scan = case.scan(ExtraSettings(["field-absent"]))
    labels = ("label-unknown", "id-dangling", "key-malformed")
    if found := [
        each
        for each in scan.evidence
        if each.finding.rule in labels and key in each.values.get("written", ())
    ]:
        return Blame([suspect_of(each) for each in found], means=_UNKNOWN_LABEL, remarks=[_ADVICE])
    found = [
        each
        for each in scan.evidence
        if (each.kind and each.kind.name == "field-absent" and each.kind.variant == key)
        or (each.finding.cause == "value-missing" and key in each.values.get("fields", ()))
    ]
    means = f"The loader needs the field {quoted(key)}, and some annotations lack it."
    return Blame([suspect_of(each) for each in found], means=means)


def _by_label(case: Case, key: str) -> Blame:
    scan = case.scan(ExtraSettings())
    exact: list[tuple[Record, Box]] = []
    alike: list[tuple[Record, Box]] = []  # some loaders strip or lower a name first
    for record in scan.reread():
        record.image_data = None
        if box := next((box for box in record.boxes if box.label == key), None):
            exact.append((record, box))
        elif box := next((b for b in record.boxes if key in _readings(b.label)), None):
            alike.append((record, box))
    if not (found := exact or alike):
        return Blame()
    records = count(len(found), "record")
    is_listed = any(r.labels and box.label in r.labels.ids for r, box in found)
    if is_listed or len(found) > max(_MOST_RECORDS, _MOST_SHARE * scan.report.records):
        if exact:
            return Blame(
                setup=f"{quoted(key)} is a class of this dataset, in {records}, and the trainer's "
                "list of classes lacks it. Add it there, and check that the trainer does not use "
                "its default list."
            )
        return Blame(
            setup=f"The dataset's class is {quoted(found[0][1].label)}, in {records}. The loader "
            f"changes it to {quoted(key)} first, so write it that way in the trainer's list too."
        )
    suspects = [
        Suspect(
            r.id,
            r.key,
            r.path,
            box.line or r.line,
            f"has the label {quoted(box.label)}",
            "label-unknown",
        )
        for r, box in found
    ]
    options = {"label-unknown": {"refuse": sorted({box.label for _, box in found})}}
    return Blame(suspects, options, remarks=[_ADVICE], means=_UNKNOWN_LABEL)


def _readings(label: str) -> tuple[str, str]:
    return label.strip(), label.strip().lower()


def _by_field(case: Case, key: str) -> Blame:
    """COCO has room for any field, and some loaders need one that the format does not define."""
    if case.format != "coco" or case.crash.trace.place not in READING or not key.isidentifier():
        return Blame()
    if re.search(r"(?i)cfg|config|opt|args|environ", case.crash.trace.failing_code):
        return Blame()
    suspects = list(lacking_field(case.scan(ExtraSettings()), key))
    return Blame(suspects, means=f"The loader needs a field {quoted(key)}, which is not a class.")


def lacking_field(scan: Scan, key: str) -> Iterator[Suspect]:
    """Yield the COCO files that have no such field, or the images of which only some have it."""
    records: dict[str, dict[int | str, str]] = {}
    for record in scan.records():
        records.setdefault(record.path, {})[record.at] = record.id
    for path, ids in records.items():
        try:
            document = msgspec.json.decode(scan.source.tree.store.read(path, _JSON_BYTES))
            images, annotations = document["images"], document.get("annotations", [])
            if any(key in image for image in images):
                lacking = [at for at, image in enumerate(images) if key not in image]
            elif any(key in entry for entry in annotations):
                owners = {entry.get("image_id") for entry in annotations if key not in entry}
                lacking = [at for at, image in enumerate(images) if image.get("id") in owners]
            else:
                if key not in document and not any(
                    key in c for c in document.get("categories", ())
                ):
                    reason = f"neither the file nor any of its entries has {quoted(key)}"
                    yield Suspect(None, None, path, None, reason, "")
                continue
        except (LimitError, OSError, ValueError, LookupError, TypeError, AttributeError):
            continue  # scan reports a damaged file
        for at in filter(ids.__contains__, lacking):
            yield Suspect(
                ids[at], (path, at), path, None, f"lacks {quoted(key)}, which others have", ""
            )
