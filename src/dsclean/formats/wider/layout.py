"""Which text files are WIDER FACE annotations, and which folder holds each one's images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.base import Location
from dsclean.formats.textfiles import sniff
from dsclean.formats.wider.grammar import Dialect, dialect_of
from dsclean.splits import role, splits_of
from dsclean.storage import Tree

_OFFICIAL = re.compile(r"wider_face_\w+_bbx_gt\.txt", re.IGNORECASE)
_LABEL_FILES = ("label.txt", "labelv2.txt")
_TELLING = re.compile(r"wider|bbx|face|label|anno|train|val|test|gt", re.IGNORECASE)
_INDEX_FOLDER = re.compile(r"wider|anno|split", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"images?|imgs?|jpegimages", re.IGNORECASE)
_FEW = 32  # a folder with more text files than this has one for each image
_LEVELS = 3  # how far above an annotation file the dataset's root can be
_HEAD = 16_384


class ImageFolder(NamedTuple):
    path: str
    prefix: str = ""  # the part of absolute names that stands for the folder
    exists: bool = True


def detect(tree: Tree) -> str | None:
    return next((path for path, own in annotation_files(tree) if own.kind != "list"), None)


def annotation_files(tree: Tree) -> Iterator[tuple[str, Dialect]]:
    for folder in tree.walk():
        if ".txt" in tree.suffixes(folder):
            yield from _files_among(tree, folder, tree.names(folder))


def files_in(tree: Tree, folder: str) -> Iterator[tuple[str, Dialect]]:
    """Without listing a large folder."""
    return _files_among(tree, folder, tree.peek(folder).files)


def _files_among(tree: Tree, folder: str, names: list[str]) -> Iterator[tuple[str, Dialect]]:
    texts = [name for name in names if name.endswith((".txt", ".TXT", ".Txt"))]
    if len(texts) > _FEW:
        texts = [name for name in texts if name.startswith(("wider_face_", *_LABEL_FILES))]
    elif folder and not _INDEX_FOLDER.search(paths.name(folder)):
        texts = list(filter(_TELLING.search, texts))
    for name in texts:
        if dialect := recognise(tree, path := paths.join(folder, name)):
            yield path, dialect


def recognise(tree: Tree, path: str) -> Dialect | None:
    """By content, or, for a file too broken for that, by its name and place."""
    name, dialect = paths.name(path).lower(), _by_content(tree, path)
    if _OFFICIAL.fullmatch(name):
        if dialect and dialect.kind == "list":
            return dialect._replace(kind="counted")
        return dialect or Dialect()
    if dialect is None:
        is_ours = name in _LABEL_FILES and _has_sibling_split(tree, path)
        return Dialect("sized" if "v2" in name else "headed", 20) if is_ours else None
    # Other formats have lists of images too, and a comment may name an image.
    if dialect.kind in ("list", "uncounted"):
        return dialect if "wider" in name else None
    return dialect if dialect.width or name in _LABEL_FILES or "wider" in name else None


def _by_content(tree: Tree, path: str) -> Dialect | None:
    head = sniff(tree.store, path, _HEAD)
    return dialect_of(head, len(head) < _HEAD // 4)


def _has_sibling_split(tree: Tree, path: str) -> bool:
    folder = paths.parent(path)
    if not role(paths.name(folder)):
        return False
    above = paths.parent(folder)
    if re.search("wider|retina", paths.name(above), re.IGNORECASE):
        return tree.is_folder(paths.join(folder, "images"))
    others = (paths.join(above, n, paths.name(path)) for n in tree.peek(above).folders if role(n))
    return any((found := _by_content(tree, other)) and found.has_headers for other in others)


def image_folder(tree: Tree, path: str, dialect: Dialect, image_root: str | None) -> ImageFolder:
    """The folder that has most of the file's first images, or else where they should be."""
    folder, split = paths.parent(path), "".join(splits_of(path))
    bases = [folder, *paths.ancestors(folder)[:_LEVELS]] if image_root is None else [image_root]
    options = list(dict.fromkeys(f for base in bases for f in _folders_below(tree, base, split)))
    names = [name.replace("\\", "/") for name in dialect.names]
    best, most = None, 0
    for prefix in _prefixes(names):
        for option in options:
            images = (paths.resolve(option, name.removeprefix(prefix)) for name in names)
            hits = sum(
                not paths.is_absolute(n.removeprefix(prefix)) and tree.is_file(image)
                for n, image in zip(names, images, strict=True)
            )
            if hits > most:
                best, most = ImageFolder(option, prefix), hits
            if best and most * 2 > len(names):
                return best
    if best:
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
    """Likeliest first. An archive unpacked into its own name gives WIDER_val/WIDER_val/images."""
    names = tree.peek(base).folders
    for name in names if depth else ():
        if split and role(name) == split:
            yield from _folders_below(tree, paths.join(base, name), split, depth - 1)
    for name in filter(_IMAGE_FOLDER.fullmatch, names):
        images = paths.join(base, name)
        yield from (paths.join(images, n) for n in tree.peek(images).folders if role(n) == split)
        yield images
    yield base


def _prefixes(names: list[str]) -> list[str]:
    """What may have to go from the front of names written on another machine, longest first."""
    first = next(filter(paths.is_absolute, names), None)
    if first is None:
        return [""]
    return [first[: at + 1] for at, character in enumerate(first) if character == "/"][::-1][:4]


def files_near(tree: Tree, path: str) -> Iterator[tuple[str, Dialect]]:
    """The annotation files that could name the image at `path`."""
    seen = set()
    for above in paths.ancestors(path)[: _LEVELS + 3]:
        inner = [paths.join(above, n) for n in tree.peek(above).folders if _INDEX_FOLDER.search(n)]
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
    for index, dialect in files_near(tree, path) if paths.is_image(path) else ():
        if dialect.kind != "list":
            images = image_folder(tree, index, dialect, None)
            if paths.is_under(path, images.path):
                return Location(_root(index, images))
    return None


def _root(path: str, images: ImageFolder) -> str:
    root = next(a for a in paths.ancestors(path) if paths.is_under(images.path, a))
    # The splits of RetinaFace are one dataset, and a split is known by its folder's name.
    return paths.parent(root) if role(paths.name(root)) else root
