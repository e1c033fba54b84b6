"""Reads the keys of data.yaml."""

from __future__ import annotations

import re
from collections.abc import Iterator

from yaml import MappingNode, Node, SequenceNode

from dsclean.formats.shared import yaml_spans
from dsclean.formats.shared.yaml_spans import Document, line_of, scalar
from dsclean.formats.yolo.classes import (
    MOST_CLASSES,
    find_names_file,
    make_classes,
    read_names_file,
)
from dsclean.formats.yolo.config import MOST_SOURCES, Config, SplitSource, WrongCount
from dsclean.formats.yolo.config_paths import find_place
from dsclean.formats.yolo.folders import SPLIT_KEYS
from dsclean.formats.yolo.yaml_keys import (
    NEEDED,
    name_key_faults,
    other_key_faults,
    split_key_faults,
)
from dsclean.formats.yolo.yaml_paths import Found, path_faults, point_at_copy
from dsclean.model.causes import Cause
from dsclean.model.class_lists import repeated_names
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, quoted, some

_NOT_SPLITS = ("names", "classes", "labels", "license", "readme")


def read_yaml(tree: Tree, config: Config, settings: Settings, find_quirks: bool) -> None:
    document = yaml_spans.parse(config.decoded.text, config.path)
    if isinstance(document, Fault):
        config.faults.append(document)
        return
    values = document.values
    config.parsed, config.base = True, _path_in(values.get("path"))
    config.downloads = "download" in values
    found: list[Found] = []
    for key, node in values.items():
        # CVAT writes a key for each of its subsets, such as `Train: Train.txt`.
        if key.lower() in SPLIT_KEYS or (scalar(node) == f"{key}.txt" and key not in _NOT_SPLITS):
            found += _read_split(tree, config, key, node)
    config.needed = _needed_keys(config)
    start = point_at_copy(tree, config, document, found)
    config.lacks_classes = "names" not in values and "nc" not in values
    if not config.lacks_classes:
        _read_names(config, document)
    elif names_file := find_names_file(tree, [paths.parent(config.path)]):
        config.classes, faults = read_names_file(tree, names_file, settings)
        config.faults += faults
    if shape := values.get("kpt_shape"):
        _read_keypoints(config, shape)
    if found and find_quirks:
        config.quirks += path_faults(tree, config, document, found)
        config.quirks += split_key_faults(tree, config, document, found, start)
        config.quirks += name_key_faults(config, document)
        config.quirks += other_key_faults(tree, config, document)


def _needed_keys(config: Config) -> dict[str, str]:
    """Return the key that is meant as train, and the one that is meant as val."""
    given = dict.fromkeys(source.split for source in config.sources)
    needed = {}
    for wanted, words in NEEDED.items():
        if keys := [key for word in words for key in given if key.lower() == word]:
            needed[wanted] = wanted if wanted in keys else keys[0]
    return needed


def _whole(node: Node | None) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(?:\.0*)?", scalar(node) or "")
    return int(match[1]) if match else None


def _path_in(node: Node | None) -> str:
    """Ultralytics reads the word None as no value."""
    written = scalar(node) or ""
    return "" if written == "None" else written


def _read_split(tree: Tree, config: Config, split: str, node: Node) -> Iterator[Found]:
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
                yield Found(split, item, written, place, item is node)


def _read_names(config: Config, document: Document) -> None:
    node, nc = document.values.get("names"), document.values.get("nc")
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
        if names and max(names) < len(names):
            classes = make_classes(config.path, names)
            config.wrong_count = WrongCount(config.faults[-1], document.span(nc), classes)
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
        for name, ids in repeated_names(names.items()).items():
            config.complain(
                f"{quoted(name)} is the name of the ids {some(map(str, ids))}, so a model learns "
                "several classes that look the same in its results; give each its own name",
                Cause.LABEL_NAME_TWICE,
                line_of(node),
            )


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
