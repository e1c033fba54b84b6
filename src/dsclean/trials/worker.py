"""The two calls that a worker process runs: `start` once, and then `load` for each attempt."""

from __future__ import annotations

import gc
import random
import sys
import traceback
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from dsclean.errors import UsageError
from dsclean.trials.attempts import Attempt, Plan, Ready, Result
from dsclean.trials.boxes import check_boxes
from dsclean.trials.crashes import describe, error_text, failing_frame, files_behind, mapped_bytes
from dsclean.trials.journal import Journal
from dsclean.trials.memory_cap import MemoryCap, prepare_to_die
from dsclean.trials.sources import count_samples

_SEEDERS = {"numpy": "random.seed", "torch": "manual_seed", "paddle": "seed"}
_USUAL_GC_THRESHOLD = 700


class _State(NamedTuple):
    plan: Plan
    dataset: Any
    boxes: Any
    cap: MemoryCap
    journal: Journal


_state: _State


def start(plan: Plan, journal_path: str) -> Ready | str:
    """Make the dataset. Return the reason as text if that fails."""
    global _state
    prepare_to_die()
    gc.set_threshold(_USUAL_GC_THRESHOLD)  # the user's objects can have cycles that hold images
    try:
        dataset, boxes = plan.source(lambda: _seed(0))
        samples = count_samples(dataset)
    except UsageError as error:
        return str(error)
    except BaseException as error:  # a script may call sys.exit()
        frame = failing_frame(describe(error).frames)
        place = f" at {frame.path}:{frame.line}" if frame else ""
        return f"could not make the dataset: {error_text(error)}{place}"
    _state = _State(plan, dataset, boxes, MemoryCap(plan.host_memory), Journal(journal_path))
    check_boxes({"boxes": []}, None, plan)  # its first call is slow, and no sample's fault
    return Ready(samples, _state.cap.is_enforced, _seed(0))


def load(attempt: Attempt, mapped: int = 0) -> Result:
    plan, dataset, function, cap, journal = _state
    _seed(attempt.seed)
    try:
        with journal.recording(plan.timeout), cap.applied(mapped):
            sample = dataset[attempt.sample]
    except BaseException as error:
        # A library or a copy-on-write mapping counts against the cap, but takes little memory.
        if (size := mapped_bytes(error, journal.opened)) > mapped:
            traceback.clear_frames(error.__traceback__)
            return load(attempt, size)
        return Result(describe(error), files_behind(error, journal.opened))
    if sample is None:  # a common way to make `collate_fn` skip a sample
        return Result(is_none=True)
    boxes = check_boxes(sample, function, plan)
    files = files_behind(None, journal.opened) if boxes and boxes.findings else ()
    return Result(None, files, boxes)


def _seed(seed: int) -> tuple[str, ...]:
    """Seed the libraries that the user's code has imported, and return the functions used."""
    random.seed(seed)
    used = ["random.seed"]
    for library, function in _SEEDERS.items():
        if library in sys.modules:
            with suppress(AttributeError):  # the user's own module may have this name
                attrgetter(function)(sys.modules[library])(seed)
                used.append(f"{library}.{function}")
    return tuple(used)
