"""One mistake across a whole set, said once instead of once a record."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from dsclean.model import Fault
from dsclean.rules.registry import Stage, rule, tally
from dsclean.rules.subject import Subject, values_of
from dsclean.rules.survey import DatasetFault, Survey
from dsclean.wording import command, count, some

Splits = tuple[str, ...]

_BOXES_SAMPLED = 4  # of each record: a convention shows in any of them
_LEAST_RECORDS_OF_A_SPLIT = 10  # to judge it apart from the rest


def _afflicted(
    survey: Survey, topic: str, test: Callable[[Counter[str]], bool]
) -> tuple[set[Splits], Counter[str], str]:
    """The splits whose sums pass `test`, those sums, and words for where."""
    sums: dict[Splits, Counter[str]] = defaultdict(Counter)
    for key, number in survey.tally.items():
        if key[0] == topic:
            sums[key[1]][key[2]] += number
    whole = sum(sums.values(), Counter[str]())
    if sums and test(whole):
        return set(sums), whole, ""
    found = {
        s for s, own in sums.items() if own["records"] >= _LEAST_RECORDS_OF_A_SPLIT and test(own)
    }
    names = sorted({name for splits in found for name in splits})
    where = f" of {some(names)}" if names else " outside the splits"
    return found, sum((sums[splits] for splits in found), Counter[str]()), where


@tally
def count_missing_images(subject: Subject, counter: Counter[Any]) -> None:
    if subject.image is not None:
        counter["images", subject.record.splits, "records"] += 1
        if subject.image.trouble in ("missing", "outside"):
            counter["images", subject.record.splits, "missing"] += 1


@rule("dataset-layout", "error", "", Stage.DATASET)
def dataset_layout(survey: Survey, *, min_share: float = 0.9) -> Iterator[DatasetFault]:
    """Nearly all images are missing, or a file is of the wrong kind.

    If `min-share` of the images of the set or of one split are missing, the root is wrong rather
    than the records. Pass `--image-root`, or `--images none` to check the annotations alone.
    """
    splits, sums, where = _afflicted(
        survey, "images", lambda own: own["missing"] >= max(3, min_share * own["records"])
    )
    causes = ("image-missing", "path-outside")
    keys = {e.key for e in survey.evidence if e.finding.rule in causes and e.splits in splits}
    row = (
        next((row for row in survey.rows() if row.key in keys and row.image), None)
        if keys
        else None
    )
    if row is None:
        return
    root = survey.find_image_root(row)
    way_out = command("--image-root", root) if root else "--image-root with their folder"
    others = ", --split to check another split alone" if where else ""
    yield DatasetFault(
        Fault(
            f"{sums['missing']:,} of the {count(sums['records'], 'image')}{where} are not there, "
            f"such as {row.image}; pass {way_out}{others}, or --images none to check the "
            "annotations alone"
        ),
        replaces=lambda evidence: evidence.finding.rule in causes and evidence.splits in splits,
    )


@tally
def count_box_readings(subject: Subject, counter: Counter[Any]) -> None:
    record = subject.record
    style = record.style
    if not record.boxes or style.space == "source":
        return
    width, height = subject.bounds or (0, 0)
    pixels, corners = style.space == "pixels", style.layout == "xyxy"
    boxes = record.boxes[:_BOXES_SAMPLED]
    units = fits = fails = 0
    for box in boxes:
        x1, y1, x2, y2 = box.x1, box.y1, box.x2, box.y2
        if pixels:
            units += 0 < x2 <= 2 and 0 < y2 <= 2 and 0 < abs(x2 - x1) < 1
        else:
            units += x2 > 2 or y2 > 2
        if not width or box.shape != "box":
            continue
        if corners:
            fits += x2 > 0 and y2 > 0 and x1 + x2 <= width * 1.01 and y1 + y2 <= height * 1.01
            fails += x1 > x2 or y1 > y2
        else:
            a, b, c, d = values_of((x1, y1, x2, y2), style)
            fits += a < c <= width * 1.01 and b < d <= height * 1.01
            fails += x2 > width * 1.01 or y2 > height * 1.01
            fails += style.layout == "cxcywh" and min(x1, y1) < -0.01 * width
    splits = record.splits
    counter["readings", splits, "records"] += 1
    counter["readings", splits, "boxes"] += len(boxes)
    if units:
        counter["readings", splits, "normalised" if pixels else "pixels"] += units
    if fits:
        counter["readings", splits, "sizes" if corners else "corners"] += fits
    if fails:
        counter["readings", splits, "fails"] += fails


_MISREADINGS = {
    "normalised": "lie between 0 and 1, where this format needs pixels",
    "pixels": "are in pixels, where this format needs fractions from 0 to 1",
    "sizes": "hold x, y, width and height, where this format needs two corners",
    "corners": "hold two corners, where this format needs a width and a height",
}


def _misreading(sums: Counter[str]) -> str | None:
    boxes = sums["boxes"]
    for units in ("normalised", "pixels"):
        if sums["records"] >= 2 and sums[units] >= max(3, 0.9 * boxes):
            return units
    # Sound boxes fit the other reading by chance about one time in four, and never fail their own.
    for layout in ("sizes", "corners"):
        if sums[layout] >= max(6, 0.97 * boxes) and sums["fails"] >= max(3, 0.1 * boxes):
            return layout
    return None


@rule("dataset-convention", "error", "", Stage.DATASET)
def dataset_convention(survey: Survey) -> Iterator[DatasetFault]:
    """Across the set or a split, boxes follow another convention than the format's.

    Width and height stored as corners, pixels where 0 to 1 is due, or the reverse. Repairing
    such boxes one by one would make them valid and wrong, so `clean` refuses.
    """
    splits, sums, where = _afflicted(survey, "readings", lambda own: bool(_misreading(own)))
    if splits:
        what = _MISREADINGS.get(
            _misreading(sums) or "", "follow other conventions than the format's"
        )
        yield DatasetFault(
            Fault(f"the boxes{where} {what}; mend the script that wrote them, and export again"),
            replaces=lambda evidence: (
                evidence.finding.rule
                in ("box-inverted", "box-empty", "box-outside", "box-overhang", "box-tiny")
                and evidence.splits in splits
            ),
        )
