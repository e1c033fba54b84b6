"""Finds the records behind an out-of-memory crash, from the array shape in the log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from math import inf, prod
from statistics import median

from dsclean.model.boxes import Size
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.rules.memory import is_trained_on
from dsclean.rules.memory_models import MATCH_BYTES_PER_PAIR, crop_bytes, gibibytes
from dsclean.rules.subject import make_subject
from dsclean.scanning.result import Scan
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, dimensions
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect, budget_below
from dsclean.why.findings import suspect_of

# Any training machine has this much. If it cannot be allocated, memory was already full.
_MODEST_BYTES = 256 * 2**20
_SAMPLER = pattern(r"(?i)crop_image_sampling|Data_?An?chor_?Sampl")
_CROWDED, _VERY_CROWDED, _LARGE_PIXELS = 200, 500, 16e6
_TIMES_THE_MEDIAN = 10


def by_crop(case: Case) -> Blame:
    height, width, _ = _shape(case)
    needed, dtype = crop_bytes(width), case.crash.clue("dtype")
    is_sampler = _is_in_sampler(case)
    # A log with no frames leaves it open, for the one format that this sampler is used on.
    is_open = not case.crash.trace.frames and dtype in (None, "float64")
    may_be_crop = width == height and (is_sampler or (is_open and case.format == "wider"))
    if 24 * width * height < _MODEST_BYTES:
        return _already_full(f"An array of {dimensions(width, height)} pixels")
    budget = min(case.settings.host_memory, budget_below(needed))
    budgets = {"host_memory": budget} if may_be_crop and budget < case.settings.host_memory else {}
    usual = case.scan(ExtraSettings(["crop-too-large"] if may_be_crop else [], budgets=budgets))
    blame = _images_of_size(usual, (width, height))
    if not may_be_crop or (blame.suspects and not is_sampler):
        return blame
    reach = {
        each.key: each
        for each in usual.evidence
        if each.finding.rule == "crop-too-large" and each.weight >= width
    }
    if not reach:
        blame.ruled_out.append(f"a box for which the sampler's crop can reach {width} px")
        return blame
    sizes = {facts.key: facts.size for facts in usual.records() if facts.key in reach}
    chances = {
        record.key: fault.values["chance"]
        for record in usual.reread(each.unit for each in reach.values() if each.unit is not None)
        if record.key in reach
        for fault in _faults("crop-too-large", usual, record, sizes[record.key], needed - 1)
    }
    ranked = sorted(reach.items(), key=lambda pair: -chances.get(pair[0] or ("", 0), 0))
    blame.suspects += [suspect_of(each) for _, each in ranked]
    blame.budgets = budgets
    blame.means = (
        "An array the size of a huge image did not fit into memory. The crop sampler cuts such a "
        "square in order to shrink a large, valid box."
    )
    blame.remarks.append(usual.advice["crop-too-large"])
    blame.remarks.append(
        f"The training machine has less than {gibibytes(needed)} to spare, and the command "
        f"assumes {gibibytes(budget)}: give its real RAM with --host-memory."
    )
    return blame


def by_match(case: Case) -> Blame:
    shape = _shape(case)
    anchors, boxes = max(shape), _boxes_in(shape)
    if boxes is None:
        return by_outliers(case)
    scan = case.scan(ExtraSettings())
    found, crowded, total = [], 0, 0
    for record in scan.reread():
        total += 1
        crowded += len(record.boxes) >= boxes
        if len(record.boxes) >= boxes and (how := _counts_as(record, boxes)):
            record.image_data = None
            found.append((record, how))
    if MATCH_BYTES_PER_PAIR * prod(shape) < _MODEST_BYTES and crowded > max(1, total / 4):
        return _already_full(f"A matrix for {count(boxes, 'box')}, an ordinary number here,")
    if not found:
        return Blame(
            ruled_out=[f"an image with {count(boxes, 'box')}, flagged ones counted or not"]
        )
    found = [pair for pair in found if is_trained_on(pair[0])] or found
    found.sort(key=lambda pair: (_anchor_gap(scan, pair[0], anchors), len(pair[0].boxes)))
    needs = [f.weight for r, _ in found for f in _faults("match-too-large", scan, r, None, 0)]
    blame, rule = Blame(), "match-too-large"
    if len(needs) < len(found) or min(needs) <= 2**20:
        rule = "too-many-boxes"
        blame.options = {rule: {"max-boxes": boxes - 1}}
    elif (budget := budget_below(int(min(needs) * 0.95))) < case.settings.gpu_memory:
        blame.budgets = {"gpu_memory": budget}
    blame.suspects = [Suspect(r.id, r.key, r.path, r.line, how, rule) for r, how in found]
    return blame


def by_outliers(case: Case) -> Blame:
    if _is_in_sampler(case) and (blame := _by_any_crop(case)).suspects:
        return blame
    scan = case.scan(ExtraSettings())
    if scan.source.format.name == "siamban":
        return Blame(ruled_out=["outliers, since this trainer's inputs have a fixed size"])
    real = {facts.key: facts.size for facts in scan.records() if facts.size}
    too_large = {e.key: e.weight for e in scan.evidence if e.finding.rule == "image-too-large"}
    measured = [
        (
            r.id,
            r.key,
            r.path,
            r.line,
            len(r.boxes),
            too_large.get(r.key) or _pixels(r, real.get(r.key)),
        )
        for r in scan.reread()
    ]
    counts, areas = sorted(m[4] for m in measured), sorted(m[5] for m in measured if m[5])
    if not counts:
        return Blame()
    usual_count, usual_area = max(median(counts), 1), median(areas) if areas else inf
    tail = 3 * counts[int(0.99 * (len(counts) - 1))]
    most = int(max(_TIMES_THE_MEDIAN * usual_count, min(max(tail, _CROWDED), _VERY_CROWDED)))
    largest = max(_TIMES_THE_MEDIAN * usual_area, _LARGE_PIXELS)
    ranked = []
    for name, key, path, line, boxes, pixels in measured:
        if pixels > largest:
            reason = (
                f"has {pixels / 1e6:,.1f} megapixels, where the median is {usual_area / 1e6:,.1f}"
            )
            ranked.append(
                (pixels / largest, Suspect(name, key, path, line, reason, "image-too-large"))
            )
        elif boxes > most:
            reason = f"has {count(boxes, 'box')}, where the median is {usual_count:g}"
            ranked.append((boxes / most, Suspect(name, key, path, line, reason, "too-many-boxes")))
    blame = Blame([suspect for _, suspect in sorted(ranked, key=lambda pair: -pair[0])])
    blame.options = {"too-many-boxes": {"max-boxes": most}}
    if areas:
        blame.options = {**blame.options, **_pixel_limit(scan, largest)}
    if counts[-1] <= most:
        blame.ruled_out.append(f"a crowded image (the most boxes in one are {counts[-1]:,})")
    if areas and areas[-1] <= largest:
        blame.ruled_out.append(f"a huge image (the largest has {areas[-1] / 1e6:,.1f} megapixels)")
    if ranked:
        blame.remarks.append(
            "The log names no record. If the crash comes at the first step, or at the same step "
            "however the data is shuffled, these are not its cause."
        )
    return blame


def _is_in_sampler(case: Case) -> bool:
    trace = case.crash.trace
    return bool(
        _SAMPLER.search(" ".join([trace.text, *(frame.function for frame in trace.frames)]))
    )


def _by_any_crop(case: Case) -> Blame:
    scan = case.scan(ExtraSettings(["crop-too-large"]))
    crops = [suspect_of(each) for each in scan.evidence if each.finding.rule == "crop-too-large"]
    means = "Memory ran out while the sampler cut a huge square, to shrink a large, valid box."
    return Blame(crops, remarks=[scan.advice["crop-too-large"]] if crops else [], means=means)


def _shape(case: Case) -> list[int]:
    return [int(side[:18]) for side in re.findall(r"\d+", case.crash.clue("shape") or "")]


def _already_full(what: str) -> Blame:
    return Blame(
        environment=f"{what} is small: memory was already full, and no record is at fault."
    )


def _images_of_size(scan: Scan, size: Size) -> Blame:
    wanted = sorted(size)
    keys = {
        e.key
        for e in scan.evidence
        if e.finding.rule == "image-too-large" and e.weight == prod(size)
    }
    matching = [
        facts for facts in scan.records() if facts.key in keys or sorted(facts.size or ()) == wanted
    ]
    if not matching:
        seen = any(facts.size for facts in scan.records())
        return Blame(ruled_out=[f"an image of {dimensions(*size)}"] if seen else [])
    reason = f"its image is {dimensions(*size)}"
    suspects = [Suspect(r.id, r.key, r.path, r.line, reason, "image-too-large") for r in matching]
    return Blame(suspects, _pixel_limit(scan, prod(size) - 1))


def _pixel_limit(scan: Scan, pixels: float) -> dict[str, dict[str, int]]:
    needed = pixels < scan.policy.max_pixels
    return {"image-too-large": {"max-pixels": int(pixels)}} if needed else {}


def _pixels(record: Record, real: Size | None) -> float:
    if real:
        return prod(real)
    declared = record.size.width * record.size.height if record.size else 0
    return declared if 0 < declared < inf else 0


def _faults(
    rule: str, scan: Scan, record: Record, real: Size | None, budget: int
) -> Iterator[Fault]:
    """Yield the faults that a memory rule finds in one record, with another memory budget."""
    settings = replace(scan.source.settings, host_memory=budget, gpu_memory=budget)
    subject = make_subject(record, None, settings, (0, inf))
    subject.size = real or subject.size
    yield from scan.policy.rules[rule].check(subject)


def _boxes_in(shape: list[int]) -> int | None:
    """Return the number of boxes in an anchors × boxes matrix, or None for another shape.

    The matrix may also have an axis for the batch or for the coordinates.
    """
    sides = list(shape)
    if len(sides) > 2 and sides[-1] in (1, 2, 4):
        sides.pop()
    if len(sides) > 2 and sides[0] == 1:
        sides.pop(0)
    return min(sides) if len(sides) == 2 and min(sides) > 0 else None


def _counts_as(record: Record, wanted: int) -> str | None:
    """Say how the record can have `wanted` boxes, or return None. Converters skip some boxes."""
    total = f"has {count(len(record.boxes), 'box')}"
    if len(record.boxes) == wanted:
        return total
    kept = [box for box in record.boxes if not box.flagged]
    for boxes, which in (
        (kept, "are not flagged invalid, difficult or crowd"),
        ([box for box in record.boxes if box.x2 > box.x1 and box.y2 > box.y1], "have an area"),
        ([box for box in kept if box.x2 > box.x1 and box.y2 > box.y1], "are sound and not flagged"),
    ):
        if len(boxes) == wanted:
            return f"{total}, of which {wanted:,} {which}"
    return None


def _anchor_gap(scan: Scan, record: Record, anchors: int) -> float:
    """Return how far the record's number of anchors is from that in the log.

    This ranks records that have the same number of boxes.
    """
    alive = max(scan.policy.rules["match-too-large"].options["matrices"], 1)
    for fault in _faults("match-too-large", scan, record, None, 0):
        return float(abs(fault.weight / MATCH_BYTES_PER_PAIR / alive / len(record.boxes) - anchors))
    return inf
