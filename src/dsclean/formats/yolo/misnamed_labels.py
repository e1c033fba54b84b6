"""Finds the label file that was meant for an image which would otherwise be a background."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, partial

from dsclean.formats.shared.misnamed import NearNames
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import may_be_label
from dsclean.storage import Tree, paths

_SAMPLE = 50
_AFTER_ALL_NAMES = "\U0010ffff"


def find_misnamed_labels(tree: Tree, pairs: Sequence[FolderPair], lists: Container[str]) -> None:
    """Fill each pair's `misnamed`. `lists` are text files that are not labels."""
    lone_images = [(pair, _lone_images(tree, pair, pairs)) for pair in pairs]
    if not any(names for _, names in lone_images):
        return
    orphans = {
        path
        for labels in {pair.labels for pair in pairs}
        for name in _orphans(tree, labels, pairs)
        if (path := paths.join(labels, name)) not in lists
    }
    if not orphans:
        return
    near = NearNames(sorted(orphans))
    reuses_names = cache(partial(_reuses_names, tree, orphans.__contains__))
    elsewhere = []
    for pair, names in lone_images:
        for name in names:
            found = near.find(name)
            if own := [path for path in found if paths.parent(path) == pair.labels]:
                pair.misnamed[name] = own[0]
            elif found:
                elsewhere.append((pair, name, found))
    taken = {path for pair in pairs for path in pair.misnamed.values()}
    for pair, name, found in elsewhere:
        for path in found:
            if path not in taken and not reuses_names(paths.parent(path), pair.images, pair.labels):
                pair.misnamed.setdefault(name, path)


def _lone_images(tree: Tree, pair: FolderPair, pairs: Sequence[FolderPair]) -> list[str]:
    """Return the images that have no label file in any folder that serves them."""
    folders = [other.labels for other in pairs if other.images == pair.images]
    return [
        name
        for name in _unmatched(
            tree.names(pair.images), paths.is_image, tree.names(pair.labels), _is_text
        )
        if not any(tree.matches(folder, f"{paths.stem(name)}.txt") for folder in folders)
    ]


def _orphans(tree: Tree, labels: str, pairs: Sequence[FolderPair]) -> Iterator[str]:
    """Yield the label files that no loader opens for any image."""
    folders = [pair.images for pair in pairs if pair.labels == labels]
    names = tree.names(labels)
    yield from (name for name in names if name[-1] == " " and may_be_label(name.rstrip()))
    for name in _unmatched(names, _is_text, tree.names(folders[0]), paths.is_image):
        if may_be_label(name) and not any(_has_image(tree, folder, name) for folder in folders):
            yield name


def _unmatched(
    names: Sequence[str],
    is_wanted: Callable[[str], bool],
    others: Sequence[str],
    is_partner: Callable[[str], bool],
) -> Iterator[str]:
    """Yield the names whose stem is not in `others`, by one pass over the two sorted lists.

    Stems with dots can be out of order, so a few of the results may have a partner.
    """
    stems, stem = map(_stem_key, filter(is_partner, others)), ""
    for name in filter(is_wanted, names):
        wanted = _stem_key(name)
        while stem < wanted:
            stem = next(stems, _AFTER_ALL_NAMES)
        if stem != wanted:
            yield name


def _stem_key(name: str) -> str:
    return paths.fold(name[: name.rfind(".") + 1])


def _is_text(name: str) -> bool:
    return name[-4:].lower() == ".txt"


def _has_image(tree: Tree, folder: str, label: str) -> bool:
    return any(map(paths.is_image, tree.with_stem(folder, paths.stem(label))))


def _reuses_names(
    tree: Tree, is_orphan: Callable[[str], bool], other_labels: str, images: str, labels: str
) -> bool:
    """Whether two folders give the same names to different images, so a name proves nothing."""
    names = list(filter(may_be_label, tree.names(other_labels)))
    return any(
        _has_image(tree, images, name)
        and (not is_orphan(paths.join(other_labels, name)) or tree.matches(labels, name))
        for name in names[:: 1 + len(names) // _SAMPLE]
    )
