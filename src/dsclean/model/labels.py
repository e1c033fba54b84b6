"""The list of labels that a dataset allows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class LabelList(NamedTuple):
    """The labels that a dataset allows, with their ids where it has any."""

    path: str
    ids: Mapping[str, int]
