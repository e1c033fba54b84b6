"""The list of labels that a dataset allows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

_PLACEHOLDERS = ("background", "bg", "ignore", "none", "unlabeled", "unlabelled")


class LabelList(NamedTuple):
    """The labels that a dataset allows, with their ids where it has any."""

    path: str
    ids: Mapping[str, int]


class RivalList(NamedTuple):
    """Another list that claims the same records."""

    path: str
    names: Mapping[int, str]  # only the classes that the list in use has under other ids


class ClassIds(NamedTuple):
    """The list that gives names to a record's class ids, where its boxes hold only ids."""

    format: str
    path: str
    names: Mapping[int, str]
    group_id: int | None = None  # an entry that only groups the others, and so has no boxes
    rivals: tuple[RivalList, ...] = ()


def is_placeholder(name: str) -> bool:
    """Whether a list has this class for the trainer, so that no box is meant to have it."""
    return name.strip("_ ").lower() in _PLACEHOLDERS
