"""Finds a box that was pasted into images of different things.

A scan keeps only a short code of each box. Images are looked at only if a code repeats.
"""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from dsclean.model.boxes import Box, box_code
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Key, Record
from dsclean.model.shares import shares
from dsclean.rules.dataset import Dataset, DatasetFault, RecordFacts
from dsclean.rules.subject import called, written

if TYPE_CHECKING:
    from dsclean.images.views import BoxView

_LEAST_IMAGES = 3
_ENOUGH_IMAGES = 20  # no chance gives so many
_ACCIDENTS = 0.05  # how many boxes of a dataset may be expected to look pasted by chance
_USED_PLACES = 0.1  # the share of an image's pixels at which boxes tend to start
_FEW = 10  # annotations that were each pasted many times
_BOXES_AT_ONCE = 30
_IMAGES_OF_A_BOX = 5  # that are looked at
_LEAST_SIDE = 8  # pixels; a smaller box shows too little
_MOST_RELATED = 100


def pasted_boxes(dataset: Dataset) -> Iterator[DatasetFault]:
    """Look at the boxes that repeat most often, and go on only while some of them are pasted."""
    codes = _repeated_codes(dataset) if dataset.settings.images == "full" else []
    pasted: dict[int, list[RecordFacts]] = {}
    for start in range(0, len(codes), _BOXES_AT_ONCE):
        groups = _records_with(dataset, codes[start : start + _BOXES_AT_ONCE])
        samples = {code: own for code, group in groups.items() if (own := _sample(group))}
        views = _views(dataset, samples)
        if not (found := {c: groups[c] for c in samples if _show_different_things(views[c])}):
            break
        pasted |= found
    if pasted:
        yield from _faults(dataset, pasted)


def _repeated_codes(dataset: Dataset) -> list[int]:
    """Return the codes that repeat more often than chance explains, the commonest first."""
    all_codes, images, pixels = array("I"), 0, 0.0
    for record in dataset.records():
        if record.box_codes and record.size:
            images, pixels = images + 1, pixels + record.size[0] * record.size[1]
            all_codes.frombytes(record.box_codes)
    repeated: Counter[int] = Counter()
    frequencies: Counter[int] = Counter()
    for times in map(Counter, shares(all_codes)):
        frequencies.update(times.values())
        repeated.update({code: n for code, n in times.items() if n >= _LEAST_IMAGES})
    boxes = len(all_codes)
    if not repeated or (2 * repeated.total() > boxes and len(repeated) > _FEW * boxes / images):
        return []  # in the second case, objects have many fixed places, as on a grid
    # Two estimates of the chance that a box repeats by accident, each rather too high: copied
    # images add to the pairs, and real boxes differ in more than their place.
    by_pairs = frequencies[2] / max(frequencies[1], 1)
    by_room = boxes / (_USED_PLACES * pixels / images)
    least, chance = _LEAST_IMAGES, min(by_pairs, by_room)
    while least < _ENOUGH_IMAGES and boxes * chance ** (least - 1) > _ACCIDENTS:
        least += 1
    codes = (code for code, times in repeated.items() if times >= least)
    return sorted(codes, key=lambda code: (-repeated[code], code))


def _records_with(dataset: Dataset, codes: Sequence[int]) -> dict[int, list[RecordFacts]]:
    groups: dict[int, list[RecordFacts]] = {code: [] for code in codes}
    for record in dataset.records():
        for code in groups.keys() & memoryview(record.box_codes).cast("I"):
            groups[code].append(record)
    return groups


def _sample(group: list[RecordFacts]) -> list[RecordFacts]:
    """Return a few records of different pictures from all over the group, if it has enough."""
    by_bytes = {record.identity: record for record in group}
    # Roboflow names the augmented copies of a picture alike, up to ".rf.".
    pictures = list({r.id.partition(".rf.")[0]: r for r in by_bytes.values()}.values())
    step = max(1, len(pictures) // _IMAGES_OF_A_BOX)
    return pictures[::step][:_IMAGES_OF_A_BOX] if len(pictures) >= _LEAST_IMAGES else []


def _views(dataset: Dataset, samples: dict[int, list[RecordFacts]]) -> dict[int, list[BoxView]]:
    views: dict[int, list[BoxView]] = {code: [] for code in samples}
    for facts, record, boxes in _read_again(dataset, samples):
        from dsclean.images.views import box_views

        assert facts.size
        width, height = facts.size
        x, y = (1, 1) if record.style.space == "normalised" else (1 / width, 1 / height)
        places = {c: (b.x1 * x, b.y1 * y, b.x2 * x, b.y2 * y) for c, b in boxes.items()}
        large = {
            code: (x1, y1, x2, y2)
            for code, (x1, y1, x2, y2) in places.items()
            if min((x2 - x1) * width, (y2 - y1) * height) >= _LEAST_SIDE
        }
        found = box_views(record, dataset.store, facts.size, list(large.values()))
        for code, view in zip(large, found, strict=False):
            views[code].append(view)
    return views


def _show_different_things(views: Sequence[BoxView]) -> bool:
    """Whether three images differ from each other, and most pairs do. A camera may have moved."""
    differs = {(a, b): views[a].is_unlike(views[b]) for a, b in combinations(range(len(views)), 2)}
    triples = combinations(range(len(views)), _LEAST_IMAGES)
    has_three = any(all(differs[pair] for pair in combinations(own, 2)) for own in triples)
    return has_three and 3 * sum(differs.values()) >= 2 * len(differs)


def _read_again(
    dataset: Dataset, groups: dict[int, list[RecordFacts]]
) -> Iterator[tuple[RecordFacts, Record, dict[int, Box]]]:
    """Yield each record of the groups once, with its boxes that have the groups' codes."""
    wanted: dict[Key, tuple[RecordFacts, set[int]]] = {}
    for code, group in groups.items():
        for facts in group:
            wanted.setdefault(facts.key, (facts, set()))[1].add(code)
    if not wanted:
        return
    for record in dataset.reread({facts.unit for facts, _ in wanted.values()}):
        if record.key in wanted:
            facts, codes = wanted[record.key]
            boxes = {code: box for box in record.boxes if (code := box_code(box)) in codes}
            yield facts, record, boxes


def _faults(dataset: Dataset, groups: dict[int, list[RecordFacts]]) -> Iterator[DatasetFault]:
    """Yield one fault for each record. A box that has an error of its own needs no second one."""
    faulty = {
        (r.record.key, r.fault.box.at)
        for r in dataset.rulings
        if r.record and r.fault.box and r.severity == "error"
    }
    for facts, record, boxes in _read_again(dataset, groups):
        for code, box in boxes.items():
            if (record.key, box.at) not in faulty:
                group = groups[code]
                others = [other.id for other in group[:_MOST_RELATED] if other.key != facts.key]
                message = (
                    f"{called(box, record.style)} at {written(box, record.style)} is also in "
                    f"{len(group) - 1:,} other images that show different things, such as "
                    f"{others[0]}; it was probably pasted, so draw it again"
                )
                fault = Fault(message, Cause.SAME_BOX_ELSEWHERE, box.line, box=box)
                fault.related = tuple(others)
                yield DatasetFault(fault, facts)
                break
