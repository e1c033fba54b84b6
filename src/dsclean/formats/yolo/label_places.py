"""Finds label files that dsclean pairs with their images, but that Ultralytics never opens."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.yolo.contents import Contents
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import has_rows, ultralytics_labels, usual_labels
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.splits import role
from dsclean.storage import Tree, paths


def misplaced_folder_faults(tree: Tree, contents: Contents) -> Iterator[Fault]:
    pairs = [
        pair
        for pair in contents.folder_pairs
        if pair.config and pair.config.is_yaml and tree.is_folder(pair.labels)
    ]
    training = [pair for pair in pairs if "train" in _roles(contents, pair)]
    finds_none = all(pair.labels != ultralytics_labels(pair.folder) for pair in training)
    for pair in pairs:
        wanted = ultralytics_labels(pair.folder)
        if pair.config is None or pair.labels == wanted:
            continue
        way_out = "move them there"
        if wanted == pair.folder != usual_labels(pair.folder):
            way_out = 'name the two folders "images" and "labels", in lower case'
        elif paths.fold(wanted) == paths.fold(pair.labels):
            way_out = "write the folder's name in that letter case"
        message = (
            f"Ultralytics and YOLOv5 look for the labels of {pair.folder or '.'} in "
            f"{wanted or '.'}, and would take every image for a background; {way_out}"
        )
        yield Fault(
            message,
            Cause.LABELS_MISPLACED,
            path=pair.labels or pair.config.path,
            variant="all-training" if finds_none and pair in training else "",
        )


def _roles(contents: Contents, pair: FolderPair) -> set[str | None]:
    sources = pair.whole | contents.memberships.members(pair.folder)
    return {role(contents.splits[source]) for source in sources}


def beside_image_fault(tree: Tree, pair: FolderPair, image_name: str) -> Fault | None:
    """For an image with no label file: report the rows that lie beside it instead."""
    name = f"{paths.stem(image_name)}.txt"
    beside = paths.join(pair.images, name)
    if pair.labels == pair.images or not (tree.is_file(beside) and has_rows(tree, beside)):
        return None
    message = (
        f"this label file is beside its image, but loaders look for "
        f"{paths.join(pair.labels, name)} and take the image for a background; move it there"
    )
    return Fault(message, Cause.LABELS_MISPLACED, path=beside)
