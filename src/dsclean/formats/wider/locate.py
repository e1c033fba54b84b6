"""Finds the WIDER FACE dataset that a file belongs to."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.shared.find_root import Location, above_split, common_folder
from dsclean.formats.wider.detect import INDEX_FOLDER, files_in, recognise
from dsclean.formats.wider.grammar import Dialect
from dsclean.formats.wider.image_folders import LEVELS, ImageFolder, image_folder
from dsclean.storage import Tree, paths


def files_near(tree: Tree, path: str) -> Iterator[tuple[str, Dialect]]:
    """Yield the annotation files that could name the image at `path`."""
    seen = set()
    for above in paths.ancestors(path)[: LEVELS + 3]:
        inner = [paths.join(above, n) for n in tree.peek(above).folders if INDEX_FOLDER.search(n)]
        twice = [paths.join(f, paths.name(f)) for f in inner]
        for folder in [above, *inner, *filter(tree.is_folder, twice)]:
            if folder not in seen:
                seen.add(folder)
                yield from files_in(tree, folder)


def locate(tree: Tree, path: str) -> Location | None:
    if paths.suffix(path) == ".txt":
        dialect = recognise(tree, path)
        if dialect is None:
            return None
        if dialect.kind == "list" and all(
            own.kind == "list" for _, own in files_in(tree, paths.parent(path))
        ):
            return None
        return Location(_root(path, image_folder(tree, path, dialect, None)))
    if not paths.is_image(path):
        return None
    for index, dialect in files_near(tree, path):
        if dialect.kind != "list":
            images = image_folder(tree, index, dialect, None)
            if paths.is_under(path, images.path):
                return Location(_root(index, images))
    return None


def _root(path: str, images: ImageFolder) -> str:
    # The splits of RetinaFace are one dataset, and a split is known by its folder's name.
    return above_split(common_folder(paths.parent(path), images.path))
