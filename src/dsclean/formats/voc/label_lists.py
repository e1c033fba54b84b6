"""Finds the label list of each folder of XML files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dsclean.formats.shared.label_maps import find_label_list, is_label_list, read_label_list
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.wording import some


class LabelLists(NamedTuple):
    by_folder: dict[str, LabelList | None]
    faults: list[Fault]
    skipped: list[str]


def read_label_lists(
    tree: Tree, settings: Settings, image_folders: Mapping[str, Sequence[str]]
) -> LabelLists:
    """Read the nearest list of each folder of XML files. `image_folders` is by such folder."""
    found = LabelLists({}, [], [])
    known: dict[str | None, LabelList | None] = {None: None}
    for folder, images in image_folders.items():
        sets = paths.join(paths.parent(folder), "ImageSets")
        nearby = [folder, *paths.ancestors(folder), *images[:1], sets, f"{sets}/Main"]
        path = settings.labels or find_label_list(tree, nearby)
        if path is not None and path not in known:
            labels, faults = read_label_list(tree.store, path, settings)
            known[path] = labels
            found.faults.extend(faults)
            if (
                labels
                and not settings.labels
                and (others := [*_others(tree, nearby, labels, settings)])
            ):
                found.skipped.append(
                    f"Labels were checked against {path}, and not against {some(others)}, whose "
                    "labels differ; choose with --labels."
                )
        found.by_folder[folder] = known[path]
    if unchecked := [f or "." for f, labels in found.by_folder.items() if labels is None]:
        found.skipped.append(
            f"Labels were not checked in {some(unchecked)}, because there is no usable label list; "
            "name one with --labels."
        )
    return found


def _others(
    tree: Tree, folders: Sequence[str], chosen: LabelList, settings: Settings
) -> Iterator[str]:
    """Yield the label lists in `folders` that name other labels than `chosen`."""
    for folder in dict.fromkeys(folders):
        names = [name for name in tree.peek(folder).files if name[-3:].lower() == "txt"]
        for path in (paths.join(folder, name) for name in names):
            if path != chosen.path and is_label_list(tree.store, path):
                labels, _ = read_label_list(tree.store, path, settings)
                if labels and labels.ids.keys() != chosen.ids.keys():
                    yield path
