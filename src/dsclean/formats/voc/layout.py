"""Where a VOC dataset keeps its XML files, and which folders hold their images."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from dsclean import paths
from dsclean.formats.base import Location
from dsclean.formats.labelmaps import is_label_list
from dsclean.formats.textfiles import sniff
from dsclean.splits import role, splits_of
from dsclean.storage import Tree

MASK_FOLDER = re.compile(r"segmentation|mask|visuali[sz]|(?:^|_)(?:vis|viz)(?:$|_)", re.IGNORECASE)

_VOC_ROOT = re.compile(r"<(?:[\w.-]+:)?annotation[\s>/]", re.IGNORECASE)
_ANNOTATION_FOLDER = re.compile(r"anno|xml|^labels?$", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"image|img|jpe?g|photo|pic", re.IGNORECASE)
_LEVELS = 3  # how far above its files a dataset's root can be
_SAMPLE = 16


def detect(tree: Tree) -> str | None:
    return next(
        (found for folder in tree.walk() if (found := _first_annotation(tree, folder))), None
    )


def annotation_folders(tree: Tree) -> list[str]:
    return tree.without_aliases(f for f in tree.walk() if _first_annotation(tree, f))


def sample_of_xml(tree: Tree, folder: str) -> list[str]:
    names = [name for name in tree.peek(folder).files if name[-4:].lower() == ".xml"]
    return names[:: max(1, len(names) // _SAMPLE)]


def _first_annotation(tree: Tree, folder: str) -> str | None:
    sample = [paths.join(folder, name) for name in sample_of_xml(tree, folder)]
    found = next((path for path in sample if _is_voc(tree, path)), None)
    if found or not sample:
        return found
    # Files too broken to recognise still count where VOC keeps them, or beside their images.
    if paths.name(folder).lower() == "annotations" and image_folders(tree, folder, None):
        return next((path for path in sample if not _is_other_xml(tree, path)), None)
    beside = (p for p in sample if images_with_stem(tree, folder, paths.stem(p), listed=False))
    return next((path for path in beside if not _is_other_xml(tree, path)), None)


def _is_voc(tree: Tree, path: str) -> bool:
    return _VOC_ROOT.match(_after_prolog(sniff(tree.store, path))) is not None


def _is_other_xml(tree: Tree, path: str) -> bool:
    return re.match(r"<[\w:.-]+[\s>/]", _after_prolog(sniff(tree.store, path))) is not None


def _after_prolog(head: str) -> str:
    prolog = re.match(
        r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[.*?\])?\s*>)*+", head, re.DOTALL
    )
    return head[prolog.end() :] if prolog else head


def images_with_stem(tree: Tree, folder: str, stem: str, *, listed: bool) -> list[str]:
    """Likeliest type first. Unless the folder is `listed`, each usual extension is tried."""
    if listed:
        names = [
            n for n in tree.with_stem(folder, stem) if n.startswith(stem) and paths.is_image(n)
        ]
        if len(names) > 1:
            names.sort(key=lambda name: list(paths.IMAGE_TYPES).index(paths.suffix(name)))
        return [paths.join(folder, name) for name in names]
    found = []
    for suffix in paths.IMAGE_TYPES:
        tries = (paths.join(folder, stem + s) for s in (suffix, suffix.upper(), suffix.title()))
        found += [path] if (path := next(filter(tree.is_file, tries), None)) else []
    return found


def _counterparts(tree: Tree, folder: str) -> Iterator[str]:
    """Folders that may hold the other half of `folder`'s pairs, nearest first."""

    def inside(parent: str) -> list[str]:
        return [paths.join(parent, name) for name in tree.peek(parent).folders]

    yield from inside(folder)
    for level, above in enumerate(paths.ancestors(folder)[:_LEVELS]):
        own, _, rest = folder.removeprefix(above).lstrip("/").partition("/")
        for sibling in inside(above):
            if paths.name(sibling) == own:
                continue
            yield paths.join(sibling, rest)  # Annotations/train and JPEGImages/train
            if level == 0:
                yield from inside(sibling)  # Annotations and JPEGImages/train
            elif _ANNOTATION_FOLDER.search(own) or _IMAGE_FOLDER.search(own):
                yield sibling  # Annotations/train and JPEGImages
        if level == 0:
            yield above


def image_folders(tree: Tree, folder: str, image_root: str | None) -> list[str]:
    """Where the images of the XML files in `folder` are, best first."""
    if image_root is not None:
        parts = folder.split("/")
        tails = [paths.join(image_root, *parts[start:]) for start in range(len(parts) + 1)]
        inner = [paths.join(image_root, name) for name in tree.peek(image_root).folders]
        options = [f for f in dict.fromkeys([*tails, *inner]) if tree.has_images(f)] or [image_root]
    else:
        options = [
            other
            for other in dict.fromkeys([folder, *_counterparts(tree, folder)])
            if tree.has_images(other) and (other == folder or _may_serve(tree, other, folder))
        ]
    if not options:  # DVC leaves a stub in place of a folder that is not fetched
        above = paths.parent(folder)
        stubs = [name for name in tree.peek(above).files if name.endswith(".dvc")]
        return [
            paths.join(above, n[:-4]) for n in stubs if _IMAGE_FOLDER.match(n) and n.count(".") == 1
        ][:1]
    if len(options) < 2:
        return options
    stems = [paths.stem(name) for name in sample_of_xml(tree, folder)]
    hits = {f: {s for s in stems if images_with_stem(tree, f, s, listed=False)} for f in options}
    options.sort(key=lambda f: -_rank(f, folder, len(hits[f]), len(stems)))
    # A folder of previews repeats the same names, and would hide a missing image.
    return [f for f in options if f == options[0] or not hits[f] & hits[options[0]]]


def _rank(option: str, folder: str, hits: int, tried: int) -> float:
    name = paths.name(option)
    known = 0.3 * (name == "JPEGImages") + 0.2 * bool(
        _IMAGE_FOLDER.search(name) or option == folder
    )
    return hits / max(tried, 1) + known + (1 if hits else 0)


def _may_serve(tree: Tree, images: str, annotations: str) -> bool:
    shared = next(
        a for a in [annotations, *paths.ancestors(annotations)] if paths.is_under(images, a)
    )
    own, other = splits_of(annotations[len(shared) :]), splits_of(images[len(shared) :])
    if (own and other and own != other) or MASK_FOLDER.search(images[len(shared) :]):
        return False
    return not any(_is_voc(tree, paths.join(images, n)) for n in sample_of_xml(tree, images)[:3])


def annotations_of_image(tree: Tree, image: str) -> list[str]:
    folder, stem = paths.parent(image), paths.stem(image)
    folders = dict.fromkeys([folder, *_counterparts(tree, folder)])
    tries = (paths.join(other, stem + suffix) for other in folders for suffix in (".xml", ".XML"))
    return [path for path in tries if tree.is_file(path)]


def locate(tree: Tree, path: str) -> Location | None:
    folder, suffix = paths.parent(path), paths.suffix(path)
    if suffix == ".xml":
        ours = _is_voc(tree, path) or _first_annotation(tree, folder)
        return Location(_root(tree, folder)) if ours else None
    if suffix in paths.IMAGE_TYPES:
        folders = map(paths.parent, annotations_of_image(tree, path))
        found = next((other for other in folders if _first_annotation(tree, other)), None)
        if found is None:
            return None
        roots = [_root(tree, found), *paths.ancestors(_root(tree, found))]
        return Location(next(root for root in roots if paths.is_under(path, root)))
    if suffix not in (".txt", ".pbtxt"):
        return None
    parts = folder.lower().split("/")
    if "imagesets" in parts:
        folder = "/".join(folder.split("/")[: parts.index("imagesets")])
    elif not (role(paths.stem(path)) or is_label_list(tree.store, path)):
        return None
    nearby = [folder, *(paths.join(folder, name) for name in tree.peek(folder).folders)]
    return Location(folder, True) if any(_first_annotation(tree, f) for f in nearby) else None


def _root(tree: Tree, folder: str) -> str:
    """The folder that holds both the XML files in `folder` and their images."""
    images: Sequence[str] = image_folders(tree, folder, None)[:1]
    if list(images) == [folder]:
        return paths.parent(folder) if role(paths.name(folder)) else folder
    if not images:
        return paths.parent(folder) if _ANNOTATION_FOLDER.search(paths.name(folder)) else folder
    return next(a for a in [folder, *paths.ancestors(folder)] if paths.is_under(images[0], a))
