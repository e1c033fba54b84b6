"""The keys of data.yaml."""

from __future__ import annotations

import re

from yaml import MappingNode, Node, SequenceNode

from dsclean.formats.shared import yaml_spans
from dsclean.formats.shared.yaml_spans import line_of, scalar
from dsclean.formats.yolo.classes import MOST_CLASSES, make_classes
from dsclean.formats.yolo.config import MOST_SOURCES, Config, SplitSource
from dsclean.formats.yolo.config_paths import find_place
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, quoted

_SPLITS = ("train", "val", "valid", "validation", "test", "minival")


def read_yaml(tree: Tree, config: Config) -> None:
    content = config.decoded.text
    root = yaml_spans.parse(content, config.path)
    if isinstance(root, Fault):
        config.faults.append(root)
        return
    values = {scalar(key): value for key, value in root.value}
    config.parsed, config.base = True, scalar(values.get("path")) or ""
    config.downloads = "download" in values
    # Even a relative `path` starts from Ultralytics' own datasets folder or the working
    # directory. Without it, paths start from the folder of this file.
    for key, value in root.value:
        if scalar(key) == "path" and scalar(value):
            splice = yaml_spans.removal(content, key, value, bool(root.flow_style))
            config.respell(*splice, line_of(key))
    for split in _SPLITS:
        if node := values.get(split):
            _read_split(tree, config, split, node)
    _read_names(config, values.get("names"), values.get("nc"))
    if shape := values.get("kpt_shape"):
        _read_keypoints(config, shape)


def _whole(node: Node | None) -> int | None:
    match = re.fullmatch(r"(\d{1,9})(?:\.0*)?", scalar(node) or "")
    return int(match[1]) if match else None


def _read_split(tree: Tree, config: Config, split: str, node: Node) -> None:
    folder, content = paths.parent(config.path), config.decoded.text
    items = node.value if isinstance(node, SequenceNode) else [node]
    if len(items) > MOST_SOURCES:
        message = f"{split} names more than the limit of {MOST_SOURCES:,} folders and lists"
        config.faults.append(Fault(message, Cause.LIMIT_EXCEEDED, line_of(node), config.path))
        return
    for item in items:
        if not (written := scalar(item)):
            continue
        found = find_place(tree, folder, config.base, written)
        config.sources.append(SplitSource(split, written, line_of(item), found))
        if found is not None and not _holds_in_a_copy(tree, folder, written, found, item is node):
            start, end = yaml_spans.span(content, item)
            new = yaml_spans.spelled(paths.relative(found, folder) or ".", content[start:end])
            config.respell(start, end, new, line_of(item))


def _holds_in_a_copy(tree: Tree, folder: str, written: str, found: str, alone: bool) -> bool:
    if paths.is_absolute(written):
        return False
    first = paths.resolve(folder, written)
    # For Roboflow's sake, Ultralytics tries a lone `../x` that does not exist again as `x`.
    if alone and written.startswith("../") and not tree.store.kind(first):
        return paths.resolve(folder, written[3:]) == found
    return first == found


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
