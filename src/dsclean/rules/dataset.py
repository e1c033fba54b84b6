"""What a rule on the whole dataset is given, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dsclean.model.boxes import Box, Size
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Key, Record, RecordRef
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits
from dsclean.rules.tallies import Tallies
from dsclean.storage import Store

if TYPE_CHECKING:
    from dsclean.model.likeness import Likeness


class RecordFacts(NamedTuple):
    """The few facts about a record that are kept after it was checked."""

    id: str
    path: str
    at: int | str
    line: int | None
    unit: int
    splits: Splits
    image: str | None
    files: tuple[str, ...]
    sequence: str | None
    identity: int | None  # equal for the same bytes or, where those were not read, the same file
    size: Size | None  # the real one
    crop: bool
    labels: dict[str, int | None]  # after the repairs, each with the line of its first use
    lost_labels: tuple[str, ...]  # those whose boxes the repairs all drop
    boxes_digest: int
    selected: bool  # False if read only for leaks, under --split
    # Under --trainer: the number of boxes, after the repairs, by the filter that they fail or "".
    boxes_by_filter: dict[str, int] | None = None
    box_codes: bytes = b""  # an array("I") with the `box_code` of each box that could be pasted
    sketch: bytes = b""  # a packed `Sketch`, if the image has a fingerprint

    @property
    def key(self) -> Key:
        return self.path, self.at

    @property
    def ref(self) -> RecordRef:
        return RecordRef(
            self.id,
            self.path,
            self.at,
            self.unit,
            self.image,
            self.files,
            self.splits,
            self.sequence,
        )

    @property
    def image_name(self) -> str:
        """Return the end of `image` that the annotation gives. The rest is the image root."""
        image = self.image or ""
        is_named_by_id = image.endswith(self.id) and self.at != self.id  # else the id is a path
        return self.id if is_named_by_id else image.rpartition("/")[2]

    @property
    def image_folder(self) -> str:
        """Return the start of `image` that the annotation does not give."""
        return (self.image or "").removesuffix(self.image_name).rstrip("/")


class ImageRoot(NamedTuple):
    """A folder that has the images which were not found."""

    absolute: str
    shown: str  # relative, if it is in the dataset


class LookAlike(NamedTuple):
    """Two records whose images show the same picture. Their bytes may be equal too."""

    record: RecordFacts
    other: RecordFacts
    likeness: Likeness
    leaks: bool  # `record` is training data, and `other` is evaluation data for it


class Dataset(NamedTuple):
    settings: Settings
    splits: Mapping[Splits, int]  # how many records are in each combination of splits
    empty_splits: Mapping[str, str]  # as in the format's plan
    tallies: Tallies
    rulings: Sequence[Ruling]  # those made so far
    records: Callable[[], Iterable[RecordFacts]]  # each call is a pass over all records
    # Groups of records that have the same image, each sorted by id. They may lack `box_codes`
    # and `sketch`.
    repeats: Callable[[], Iterable[Sequence[RecordFacts]]]
    unlisted_images: Callable[[], Sequence[str]]  # images that no record covers
    # Reads these records again, and returns their boxes as repaired so far.
    boxes_of: Callable[[Collection[RecordFacts]], Mapping[Key, list[Box]]]
    reread: Callable[[Iterable[int]], Iterable[Record]]  # all records of these units
    store: Store
    quarantined: Callable[[], Collection[Key]]  # by the rulings made so far
    # Returns another folder that has the images of most of these records, in each of their splits.
    find_image_root: Callable[[Sequence[RecordFacts]], ImageRoot | None]
    subfolders: Callable[[str], Sequence[str]]  # of a folder, unless only one file is checked
    is_error: Callable[[str], bool]  # for a rule's name
    outcomes: Callable[[], Mapping[Key, Outcome]]  # by the rulings made so far
    archives: Callable[[], Sequence[str]] = list  # those in the dataset that were not unpacked
    # Each picture with look-alikes is in one pair or more, and in a pair that leaks if it can be.
    look_alikes: Callable[[], Iterable[LookAlike]] = tuple

    def record_of(self, ruling: Ruling) -> RecordFacts | None:
        key = ruling.record.key if ruling.record else None
        return next(record for record in self.records() if record.key == key) if key else None


class DatasetFault(NamedTuple):
    fault: Fault
    record: RecordFacts | None = None  # None for the dataset, or for the file at `fault.path`
    group: Sequence[RecordFacts] = ()  # the records that a quarantine takes, if not just `record`
    # The rulings that this fault explains. If it is an error, it replaces them.
    replaces: Sequence[Ruling] = ()
