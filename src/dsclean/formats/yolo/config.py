"""Holds what a data.yaml or an obj.data says, and the paths that a copy must change."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean.formats.yolo.classes import Classes
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import paths
from dsclean.text.encodings import Decoded

MOST_SOURCES = 10_000


class SplitSource(NamedTuple):
    """A folder of images, or a list of them."""

    split: str
    written: str
    line: int
    found: str | None


class WrittenPath(NamedTuple):
    """A path in a config that the copy must write again, so that it leads into the copy."""

    start: int
    end: int
    line: int
    found: str  # where it leads in the dataset


class WrongCount(NamedTuple):
    """An `nc` that is not the number of names. Only the label files can show which is right."""

    fault: Fault
    span: tuple[int, int]
    classes: Classes


@dataclass(slots=True)
class Config:
    path: str
    decoded: Decoded
    faults: list[Fault]
    parsed: bool = False
    downloads: bool = False  # it has a `download` key, like the configs of a trainer
    base: str = ""  # the `path` key, as written
    sources: list[SplitSource] = field(default_factory=list)
    classes: Classes | None = None
    keypoints: tuple[int, int] | None = None  # the number of points, and of values for each
    moved: dict[int, WrittenPath] = field(default_factory=dict)  # by start
    lacks_classes: bool = False  # it has neither `names` nor `nc`
    wrong_count: WrongCount | None = None
    needed: dict[str, str] = field(default_factory=dict)  # "train" and "val", each as it is written
    # What stops only the trainers that are given this very file.
    quirks: list[Fault] = field(default_factory=list)

    @property
    def is_yaml(self) -> bool:
        return paths.suffix(self.path) != ".data"

    @property
    def places(self) -> list[str]:
        return [source.found for source in self.sources if source.found is not None]

    def point_at_copy(self, start: int, end: int, line: int, found: str) -> None:
        if start < end:
            self.moved.setdefault(start, WrittenPath(start, end, line, found))

    def complain(self, message: str, cause: Cause, line: int | None) -> None:
        self.faults.append(Fault(message, cause, line, self.path))
