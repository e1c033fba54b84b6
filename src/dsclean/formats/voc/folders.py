"""Finds the folders of a VOC dataset's XML files, and the folders of their images."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from dsclean.formats.shared.find_images import images_with_stem, under_image_root
from dsclean.formats.shared.find_root import common_folder
from dsclean.formats.shared.text_files import sniff
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_DERIVED_FOLDER = pattern(r"segmentation|visuali[sz]|(?:^|_)(?:vis|viz)(?:$|_)", re.IGNORECASE)
_VOC_ROOT = pattern(r"<(?:[\w.-]+:)?annotation[\s>/]", re.IGNORECASE)
ANNOTATION_FOLDER = pattern(r"anno|xml|^labels?$", re.IGNORECASE)
IMAGE_FOLDER = pattern(r"image|img|jpe?g|photo|pic", re.IGNORECASE)
_LEVELS = 3  # how far above its files a dataset's root can be
_SAMPLE = 16
_MANY_CLIPS = 50
_FREE_FOLDERS: WeakKeyDictionary[Tree, dict[_Place, list[str]]] = WeakKeyDictionary()
_PROLOG = pattern(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[.*?\])?\s*>)*+", re.DOTALL)


def annotation_folders(tree: Tree) -> list[str]:
    return tree.without_aliases(f for f in tree.walk() if first_annotation(tree, f))


def sample_of_xml(tree: Tree, folder: str) -> list[str]:
    names = tree.peek_suffix(folder, ".xml")
    return names[:: max(1, len(names) // _SAMPLE)]


def first_annotation(tree: Tree, folder: str) -> str | None:
    sample = [paths.join(folder, name) for name in sample_of_xml(tree, folder)]
    found = next((path for path in sample if is_voc(tree, path)), None)
    if found or not sample:
        return found
    # A file that is too damaged to detect still counts in Annotations, or beside its image.
    if paths.name(folder).lower() == "annotations" and image_folders(tree, folder, None):
        return next((path for path in sample if not _is_other_xml(tree, path)), None)
    beside = (p for p in sample if images_with_stem(tree, folder, paths.stem(p)))
    return next((path for path in beside if not _is_other_xml(tree, path)), None)


def is_voc(tree: Tree, path: str) -> bool:
    return _VOC_ROOT.match(_after_prolog(sniff(tree.store, path))) is not None


def _is_other_xml(tree: Tree, path: str) -> bool:
    return re.match(r"<[\w:.-]+[\s>/]", _after_prolog(sniff(tree.store, path))) is not None


def _after_prolog(head: str) -> str:
    prolog = _PROLOG.match(head)
    return head[prolog.end() :] if prolog else head


class _Place(NamedTuple):
    """A way from each subfolder of `above` to some folders. Many XML folders share one."""

    above: str
    rest: str = ""  # Annotations/train and JPEGImages/train
    with_subfolders: bool = False  # Annotations and JPEGImages/train
    with_itself: bool = False  # Annotations/train and JPEGImages

    def folders(self, tree: Tree) -> list[str]:
        found = []
        for sibling in _inside(tree, self.above):
            found.append(paths.join(sibling, self.rest))
            if self.with_subfolders:
                found += _inside(tree, sibling)
            elif self.with_itself:
                found.append(sibling)
        return found


def _inside(tree: Tree, parent: str) -> list[str]:
    return [paths.join(parent, name) for name in tree.peek(parent).folders]


def counterparts(
    tree: Tree, folder: str, folders_at: Callable[[_Place, Tree], list[str]] = _Place.folders
) -> Iterator[str]:
    """Yield folders that may hold the images or XML for the files in `folder`, nearest first."""
    yield from _inside(tree, folder)
    for level, above in enumerate(paths.ancestors(folder)[:_LEVELS]):
        own, _, rest = folder.removeprefix(above).lstrip("/").partition("/")
        is_named = bool(ANNOTATION_FOLDER.search(own) or IMAGE_FOLDER.search(own))
        others, ours = (
            folders_at(_Place(above, rest, level == 0, is_named), tree),
            paths.join(above, own),
        )
        yield from (other for other in others if not paths.is_under(other, ours))
        if level == 0:
            yield above


def _free_folders_at(place: _Place, tree: Tree) -> list[str]:
    """Return those that have images and no XML. A set of clips asks this once for each clip."""
    known = _FREE_FOLDERS.setdefault(tree, {}) if tree.walked else {}
    if place not in known:
        known[place] = [
            f for f in place.folders(tree) if tree.has_images(f) and not _has_own_xml(tree, f)
        ]
    return known[place]


def image_folders(tree: Tree, folder: str, image_root: str | None) -> list[str]:
    """Return the folders that hold the images of the XML files in `folder`, the best first."""
    if image_root is not None:
        tails = under_image_root(image_root, folder)
        inner = [paths.join(image_root, name) for name in tree.peek(image_root).folders]
        options = [f for f in dict.fromkeys([*tails, *inner]) if tree.has_images(f)] or [image_root]
    else:
        options = _possible_folders(tree, folder)
    known = [f for f in options if image_root is not None or _is_plainly_ours(tree, f, folder)]
    if len(options) == len(known) == 1:
        return options
    stems = [paths.stem(name) for name in sample_of_xml(tree, folder)]
    hits = {f: {s for s in stems if images_with_stem(tree, f, s)} for f in options}
    options = [option for option in options if hits[option] or option in known]
    options.sort(key=lambda f: -_rank(tree, f, folder, len(hits[f]) / max(len(stems), 1)))
    # A folder of previews repeats the same names, and would hide a missing image.
    found = [f for f in options if f == options[0] or not hits[f] & hits[options[0]]]
    return found or _folders_left_to_dvc(tree, paths.parent(folder))


def _possible_folders(tree: Tree, folder: str) -> list[str]:
    """Return the folders nearby that may hold the images of the XML files in `folder`."""
    stems = [paths.stem(name) for name in sample_of_xml(tree, folder)]

    def matches(folders: list[str]) -> int:
        return sum(any(images_with_stem(tree, f, stem) for f in folders) for stem in stems)

    def serving(others: Iterable[str]) -> list[str]:
        return [f for f in dict.fromkeys(others) if tree.has_images(f) and _may_serve(f, folder)]

    above, has_images = paths.parent(folder), tree.has_images(folder)
    is_a_clip = has_images and len(tree.peek(above).folders) > _MANY_CLIPS
    if is_a_clip and not IMAGE_FOLDER.search(paths.name(above)) and matches([folder]) == len(stems):
        return [folder]  # its frames are beside their XML files
    nearby = serving(counterparts(tree, folder, _free_folders_at))
    free = [folder] * has_images + [f for f in nearby if not _has_own_xml(tree, f)]
    # Matching is cheap once all folders are listed, and spares a look at each of many neighbours.
    if not free or (tree.walked and not 0 < 2 * matches(free) < len(stems)):
        return free
    # `folder` may hold second copies of XML files that are beside their images. Then a few
    # unrelated photos with the same names, such as 1.jpg, must not be taken for its images.
    annotated = [f for f in serving(counterparts(tree, folder)) if _has_own_xml(tree, f)]
    return annotated if annotated and 0 < 2 * matches(free) < matches(annotated) else free


def covered_folders(folders: list[str]) -> list[str]:
    """Return the image folders in which every image should have an annotation."""
    above = paths.parent(folders[0]) if folders else ""
    divided = IMAGE_FOLDER.search(paths.name(above))
    return [f for f in folders if f == folders[0] or (divided and paths.parent(f) == above)]


def is_mask_folder(tree: Tree, folder: str) -> bool:
    """Whether a folder holds segmentation masks. Photos of face masks have that word too."""
    name, files = paths.name(folder), tree.peek(folder).files
    photos = any(paths.suffix(file) in (".jpg", ".jpeg", ".xml") for file in files)
    return bool(_DERIVED_FOLDER.search(name)) or ("mask" in name.lower() and not photos)


def _folders_left_to_dvc(tree: Tree, above: str) -> list[str]:
    """Return the image folder that DVC has not fetched. It leaves a .dvc file in its place."""
    stubs = [name[:-4] for name in tree.peek(above).files if name.endswith(".dvc")]
    return [paths.join(above, n) for n in stubs if IMAGE_FOLDER.search(n) and "." not in n][:1]


def _own_parts(folder: str, other: str) -> list[str]:
    """Return the names in `folder`'s path, after the part that it shares with `other`."""
    return [part for part in folder[len(common_folder(folder, other)) :].split("/") if part]


def _is_plainly_ours(tree: Tree, images: str, annotations: str) -> bool:
    """Whether the folder's place alone shows that it has the images of these annotations."""
    parts = _own_parts(images, annotations)
    if images == annotations or (parts and IMAGE_FOLDER.search(parts[0])):
        return True
    return bool(tree.walked) and len(parts) == 1


def _rank(tree: Tree, option: str, folder: str, share: float) -> float:
    name = paths.name(option)
    known = 0.3 * (name == "JPEGImages") + 0.2 * bool(IMAGE_FOLDER.search(name) or option == folder)
    known += 0.5 * _is_plainly_ours(tree, option, folder)
    return share + known + (1 if share else 0) - 0.9 * is_mask_folder(tree, option)


def _may_serve(images: str, annotations: str) -> bool:
    theirs, ours = _own_parts(images, annotations), _own_parts(annotations, images)
    splits = splits_of("/".join(theirs)), splits_of("/".join(ours))
    if all(splits) and splits[0] != splits[1]:
        return False
    return not any(
        _DERIVED_FOLDER.search(p) or p.lower() == "masks" for p in theirs if p not in ours
    )


def _has_own_xml(tree: Tree, images: str) -> bool:
    return any(is_voc(tree, paths.join(images, n)) for n in sample_of_xml(tree, images)[:3])
