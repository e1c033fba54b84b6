"""What a format provides to the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple, Protocol, TypeVar

from dsclean.model import Edit, Fault, Outcome, Record
from dsclean.settings import Settings
from dsclean.storage import Store, Tree

T = TypeVar("T")


class Location(NamedTuple):
    """The dataset that a file belongs to."""

    root: str
    whole: bool = False  # the file stands for the entire dataset, as data.yaml does


class Unit(NamedTuple):
    """A share of the records for one worker. It holds no image bytes."""

    work: Any  # picklable; only the format's `read` looks inside
    files: Sequence[str] = ()  # small files that `read` opens, which can be fetched together


@dataclass(slots=True)
class Plan:
    units: Callable[[], Iterable[Unit]]  # may be called again, and then yields the same
    records: int | None = None  # roughly, for the progress bar
    faults: list[Fault] = field(default_factory=list)  # on files, each with its `path`
    image_folders: Sequence[str] = ()  # where every image should belong to a record
    skipped: list[str] = field(default_factory=list)  # checks that cannot run, and why
    companions: Sequence[str] = ()  # files that a lone annotation file is no use without
    state: Any = None  # for the format's own `rewrite`


class Changes(NamedTuple):
    """What `clean` is to do."""

    records: Mapping[str, Mapping[int | str, Outcome]]  # by `Record.path`, then `Record.at`
    files: Mapping[str, Sequence[Edit]]  # the edits of faults that have no record
    left_out: frozenset[str]  # quarantined records' files, and the like


class Rewrite(NamedTuple):
    """A file's new content, in its original encoding: the engine applies `recode` edits."""

    path: str
    chunks: Iterable[bytes]
    # Edits of the format's own, such as lines gone from a list, for changes.jsonl. Read after
    # the chunks, so that a generator can add to it.
    edits: Sequence[Edit] = ()


class LeaveOut(NamedTuple):
    path: str
    rule: str
    reason: str


class Format(Protocol):
    """A module with these names. Importing it must be quick: heavy libraries load on use.

    A format that is made from others, inside their folder, also has `absorbs(tree, path) -> bool`,
    so that their files do not make detection ambiguous.
    """

    TITLE: str
    SEVERITIES: Mapping[str, str]  # rule defaults that differ for this format

    def detect(self, tree: Tree) -> str | None:
        """A file that shows this format to be in the tree, at any depth."""

    def locate(self, tree: Tree, path: str) -> Location | None:
        """The dataset of this format that `path` belongs to, as annotation, list or image.

        `tree` starts far above the dataset and is never walked, and `path` may be deleted.
        """

    def plan(self, tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
        """Divides the records into units.

        With a `focus`, the plan covers at least the records that those files touch, deleted
        ones included, and walks the tree only if it must. The engine drops the other records.
        """

    def read(self, store: Store, work: Any, settings: Settings) -> Iterator[Record | Fault]:
        """One unit's records. Bad data never raises. A bare Fault is on a file, at its `path`.

        `clean` refuses an error on a file unless the fault has an edit.
        """

    def rewrite(
        self, tree: Tree, plan: Plan, changes: Changes, settings: Settings
    ) -> Iterator[Rewrite | LeaveOut]:
        """The files that differ in the cleaned copy. The engine copies all others.

        Called even if there are no changes. A quarantined record's `image` and `files` are
        left out by the engine.
        """


def on_use(package: str, module: str, function: str) -> Callable[..., Any]:
    """A function of a format that is imported at its first call.

    Every scan imports every format in order to detect, and needs the rest of only one.
    """
    return lambda *arguments: getattr(import_module(f"{package}.{module}"), function)(*arguments)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def unit_size(records: int, settings: Settings) -> int:
    """Records per unit: enough to outweigh the hand-over, few enough to keep all cores busy."""
    return 1000 if settings.images == "none" else max(8, min(128, records // 64))
