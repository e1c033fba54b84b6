"""The facts about a sound dataset that a trainer's config must agree with."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dsclean.scanning.result import Scan
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, some

_MASK = pattern(rb'"segmentation"\s*:\s*(?:\{|\[\s*\[\s*[-\d])')
_MOST_NAMES = 100


class SetupFacts(NamedTuple):
    classes: list[str]  # in the order of their ids
    lowest_id: int | None  # of those that boxes use; None if the format has no class ids
    highest_id: int | None
    has_masks: bool
    records: dict[str, int]  # by split, or "" if there are none


def setup_facts(scan: Scan) -> SetupFacts:
    listed: dict[str, None] = {}
    used: set[str] = set()
    ids: set[int] = set()
    has_masks, seen_lists = False, set()
    for record in scan.reread():
        if record.labels and record.labels.path not in seen_lists:
            seen_lists.add(record.labels.path)
            listed |= dict.fromkeys(sorted(record.labels.ids, key=record.labels.ids.__getitem__))
        for box in record.boxes:
            used.add(box.label)
            has_masks |= box.shape == "polygon"
            if box.class_id is not None:
                ids.add(box.class_id)
            elif scan.source.format.name == "yolo":
                number = record.labels.ids.get(box.label) if record.labels else None
                ids.update(
                    [number] if number is not None else map(int, re.findall(r"\d+", box.label))
                )
    if scan.source.format.name == "coco":
        files = {record.path for record in scan.records()}
        has_masks = any(_has_coco_masks(scan, path) for path in files)
    records: Counter[str] = Counter()
    for splits, number in scan.splits.items():
        records.update(dict.fromkeys(splits or ("",), number))
    classes = list(listed or sorted(used - {""}))
    return SetupFacts(
        classes, min(ids, default=None), max(ids, default=None), has_masks, dict(records)
    )


def _has_coco_masks(scan: Scan, path: str) -> bool:
    with scan.source.tree.store.open(path) as file:
        tail = b""
        while block := file.read(1 << 20):
            if _MASK.search(tail + block):
                return True
            tail = block[-256:]
    return False


def fact_lines(facts: SetupFacts, *, ids_are_outputs: bool) -> Iterator[str]:
    if facts.classes:
        names = some(map(quoted, facts.classes), _MOST_NAMES)
        yield f"{count(len(facts.classes), 'class')}: {names}"
    if facts.highest_id is not None:
        line = f"class ids from {facts.lowest_id} to {facts.highest_id}"
        if ids_are_outputs and facts.highest_id >= len(facts.classes):
            line += f", so a model that takes them as they are needs {facts.highest_id + 1} classes"
        yield line
    yield "boxes and masks" if facts.has_masks else "boxes, but no masks or polygons"
    yield ", ".join(
        count(number, "record") + (f" in {split}" if split else "")
        for split, number in sorted(facts.records.items())
    )
