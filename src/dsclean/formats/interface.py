"""What a format and the rest of dsclean pass to each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from dsclean.model.edits import Edit, EditTypes
from dsclean.model.faults import Fault
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.storage import Store
from dsclean.text.encodings import Encoding

if TYPE_CHECKING:
    from dsclean.model.record_runs import RecordRun

T = TypeVar("T")
Work = TypeVar("Work")

# The `rule` in changes.jsonl for a file that was made from annotations that have changed.
STALE = "stale"


class Unit(NamedTuple, Generic[Work]):
    """A share of the records for one worker. It can be pickled, and holds no image bytes."""

    # Bad data never makes this raise. A fault that it yields alone is on the file at its `path`.
    read: Callable[[Store, Work, Settings], Iterator[Record | Fault]]
    work: Work
    files: Sequence[str] = ()  # small files that `read` opens, which can be fetched together
    # Like `read`, but it may yield many records as one run. A scan uses it if it reads no images.
    read_runs: Callable[[Store, Work, Settings], Iterator[RecordRun | Record | Fault]] | None = None


class Changes(NamedTuple):
    """What a writer is asked to do."""

    records: Mapping[str, Mapping[int | str, Outcome]]  # by `Record.path`, then `Record.at`
    files: Mapping[str, Sequence[Edit]]  # the edits of faults that have no record
    left_out: frozenset[str]  # files that the copy will not have, such as quarantined images
    out: str  # the folder that the copy will have in the end: absolute, with forward slashes
    is_error: Callable[[Fault], bool]  # with this run's settings and trainer
    # `out` is the source itself, so a path is written again only if an edit asks for that.
    in_place: bool = False

    def outcomes(self) -> Iterator[Outcome]:
        return (outcome for own in self.records.values() for outcome in own.values())


class Rewrite(NamedTuple):
    """A file's new content."""

    path: str
    chunks: Iterable[bytes]  # text must be UTF-8, with no byte order mark
    # The edits that changed the file. changes.jsonl is made from these, and from nothing else.
    # The list is read after `chunks`, so a generator can fill it.
    applied: list[Edit]
    encoding: Encoding = Encoding()  # of the source; the copy keeps it, unless it is recoded
    is_new: bool = False  # the source has no such file, but it has the folder
    new_path: str | None = None  # if the file has another name in the copy


class LeaveOut(NamedTuple):
    """A file that the copy must not have."""

    path: str
    rule: str
    reason: str
    record: str | None = None


Output = Rewrite | LeaveOut


@dataclass(kw_only=True, eq=False, repr=False)
class Plan:
    """How to read one dataset, and how to write its cleaned copy."""

    units: Callable[[], Iterable[Unit[Any]]]  # may be called again, and then yields the same
    # Yields the files that differ in the copy, and is called even if there are no changes. It need
    # not leave out a quarantined record's `image` and `files`, nor apply `Recode`.
    write: Callable[[Changes], Iterator[Output]]
    edits: EditTypes  # those that `write` can make; it is never asked for another
    records: int | None = None  # roughly, for the progress bar
    faults: list[Fault] = field(default_factory=list)  # on files, each with its `path`
    image_folders: Sequence[str] = ()  # where every image should belong to a record
    skipped: list[str] = field(default_factory=list)  # checks that cannot run, and why
    # Annotation files in which `write` refuses to change a record, each with the way out.
    unchangeable: Mapping[str, str] = field(default_factory=dict)
    # The splits that have a list, a folder or an index with nothing in it, each with that path.
    empty_splits: Mapping[str, str] = field(default_factory=dict)
    needed_splits: Sequence[str] = ()  # besides training: `clean` must not take all their records
    companions: Sequence[str] = ()  # files that a lone annotation file is no use without


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def unit_size(records: int, settings: Settings) -> int:
    """Return a number of records that is worth sending to a worker, and keeps all cores busy."""
    return 1000 if settings.images == "none" else max(8, min(128, records // 64))
