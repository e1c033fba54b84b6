"""Counts faults by their kind, and keeps one example of each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dsclean.model.faults import Fault
from dsclean.model.loaders import FaultKind
from dsclean.model.records import RecordRef


class Sighting(NamedTuple):
    kind: FaultKind
    is_ignored: bool = False  # by the user's own setting
    trainer: str = ""  # set if it was found with the parameters of this trainer only


@dataclass(slots=True)
class Example:
    path: str
    message: str
    times: int = 0
    hits_all: bool = False  # all records of a list or an index


Sightings = dict[Sighting, Example]


def note(sightings: Sightings, sighting: Sighting, fault: Fault, record: RecordRef | None) -> None:
    if sighting not in sightings:
        sightings[sighting] = Example(fault.path or (record.path if record else ""), fault.message)
    sightings[sighting].times += 1
    if "all_records" in fault.values:
        sightings[sighting].hits_all |= fault.values["all_records"]


def merge(sightings: Sightings, more: Sightings) -> None:
    for sighting, example in more.items():
        own = sightings.setdefault(sighting, Example(example.path, example.message))
        own.times += example.times
        own.hits_all |= example.hits_all
