"""Reads class names by id, from a config or from a file of names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dsclean import limits
from dsclean.formats.shared.label_maps import find_label_list, read_label_list
from dsclean.formats.shared.text_files import read_text
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList, RivalList
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths

MOST_CLASSES = 100_000


class Classes(NamedTuple):
    names: Mapping[int, str]
    labels: LabelList
    rivals: tuple[RivalList, ...] = ()


def make_classes(path: str, names: Mapping[int, str]) -> Classes:
    """Build the classes. If two ids have the same name, the second name gets its id added."""
    ids: dict[str, int] = {}
    for number, written in sorted(names.items()):
        name = written.strip() or str(number)
        ids[f"{name} ({number})" if name in ids else name] = number
    return Classes({number: name for name, number in ids.items()}, LabelList(path, ids))


def is_names_file(path: str) -> bool:
    return paths.suffix(path) == ".names" or paths.name(path) == "_darknet.labels"


def find_names_file(tree: Tree, folders: Iterable[str]) -> str | None:
    for folder in folders:
        if found := find_label_list(tree, [folder]):
            return found
        own = [name for name in tree.peek(folder).files if is_names_file(name)]
        # Darknet's own data folder has several, and none of them is the user's.
        names = ["obj.names", "_darknet.labels"]
        if len(own) == 1:
            names += own
        for name in names:
            if tree.is_file(paths.join(folder, name)):
                return paths.join(folder, name)
    return None


def read_names_file(
    tree: Tree, path: str, settings: Settings
) -> tuple[Classes | None, list[Fault]]:
    labels, faults = read_label_list(tree.store, path, settings)
    if labels is None:
        return None, faults
    names = {number: name for name, number in labels.ids.items()}
    if any(fault.cause is Cause.LABEL_NAME_TWICE for fault in faults):  # each line has its own id
        lines = read_text(tree.store, path, settings, limits.CONFIG_BYTES).lines
        names = dict(enumerate(filter(str.strip, lines)))
    return make_classes(path, names), faults
