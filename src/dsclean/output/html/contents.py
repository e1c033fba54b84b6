"""Chooses the findings, samples and pictures that fit in the page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from dsclean.config.decisions import read_decisions
from dsclean.model.choices import Choice
from dsclean.model.records import Key
from dsclean.output.html import panels
from dsclean.output.html.companions import find_companions
from dsclean.output.html.items import Address, Found, Sample, all_findings, draw_samples
from dsclean.output.html.packing import Album, as_json, deflated
from dsclean.output.html.privacy import Redact
from dsclean.output.html.rereading import Pointer, Reading, read_again
from dsclean.output.html.rows import FindingRow, RecordRow, Rows
from dsclean.scanning.result import Scan
from dsclean.scanning.statistics import Statistics
from dsclean.text.wording import class_name

MOST_FINDINGS = 100_000
MOST_PICTURES = 600
# With the summary and the statistics, which are bounded by their rows, these stay under 15 MB.
PICTURE_BYTES = 9_000_000
LIST_BYTES = 5_300_000  # and what the pictures leave
_SAMPLES_SHARE = 0.2  # of the pictures' bytes, at least
_LIST_BYTES_UNPACKED = 50_000_000  # what the browser has to parse


class Contents(NamedTuple):
    statistics: list[Statistics]  # of each dataset
    tables: str  # JSON, deflated, in base64
    pictures: str  # JSON
    listed: Counter[str]  # findings, by rule
    unpictured: int  # findings on a record or an image whose picture was left out
    sampled: Counter[str]  # records, by class
    saved: Sequence[Choice]


def select_contents(scans: Sequence[Scan], redact: Redact) -> Contents:
    findings, samples = all_findings(scans), draw_samples(scans)
    order = sorted(range(len(findings)), key=lambda number: findings[number].priority)
    drawable = [n for n in order if findings[n].address or findings[n].lone_image]
    chosen = [number for number in drawable if not findings[number].is_surplus_note]
    pictured = {number: findings[number] for number in chosen[:MOST_PICTURES]}
    listed = {number: findings[number] for number in order[:MOST_FINDINGS]}
    companions = find_companions(scans, pictured)
    readings = _read(scans, listed.values(), pictured.values(), companions, samples)

    # Records with a picture are numbered first, so that cutting the list short loses none of them.
    numbers: dict[Address, int] = {}
    album = Album(redact, lambda address: numbers.setdefault(address, len(numbers)))
    shown: dict[int, list[dict[str, Any]]] = {}
    room = int(PICTURE_BYTES * (1 - _SAMPLES_SHARE)) if samples else PICTURE_BYTES
    for number, found in pictured.items():
        own = _panels(found, companions.get(number, []), scans, readings)
        if (described := album.add(own, room)) is None:
            break
        shown[number] = described
    gallery: list[dict[str, Any]] = []
    for (dataset, key), label in samples:
        exhibit = readings[dataset].exhibits.get(key)
        if exhibit and exhibit.thumbnail.stored:
            if (
                described := album.add([panels.sample_panel(exhibit, label)], PICTURE_BYTES)
            ) is None:
                break
            name = "(no box)" if label is None else redact(class_name(label))
            record = numbers.setdefault((dataset, key), len(numbers))
            gallery.append({"record": record, "label": name, "panels": described})

    saved = _saved_choices(scans)
    rows = [Rows(n, scan, readings[n], saved, redact) for n, scan in enumerate(scans)]
    tables, packed = _pack(
        listed, numbers, rows, readings, saved, LIST_BYTES + PICTURE_BYTES - album.size
    )
    return Contents(
        [reading.statistics for reading in readings],
        tables,
        as_json({"images": album.images, "panels": shown, "samples": gallery}),
        Counter(findings[number].evidence.finding.rule for number in packed),
        len(drawable) - len(shown),
        Counter(sample["label"] for sample in gallery),
        saved,
    )


def _saved_choices(scans: Sequence[Scan]) -> list[Choice]:
    """Return the decisions that the page saves again: all but those that no longer match."""
    file = scans[0].source.settings.decisions
    if not file:
        return []
    applied = {choice for scan in scans for choice in scan.choices.applied.values()}
    unmatched = {choice for scan in scans for choice in scan.choices.unmatched} - applied
    return [choice for choice in read_decisions(file) if choice not in unmatched]


def _read(
    scans: Sequence[Scan],
    listed: Iterable[Found],
    pictured: Iterable[Found],
    companions: Mapping[int, list[Address]],
    samples: Iterable[Sample],
) -> list[Reading]:
    pointers: list[dict[Key, list[Pointer]]] = [{} for _ in scans]
    for dataset, evidence, _ in pictured:
        if evidence.key:
            own = pointers[dataset].setdefault(evidence.key, [])
            own.append(partial(panels.guilty_box, evidence))
    for dataset, key in (address for own in companions.values() for address in own):
        pointers[dataset].setdefault(key, [])
    for (dataset, key), label in samples:
        pointers[dataset].setdefault(key, []).append(partial(panels.sampled_box, label=label))
    keys = [set(own) for own in pointers]
    for dataset, evidence, _ in listed:
        if evidence.key:
            keys[dataset].add(evidence.key)
    return list(map(read_again, scans, keys, pointers))


def _panels(
    found: Found, companions: list[Address], scans: Sequence[Scan], readings: Sequence[Reading]
) -> list[panels.Panel]:
    if path := found.lone_image:
        return [panels.image_panel(readings[found.dataset].images.of_file(path))]
    assert found.address
    members = [
        ((dataset, key), readings[dataset].exhibits[key])
        for dataset, key in (found.address, *companions)
        if key in readings[dataset].exhibits  # not so if the source has changed since the scan
    ]
    if not members or members[0][0] != found.address:
        return []
    if members[1:]:
        return panels.member_panels(found.evidence, members)
    outcome = scans[found.dataset].outcomes.get(found.address[1])
    return panels.finding_panels(found.evidence, members[0][1], outcome)


def _pack(
    listed: Mapping[int, Found],
    numbers: dict[Address, int],
    rows: Sequence[Rows],
    readings: Sequence[Reading],
    saved: Sequence[Choice],
    room: int,
) -> tuple[str, list[int]]:
    """Pack as many findings from the start of `listed` as fit, and return their numbers too."""
    records = [as_json(rows[dataset].record(key)) for dataset, key in numbers]
    findings: dict[int, str] = {}
    needed, size = [len(records)], 0  # how many records each number of findings needs
    for number, found in listed.items():
        own, record = rows[found.dataset], None
        if (address := found.address) and address[1] in readings[found.dataset].details:
            record = numbers.setdefault(address, len(numbers))
            if record == len(records):
                records.append(as_json(own.record(address[1])))
                size += len(records[-1])
        findings[number] = as_json(own.finding(number, found, record))
        needed.append(len(records))
        if (size := size + len(findings[number])) > _LIST_BYTES_UNPACKED:
            break
    entries = [{k: v for k, v in choice._asdict().items() if v is not None} for choice in saved]
    # The saved decisions are never cut short, as the page must save them again.
    order, room = list(findings), room + len(deflated(as_json(entries)))
    while True:
        packed = deflated(
            f'{{"saved":{as_json(entries)},'
            f'"records":{_table(RecordRow._fields, records[: needed[len(order)]])},'
            f'"findings":{_table(FindingRow._fields, (findings[n] for n in sorted(order)))}}}'
        )
        if len(packed) <= room or not order:
            return packed, order
        order = order[: int(len(order) * 0.95 * room / len(packed))]


def _table(fields: Sequence[str], rows: Iterable[str]) -> str:
    return f"[{','.join([as_json(fields), *rows])}]"
