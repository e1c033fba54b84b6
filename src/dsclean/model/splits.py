"""Detects from a split's name whether it is for training or evaluation, and its fold."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from dsclean.text.patterns import pattern

Splits = tuple[str, ...]  # the names of the splits that a record is in

_NAMED_FOLD = pattern(r"(?:fold|split|cv)[-_ ]?(\d{1,2})(?!\d)", re.IGNORECASE)
_SHORT_NUMBER = pattern(r"(?<!\d)\d{1,2}(?!\d)")
_WORD = pattern(r"[a-z]+")
_ROLES = {
    "train": "train",
    "training": "train",
    "trainval": "trainval",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "eval": "val",
    "minival": "val",
    "test": "test",
    "testing": "test",
}


@lru_cache(maxsize=4096)
def role(name: str) -> str | None:
    """Return train, trainval, val or test, for names such as `train2017` and `wider_face_val`."""
    roles = [_ROLES[word] for word in _WORD.findall(name.lower()) if word in _ROLES]
    if roles[-2:] == ["train", "val"]:
        return "trainval"
    return roles[-1] if roles else None


@lru_cache(maxsize=4096)
def splits_of(path: str) -> tuple[str, ...]:
    """Return the role of the deepest part of the path that has one."""
    for part in reversed(path.split("/")):
        if found := role(part):
            return (found,)
    return ()


def is_evaluation(split: str) -> bool:
    return role(split) in ("val", "test")


def is_training(split: str) -> bool:
    return role(split) in ("train", "trainval")


def in_usual_order(splits: Iterable[str]) -> list[str]:
    """Sort splits as people list them: train, trainval, val, test, and then the others."""
    ranks = "train", "trainval", "val", "test", None
    return sorted(splits, key=lambda split: (ranks.index(role(split)), not split, split))


def needed_for_training(lacking: Iterable[str], sound: Iterable[str]) -> list[str]:
    """Return those of the `lacking` splits without which training fails.

    A split such as train_negatives or trainval is an extra, as long as a `sound` one can train.
    """
    can_train = any(map(is_training, sound))
    return sorted(s for s in lacking if is_training(s) and (not can_train or _is_plain_train(s)))


def _is_plain_train(split: str) -> bool:
    words = set(_WORD.findall(split.lower())) - {"fold", "split", "cv"}
    return words <= {"train", "training"}


def leaking_pairs(splits: Collection[str]) -> frozenset[tuple[str, str]]:
    """Return each (training, evaluation) pair of a dataset's splits that must share no record.

    trainval may share with val, and one fold's val is in every other fold's train.
    """
    folds = _fold_numbers(splits)
    return frozenset(
        (a, b)
        for a in filter(is_training, splits)
        for b in filter(is_evaluation, splits)
        if (role(a), role(b)) != ("trainval", "val")
        and not (a in folds and b in folds and folds[a] != folds[b])
    )


def is_selected(wanted: str | None, splits: tuple[str, ...]) -> bool:
    """Whether `--split wanted` covers a record that is in `splits`."""
    return wanted is None or any(wanted in (split, role(split)) for split in splits)


class Fold(NamedTuple):
    """One round of cross-validation, as a path names it."""

    written: str  # such as fold_2
    number: str


def fold_in(path: str) -> Fold | None:
    found = _NAMED_FOLD.search(path)
    return Fold(found[0], found[1]) if found else None


def _fold_numbers(splits: Collection[str]) -> dict[str, int]:
    """Return the number of each split that is part of a fold.

    A bare number can also be a share, a size or a version, as in train_9 beside val_1. It is a fold
    only if several numbers each have a training and an evaluation split.
    """
    named = {split: int(fold.number) for split in splits if (fold := fold_in(split))}
    bare = {
        s: int(found[0]) for s in splits if s not in named and (found := _SHORT_NUMBER.search(s))
    }
    whole = {number for split, number in bare.items() if is_training(split)}
    whole &= {number for split, number in bare.items() if is_evaluation(split)}
    if len(whole) < 2:
        return named
    return named | {split: number for split, number in bare.items() if number in whole}
