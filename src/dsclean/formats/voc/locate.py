"""Finds the Pascal VOC dataset that a file belongs to, without listing any large folder."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.shared.find_root import Location, common_folder
from dsclean.formats.shared.label_maps import is_label_list
from dsclean.formats.voc.folders import (
    ANNOTATION_FOLDER,
    counterparts,
    first_annotation,
    image_folders,
    is_voc,
    sample_of_xml,
)
from dsclean.formats.voc.lists import first_pair, pair_lists_in
from dsclean.model.splits import role
from dsclean.storage import Tree, paths


def locate(tree: Tree, path: str) -> Location | None:
    folder, suffix = paths.parent(path), paths.suffix(path)
    if suffix == ".xml":
        if is_voc(tree, path) or first_annotation(tree, folder):
            return Location(_root(tree, folder))
        is_listed = tree.is_folder(paths.join(paths.parent(folder), "ImageSets"))
        return Location(paths.parent(folder)) if is_listed and not tree.is_file(path) else None
    if suffix in paths.IMAGE_TYPES:
        nearby = [paths.parent(xml) for xml in annotations_of_image(tree, path)]
        if not nearby:  # an XML file with another name may name it in <filename>
            nearby = [f for f in [folder, *counterparts(tree, folder)] if _serves(tree, folder, f)]
    elif suffix in (".txt", ".pbtxt"):
        nearby = list(_near_list(tree, path))
    else:
        return None
    found = next((other for other in nearby if first_annotation(tree, other)), None)
    if found is None:
        return None
    return Location(common_folder(_root(tree, found), folder), not paths.is_image(path))


def annotations_of_image(tree: Tree, image: str) -> list[str]:
    folder = paths.parent(image)
    names = [paths.stem(image) + ".xml", paths.stem(image) + ".XML", paths.name(image) + ".xml"]
    folders = dict.fromkeys([folder, *counterparts(tree, folder)])
    tries = ((paths.join(other, name) for name in names) for other in folders)
    return [found for own in tries if (found := next(filter(tree.is_file, own), None))]


def _serves(tree: Tree, images: str, annotations: str) -> bool:
    is_near = paths.parent(images) == paths.parent(annotations)
    # JPEGImages/train and Annotations/train are a pair too.
    is_near |= paths.name(images) == paths.name(annotations)
    return is_near and bool(sample_of_xml(tree, annotations))


def _near_list(tree: Tree, path: str) -> Iterator[str]:
    """Yield folders that may hold the XML files of a split list or a label list."""
    folder, parts = paths.parent(path), path.lower().split("/")
    if "imagesets" in parts:
        folder = "/".join(path.split("/")[: parts.index("imagesets")])
    elif xml := first_pair(tree, path):
        yield paths.parent(xml)
    elif not (role(paths.stem(path)) or is_label_list(tree.store, path)):
        return
    yield folder
    yield from (paths.join(folder, name) for name in tree.peek(folder).folders)
    kit = paths.join(folder, "VOCdevkit")
    yield from (paths.join(kit, year, "Annotations") for year in tree.peek(kit).folders)


def _root(tree: Tree, folder: str) -> str:
    """Return the folder that holds the XML files in `folder`, their images and their lists."""
    images = next(iter(image_folders(tree, folder, None)), None)
    if images not in (None, folder):
        root = common_folder(folder, images or "")
    elif role(paths.name(folder)) if images else ANNOTATION_FOLDER.search(paths.name(folder)):
        root = paths.parent(folder)
    else:
        root = folder
    # PaddleDetection keeps its lists above VOCdevkit.
    if paths.name(paths.parent(root)) == "VOCdevkit":
        above = paths.parent(paths.parent(root))
        names = (paths.join(above, name) for name in tree.peek(above).files)
        if pair_lists_in(tree, above) or any(is_label_list(tree.store, path) for path in names):
            return above
    return root
