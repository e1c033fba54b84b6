"""Feature names, and what is known of a family of shards before it is read."""

from __future__ import annotations

from collections.abc import Mapping
from math import nan
from typing import Any, Literal, NamedTuple, Unpack

from dsclean.errors import UsageError
from dsclean.formats.tfrecord.example import KIND_NAMES, Features
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault, Values
from dsclean.model.labels import LabelList
from dsclean.model.records import DeclaredSize
from dsclean.text.wording import did_you_mean, quoted, short

SchemaName = Literal["boxes", "images", "rows", "other", "foreign"]


class Names(NamedTuple):
    """The Object Detection API's features, then SSD's own, then FPN_Tensorflow's."""

    image: str = "image/encoded"
    format: str = "image/format"
    filename: str = "image/filename"
    width: str = "image/width"
    height: str = "image/height"
    xmin: str = "image/object/bbox/xmin"
    ymin: str = "image/object/bbox/ymin"
    xmax: str = "image/object/bbox/xmax"
    ymax: str = "image/object/bbox/ymax"
    text: str = "image/object/class/text"
    label: str = "image/object/class/label"
    ssd_text: str = "image/object/bbox/label_text"
    ssd_label: str = "image/object/bbox/label"
    shape: str = "image/shape"
    pixels: str = "img"
    raw_name: str = "img_name"
    raw_width: str = "img_width"
    raw_height: str = "img_height"
    rows: str = "gtboxes_and_label"
    row_count: str = "num_objects"

    @property
    def corners(self) -> tuple[str, str, str, str]:
        return self.xmin, self.ymin, self.xmax, self.ymax


class Labels(NamedTuple):
    known: LabelList
    by_id: Mapping[int, str]  # empty for a plain list of names, which gives no ids
    pairs: frozenset[tuple[str, int]] = frozenset()  # each name with each id that the map gives it
    with_spaces: Mapping[str, str] = {}  # names that the map writes with spaces around them

    def as_written(self, label: str) -> str:
        return self.with_spaces.get(label, label)


class Family(NamedTuple):
    """What the first records show of shards that were written together."""

    names: Names
    # boxes (normalised lists), images (the same, with no box features), rows (FPN), other
    # (Examples of no known schema) or foreign (no Examples at all).
    schema: SchemaName = "boxes"
    has_images: bool = True
    labels: Labels | None = None
    encoding: str | None = None  # of class texts that are not UTF-8, if the user names it
    row_width: int = 5
    box_order: str | None = None  # None if the boxes fit both orders
    has_records: bool = True  # False if it is known that no shard has an intact record
    has_examples: bool = True  # False if the first records hold no Example
    # Features that have one value in a record with several boxes, and so describe the image.
    not_per_object: frozenset[str] = frozenset()


class MalformedError(Exception):
    """A record whose features dsclean cannot understand."""

    def __init__(
        self,
        message: str,
        cause: Cause = Cause.VALUE_INVALID,
        *,
        variant: str = "",
        **values: Unpack[Values],
    ) -> None:
        self.fault = Fault(message, cause, values=values, variant=variant)


def feature_names(mapping: Mapping[str, str]) -> Names:
    for name in mapping:
        if name not in Names():
            raise UsageError(
                f"tfrecord-features maps {quoted(name)}, which dsclean does not read"
                f"{did_you_mean(name, Names())}; put the standard name first and yours second"
            )
    return Names._make(mapping.get(name, name) for name in Names())


def schema_of(features: Features | None, names: Names) -> SchemaName:
    if features is None:
        return "foreign"
    if names.rows in features:
        return "rows"
    if not features.keys().isdisjoint(names.corners):
        return "boxes"
    return "images" if names.image in features else "other"


def values(features: Features, name: str, kind: type) -> list[Any]:
    """Return a feature's list, or [] if it is absent. Like TensorFlow, refuse another type."""
    found = features.get(name)
    if not found:
        return []
    if type(found[0]) is not kind:
        raise MalformedError(
            f"{short(name)} holds {KIND_NAMES[type(found[0])]}, where loaders need "
            f"{KIND_NAMES[kind]}",
            variant="type",
            fields=(name,),
        )
    return found


def single(features: Features, name: str, kind: type) -> Any:
    """Return a feature's only value, or None if it has none."""
    found = values(features, name, kind)
    if len(found) > 1:
        message = f"{short(name)} holds {len(found):,} values, where loaders need one"
        raise MalformedError(message, variant="type", fields=(name,))
    return found[0] if found else None


def as_text(value: bytes) -> str:
    return value.decode(errors="backslashreplace")


def label_of_id(number: int, labels: Labels | None) -> str:
    return (labels and labels.by_id.get(number)) or str(number)


def declared_size(width: int | None, height: int | None) -> DeclaredSize:
    if width is not None and height is not None:
        return DeclaredSize(width, height, f"{width}×{height}")
    text = "×".join("(missing)" if side is None else str(side) for side in (width, height))
    return DeclaredSize(
        nan,
        nan,
        text,
        written=tuple(None if side is None else str(side) for side in (width, height)),
    )
