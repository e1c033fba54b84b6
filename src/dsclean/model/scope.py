"""The part of a dataset that is checked: what a trainer's config names, less `--exclude`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from dsclean.model.exclusions import Globs, is_excluded
from dsclean.model.records import Record
from dsclean.model.splits import is_evaluation
from dsclean.model.trainer_config import ConfigSplit, DataPath
from dsclean.storage import paths


class FoundSplit(NamedTuple):
    """A split of the config, with its places in the dataset. They are empty if none was found."""

    split: ConfigSplit
    files: frozenset[str] = frozenset()  # that hold its records
    folder: str | None = None  # that holds its images, where that alone defines the split
    names: frozenset[str] = frozenset()  # that the format gives to the split of its list
    images: str | None = None

    @property
    def is_found(self) -> bool:
        return bool(self.files or self.names) or self.folder is not None

    def covers(self, record: Record) -> bool:
        if self.folder is not None:
            return paths.is_under(record.image or record.id, self.folder)
        if self.is_found:
            return record.path in self.files or not self.names.isdisjoint(record.splits)
        is_evaluated = bool(record.splits) and all(map(is_evaluation, record.splits))
        return is_evaluated == (self.split.role == "val")


class Scope(NamedTuple):
    splits: tuple[FoundSplit, ...] = ()
    places: Mapping[DataPath, tuple[str, ...]] = {}  # where each path leads in the dataset
    outside: frozenset[DataPath] = frozenset()  # paths that exist, but not in this dataset
    is_here: bool = False  # the config's paths lead to this very dataset, as they are written
    narrows: bool = False  # records that are in none of the splits are not checked
    excluded: Globs = ()

    @property
    def is_partial(self) -> bool:
        """Whether some records may be outside it."""
        return self.narrows or bool(self.excluded)

    @property
    def files(self) -> dict[str, str | None]:
        """Return the files of records, each with the folder that the config gives its images."""
        return {path: own.images for own in self.splits for path in sorted(own.files)}

    @property
    def lists(self) -> dict[str, frozenset[str]]:
        """Return the split lists, each with the names of its split."""
        named = ((own.split.annotations, own.names) for own in self.splits if own.names)
        return {place: names for path, names in named if path for place in self.places[path]}

    def splits_of(self, record: Record) -> list[tuple[int, FoundSplit]]:
        """Return the first split of each role that has the record, with its index."""
        found = {own.split.role for own in self.splits if own.is_found}
        firsts: dict[str, tuple[int, FoundSplit]] = {}
        for at, own in enumerate(self.splits):
            if own.is_found == (own.split.role in found) and own.covers(record):
                firsts.setdefault(own.split.role, (at, own))
        return list(firsts.values())

    def covers(self, record: Record) -> bool:
        if self.excluded and any(
            is_excluded(p, self.excluded) for p in (record.path, record.image)
        ):
            return False
        return not self.narrows or any(own.is_found and own.covers(record) for own in self.splits)
