"""Checks a run of records that are alike, without making an object for each.

The real rules and tallies are tried on the run's stand-in, which fails if they look at a value in
which the records differ. Then, or if they find a fault, the records are checked one by one. So a
new rule needs no code here: it can make a run slower, but it is never passed over.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsclean.model.faults import Fault
from dsclean.model.record_runs import RecordRun
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import is_selected
from dsclean.rules.subject import Subject, doubtful_places
from dsclean.rules.tallies import Tallies
from dsclean.scanning.record_checks import RecordChecker
from dsclean.scanning.selection import Selection
from dsclean.scanning.usage import boxes_by_filter

_SHORTEST = 16  # records; fewer are checked faster one by one


class SoundRun(NamedTuple):
    run: RecordRun
    subject: Subject  # stands for each of the records


def divide_runs(
    items: Iterable[RecordRun | Record | Fault],
    checker: RecordChecker,
    selection: Selection | None,
    settings: Settings,
) -> Iterator[SoundRun | Record | Fault]:
    """Yield the parts of runs that are proved sound, and everything else as single items."""
    for item in items:
        if not isinstance(item, RecordRun):
            yield item
        elif len(item.ids) >= _SHORTEST and (
            subject := _sound_subject(item, checker, selection, settings)
        ):
            yield from _around_doubtful_boxes(item, subject)
        else:
            yield from item.records()


def _sound_subject(
    run: RecordRun, checker: RecordChecker, selection: Selection | None, settings: Settings
) -> Subject | None:
    """Return the subject for those records whose box is not doubtful, if all of them are sound."""
    record = run.stand_in()
    subject = Subject(record, None, settings, record.boxes, 1, None, None, None)
    if subject.bounds or not is_selected(settings.split, record.splits):
        return None
    try:
        Tallies().add_all([subject])
        if settings.loader:
            boxes_by_filter(subject, (), settings.loader)
        is_covered = selection is None or selection.covers(record)
        return subject if is_covered and checker.finds_nothing(subject) else None
    except AttributeError:
        return None


def _around_doubtful_boxes(run: RecordRun, subject: Subject) -> Iterator[SoundRun | Record]:
    start = unchecked = 0  # of the stretch of sound boxes, and of the records not yet yielded
    for stop in [*doubtful_places(*run.corners), len(run.ids)]:
        if stop - start == len(run.ids):
            yield SoundRun(run, subject)
            return
        if stop - start >= _SHORTEST:
            yield from run.part(unchecked, start).records()
            yield SoundRun(run.part(start, stop), subject)
            unchecked = stop
        start = stop + 1
    yield from run.part(unchecked, None).records()
