"""Finds the features that hold a value for each object. Dropping a box shortens all of them."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from dsclean.formats.tfrecord.example import Features
from dsclean.formats.tfrecord.schema import Family, MalformedError, Names
from dsclean.model.causes import Cause
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, short

_ONE_EACH = pattern(
    r"image/object/(bbox/)?(difficult|truncated|occluded|view|area|is_crowd|group_of|weight)"
)
_UNREAD = pattern(r"image/object/(truncated|occluded|view|bbox/(?![xy]m).*)")
_SEVERAL_EACH = pattern(r"image/object/(mask|keypoint/(x|y|z|visibility|text))")
_ABOUT_OBJECTS = pattern(r"(?<![a-z])(obj|objects?|b?box(es)?)(?![a-z])", re.IGNORECASE)
_A_COUNT = pattern(r"(?<![a-z])(n|num|number|count)(?![a-z])", re.IGNORECASE)
_ABOUT_THE_IMAGE = pattern(
    r"image/(class/.*|caption.*|additional_channels/.*|neg_category_ids|not_exhaustive_.*"
    r"|source_id|key/.*|colorspace|channels)"
)


@lru_cache(maxsize=64)
def _roles(present: tuple[str, ...], names: Names) -> list[tuple[str, str]]:
    """Return the role of each feature that may be about objects. Most records have equal keys."""
    per_object = {*names.corners, names.text, names.label, names.ssd_text, names.ssd_label}
    prefix = paths.parent(names.xmin) + "/"
    roles = []
    for name in present:
        if name in per_object or _ONE_EACH.fullmatch(name):
            roles.append((name, "one"))
        elif name in names or _ABOUT_THE_IMAGE.fullmatch(name):
            continue
        elif _SEVERAL_EACH.fullmatch(name):
            roles.append((name, "several"))
        elif _ABOUT_OBJECTS.search(name) or (name.startswith(prefix) and prefix != "image/"):
            roles.append((name, "count" if _A_COUNT.search(name) else "likely"))
        else:
            roles.append((name, "unknown"))
    return roles


def check_lists(features: Features, family: Family, objects: int) -> bool:
    """Return whether a box can be dropped. Raise if a known list has the wrong length."""
    droppable = True
    for name, role in _roles(tuple(features), family.names):
        found = features[name]
        length = len(found)
        if not length:
            continue
        if role == "one" or (name == "image/object/mask" and type(found[0]) is bytes):
            if length != objects:
                raise MalformedError(
                    f"{short(name)} has {count(length, 'value')} for {count(objects, 'box')}",
                    Cause.LIST_LENGTHS_DIFFER,
                    variant=_variant(name, features, family.names, objects),
                )
        elif role == "several":
            droppable &= objects > 0 and length % objects == 0
        elif role == "unknown":  # it may have one value for each box only by chance
            droppable &= length != objects or name in family.not_per_object
        else:
            droppable &= length == objects or (role == "count" and found == [objects])
    return droppable


def _variant(name: str, features: Features, names: Names, objects: int) -> str:
    """Tell apart the lists that the Object Detection API does not train with."""
    if name == names.label and len(features.get(names.text, ())) == objects:
        return "class-id"
    return "unread" if _UNREAD.fullmatch(name) else ""


def without_objects(
    features: Features, names: Names, objects: int, dropped: Collection[int]
) -> dict[str, list[Any]]:
    """Return the features that change when boxes are dropped. `check_lists` must allow that."""
    changed: dict[str, list[Any]] = {}
    for name, role in _roles(tuple(features), names):
        found = features[name]
        if role == "count" and found == [objects]:
            changed[name] = [found[0] - len(dropped)]
        elif found and role != "unknown":
            each = len(found) // objects
            changed[name] = [value for at, value in enumerate(found) if at // each not in dropped]
    return changed
