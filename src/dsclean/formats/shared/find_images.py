"""Finds the images that belong to annotations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from dsclean.model.splits import is_evaluation, role, splits_of
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

Place = TypeVar("Place")

_IMAGE_FOLDER = pattern(r"(?i)imag|img|jpe?g|png|photo|pic(?:s|ture)|frames|^data(?:sets?)?$")
_MOST_FOLDERS = 100  # at each level of a search
_TYPE_RANKS = {suffix: rank for rank, suffix in enumerate(paths.IMAGE_TYPES)}


def images_with_stem(tree: Tree, folder: str, stem: str, *, any_case: bool = False) -> list[str]:
    """Return the names of the images in `folder` that have this stem, the most usual type first.

    The folder is listed only if the whole tree was. Otherwise each usual extension is tried, so
    that the hook's cost does not depend on the size of the folder.
    """
    if tree.walked:
        names = filter(paths.is_image, tree.with_stem(folder, stem))
        found = [name for name in names if any_case or name.startswith(stem)]
        return sorted(found, key=lambda n: _TYPE_RANKS[paths.suffix(n)]) if found[1:] else found
    found = []
    for suffix in paths.IMAGE_TYPES:
        tries = (stem + spelling for spelling in (suffix, suffix.upper(), suffix.title()))
        found += islice((name for name in tries if tree.is_file(paths.join(folder, name))), 1)
    return found


def find_images(tree: Tree, folders: Iterable[str], stem: str) -> list[str]:
    """Return the paths of the images with this stem, from the first folder that has any."""
    for folder in folders:
        if names := images_with_stem(tree, folder, stem):
            return [paths.join(folder, name) for name in names]
    return []


def best_place(
    tree: Tree, places: Iterable[Place], files_at: Callable[[Place], Sequence[str]]
) -> Place | None:
    """Return the first place that has half of its files, or else the one that has the most.

    Taking the most from the start would let a folder of previews hide a missing image.
    """
    best, most = None, 0
    for place in places:
        files = files_at(place)
        found = sum(map(tree.is_file, files))
        if found and 2 * found >= len(files):
            return place
        if found > most:
            best, most = place, found
    return best


def likely_image_folders(tree: Tree, bases: Iterable[str], split: str, title: str) -> list[str]:
    """Return the folders in and below `bases` that may hold the images of a split, the best first.

    `title` is the stem of the file that names the images. An empty `split` stands for all splits.
    """

    def below(base: str, depth: int) -> Iterator[str]:
        own, general, others = [], [], []
        for name in tree.peek(base).folders if depth else ():
            part, folder = role(name), paths.join(base, name)
            if part == split or (not part and title.startswith((f"{name}_", f"{name}-"))):
                own.append(folder)
            elif not part and (_IMAGE_FOLDER.search(name) or name == title):
                general.append(folder)
            elif part and (split in ("", "trainval") or is_evaluation(split) & is_evaluation(part)):
                others.append(folder)
        for folder in [*own, *general]:
            yield from below(folder, depth - 1)
        yield base
        for folder in others:
            yield from below(folder, depth - 1)

    return list(dict.fromkeys(folder for base in bases for folder in below(base, 3)))


def under_image_root(image_root: str, folder: str) -> list[str]:
    """Return the folders in `--image-root` that may stand for `folder`, the deepest first."""
    return [paths.join(image_root, tail) for tail in paths.tails(folder)]


def usual_suffix(tree: Tree, folder: str) -> str:
    """Return the extension that a missing image of this folder probably had."""
    names = filter(paths.is_image, tree.peek(folder).files[:400])
    suffixes = Counter(name[name.rfind(".") :] for name in names)
    return suffixes.most_common(1)[0][0] if suffixes else ".jpg"


def any_folders(tree: Tree, base: str, split: str) -> list[str]:
    """Return folders of any name below `base`, the nearest first, but none of another split."""
    level, found = [base], []
    for _ in range(3):
        level = [paths.join(f, name) for f in level for name in tree.peek(f).folders][
            :_MOST_FOLDERS
        ]
        found += level
    wanted = ((), (split,))
    return [f for f in found if not split or splits_of(f[len(base) :]) in wanted]
