"""Finds out from a log which trainer wrote it."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache

from dsclean.trainers import load_profile
from dsclean.why.tracebacks import Place, Trace

_EVALUATORS = ("trackeval", "pycocotools")


@cache
def load_marks() -> Mapping[str, Sequence[str]]:
    with open(os.path.join(os.path.dirname(__file__), "trainer_marks.toml"), "rb") as file:
        return tomllib.load(file)


def trainers_in(trace: Trace, start_of_log: str) -> list[str]:
    """Return the profiles that the log shows signs of, the most likely first."""
    found: dict[str, None] = {}
    for text in (" ".join(frame.path for frame in trace.frames), trace.text, start_of_log):
        plain = text.replace("\\", "/")
        found |= {n: None for n, marks in load_marks().items() if any(m in plain for m in marks)}
    # Trainers call an evaluator, which is then the one that reads the annotations.
    return sorted(
        found, key=lambda name: trace.place is Place.EVALUATION and name not in _EVALUATORS
    )


def trainer_for(candidates: Sequence[str], format_name: str) -> str | None:
    return next((name for name in candidates if format_name in load_profile(name).loaders), None)
