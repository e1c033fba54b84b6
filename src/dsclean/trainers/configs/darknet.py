"""darknet's two files: the .data names the lists and the classes, and the .cfg the network."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from itertools import pairwise

from dsclean.model.trainer_config import Classes, ConfigSplit, DataPath, PerClass, TrainerConfig
from dsclean.storage import paths
from dsclean.text.wording import quoted
from dsclean.trainers.configs.nodes import Entry, Node, read_text, syntax_error

# The values that each head predicts for an anchor, besides the classes.
_HEADS = {"yolo": 5, "Gaussian_yolo": 9, "region": 5}
_MAX_BOXES = 200  # the highest default among darknet's forks
_CLASSES = 20


def parse(path: str) -> Node:
    """Sections are under "sections", each with its name as the tag."""
    sections: list[Node] = []
    root = table = Node({"sections": Node(sections, path, None)}, path, None)
    for number, written in enumerate(read_text(path).split("\n"), 1):
        line = written.strip()
        if not line or line[0] in "#;":
            continue
        key, equals, value = (part.strip() for part in line.partition("="))
        if line[0] == "[":
            sections.append(table := Node({}, path, number, line[1:].partition("]")[0].strip()))
        elif not equals:
            problem = f"expected key=value or [section], but found {quoted(line)}"
            raise syntax_error(path, number, "for darknet", problem)
        else:  # darknet takes the first of two equal keys, and ignores what follows a number
            whole = re.fullmatch(r"(-?\d{1,9})\s*(?:[#;].*)?", value)
            table.value.setdefault(key, Node(int(whole[1]) if whole else value, path, number))
    return root


def read(path: str, own: Entry) -> TrainerConfig | None:
    is_network = paths.suffix(path) == ".cfg"
    if not (_sections(own, "net", "network") if is_network else own["train"] or own["classes"]):
        return None
    wanted = ".data" if is_network else ".cfg"
    other = Entry(Node({}, path, None), own.unchecked)
    if partner := _partner(path, wanted):
        other = Entry(parse(partner), own.unchecked)
    else:
        name = os.path.basename(path)
        own.unchecked.append(f"no single {wanted} file was found beside {name}")
    network, data = (own, other) if is_network else (other, own)
    heads = _sections(network, *_HEADS)
    counts = [*(head["classes"].whole(_CLASSES) for head in heads), data["classes"].whole()]
    batches = (net["batch"].whole() for net in _sections(network, "net", "network"))
    return TrainerConfig(
        path,
        "darknet",
        format=own.at("yolo")._replace(key="the config"),
        splits=tuple(_splits(data)) or (ConfigSplit("train", None),),
        classes=Classes(tuple(filter(None, counts)), "ids"),
        per_class=tuple(_filters(network)),
        max_boxes=heads[-1]["max"].whole(_MAX_BOXES) if heads else None,
        batch_size=next(batches, None),
    )


def _partner(path: str, suffix: str) -> str | None:
    """Return the file with the same stem, or else the only one in darknet's usual folders."""
    home = os.path.dirname(path)
    if os.path.isfile(twin := os.path.splitext(path)[0] + suffix):
        return twin
    usual = "data" if suffix == ".data" else "cfg"
    for folder in (home, os.path.join(home, usual), os.path.join(home, "..", usual)):
        if found := glob.glob(os.path.join(glob.escape(folder), f"*{suffix}")):
            # Among several files of its own kind, it may be another one's partner.
            rivals = glob.glob(os.path.join(glob.escape(home), f"*{paths.suffix(path)}"))
            return os.path.normpath(found[0]) if len(found) == 1 >= len(rivals) else None
    return None


def _sections(network: Entry, *names: str) -> list[Entry]:
    sections = (own.node for own in network["sections"].each())
    return [
        Entry(n, network.unchecked, f"[{n.tag}]") for n in sections if not names or n.tag in names
    ]


def _splits(data: Entry) -> Iterator[ConfigSplit]:
    names = data["names"].text()
    labels = DataPath(names) if names else None
    if train := data["train"].text():
        yield ConfigSplit("train", DataPath(train), label_list=labels)
    if valid := data["valid"].text():
        yield ConfigSplit("val", DataPath(valid), label_list=labels, needed=False)


def _filters(network: Entry) -> Iterator[PerClass]:
    for layer, head in pairwise(_sections(network)):
        if head.node.tag in _HEADS and layer.node.tag in ("convolutional", "conv"):
            filters, classes = layer["filters"].whole(), head["classes"].whole(_CLASSES)
            mask, anchors = head["mask"].node.value, head["num"].number(1)
            if mask is not None and head.node.tag != "region":
                anchors = str(mask).count(",") + 1
            plus = _HEADS[head.node.tag] + (head["coords"].number(4) or 4) - 4
            if filters and classes and anchors:
                yield PerClass(filters, classes, int(anchors), int(plus))
