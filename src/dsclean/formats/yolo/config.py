"""What a data.yaml or an obj.data says, and how a copy must spell its paths."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean.formats.yolo.classes import Classes
from dsclean.formats.yolo.edits import DropPath
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit, SetPath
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


class Splice(NamedTuple):
    start: int
    end: int
    text: str
    edit: Edit


@dataclass(slots=True)
class Config:
    path: str
    decoded: Decoded
    faults: list[Fault]
    parsed: bool = False
    downloads: bool = False  # as the configs that come with a trainer do
    base: str = ""  # the `path` key, as written
    sources: list[SplitSource] = field(default_factory=list)
    classes: Classes | None = None
    keypoints: tuple[int, int] | None = None  # how many, and values for each
    splices: list[Splice] = field(default_factory=list)  # keep a copy's paths inside the copy

    @property
    def is_yaml(self) -> bool:
        return paths.suffix(self.path) != ".data"

    @property
    def places(self) -> list[str]:
        return [source.found for source in self.sources if source.found is not None]

    def respell(self, start: int, end: int, new: str, line: int) -> None:
        old = self.decoded.text[start:end].strip()
        edit = (SetPath if new else DropPath)(old=old, new=new or None, line=line)
        if start < end and all(splice.start != start for splice in self.splices):
            self.splices.append(Splice(start, end, new, edit))

    def complain(self, message: str, cause: Cause, line: int | None) -> None:
        self.faults.append(Fault(message, cause, line, self.path))
