"""Finds the keys of data.yaml that dsclean can do without, but that a trainer stops on."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from dsclean.formats.shared.yaml_spans import Document, line_of, scalar, spelled
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.edits import SetConfig, Splice
from dsclean.formats.yolo.yaml_paths import Found, holds_in_a_copy
from dsclean.formats.yolo.yaml_splices import key_node, replaced, with_key
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.splits import role
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, quoted

# The keys that trainers need, each with the words that people write for it.
NEEDED = {"train": ("train",), "val": ("val", "validation", "valid")}
_MAY_HAVE_MORE_CHANNELS = (".tif", ".tiff", ".png", ".webp", ".avif", ".npy")


def _fault(config: Config, variant: str, message: str, node: Node | None = None) -> Fault:
    line = line_of(node) if node else None
    return Fault(message, Cause.CONFIG_KEY, line, config.path, variant=variant)


def _repaired(fault: Fault, does: str, *splices: Splice | None) -> Fault:
    if all(splices):
        fault.edit = SetConfig(tuple(filter(None, splices)), sets_paths=not splices)
        fault.does = does
    return fault


def split_key_faults(
    tree: Tree, config: Config, document: Document, found: Sequence[Found], start: str
) -> Iterator[Fault]:
    """`start` is the folder from which the copy's relative paths lead."""
    for wanted in NEEDED:
        key = config.needed.get(wanted)
        if key is None:
            yield _absent_key_fault(tree, config, document, wanted, found, start)
        elif key != wanted:
            own, is_taken = key_node(document, key), wanted in document.values
            variant = "validation" if key == "validation" and not is_taken else "misspelled"
            fault = _fault(config, variant, f"the key {key} must be {wanted}", own)
            renamed = replaced(document, own, wanted) if own and not is_taken else None
            yield _repaired(fault, "renames it", renamed)


def _absent_key_fault(
    tree: Tree, config: Config, document: Document, key: str, found: Sequence[Found], start: str
) -> Fault:
    message = f"{key} is not given, and training needs it"
    twins = {place: one for one in found for place in _twins(tree, one.place, key)}
    if len(twins) != 1 or twins.keys() & config.places:
        return _fault(config, "split-absent", f"{message}; add `{key}:` with a folder or a list")
    [(place, twin)] = twins.items()
    splice = with_key(document, key, "", place)
    if holds_in_a_copy(tree, start, twin):
        splice = with_key(document, key, spelled(paths.relative(place, start), ""))
    return _repaired(_fault(config, "split-absent", message), f"sets it to {place}", splice)


def _twins(tree: Tree, place: str, key: str) -> Iterator[str]:
    """Yield what has the path of another split, with the word for `key`: images/val."""
    parts = place.split("/")
    index = max((index for index, part in enumerate(parts) if role(part)), default=None)
    if index is None:
        return
    for word in NEEDED[key]:
        other = "/".join([*parts[:index], word + paths.suffix(parts[index]), *parts[index + 1 :]])
        below = (folder for folder in tree.walk() if paths.is_under(folder, other))
        if tree.is_file(other) or any(map(tree.has_images, below)):
            yield other


def name_key_faults(config: Config, document: Document) -> Iterator[Fault]:
    names, nc = document.values.get("names"), document.values.get("nc")
    ids = names.value if isinstance(names, MappingNode) and config.classes else []
    if keys := [key for key, _ in ids if not key.tag.endswith(":int")]:
        message = f"the class id {quoted(keys[0].value)} is not written as a whole number"
        splices = (replaced(document, key, key.value.partition(".")[0]) for key in keys)
        fault = _fault(config, "id-as-text", message, keys[0])
        yield _repaired(fault, "writes whole numbers", *splices)
    if isinstance(names, SequenceNode | MappingNode):
        if nc and scalar(nc) in (None, "") and config.classes:
            number = str(len(names.value))
            fault = _fault(config, "nc-empty", "nc has no value", nc)
            yield _repaired(fault, f"makes it {number}", with_key(document, "nc", number))
    elif not scalar(names) and (config.classes or config.lacks_classes):
        variant, message = "names-absent", "names is not given, only nc"
        if config.lacks_classes:
            variant, message = "classes-absent", "neither names nor nc gives the classes"
        fault = _fault(config, variant, message)
        if config.classes:
            listed = json.dumps(list(config.classes.names.values()), ensure_ascii=False)
            does = f"adds the names in {config.classes.labels.path}"
            does = does if config.lacks_classes else "names each class by its id"
            _repaired(fault, does, with_key(document, "names", listed))
        yield fault


def other_key_faults(tree: Tree, config: Config, document: Document) -> Iterator[Fault]:
    values = document.values
    for key in ("path", "train", "val", "test"):
        node = values.get(key)
        for item in node.value if isinstance(node, SequenceNode) and key != "path" else [node]:
            if item is None or item.tag.endswith((":str", ":null")):
                continue
            if isinstance(item, ScalarNode):
                message = f"{key} is {quoted(item.value)}, which YAML does not read as text"
                splice = replaced(document, item, json.dumps(item.value))
                edit = [] if splice.start in config.moved else [splice]
                yield _repaired(_fault(config, "not-text", message, item), "quotes it", *edit)
            elif key == "path":
                yield _fault(config, "not-text", "path must be one folder", item)
    if (flips := values.get("flip_idx")) and (why := _why_flips_fail(flips, config.keypoints)):
        yield _fault(config, "flip-idx", f"flip_idx {why}", flips)
    if (channels := values.get("channels")) and _are_channels_wrong(tree, channels):
        message = "channels must be the number 1 or 3, because no image has more"
        yield _fault(config, "channels", message, channels)


def _are_channels_wrong(tree: Tree, node: Node) -> bool:
    if node.tag.endswith(":int") and scalar(node) in ("1", "3"):
        return False
    return any(tree.with_suffix(".jpg")) and not any(tree.with_suffix(*_MAY_HAVE_MORE_CHANNELS))


def _why_flips_fail(node: Node, keypoints: tuple[int, int] | None) -> str:
    if not isinstance(node, SequenceNode):
        is_empty = node.tag.endswith(":null") or scalar(node) == "None"
        return "" if is_empty and not keypoints else "must be a list; correct or remove it"
    if not keypoints or not node.value:
        return ""
    points = keypoints[0]
    if len(node.value) != points:
        has = f"has {count(len(node.value), 'value')}, but kpt_shape has {count(points, 'point')}"
        return f"{has}; give each point the number of its mirror image"
    valid = set(map(str, range(-points, points)))
    if all(item.tag.endswith(":int") and scalar(item) in valid for item in node.value):
        return ""
    return f"must hold only numbers of keypoints, from 0 to {points - 1}"
