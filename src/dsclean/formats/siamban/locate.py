"""Finds the SiamBAN dataset that a file belongs to."""

from __future__ import annotations

from dsclean.formats.shared.find_root import Location, common_folder
from dsclean.formats.siamban.detect import (
    CROP_FOLDER,
    CROP_NAME,
    VIDEO_DEPTH,
    crop_folder_of,
    indexes_in,
)
from dsclean.storage import Tree, paths


def locate(tree: Tree, path: str) -> Location | None:
    if paths.suffix(path) == ".json":
        if path not in dict(indexes_in(tree, paths.parent(path))):
            return None
        return Location(_root(tree, path))
    if not CROP_NAME.fullmatch(paths.name(path)):
        return None
    if indexes := indexes_of_crop(tree, path):
        return Location(_root(tree, indexes[0]))
    crops = crop_folder_holding(path)
    return None if crops is None else Location(paths.parent(crops))


def indexes_of_crop(tree: Tree, image: str) -> list[str]:
    for folder in paths.ancestors(image)[1 : VIDEO_DEPTH + 2]:
        found = [path for path, kind in indexes_in(tree, folder) if kind in ("index", "unsure")]
        if own := [p for p in found if paths.is_under(image, crop_folder_of(tree, p, None))]:
            return own
    return []


def crop_folder_holding(image: str) -> str | None:
    return next((a for a in paths.ancestors(image) if CROP_FOLDER.fullmatch(paths.name(a))), None)


def _root(tree: Tree, index: str) -> str:
    crops = crop_folder_of(tree, index, None)
    return common_folder(paths.parent(index), crops)
