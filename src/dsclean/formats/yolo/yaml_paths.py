"""Works out where trainers take the paths of data.yaml, in the source and in a copy.

No relative `path` suits every trainer. YOLOv5 starts it from its own checkout, also when the key is
absent. Ultralytics starts it from the working directory or from its datasets folder, and without
the key from the YAML's folder.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from yaml import Node

from dsclean.formats.shared.yaml_spans import Document, line_of
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.config_paths import may_exist
from dsclean.formats.yolo.edits import SetConfig, Splice
from dsclean.formats.yolo.yaml_splices import with_key
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import Tree, paths
from dsclean.text.wording import short

_MAKES_ABSOLUTE = "writes the absolute path of the copy"


class Found(NamedTuple):
    """A split's path that leads to a file or folder of the dataset."""

    split: str
    node: Node
    written: str
    place: str
    alone: bool  # False for an item of a list

    @property
    def tries(self) -> list[str]:
        """For Roboflow's exports, trainers try a lone `../x` that does not exist again as `x`."""
        again = self.alone and self.written.replace("\\", "/").startswith("../")
        return [self.written, self.written[3:]] if again else [self.written]


def point_at_copy(tree: Tree, config: Config, document: Document, found: list[Found]) -> str:
    """Note the paths that the copy must make absolute. Return the folder that the rest start in."""
    start = paths.parent(config.path)
    if config.base and found:
        options = [start, *paths.ancestors(found[0].place), found[0].place]
        start = max(options, key=lambda base: sum(holds_in_a_copy(tree, base, f) for f in found))
        node = document.values["path"]
        config.point_at_copy(*document.span(node), line_of(node), start)
    for one in found:
        if not holds_in_a_copy(tree, start, one):
            config.point_at_copy(*document.span(one.node), line_of(one.node), one.place)
    return start


def holds_in_a_copy(tree: Tree, start: str, found: Found) -> bool:
    """Whether the path, read from the folder `start`, leads to its place inside any copy."""
    if paths.is_absolute(found.written):
        return False
    tries = [paths.resolve(start, written) for written in found.tries]
    return (tries[0] if tree.store.kind(tries[0]) else tries[-1]) == found.place


def path_faults(
    tree: Tree, config: Config, document: Document, found: Sequence[Found]
) -> Iterator[Fault]:
    """Yield one fault for each way in which a trainer misses the splits that it opens."""
    first: dict[str, Found] = {}
    for one in found:
        # If only the labels are here, no path leads to the images.
        if one.split in config.needed.values() and tree.store.kind(one.place):
            for variant in _troubles(tree, config, one):
                first.setdefault(variant, one)
    for variant, one in first.items():
        message, does = _words(config, one, variant)
        fault = Fault(message, Cause.CONFIG_PATH, line_of(one.node), config.path, variant=variant)
        fault.edit, fault.does = SetConfig(sets_paths=True), does
        if variant == "backslash":
            fault.edit = SetConfig(tuple(_with_slashes(config, document, found)), sets_paths=True)
        elif variant == "no-root" and document.span(one.node)[0] not in config.moved:
            splice = with_key(document, "path", "", paths.parent(config.path))
            fault.edit = SetConfig((splice,), sets_paths=True) if splice else None
        elif config.base and not paths.is_absolute(one.written):
            fault.line = line_of(document.values["path"])
        yield fault


def _troubles(tree: Tree, config: Config, one: Found) -> Iterator[str]:
    base = "" if paths.is_absolute(one.written) else config.base.replace("\\", "/")
    folder, tries = paths.parent(config.path), [paths.resolve(base, own) for own in one.tries]
    if "\\" in one.written or (base and "\\" in config.base and not paths.is_absolute(base)):
        yield "backslash"
    if paths.is_absolute(tries[0]):
        if not any(may_exist(tree, own) for own in tries):
            yield "not-found"
        return
    real = tree.store.real(one.place)
    matches = any(real.endswith("/" + "/".join(paths.parts(own))) for own in tries)
    if base:
        if not paths.parts(base):
            yield "working-folder"
        elif not matches:
            yield "not-found"
        return
    from_yaml = any(tree.store.kind(paths.resolve(folder, own)) for own in tries)
    below = paths.parts(paths.relative(one.place, folder))
    names_dataset = matches and len(paths.parts(one.written)) > len(below)
    if not from_yaml:
        yield "other-folder" if names_dataset else "not-found"
    elif not names_dataset and not _is_in_checkout(tree, folder):
        yield "no-root"


def _is_in_checkout(tree: Tree, folder: str) -> bool:
    """Whether YOLOv5 itself is in or near the dataset, so that relative paths may be right."""
    near = [folder, paths.join(folder, "yolov5"), *paths.ancestors(folder)]
    return any(tree.is_file(paths.join(own, "utils/autoanchor.py")) for own in near)


def _words(config: Config, one: Found, variant: str) -> tuple[str, str]:
    """Return the message, and what clean does."""
    opening = f"{one.split} is {short(one.written, 300)}"
    if config.base and not paths.is_absolute(one.written):
        opening = f"path is {short(config.base, 300)} and {opening}"
    match variant:
        case "backslash":
            return f"{opening}, but only Windows follows backslashes", "writes forward slashes"
        case "no-root":
            why = "with no path key YOLOv5 looks for that in its own folder"
            return f"{opening}, and {why}", _MAKES_ABSOLUTE
        case "working-folder":
            why = "trainers start this path from the working directory or their own folder"
            return f"{opening}, but {why}, not from the YAML", _MAKES_ABSOLUTE
    return f"{opening}, but the data is not there", _MAKES_ABSOLUTE


def _with_slashes(config: Config, document: Document, found: Sequence[Found]) -> Iterator[Splice]:
    for one in found:
        start, end = document.span(one.node)
        old = document.content[start:end]
        if "\\" in one.written and start not in config.moved:
            yield Splice(start, end, old.replace("\\\\" if old[0] == '"' else "\\", "/"))
