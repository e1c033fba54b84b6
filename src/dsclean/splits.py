"""Which splits are for training and which for evaluation, told from their names."""

from __future__ import annotations

import re
from functools import lru_cache

_WORD = re.compile(r"[a-z]+")
_FOLD = re.compile(r"(?<!\d)\d{1,2}(?!\d)")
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
    """train, trainval, val or test, for names such as `train2017` and `wider_face_val`."""
    roles = [_ROLES[word] for word in _WORD.findall(name.lower()) if word in _ROLES]
    if roles[-2:] == ["train", "val"]:
        return "trainval"
    return roles[-1] if roles else None


@lru_cache(maxsize=4096)
def splits_of(path: str) -> tuple[str, ...]:
    """The split that a file's or folder's path suggests, by its deepest telling part."""
    for part in reversed(path.split("/")):
        if found := role(part):
            return (found,)
    return ()


def is_evaluation(split: str) -> bool:
    return role(split) in ("val", "test")


@lru_cache(maxsize=4096)
def leaks_into(training: str, evaluation: str) -> bool:
    """trainval holds val by definition, so it counts as training against test alone."""
    folds = _FOLD.findall(training), _FOLD.findall(evaluation)
    if all(folds) and folds[0] != folds[1]:
        return False  # in cross-validation, one fold's val is in every other fold's train
    return (role(training), role(evaluation)) in (
        ("train", "val"),
        ("train", "test"),
        ("trainval", "test"),
    )


def is_selected(wanted: str | None, splits: tuple[str, ...]) -> bool:
    """Whether `--split wanted` covers a record that is in `splits`."""
    return wanted is None or any(wanted in (split, role(split)) for split in splits)
