"""Sound images and boxes that a trainer's filters leave out."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.loaders import Filters, Loader
from dsclean.rules.memory import is_trained_on
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject, called
from dsclean.text.wording import count, dimensions, number


def limit_words(side: float, setting: str) -> str:
    return f"{setting} ({number(side)} px)" if setting else f"{number(side)} px"


def is_image_filtered(subject: Subject, filters: Filters) -> bool:
    size = subject.size
    return bool(size and min(size) < filters.min_image_side and is_trained_on(subject.record))


def filtered_boxes(subject: Subject, filters: Filters) -> list[Box]:
    if not (filters.min_box_side and (scale := subject.scale) and is_trained_on(subject.record)):
        return []
    least = filters.min_box_side - 1e-6  # x + width - x may be a hair under the width
    return [
        box
        for box in subject.boxes
        if min((box.x2 - box.x1) * scale[0], (box.y2 - box.y1) * scale[1]) < least
    ]


def image_filter_faults(subject: Subject, loader: Loader) -> Iterator[Fault]:
    filters = loader.filters
    if subject.size and is_image_filtered(subject, filters):
        yield Fault(
            f"{loader.title} leaves this {dimensions(*subject.size)} image out, because a side is "
            f"under {limit_words(filters.min_image_side, filters.image_setting)}",
            Cause.IMAGE_FILTERED,
        )


@rule(
    "loader-filter",
    "warning",
    "quarantine",
    Stage.RECORD,
    by_cause={Cause.NOTHING_LEFT: "error", Cause.ALL_BOXES_FLAGGED: "off"},
    refuses=[Cause.NOTHING_LEFT],
)
def loader_filter(subject: Subject) -> Iterator[Fault]:
    """The trainer's stock config leaves out an image or a box, because it is small.

    Checked only under `--trainer`, and only for training records. The data is valid, so the way
    out is mostly a lower limit in the trainer's config. It is an error if nothing is left.
    """
    boxes = subject.boxes
    if (
        boxes
        and boxes[0].flagged
        and all(b.flagged for b in boxes)
        and is_trained_on(subject.record)
    ):
        message = "every box is marked as difficult or as a crowd, so the trainer is left with none"
        yield Fault(message, Cause.ALL_BOXES_FLAGGED)
    if (loader := subject.settings.loader) is None:
        return
    filters = loader.filters
    if is_image_filtered(subject, filters):
        yield from image_filter_faults(subject, loader)
    elif small := filtered_boxes(subject, filters):
        which = called(small[0], subject.record.style)
        if small[1:]:
            which += f" and {count(len(small) - 1, 'more box')}"
        yield Fault(
            f"{loader.title} leaves out {which}, with a side under "
            f"{limit_words(filters.min_box_side, filters.box_setting)}"
            + (", and then no box is left" if len(small) == subject.box_count else ""),
            Cause.BOX_FILTERED,
            small[0].line,
            weight=len(small),
        )
