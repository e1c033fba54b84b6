"""Under --trainer, counts the boxes that training will really use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.loaders import Effect, Loader
from dsclean.model.outcomes import Decisions
from dsclean.model.records import Key
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.filters import filtered_boxes, is_image_filtered, limit_words
from dsclean.rules.memory import is_for_training
from dsclean.rules.subject import Subject
from dsclean.scanning.policy import kind_of
from dsclean.text.wording import count

_USED, _SMALL_IMAGE, _SMALL_BOX, _FLAGGED = "", "image", "box", "flag"
_SKIPPED, _REMOVED = "skipped", "removed"


def boxes_by_filter(subject: Subject, rulings: Iterable[Ruling], loader: Loader) -> dict[str, int]:
    if is_image_filtered(subject, loader.filters):
        return {_SMALL_IMAGE: subject.box_count}
    small = {box.at for box in filtered_boxes(subject, loader.filters)}
    flagged = {box.at for box in subject.boxes if box.flagged and loader.filters.skips_flagged}
    skipped = {
        ruling.box
        for ruling in rulings
        if ruling.box is not None and _is_left_with(ruling, loader, Effect.DROPS_BOX)
    }
    return {
        _USED: max(0, subject.box_count - len(small | flagged | skipped)),
        _SMALL_BOX: len(small),
        _FLAGGED: len(flagged - small),
        _SKIPPED: len(skipped - small - flagged),
    }


def _is_left_with(ruling: Ruling, loader: Loader, effect: Effect) -> bool:
    return not ruling.remedy and loader.effect(kind_of(ruling.rule, ruling.fault)) is effect


def count_usage(
    records: Iterable[RecordFacts], rulings: Iterable[Ruling], decisions: Decisions, loader: Loader
) -> Counter[str]:
    """Count the boxes of the training records by their fate in the cleaned copy."""
    skipped: set[Key] = {
        ruling.record.key
        for ruling in rulings
        if ruling.record
        and ruling.rule not in ("loader-filter", "record-empty")
        and _is_left_with(ruling, loader, Effect.DROPS_RECORD)
    }
    usage: Counter[str] = Counter()
    for record in records:
        if record.boxes_by_filter is None or not is_for_training(record.splits):
            continue
        outcome, boxes = decisions.outcomes.get(record.key), sum(record.boxes_by_filter.values())
        if outcome and outcome.quarantined:
            usage[_REMOVED] += boxes
        elif record.key in skipped:
            usage[_SKIPPED] += boxes
        else:
            usage.update(record.boxes_by_filter)
        if outcome:
            usage[_REMOVED] += sum(isinstance(edit, DropBox) for edit in outcome.edits)
    return +usage


def nothing_left_fault(usage: Counter[str], loader: Loader) -> Fault | None:
    if not usage or usage[_USED] or usage[_REMOVED]:
        return None
    message = f"{loader.title} will have no box to train on: {_reasons(usage, loader)}"
    return Fault(message, Cause.NOTHING_LEFT)


def usage_notice(usage: Counter[str], loader: Loader, needs_cleaning: bool) -> str | None:
    if not usage[_USED]:
        return None
    opening = f"{'After clean, ' if needs_cleaning else ''}{loader.title} will train on"
    if usage[_USED] == usage.total():
        return f"{opening} all {count(usage.total(), 'box')} of the training records."
    part = f"{usage[_USED]:,} of {count(usage.total(), 'box')}"
    return f"{opening} {part}: {_reasons(usage, loader)}."


def _reasons(usage: Counter[str], loader: Loader) -> str:
    filters = loader.filters
    words = {
        _SMALL_BOX: f"under {limit_words(filters.min_box_side, filters.box_setting)}",
        _SMALL_IMAGE: (
            f"in images under {limit_words(filters.min_image_side, filters.image_setting)}"
        ),
        _FLAGGED: "marked as difficult or as a crowd",
        _SKIPPED: "skipped for the warnings above",
        _REMOVED: "removed by clean",
    }
    return ", ".join(
        f"{number:,} {'is' if number == 1 else 'are'} {words[fate]}"
        for fate, number in usage.most_common()
        if fate != _USED
    )
