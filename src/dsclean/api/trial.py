"""`dsclean.trial`: loads every sample of the user's own dataset class."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

from dsclean.api.check import BoxFormat, check
from dsclean.config.fields import check_settings
from dsclean.errors import UsageError
from dsclean.report import Report
from dsclean.trials.attempts import Plan
from dsclean.trials.memory_cap import default_cap
from dsclean.trials.run import run_trial
from dsclean.trials.sources import InFile, Pickled
from dsclean.workers.cores import cores

_MOST_DEFAULT_JOBS = 4  # each worker holds a framework and a copy of the dataset
_LONGEST_TIMEOUT = 1e6  # faulthandler refuses an infinite one


def trial(
    dataset: Any,
    *,
    repeats: int = 3,
    timeout: float = 60,
    host_memory: str | int | None = None,
    jobs: int | None = None,
    boxes: Callable[[Any], Any] | None = None,
    box_format: BoxFormat | None = None,
    ignore: Iterable[str] | None = None,
    progress: bool = True,
) -> Report:
    """Load every sample `repeats` times in worker processes, and report each one that fails.

    `dataset` has `__len__` and `__getitem__`, or is a function that returns such an object. One
    load may take `timeout` seconds and allocate `host_memory`, such as "8G". `boxes` takes a sample
    and returns its boxes, or a dict of arguments for `check`. A record's id is its index, as text.
    No settings file is read.
    """
    for name, value in (("repeats", repeats), ("jobs", 1 if jobs is None else jobs)):
        if not isinstance(value, Integral) or value < 1:
            raise UsageError(f"{name} must be a whole number of 1 or more, not {value!r}")
    if not (isinstance(timeout, Real) and float(timeout) > 0):
        raise UsageError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    if boxes is not None and not callable(boxes):
        raise UsageError(f"boxes must be a function that takes a sample, not {boxes!r}")
    if box_format is not None:
        check([], box_format=box_format)  # raises UsageError for an unknown format
    given = {"host-memory": host_memory, "ignore": ignore}
    settings = check_settings({k: v for k, v in given.items() if v is not None}, "", "")
    plan = Plan(
        dataset if isinstance(dataset, InFile) else Pickled(dataset, boxes),
        int(repeats),
        min(float(timeout), _LONGEST_TIMEOUT),
        settings.get("host-memory") or default_cap(),
        box_format,
        tuple(settings.get("ignore", ())),
        check,
    )
    return run_trial(plan, jobs or min(cores(), _MOST_DEFAULT_JOBS), progress)
