"""The result of `stats`. Its fields are also the keys of its JSON."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from dsclean.text.wording import count

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Bin:
    """One bar of a histogram. `low` is None for the first one, and `high` for the last one."""

    label: str
    low: float | None
    high: float | None
    count: int


@dataclass(frozen=True)
class Distribution:
    """Sums up `count` measured values."""

    count: int
    min: float
    median: float
    mean: float
    max: float
    bins: list[Bin]


@dataclass(frozen=True)
class Amount:
    """Some boxes, and the records that they are in."""

    records: int
    boxes: int


@dataclass(frozen=True)
class SplitStats:
    records: int
    boxes: int
    backgrounds: int  # records that are known to have no boxes


@dataclass(frozen=True)
class ClassStats:
    records: int  # those with a box of this class
    boxes: int
    splits: dict[str, Amount]  # has every split of the dataset


@dataclass(frozen=True)
class ImageSize:
    width: float
    height: float
    count: int


@dataclass(frozen=True)
class ImageSizes:
    different: int  # how many sizes there are
    commonest: list[ImageSize]
    shorter_side: Distribution | None  # in pixels
    megapixels: Distribution | None


@dataclass(frozen=True)
class BoxSizes:
    # By area, as COCO's evaluation divides them: under 32×32 px, under 96×96 px, and the rest.
    small: int
    medium: int
    large: int
    shorter_side: Distribution | None  # in pixels


@dataclass(frozen=True, repr=False)
class DatasetStats:
    """The numbers of one dataset as it is, before any cleaning."""

    format: str
    root: str
    home: str  # its top folder within `root`, if that has several datasets of this format
    records: int
    boxes: int
    backgrounds: int
    flagged: int  # boxes that are marked as difficult, invalid or a crowd
    sequences: int
    splits: dict[str, SplitStats]  # a record can be in several; "" holds those that are in none
    classes: dict[str, ClassStats]  # the commonest first
    image_sizes: ImageSizes
    box_sizes: BoxSizes
    boxes_per_image: Distribution | None
    notices: list[str]  # what the numbers leave out

    def __repr__(self) -> str:
        amounts = (self.records, "record"), (self.boxes, "box"), (len(self.classes), "class")
        return f"<DatasetStats {self.format}: {', '.join(count(*own) for own in amounts)}>"


@dataclass(frozen=True)
class Stats:
    """The numbers of each dataset under a path."""

    datasets: list[DatasetStats]
    failures: list[str]  # a sentence for each dataset that could not be read

    def to_dict(self) -> dict[str, Any]:
        """Return the numbers as `--output-format json` prints them."""
        return {"schema_version": SCHEMA_VERSION, **asdict(self)}
