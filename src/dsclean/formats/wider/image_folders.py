"""Finds the folder that holds the images of a WIDER FACE annotation file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dsclean.formats.shared.find_images import best_place
from dsclean.formats.wider.grammar import Dialect
from dsclean.model.splits import role, splits_of
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_IMAGE_FOLDER = pattern(r"images?|imgs?|jpegimages", re.IGNORECASE)
LEVELS = 3  # how far above an annotation file the dataset's root can be


class ImageFolder(NamedTuple):
    path: str
    prefix: str = ""  # the part of absolute names that stands for the folder
    exists: bool = True


def image_folder(tree: Tree, path: str, dialect: Dialect, image_root: str | None) -> ImageFolder:
    """Return the folder that has most of the file's first images, or else where they should be."""
    folder, split = paths.parent(path), "".join(splits_of(path))
    bases = [folder, *paths.ancestors(folder)[:LEVELS]] if image_root is None else [image_root]
    options = list(dict.fromkeys(f for base in bases for f in _folders_below(tree, base, split)))
    names = [name.replace("\\", "/") for name in dialect.names]

    def first_images(place: ImageFolder) -> list[str]:
        tails = (name.removeprefix(place.prefix) for name in names)
        return [paths.resolve(place.path, tail) for tail in tails if not paths.is_absolute(tail)]

    places = (ImageFolder(option, prefix) for prefix in _prefixes(names) for option in options)
    if best := best_place(tree, places, first_images):
        return best
    named = [f for f in options if _IMAGE_FOLDER.fullmatch(paths.name(f))]
    if own := [f for f in named if splits_of(f) == splits_of(path) or image_root is not None]:
        return ImageFolder(own[0])
    if image_root is not None:
        return ImageFolder(image_root, exists=False)
    if split and paths.name(path).lower().startswith("wider_face"):
        base = paths.parent(folder) if _is_split_folder(folder) else folder
        return ImageFolder(paths.join(base, f"WIDER_{split}", "images"), exists=False)
    return ImageFolder(named[0] if named else paths.join(folder, "images"), exists=False)


def _is_split_folder(folder: str) -> bool:
    return re.search("split|anno", paths.name(folder), re.IGNORECASE) is not None


def _folders_below(tree: Tree, base: str, split: str, depth: int = 2) -> Iterator[str]:
    """Yield the folders that may hold the images, the most likely first.

    An archive that is unpacked into a folder of its own name gives WIDER_val/WIDER_val/images.
    """
    names = tree.peek(base).folders
    for name in names:
        if depth and split and role(name) == split:
            yield from _folders_below(tree, paths.join(base, name), split, depth - 1)
    for name in filter(_IMAGE_FOLDER.fullmatch, names):
        images = paths.join(base, name)
        yield from (paths.join(images, n) for n in tree.peek(images).folders if role(n) == split)
        yield images
    yield base


def _prefixes(names: list[str]) -> list[str]:
    """Return the prefixes that names from another machine may have to lose, the longest first."""
    first = next(filter(paths.is_absolute, names), None)
    if first is None:
        return [""]
    return [first[: at + 1] for at, character in enumerate(first) if character == "/"][::-1][:4]
