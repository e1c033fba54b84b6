"""What travels between the parent and a worker: the plan, one attempt, and its result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from xxhash import xxh32_intdigest

from dsclean.model.causes import Cause
from dsclean.model.findings import Finding


class Plan(NamedTuple):
    # Returns the dataset and the `boxes` function. It calls its argument to seed the libraries
    # before it makes a dataset, so that a random split is the same in each worker.
    source: Callable[[Callable[[], object]], tuple[object, object]]
    repeats: int
    timeout: float
    host_memory: int
    box_format: str | None
    ignore: tuple[str, ...]
    check: Callable[..., list[Finding]]  # `dsclean.check`, which is in a higher layer


class Ready(NamedTuple):
    """A worker's answer when it has the dataset."""

    samples: int
    is_capped: bool
    seeders: tuple[str, ...]  # such as "numpy.random.seed"


class Attempt(NamedTuple):
    sample: int
    repeat: int = 0

    @property
    def seed(self) -> int:
        """Each sample has its own seeds, or all would get the same crop. They never change."""
        return xxh32_intdigest(f"{self.sample}/{self.repeat}".encode()) % 1_000_000_000


class Frame(NamedTuple):
    path: str
    line: int


class Crash(NamedTuple):
    cause: Cause
    kind: str  # the exception's type, or how the worker ended
    detail: str  # the exception's text
    frames: tuple[Frame, ...]  # innermost first


@dataclass(slots=True)
class Boxes:
    """What the box rules said of one sample."""

    count: int = 0
    findings: list[Finding] = field(default_factory=list)
    has_format: bool = True
    as_corners: list[Finding] = field(default_factory=list)  # the findings if the format is xyxy
    unreadable: str = ""  # why they could not be checked


class Result(NamedTuple):
    crash: Crash | None = None
    files: tuple[str, ...] = ()  # the most likely first
    boxes: Boxes | None = None
    is_none: bool = False
