"""Compares the classes of a trainer's config with those of the data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from dsclean.model.causes import Cause
from dsclean.model.scope import Scope
from dsclean.model.trainer_config import Classes, TrainerConfig, Value
from dsclean.rules.config_use import ConfigUse
from dsclean.text.wording import count, quoted, some

_MOST_NAMES = 30


class Mismatch(NamedTuple):
    at: Value[Any]
    cause: Cause
    message: str  # completes the key
    written: tuple[str, ...] = ()  # the items at fault, where the value is a list


class _Need(NamedTuple):
    """The number of classes that the data calls for, without the trainer's `extra`."""

    least: int  # with fewer, some boxes have no class
    right: int | None  # None if no list says how many classes there are
    has: str  # what the data has, in words
    boxes: Counter[int]  # by the number of classes that each needs


def class_mismatches(
    config: TrainerConfig, scope: Scope, use: ConfigUse, *, whole: bool, trusts_lists: bool
) -> Iterator[Mismatch]:
    """Unless `trusts_lists`, labels that the dataset's own list lacks count as classes too."""
    labels = [Counter[tuple[str, int | None]]() for _ in scope.splits]
    for (at, label, number, is_listed), boxes in use.labels.items():
        if is_listed or not trusts_lists:
            labels[at][label, number] += boxes
    reported = set[object]()
    for at, own in enumerate(scope.splits):
        if (
            (names := own.split.names)
            and labels[at]
            and (names.value, names.is_default) not in reported
        ):
            used = Counter[str]()
            for (label, _), boxes in labels[at].items():
                used[label] += boxes
            known = [name for key in use.lists if key[0] == at for _, name in key[2]]
            for found in _name_mismatches(names, used, known, config.classes, whole):
                reported.add((names.value, names.is_default))
                yield found
    training = [at for at, own in enumerate(scope.splits) if own.split.role == "train"]
    used_ids = sum((labels[at] for at in training), Counter[tuple[str, int | None]]())
    lists = [key[1:] for key in use.lists if key[0] in training]
    names = scope.splits[training[0]].split.names if training else None
    need = _need(config.classes, names, used_ids, lists)
    right: dict[Value[int], int] = {}
    for given in dict.fromkeys(config.classes.counts):
        if need and (wrong := _count_mismatch(given, need, config.classes, whole)):
            right[given] = max(need.least, need.right or 0) + config.classes.extra
            yield wrong
    for value, given, times, plus in config.per_class:
        wanted = right.get(given, given.value)
        fits = value.value == times * (given.value + plus)
        if not fits or (wanted != given.value and need and given.value < need.least):
            yield Mismatch(
                value,
                Cause.CONFIG_FILTERS,
                f"is {value.value}, but darknet stops unless it fits the {count(times, 'anchor')} "
                f"and the classes of the next layer; set it to {times * (wanted + plus)}, which is "
                f"{times} × ({wanted} + {plus})",
            )


def _name_mismatches(
    names: Value[tuple[str, ...]],
    used: Counter[str],
    known: list[str],
    classes: Classes,
    whole: bool,
) -> Iterator[Mismatch]:
    from difflib import get_close_matches

    # Spaces around a label are a fault of the data, which another rule reports.
    listed = {*names.value, *(name for name in used if name.strip() in names.value)}
    lost = {name: boxes for name, boxes in used.most_common() if name and name not in listed}
    there = {*used, *known, *map(str.strip, [*used, *known])}
    absent = [name for name in names.value if name not in there]
    fate = "silently loses" if classes.skips_unnamed else "stops at"
    words = f"{count(sum(lost.values()), 'box')} of {some(map(quoted, lost), 5)}"
    wanted = _as_tuple(list(dict.fromkeys(known or sorted(used))))
    if lost and names.is_default:
        how = f"set it to {wanted}" if classes.skips_unnamed else "give it a list with " + wanted
        yield Mismatch(
            names,
            Cause.CONFIG_CLASS_NAME,
            f"is not set, so the trainer takes its {len(names.value)} built-in classes, and "
            f"{fate} {words}; {how}",
        )
        return
    folded = {name.casefold(): name for name in lost}
    for name in absent:
        if close := get_close_matches(name.casefold().strip(), folded, 1, 0.65):
            right = folded.pop(close[0])
            yield Mismatch(
                names,
                Cause.CONFIG_CLASS_NAME,
                f"has {quoted(name)}, but the data has {quoted(right)}, so the trainer {fate} "
                f"its {count(lost[right], 'box')}; write {quoted(right)}",
                (name,),
            )
    if len(folded) < len(lost) or not lost:
        if not lost and absent and whole and not names.is_default:
            message = (
                f"has {some(map(quoted, absent), 5)}, which the data does not; set it to {wanted}"
            )
            yield Mismatch(names, Cause.CONFIG_CLASS_SUBSET, message)
        return
    # To train on some of the classes is a common choice, unless none is left.
    is_subset = classes.skips_unnamed and (len(lost) < len(used) or not whole)
    yield Mismatch(
        names,
        Cause.CONFIG_CLASS_SUBSET if is_subset else Cause.CONFIG_CLASS_NAME,
        f"is {_as_tuple(list(names.value), 5)}, so the trainer {fate} {words}; to train on all "
        f"classes, set it to {wanted}",
    )


def _as_tuple(names: list[str], most: int = _MOST_NAMES) -> str:
    return f"({some(map(repr, names), most)}{',' * (len(names) == 1)})"


def _need(
    classes: Classes,
    names: Value[tuple[str, ...]] | None,
    used: Counter[tuple[str, int | None]],
    lists: list[tuple[str, tuple[tuple[int, str], ...]]],
) -> _Need | None:
    boxes = Counter[int]()
    if classes.numbering == "names":
        if names is None:
            return None
        if names.is_default and any(label not in names.value for label, _ in used):
            return None  # the names are at fault, and may well be as many as the count
        right = len(names.value)
        # MMDetection numbers only those names that a COCO file has, in the file's order.
        entries = [name for _, name in lists[0][1]] if lists else []
        has_categories = bool(lists) and lists[0][0].lower().endswith(".json")
        order = [n for n in entries if n in names.value] if has_categories else list(names.value)
        for (label, _), number in used.items():
            if label in order:
                boxes[order.index(label) + 1] += number
        source = "the trainer's built-in list" if names.is_default else names.key
        return _Need(max(boxes, default=0), right, f"{source} has {count(right, 'class')}", boxes)
    path, listed = max(lists, key=lambda own: len(own[1]), default=("", ()))
    ids = list(dict(listed))
    for (_, own_id), number in used.items():
        if own_id is not None and classes.numbering == "ids":
            boxes[own_id + 1] += number
        elif own_id in ids:
            boxes[ids.index(own_id) + 1] += number
    least = max(boxes, default=0)
    if classes.numbering == "ids" and (boxes or ids):
        highest = max(ids, default=None)
        has = f"the class ids of the boxes go up to {least - 1}"
        if highest is not None and highest >= least - 1:
            has = f"the class ids in {path} go up to {highest}"
        return _Need(least, None if highest is None else highest + 1, has, boxes)
    if ids:
        return _Need(least, len(ids), f"{path} has {count(len(ids), 'class')}", boxes)
    found = len({label for label, _ in used})
    least = found - min(classes.extra, 0)  # where ids start at 1, the last one is the count
    return _Need(least, None, f"the data has {count(found, 'class')}", boxes)


def _count_mismatch(
    given: Value[int], need: _Need, classes: Classes, whole: bool
) -> Mismatch | None:
    usable, wanted = given.value - classes.extra, max(need.least, need.right or 0) + classes.extra
    opening = f"{'is not set, so it ' * given.is_default}is {given.value}, but {need.has}"
    if classes.extra > 0:
        opening += ", and the background counts too"
    if usable < need.least:
        over = sum(boxes for needed, boxes in need.boxes.items() if needed > usable)
        effect = f", so the model has no class for {count(over, 'box')}" if over else ""
        return Mismatch(
            given, Cause.CONFIG_TOO_FEW_CLASSES, f"{opening}{effect}; set it to {wanted}"
        )
    if need.right is None or given.value == wanted:
        return None
    if classes.must_be_exact and classes.numbering == "names":
        message = f"{opening}, and the trainer stops unless they agree; set it to {wanted}"
        return Mismatch(given, Cause.CONFIG_CLASS_COUNT_REFUSED, message)
    message = f"{opening}; set it to {wanted}"
    return Mismatch(given, Cause.CONFIG_CLASS_COUNT, message) if whole else None
