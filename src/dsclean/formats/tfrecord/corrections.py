"""Corrects the features that must be right before the boxes of a record can be read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from dsclean.formats.tfrecord.edits import SetFeature
from dsclean.formats.tfrecord.example import Features
from dsclean.formats.tfrecord.feature_types import type_faults
from dsclean.formats.tfrecord.schema import Family, Labels, as_text
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.wording import count, short, some


def correct(features: Features, family: Family) -> list[Fault]:
    """Change `features` in place. Return the faults that were corrected, and those of types."""
    faults = list(type_faults(features, family.names))
    for fault in faults:
        if fault.cause is Cause.VALUE_INVALID:
            _apply(fault, features)
    if family.labels and family.labels.by_id:
        for fault in _short_class_lists(features, family, family.labels):
            _apply(fault, features)
            faults.append(fault)
    return faults


def _apply(fault: Fault, features: Features) -> None:
    assert isinstance(fault.edit, SetFeature)
    features[fault.edit.name] = fault.edit.values or []


def _short_class_lists(features: Features, family: Family, labels: Labels) -> Iterator[Fault]:
    """Complete the class texts from the ids, or the ids from the texts, if both agree so far."""
    names = family.names
    objects = len(features.get(names.xmin, ()))
    for text_name, id_name in ((names.text, names.label), (names.ssd_text, names.ssd_label)):
        texts, ids = features.get(text_name), features.get(id_name)
        if not (texts and ids) or len(texts) == len(ids) or max(len(texts), len(ids)) != objects:
            continue
        if type(texts[0]) is not bytes or type(ids[0]) is not int:
            continue
        ids_of_texts = [labels.known.ids.get(as_text(text)) for text in texts]
        if len(texts) == objects:
            if None not in ids_of_texts and Counter(ids) <= Counter(ids_of_texts):
                yield _completed(id_name, ids, ids_of_texts, text_name, "class-id")
        elif Counter(ids_of_texts) <= Counter(ids) and labels.by_id.keys() >= set(ids):
            in_use = dict(zip(ids_of_texts, texts, strict=True))
            new = [in_use.get(n) or labels.as_written(labels.by_id[n]).encode() for n in ids]
            yield _completed(text_name, texts, new, id_name, "")


def _completed(name: str, old: list[Any], new: list[Any], source: str, variant: str) -> Fault:
    before, after = (
        some(as_text(value) if type(value) is bytes else str(value) for value in values)
        for values in (old, new)
    )
    return Fault(
        f"{short(name)} has {count(len(old), 'value')} for {count(len(new), 'box')}",
        Cause.LIST_LENGTHS_DIFFER,
        edit=SetFeature(name, new, old=f"{name}: {before}", new=after),
        does=f"completes it from {short(source)} and the label map",
        variant=variant,
    )
