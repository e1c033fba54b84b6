"""Finds the YOLO dataset that a file belongs to, from the files around it."""

from __future__ import annotations

from dsclean.formats.shared.find_images import images_with_stem
from dsclean.formats.shared.find_root import Location, above_split, common_folder
from dsclean.formats.shared.label_maps import LIST_NAMES
from dsclean.formats.unread import unread_kind
from dsclean.formats.yolo.classes import find_names_file, is_names_file
from dsclean.formats.yolo.folders import (
    CONFIG_SUFFIXES,
    LEVELS,
    USUAL_CONFIGS,
    configs_in,
    first_label,
    has_rows,
    image_folders,
    is_config,
    is_standard,
    label_options,
    may_be_label,
    usual_images,
    usual_labels,
)
from dsclean.formats.yolo.lists import FAIRMOT_LISTS, is_list
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.storage import Tree, paths

_SUFFIXES = frozenset({".txt", ".names", ".labels", *CONFIG_SUFFIXES, *paths.IMAGE_TYPES})
_MOST_FOLDERS = 12  # that are searched at each level


def locate(tree: Tree, path: str) -> Location | None:
    folder, suffix = paths.parent(path), paths.suffix(path)
    if suffix not in _SUFFIXES and suffix not in FAIRMOT_LISTS:
        return None
    if suffix in CONFIG_SUFFIXES:
        return _locate_config(tree, path)
    if folders := folders_of(tree, path):
        return Location(_root(tree, *folders))
    names = is_names_file(path) or paths.name(path).lower() in LIST_NAMES
    listing = suffix in (".txt", *FAIRMOT_LISTS) and (
        is_list(tree, path) if tree.is_file(path) else role(paths.stem(path))
    )
    if not (names or listing):
        return None
    for above in [folder, *paths.ancestors(folder)[: 1 if listing and tree.is_file(path) else 0]]:
        if (labels := _labels_below(tree, above)) is not None:
            images = next(iter(image_folders(tree, labels)), usual_images(labels))
            return Location(common_folder(above, _root(tree, images, labels)), True)
    return None


def folders_of(
    tree: Tree, path: str, sibling: tuple[str, str] | None = None
) -> tuple[str, str] | None:
    """Return a file's image and label folders. `sibling` holds those of a file beside it."""
    folder, stem = paths.parent(path), paths.stem(path)
    if paths.is_image(path):
        usual = usual_labels(folder)
        for labels in filter(tree.is_folder, label_options(tree, folder)):
            if first_label(tree, labels) and (
                labels == usual or folder in image_folders(tree, labels)
            ):
                return folder, labels
        # In a flat folder, the image that was deleted may have been the only one.
        return (folder, folder) if _has_fractions(tree, paths.join(folder, f"{stem}.txt")) else None
    if not may_be_label(paths.name(path)):
        return None
    if sibling and images_with_stem(tree, sibling[0], stem, any_case=True):
        return sibling
    ours = first_label(tree, folder) or _has_fractions(tree, path)
    if not ours and not (
        images_with_stem(tree, folder, stem, any_case=True)
        and _is_described(tree, folder)
        and not unread_kind(tree.store, path)
    ):
        return None
    options = image_folders(tree, folder)
    for images in options:
        if images_with_stem(tree, images, stem, any_case=True):
            return images, folder
    if is_standard(folder):
        return next(iter(options), usual_images(folder)), folder
    return (options[0], folder) if options and has_rows(tree, path) else None


def _has_fractions(tree: Tree, path: str) -> bool:
    return has_rows(tree, path, fractions=True)


def _is_described(tree: Tree, folder: str) -> bool:
    return any(configs_in(tree, above) for above in [folder, *paths.ancestors(folder)[:2]])


def nearby_configs(tree: Tree, labels: str) -> list[str]:
    """Return the configs of the nearest folder that has any."""
    for above in [labels, *paths.ancestors(labels)[:LEVELS]]:
        if found := configs_in(tree, above):
            return found
    return []


def lists_in(tree: Tree, folder: str) -> list[str]:
    names = ["train.txt", *(n for n in tree.peek(folder).files if paths.suffix(n) == ".txt")]
    names = [name for name in names if role(paths.stem(name))]
    names += [name for name in tree.peek(folder).files if name.endswith(FAIRMOT_LISTS)]
    options = (paths.join(folder, name) for name in names)
    return [path for path in options if is_list(tree, path)]


def _root(tree: Tree, images: str, labels: str) -> str:
    """Return the folder that holds the images, the labels, and their config or class names."""
    root = above_split(common_folder(labels, images))
    if configs := nearby_configs(tree, labels):
        return common_folder(root, paths.parent(configs[0]))
    if images == labels and not find_names_file(tree, [labels, root]):
        above = paths.parent(root)
        return above if find_names_file(tree, [above]) or lists_in(tree, above) else root
    return root


def _labels_below(tree: Tree, folder: str) -> str | None:
    level = [folder]
    for _ in range(LEVELS + 1):
        if (found := next((f for f in level if first_label(tree, f)), None)) is not None:
            return found
        inner = [paths.join(f, name) for f in level for name in tree.peek(f).folders]
        level = sorted(inner, key=lambda f: not is_standard(f))[:_MOST_FOLDERS]
    return None


def _locate_config(tree: Tree, path: str) -> Location | None:
    from dsclean.formats.yolo.config_files import read_config

    folder = paths.parent(path)
    if not is_config(tree, path):
        is_deleted = paths.name(path).lower() in USUAL_CONFIGS and not tree.is_file(path)
        has_labels = is_deleted and _labels_below(tree, folder) is not None
        return Location(folder, True) if has_labels else None
    # Find the smallest folder that holds the config and what it names.
    for root in [folder, *paths.ancestors(folder)[:2]]:
        inner = Tree(tree.store.at(root))
        if read_config(inner, paths.relative(path, root), Settings()).places:
            return Location(root, True)
        if root == folder and _labels_below(tree, folder) is not None:
            return Location(folder, True)
    return None
