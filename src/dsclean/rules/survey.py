"""What a dataset rule is shown, and what it answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dsclean.model import Evidence, Fault, Key
from dsclean.settings import Settings


class Row(NamedTuple):
    """The few facts about a record that outlive its check."""

    id: str
    path: str
    at: int | str
    line: int | None
    unit: int
    splits: tuple[str, ...]
    image: str | None
    files: tuple[str, ...]
    sequence: str | None
    identity: int | None  # equal for the same bytes or, where those were not read, the same file
    size: tuple[float, float] | None  # the real one
    crop: bool
    labels: dict[str, int | None]  # each with the line of its first use
    boxes_digest: int
    selected: bool  # False if read only for leaks, under --split

    @property
    def key(self) -> Key:
        return self.path, self.at

    @property
    def image_name(self) -> str:
        """The end of `image` that the annotation gives; the rest is the image root."""
        image = self.image or ""
        is_named_by_id = image.endswith(self.id) and self.at != self.id  # else the id is a path
        return self.id if is_named_by_id else image.rpartition("/")[2]


@dataclass(slots=True)
class Survey:
    settings: Settings
    tally: Counter[Any]
    evidence: list[Evidence]  # the findings so far
    rows: Callable[[], Iterable[Row]]  # each call is a pass over all records
    repeats: Callable[[], Iterable[Sequence[Row]]]  # groups of one identity, each sorted by id
    unlisted: Sequence[str]  # images that no record covers
    is_quarantined: Callable[[Key], bool]
    find_image_root: Callable[[Row], str | None]  # where else this record's image lies


class DatasetFault(NamedTuple):
    fault: Fault
    row: Row | None = None  # None for the dataset, or for the file at `fault.path`
    withholds: Sequence[Row] | None = None  # whom a quarantine takes, if not `row`
    # Findings that this one is the common cause of, and so replaces.
    replaces: Callable[[Evidence], bool] | None = None
