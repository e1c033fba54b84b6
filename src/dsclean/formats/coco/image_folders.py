"""Finds the folder that a file's image names start from, and the file's split.

COCO leaves both to the trainer's config, so dsclean detects them from the names and from where
the images are.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsclean.formats.shared.foreign_paths import Moved, find_moved
from dsclean.model.splits import fold_in, role
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

ANNOTATION_FOLDER = pattern(r"annot|^ann(o|os|s)?$|^labels?$|json", re.IGNORECASE)
_IMAGE_FOLDERS = ("images", "data", "JPEGImages", "Images", "imgs", "img", "image")
_MOST_SUBFOLDERS = 40
_MOST_FAILED_SEARCHES = 10


class ImageFolders(NamedTuple):
    base: str  # what a trainer is given as the image root
    folders: dict[str, str]  # by the folder part of a name, as written
    found: frozenset[str]  # those of `folders` that do hold the images
    moved: dict[str, str]  # folder parts that do not work from `base`, and an example of each

    def image(self, name: str) -> str:
        head, file_name = paths.divide(name)
        return paths.join(self.folders[head], file_name)

    def portable(self, name: str) -> str | None:
        """Return the name that opens from `base` on any system, if the image is below it."""
        image = self.image(name)
        if paths.is_absolute(image) != paths.is_absolute(self.base) or paths.climbs_out(image):
            return None
        if paths.is_under(image, self.base):
            return image[len(self.base) :].lstrip("/")
        return None if paths.divide(name)[0] in self.moved else name.replace("\\", "/")


def splits_of_file(path: str) -> tuple[str, ...]:
    """Return a file's split, such as train2017 or train-fold2.

    The fold is part of the name, because one fold's val is in another fold's train.
    """
    for part in [paths.stem(path), *reversed(paths.parent(path).split("/"))]:
        if kind := role(part):
            words = [word for word in re.split(r"[-_. ]", part) if role(word) == kind]
            name, fold = words[-1] if words else kind, fold_in(path)
            return (f"{kind}-fold{fold.number}" if fold else name,)
    return ()


def home(path: str) -> str:
    """Return the top folder of an annotation file's dataset, using only the folders' names."""
    folder = paths.parent(path)
    for _ in range(2):  # annotations/train, or train/annotations
        if ANNOTATION_FOLDER.search(paths.name(folder)) or _is_split_folder(folder):
            folder = paths.parent(folder)
    return folder


def _is_split_folder(folder: str) -> bool:
    return role(paths.name(folder)) is not None and paths.name(folder).isalnum()


def find_image_folders(
    tree: Tree, path: str, names: Iterable[str], image_root: str | None = None
) -> ImageFolders:
    samples = _samples(names)
    bases = list(dict.fromkeys(_bases(tree, path, image_root)))
    folders: dict[str, str] = {}
    moved: dict[str, str] = {}
    base: str | None = None
    last: tuple[str, int] | None = None  # a base that worked, and the folders dropped for it
    as_written, failures = False, 0  # as_written: the names so far open from `base`
    for head, sample in samples.items():
        if base is not None and as_written and not paths.is_absolute(head):
            # The same names in another folder would be other pictures, so look no further.
            if tree.is_folder(folder := paths.resolve(base, head)):
                folders[head] = folder
        elif failures < _MOST_FAILED_SEARCHES:
            if not (
                hit := _like(tree, last, head, sample) or find_moved(tree, bases, head, sample)
            ):
                failures += 1
                continue
            folders[head] = hit.folder
            if hit.tail != head:
                moved[head] = head + sample[0]
            elif base is None:
                base, as_written = hit.base, True
            last = hit.base, len(paths.parts(head)) - len(paths.parts(hit.tail))
    found = sorted(set(folders.values()))
    if base is None:
        base = _base_of(tree, path, found, image_root)
    for head in samples.keys() - folders.keys():
        absolute = head.replace("\\", "/").rstrip("/") or "/"
        folders[head] = absolute if paths.is_absolute(head) else paths.resolve(base, head)
    return ImageFolders(base, folders, frozenset(found), moved)


def _samples(names: Iterable[str]) -> dict[str, list[str]]:
    """Return a few names from all parts of each folder, the largest folder first."""
    samples: dict[str, list[str]] = {}
    counts: Counter[str] = Counter()
    for name in names:
        head, file_name = paths.divide(name)
        seen = counts[head] = counts[head] + 1
        if seen <= 8 or not seen & (seen - 1):
            samples.setdefault(head, []).append(file_name)
    return {head: samples[head] for head, _ in counts.most_common()}


def _like(tree: Tree, last: tuple[str, int] | None, head: str, names: list[str]) -> Moved | None:
    """Try the move that worked last. A set of videos has thousands of folders that moved alike."""
    if last and last[1] and (tail := "/".join(paths.parts(head)[last[1] :])):
        folder = paths.join(last[0], tail)
        if any(tree.is_file(paths.join(folder, name)) for name in names):
            return Moved(last[0], tail)
    return None


def _base_of(tree: Tree, path: str, found: list[str], image_root: str | None) -> str:
    bases = list(_bases(tree, path, image_root))
    if found:
        above = [*bases, found[0], *paths.ancestors(found[0])]
        return next(base for base in above if all(paths.is_under(f, base) for f in found))
    if image_root is not None:
        return image_root
    for base in _named_bases(path, None):
        if not _is_of_another_split(base, path) and tree.has_images(base):
            return base
    # With no images at all, equal names in two splits must not look like one file.
    folder, split = paths.parent(path), splits_of_file(paths.name(path))
    if ANNOTATION_FOLDER.search(paths.name(folder)):
        return paths.join(paths.parent(folder), *(split or ["images"]))
    return paths.join(folder, *split)


def _bases(tree: Tree, path: str, image_root: str | None) -> Iterator[str]:
    """Yield the folders that names may start from, the most likely first.

    The folder of another split is yielded only if this split has none.
    """
    named = list(_named_bases(path, image_root))
    tops = [image_root] if image_root is not None else _tops(path, beside=False)
    outer = [paths.join(top, inner) for top in tops for inner in ("", "images")]
    others = [
        paths.join(folder, name)
        for folder in outer
        for name in tree.peek(folder).folders[:_MOST_SUBFOLDERS]
    ]
    own = splits_of_file(path)
    same = [f for f in others if own and role(paths.name(f)) == role(own[0])]
    options = [*named, *same, *(paths.join(f, "images") for f in same), *others]
    yield from (folder for folder in options if not _is_of_another_split(folder, path))
    if not same:
        yield from options


def _tops(path: str, beside: bool) -> list[str]:
    """Return the folders from the file's up to its dataset's. `beside` adds its folder's parent."""
    folder = paths.parent(path)
    tops = [f for f in (folder, *paths.ancestors(folder)) if paths.is_under(f, home(path))]
    return list(dict.fromkeys([*tops, paths.parent(folder)])) if beside else tops


def _named_bases(path: str, image_root: str | None) -> Iterator[str]:
    words = paths.stem(path).split("_")
    splits = ["_".join(words[start:]) for start in range(len(words))]
    splits = [s for s in (*splits, *splits_of_file(path)) if s.strip(".")]
    for top in [image_root] if image_root is not None else _tops(path, beside=True):
        for split in splits:
            yield from (
                paths.join(top, *p) for p in ([split], ["images", split], [split, "images"])
            )
        beside = top in (image_root, paths.parent(path))
        names = ("", *_IMAGE_FOLDERS) if beside else (*_IMAGE_FOLDERS, "")
        yield from (paths.join(top, name) for name in names)


def _is_of_another_split(folder: str, path: str) -> bool:
    own, other = splits_of_file(path), role(paths.name(folder))
    return bool(own and other and role(own[0]) != other and not paths.is_under(path, folder))
