"""Finds the label list of each folder of XML files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from dsclean.formats.shared.label_choice import Classes, choose_label_list
from dsclean.formats.shared.label_maps import read_label_list
from dsclean.formats.shared.text_files import sniff
from dsclean.formats.voc.folders import sample_of_xml
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import some

_LABEL = pattern(r"<object>\s*<name>([^<]*)</name>")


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
        path = settings.labels
        if path is None:
            sample = partial(_sample_of_labels, tree, folder)
            path, notice = choose_label_list(tree, nearby, settings, sample)
            if notice and notice not in found.skipped:
                found.skipped.append(notice)
        if path is not None and path not in known:
            known[path], faults = read_label_list(tree.store, path, settings)
            for fault in faults:
                if fault.cause is Cause.BYTE_ORDER_MARK:
                    fault.variant = "labels"
            found.faults.extend(faults)
        found.by_folder[folder] = known[path]
    if unchecked := [
        f or "the top folder" for f, labels in found.by_folder.items() if labels is None
    ]:
        found.skipped.append(
            f"Labels were not checked in {some(unchecked)}, because there is no usable label list; "
            "name one with --labels."
        )
    return found


def _sample_of_labels(tree: Tree, folder: str) -> Classes:
    """Count the labels at the start of a few XML files."""
    texts = (sniff(tree.store, paths.join(folder, name)) for name in sample_of_xml(tree, folder))
    return Classes((label.strip(), None) for text in texts for label in _LABEL.findall(text))
