"""Finds the COCO dataset that a file belongs to."""

from __future__ import annotations

from contextlib import suppress

from dsclean.formats.coco.detect import (
    END_BYTES,
    IMAGE_NAME,
    coco_files_among,
    is_coco,
    is_split_file,
    name_in_url,
    tail_of,
)
from dsclean.formats.coco.image_folders import ANNOTATION_FOLDER, find_image_folders, home
from dsclean.formats.shared.find_root import Location, common_folder
from dsclean.formats.shared.text_files import sniff
from dsclean.storage import Store, Tree, paths

_USUAL_NAMES = ("_annotations.coco.json", "result.json", "annotations.json", "labels.json")


def locate(tree: Tree, path: str) -> Location | None:
    if paths.is_image(path):
        files = files_of_image(tree, path)
        folders = [paths.parent(path), *map(home, files)]
        return Location(common_folder(*folders)) if files else None
    if paths.suffix(path) != ".json" or not tree.is_file(path):
        return None
    if tree.is_folder(paths.join(paths.parent(path), "crop511")):
        return None
    if not (is_coco(tree.store, path) or is_split_file(tree, path)):
        return None
    image_folders = find_image_folders(tree, path, _some_names(tree.store, path))
    return Location(common_folder(home(path), *image_folders.found))


def files_of_image(tree: Tree, image: str) -> list[str]:
    """Return the nearby annotation files whose images are in the same place as this one."""
    found = []
    own = paths.parent(image)
    for above in paths.ancestors(image)[:5]:
        inner = {"annotations", *filter(ANNOTATION_FOLDER.search, tree.peek(above).folders)}
        for folder in [above, *(paths.join(above, name) for name in sorted(inner))]:
            usual = (n for n in _USUAL_NAMES if tree.is_file(paths.join(folder, n)))
            for path in coco_files_among(tree, folder, sorted({*usual, *tree.peek(folder).files})):
                # The names at a file's two ends need not show all of its folders.
                image_folders = find_image_folders(
                    tree, path, _some_names(tree.store, path) or [paths.name(image)]
                )
                folders = set(image_folders.folders.values())
                if own in folders or any(
                    folder != image_folders.base
                    and folder.count("/") == own.count("/")
                    and paths.is_under(own, image_folders.base)
                    for folder in folders
                ):
                    found.append(path)
    return list(dict.fromkeys(found))


def _some_names(store: Store, path: str) -> list[str]:
    from dsclean.formats.shared import json_spans

    names = []
    for match in IMAGE_NAME.finditer(sniff(store, path, END_BYTES) + tail_of(store, path)):
        with suppress(ValueError):
            name = json_spans.load(f'"{match[1]}"'.encode(errors="replace"))
            names.append(name if match[0].startswith('"file') else name_in_url(name))
    return names
