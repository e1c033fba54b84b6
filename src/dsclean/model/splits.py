"""Detects from a split's name whether it is for training or evaluation, and its fold."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from dsclean.text.patterns import pattern

Splits = tuple[str, ...]  # the names of the splits that a record is in

_NAMED_FOLD = pattern(r"(?:fold|split|cv)[-_ ]?(\d{1,2})(?!\d)", re.IGNORECASE)
_SHORT_NUMBER = pattern(r"(?<!\d)\d{1,2}(?!\d)")
_LEAST_TRAINING_PERCENT = 50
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


@lru_cache(maxsize=4096)
def leaks_into(training: str, evaluation: str) -> bool:
    """Whether the two splits must not share a record. trainval may share with val."""
    folds = _fold_number(training), _fold_number(evaluation)
    if None not in folds and folds[0] != folds[1]:
        return False  # in cross-validation, one fold's val is in every other fold's train
    return (role(training), role(evaluation)) in (
        ("train", "val"),
        ("train", "test"),
        ("trainval", "test"),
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


def _fold_number(split: str) -> int | None:
    """A bare number is a fold in train_1, but it is a percentage in train_80."""
    if fold := fold_in(split):
        return int(fold.number)
    bare = _SHORT_NUMBER.search(split)
    return int(bare[0]) if bare and int(bare[0]) < _LEAST_TRAINING_PERCENT else None
