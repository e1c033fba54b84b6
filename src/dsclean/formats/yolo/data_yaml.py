"""Reads the keys of data.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from yaml import MappingNode, Node, SequenceNode

from dsclean.formats.shared import yaml_spans
from dsclean.formats.shared.yaml_spans import Document, line_of, scalar
from dsclean.formats.yolo.classes import MOST_CLASSES, make_classes
from dsclean.formats.yolo.config import MOST_SOURCES, Config, SplitSource
from dsclean.formats.yolo.config_paths import find_place
from dsclean.formats.yolo.folders import SPLIT_KEYS
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, quoted

_NOT_SPLITS = ("names", "classes", "labels", "license", "readme")


class _Found(NamedTuple):
    """A split's path that leads to a file or folder of the dataset."""

    node: Node
    written: str
    place: str
    alone: bool  # False for an item of a list


def read_yaml(tree: Tree, config: Config) -> None:
    document = yaml_spans.parse(config.decoded.text, config.path)
    if isinstance(document, Fault):
        config.faults.append(document)
        return
    values = document.values
    config.parsed, config.base = True, _path_in(values.get("path"))
    config.downloads = "download" in values
    found: list[_Found] = []
    for key, node in values.items():
        # CVAT writes a key for each of its subsets, such as `Train: Train.txt`.
        if key.lower() in SPLIT_KEYS or (scalar(node) == f"{key}.txt" and key not in _NOT_SPLITS):
            found += _read_split(tree, config, key, node)
    _point_at_copy(tree, config, document, found)
    _read_names(config, values.get("names"), values.get("nc"))
    if shape := values.get("kpt_shape"):
        _read_keypoints(config, shape)


def _whole(node: Node | None) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(?:\.0*)?", scalar(node) or "")
    return int(match[1]) if match else None


def _path_in(node: Node | None) -> str:
    """Ultralytics reads the word None as no value."""
    written = scalar(node) or ""
    return "" if written == "None" else written


def _read_split(tree: Tree, config: Config, split: str, node: Node) -> Iterator[_Found]:
    items = node.value if isinstance(node, SequenceNode) else [node]
    if len(items) > MOST_SOURCES:
        message = f"{split} names more than the limit of {MOST_SOURCES:,} folders and lists"
        config.complain(message, Cause.LIMIT_EXCEEDED, line_of(node))
        return
    if any(isinstance(item, SequenceNode | MappingNode) for item in items):
        message = f"{split} must be a path or a flat list of paths, with no list or map inside"
        config.complain(message, Cause.VALUE_INVALID, line_of(node))
    for item in items:
        if written := _path_in(item):
            place = find_place(tree, paths.parent(config.path), config.base, written)
            config.sources.append(SplitSource(split, written, line_of(item), place))
            if place is not None:
                yield _Found(item, written, place, item is node)


def _point_at_copy(tree: Tree, config: Config, document: Document, found: list[_Found]) -> None:
    """Note the paths that the copy must make absolute.

    No relative `path` suits every trainer. YOLOv5 starts it from its own checkout, also when the
    key is absent. Ultralytics starts it from the working directory or from its datasets folder.
    """
    start = paths.parent(config.path)
    if config.base and found:
        options = [start, *paths.ancestors(found[0].place), found[0].place]
        start = max(options, key=lambda base: sum(_holds_in_a_copy(tree, base, f) for f in found))
        node = document.values["path"]
        config.point_at_copy(*document.span(node), line_of(node), start)
    for one in found:
        if not _holds_in_a_copy(tree, start, one):
            config.point_at_copy(*document.span(one.node), line_of(one.node), one.place)


def _holds_in_a_copy(tree: Tree, start: str, found: _Found) -> bool:
    """Whether the path, read from the folder `start`, leads to its place inside any copy."""
    if paths.is_absolute(found.written):
        return False
    first = paths.resolve(start, found.written)
    # For Roboflow's exports, trainers try a lone `../x` that does not exist again as `x`.
    if found.alone and found.written.startswith("../") and not tree.store.kind(first):
        return paths.resolve(start, found.written[3:]) == found.place
    return first == found.place


def _read_names(config: Config, node: Node | None, nc: Node | None) -> None:
    declared = _whole(nc)
    if nc and scalar(nc) and (declared is None or declared > MOST_CLASSES):
        wanted = f"a whole number up to {MOST_CLASSES:,}"
        config.complain(
            f"nc is {quoted(scalar(nc))}, but must be {wanted}",
            Cause.CLASS_COUNT_WRONG,
            line_of(nc),
        )
        return
    if not isinstance(node, SequenceNode | MappingNode):
        if node and scalar(node):
            config.complain(
                "names must be a list, or a map from id to name",
                Cause.LABEL_MAP_MALFORMED,
                line_of(node),
            )
        elif declared:
            config.classes = make_classes(config.path, dict.fromkeys(range(declared), ""))
        else:
            config.complain("neither names nor nc gives the classes", Cause.LABEL_LIST_EMPTY, None)
        return
    is_list = isinstance(node, SequenceNode)
    names: dict[int, str] = {}
    for index, entry in enumerate(node.value):
        key, value = (entry, entry) if is_list else entry
        number = index if is_list else _whole(key)
        if number is None or not isinstance(value.value, str):
            config.complain(
                "each class needs a whole number as its id, and one name",
                Cause.LABEL_MAP_MALFORMED,
                line_of(key),
            )
            return
        if number in names:
            both = f"{quoted(names[number])} and to {quoted(value.value)}"
            config.complain(f"id {number} is given to {both}", Cause.LABEL_ID_TWICE, line_of(key))
            return
        names[number] = value.value
    if nc and declared is not None and declared != len(names):
        config.complain(
            f"nc is {declared}, but names has {count(len(names), 'class')}",
            Cause.CLASS_COUNT_WRONG,
            line_of(nc),
        )
    elif not names:
        config.complain("names is empty", Cause.LABEL_LIST_EMPTY, line_of(node))
    elif max(names) >= len(names):
        gap = next(number for number in range(len(names)) if number not in names)
        config.complain(
            f"ids must run from 0 without a gap, but {gap} has no name",
            Cause.LABEL_ID_GAP,
            line_of(node),
        )
    else:
        config.classes = make_classes(config.path, names)


def _read_keypoints(config: Config, node: Node) -> None:
    numbers = [_whole(item) for item in node.value] if isinstance(node, SequenceNode) else []
    if len(numbers) == 2 and numbers[0] and numbers[1] in (2, 3):
        config.keypoints = numbers[0], numbers[1] or 0
    elif node.value:
        config.complain(
            "kpt_shape must be [keypoints, 2 or 3], such as [17, 3]",
            Cause.KEYPOINT_SHAPE_INVALID,
            line_of(node),
        )
