"""Makes the one list of classes that all records of a dataset share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from math import inf

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.scanning.result import Scan
from dsclean.text.patterns import pattern

_NUMBER_AT_END = pattern(r"(.*?)(\d{0,18})", re.DOTALL)
_NUMBER_AND_NAME = pattern(r"(\d{1,9})[\s:,]+(.+)")


class Classes:
    """The names of the classes in order, and the index of each label."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.index_of: dict[str, int] = {}

    def add(self, name: str, *other_names: str) -> None:
        if name not in self.index_of:
            self.index_of[name] = len(self.names)
            self.names.append(name)
        for other in other_names:
            self.index_of.setdefault(other, self.index_of[name])


def find_classes(scan: Scan) -> Classes:
    """Return the classes of the label lists in the order of their ids, and then all other labels.

    This uses no finding, because the findings depend on the split that was checked.
    """
    settings, only_listed = scan.source.settings, _unlisted_labels_are_errors(scan)
    lists: dict[str, Mapping[str, int]] = {}
    says_all: dict[str, bool] = {}  # whether the list alone gives the classes of its records
    written: set[str] = set()
    unlisted: set[str] = set()
    for unit in scan.plan.units():
        for record in unit.read(scan.source.tree.store, unit.work, settings):
            if not isinstance(record, Record):
                continue
            labels = {box.label for box in record.boxes}
            written |= labels
            if record.labels is None or not only_listed:
                unlisted |= labels
            if record.labels is not None:
                path, ids = record.labels.path, record.labels.ids
                if path not in lists:
                    lists[path] = ids
                    says_all[path] = only_listed and _has_one_name_for_each_id(ids)
                if says_all[path]:
                    break  # the other records of the unit have the same list

    def final_names(labels: set[str]) -> set[str]:
        rename = settings.rename
        kept = (x for x in labels if not {x, x.strip()} & {*settings.drop_labels})
        return {rename.get(x, rename.get(x.strip(), x)).strip() for x in kept}

    classes, used = Classes(), final_names(written)
    if scan.source.format.name == "coco" and not settings.labels:
        for name in _coco_categories(scan):
            classes.add(name)
    for ids in lists.values():
        for names in _names_by_id(ids, used):
            classes.add(*names)
    others = final_names(unlisted) - classes.index_of.keys()
    if classes.names or len(others) > 1:
        others.discard("")  # a box that lacks its label; a format with no labels has just this one
    stored = _ids_in_shards(scan, others) if scan.source.format.name == "tfrecord" else {}
    for name in sorted(others, key=lambda name: (stored.get(name, inf), _natural_order(name))):
        classes.add(name)
    return classes


def _unlisted_labels_are_errors(scan: Scan) -> bool:
    cause = Cause.LABEL_NOT_LISTED
    ruling = scan.policy.rule_on(cause.rule, Fault("", cause), None)
    return not scan.source.settings.exempt and ruling is not None and ruling.severity == "error"


def _has_one_name_for_each_id(ids: Mapping[str, int]) -> bool:
    valid = [number for number in ids.values() if number >= 0]
    return len(set(valid)) == len(valid) and not _numbered_lines(ids)


def _numbered_lines(ids: Mapping[str, int]) -> dict[str, str]:
    """A line such as "1 person" is listed both whole and as "person". Return these pairs."""
    matches = filter(None, map(_NUMBER_AND_NAME.fullmatch, ids))
    return {match[0]: match[2] for match in matches if ids.get(match[2]) == int(match[1])}


def _names_by_id(ids: Mapping[str, int], used: set[str]) -> Iterator[list[str]]:
    """Yield the names of each id. A name that the boxes use comes first."""
    lines = _numbered_lines(ids)
    unwanted = set(lines if used.isdisjoint(lines) else lines.values())
    by_id: dict[int, list[str]] = {}
    for name, number in ids.items():
        if number >= 0 and name not in unwanted:
            by_id.setdefault(number, []).append(name)
    for number in sorted(by_id):
        yield sorted(by_id[number], key=lambda name: name not in used)


def _natural_order(name: str) -> tuple[str, int, str]:
    """Sort class 2 before class 10."""
    match = _NUMBER_AT_END.fullmatch(name)
    assert match
    return match[1], int(match[2] or -1), name


def _coco_categories(scan: Scan) -> Iterator[str]:
    """Yield the categories as the clean copy has them, so that a rename moves no other class."""
    from dsclean.formats.coco.plan import CocoPlan

    assert isinstance(scan.plan, CocoPlan)
    rename = scan.source.settings.rename
    for names in scan.plan.categories:
        taken = {name.strip() for name in names}
        for name in names:
            new = rename.get(name, rename.get(name.strip(), name)).strip()
            # If the new name has a category already, the boxes move there and this one stays.
            if final := (name.strip() if new in taken else new):
                taken.add(final)
                yield final


def _ids_in_shards(scan: Scan, names: Collection[str]) -> dict[str, int]:
    """Return the ids that TFRecords store beside these class names."""
    from dsclean.formats.tfrecord import normalised, sampling
    from dsclean.formats.tfrecord.example import parse
    from dsclean.formats.tfrecord.plan import ShardPlan
    from dsclean.formats.tfrecord.schema import MalformedError

    assert isinstance(scan.plan, ShardPlan)
    found: dict[str, int] = {}
    for shard in scan.plan.shards:
        if shard.family.schema != "boxes":
            continue
        for payload in sampling.payloads(scan.source.tree.store, shard.path, shard.size):
            if len(found) == len(names):
                return found
            with suppress(MalformedError):
                features, family = parse(payload) or {}, shard.family
                texts, ids = normalised.classes(features, family.names, family.encoding)
                if bool(texts) != bool(ids):
                    break  # this shard does not store both
                for text, number in zip(map(str.strip, texts), ids, strict=False):
                    if text in names:
                        found.setdefault(text, number)
    return found
