"""Finds the folders that hold label files, and those that hold their images."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.find_images import images_with_stem, under_image_root
from dsclean.formats.shared.label_maps import LIST_NAMES
from dsclean.formats.shared.text_files import sniff
from dsclean.formats.unread import unread_kind
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")
USUAL_CONFIGS = ("data.yaml", "dataset.yaml", "obj.data")
SPLIT_KEYS = frozenset({"train", "val", "valid", "validation", "test", "minival"})  # in any case
WITH_IDS = "labels_with_ids"  # FairMOT's folder, whose rows have an identity after the class
LEVELS = 4  # how far above its files a dataset's root can be

_LABELS = pattern(rf"labels|{WITH_IDS}", re.IGNORECASE)
_IMAGES = pattern(r"images|JPEGImages", re.IGNORECASE)
_MAY_HOLD_LABELS = pattern(r".*(?:label|anno|yolo|txt).*", re.IGNORECASE)
_NO_PHOTOS = pattern(r"mask|segmentation|visuali[sz]|preview|depth", re.IGNORECASE)
_ROW = pattern(r"\s*-?\d+(?:\.0*)?(?:\s+(?:[-+]?\.?\d[\d.,e+-]*|nan|-?inf)){4,}\s*", re.IGNORECASE)
_FRACTIONS = pattern(r"\s*\S+(?:\s+-?[01]?(?:[.,]\S+|\b)){4}(?:\s|$)")
_NOT_LABELS = frozenset({*LIST_NAMES, "labels.txt", "predefined_classes.txt", "license.txt"})
_VOUCHERS = ("classes.txt", "obj.names", "obj.data", "data.yaml")
_CVAT_SUBSET = pattern(r"^(?!names:)([\w -]{1,80}): \1\.txt\s*$", re.MULTILINE)
_SPLIT_WITH_VALUE = pattern(r"^(?:train|val|valid): +[^\s#{]", re.MULTILINE)
_SAMPLE = 12
_MOST_CONFIGS = 100  # in one folder; more than this are annotations in another format


def first_label(tree: Tree, folder: str) -> str | None:
    """Return a file that shows that `folder` holds YOLO labels, or None."""
    if is_standard(folder) or has_identities(tree, folder):
        return _first_in_labels(tree, folder)
    if tree.has_images(folder):
        sample = sample_of_labels(tree, folder)
        paired = (
            path
            for path in sample
            if images_with_stem(tree, folder, paths.stem(path), any_case=True)
        )
        if found := next((path for path in paired if has_rows(tree, path)), None):
            return found
    vouched = _is_vouched_for(tree, folder)
    found = (
        first_with_fractions(tree, folder) if vouched or _label_part(folder) is not None else None
    )
    return found if found and (vouched or image_folders(tree, folder)) else None


def _is_vouched_for(tree: Tree, folder: str) -> bool:
    """Whether nearby names show that a folder has labels. CVAT exports them without images."""
    if any(map(_LABELS.fullmatch, re.split(r"[/\\]+", tree.store.root)[-2:])):
        return True
    tries = (paths.join(f, n) for f in (folder, paths.parent(folder)) for n in _VOUCHERS)
    return any(map(tree.is_file, tries))


def first_with_fractions(tree: Tree, folder: str) -> str | None:
    sample = sample_of_labels(tree, folder)
    return next((path for path in sample if has_rows(tree, path, fractions=True)), None)


def _first_in_labels(tree: Tree, folder: str) -> str | None:
    sample = sample_of_labels(tree, folder)
    if found := first_with_fractions(tree, folder):
        return found
    # Rows in pixels, and files that are too damaged to detect, need more evidence.
    has_any = any(has_rows(tree, path) for path in sample)
    if has_any and (has_identities(tree, folder) or image_folders(tree, folder)):
        return sample[0]
    if not has_any and any(unread_kind(tree.store, path) for path in sample):
        return None
    near = paths.ancestors(folder)[:LEVELS] if sample else ()
    return sample[0] if any(configs_in(tree, above) for above in near) else None


def has_rows(tree: Tree, path: str, *, fractions: bool = False) -> bool:
    lines = [line for line in sniff(tree.store, path, 1024).splitlines() if line.strip()][:5]
    rows = [line for line in lines if _ROW.fullmatch(line.rstrip("-+. "))]
    if fractions:
        rows = [row for row in rows if _FRACTIONS.match(row) and re.search("[.,]", row)]
    return bool(rows) and 2 * len(rows) >= len(lines)


def may_be_label(name: str) -> bool:
    lower = name.lower()
    return lower.endswith(".txt") and lower not in _NOT_LABELS and not lower.startswith("readme")


def sample_of_labels(tree: Tree, folder: str) -> list[str]:
    names = [name for name in tree.peek(folder).files if name[-4:].lower() == ".txt"]
    if len(names) > 4 * _SAMPLE:
        names = names[:: len(names) // (2 * _SAMPLE)]
    return [paths.join(folder, name) for name in names if may_be_label(name)]


def _last_part(folder: str, wanted: re.Pattern[str]) -> int | None:
    parts = folder.split("/")
    near = range(len(parts) - 1, max(-1, len(parts) - 1 - LEVELS), -1)
    return next((index for index in near if wanted.fullmatch(parts[index])), None)


def _label_part(folder: str) -> int | None:
    index = _last_part(folder, _LABELS)
    return _last_part(folder, _MAY_HOLD_LABELS) if index is None else index


def _around(folder: str, index: int) -> tuple[str, str]:
    parts = folder.split("/")
    return "/".join(parts[:index]), "/".join(parts[index + 1 :])


def is_standard(folder: str) -> bool:
    return _last_part(folder, _LABELS) is not None


def has_identities(tree: Tree, labels: str) -> bool:
    """Whether a folder is in FairMOT's labels_with_ids, which may also be the dataset's root."""
    return WITH_IDS in re.split(r"[/\\]+", paths.join(tree.store.root, labels))[-LEVELS:]


def usual_labels(images: str, name: str = "labels") -> str:
    """Return where loaders look for labels: the last `images` in the path becomes `labels`."""
    parts = images.split("/")
    for index in reversed(range(len(parts))):
        if _IMAGES.fullmatch(parts[index]):
            return "/".join([*parts[:index], name, *parts[index + 1 :]])
    return images


def ultralytics_labels(images: str) -> str:
    """As `usual_labels`, for the trainers that know only `images`, in lower case."""
    return "/labels/".join(f"/{images}/".rsplit("/images/", 1)).strip("/")


def usual_images(labels: str) -> str:
    index = _last_part(labels, _LABELS)
    if index is None:
        return labels
    above, rest = _around(labels, index)
    return paths.join(above, "images", rest)


def _siblings(tree: Tree, above: str, own: str) -> list[str]:
    names = [n for n in tree.peek(above).folders[:50] if n != own and not _NO_PHOTOS.search(n)]
    return [paths.join(above, n) for n in sorted(names, key=lambda n: not _IMAGES.fullmatch(n))]


def _image_options(tree: Tree, labels: str) -> Iterator[list[str]]:
    yield [usual_images(labels)]
    yield [labels]
    if (index := _label_part(labels)) is None:
        return
    above, rest = _around(labels, index)
    for sibling in _siblings(tree, above, labels.split("/")[index]):
        named = _IMAGES.fullmatch(paths.name(sibling))
        if named or tree.has_images(paths.join(sibling, rest)):
            yield [paths.join(sibling, rest)]
        if named:  # labels/train with one folder of images, or the reverse
            yield [sibling] if rest else _siblings(tree, sibling, "")
    yield [paths.join(above, rest)]


def image_folders(tree: Tree, labels: str) -> list[str]:
    """Return the folders that hold the images of the label files in `labels`."""
    stems = [paths.stem(path) for path in sample_of_labels(tree, labels)]
    for option in _image_options(tree, labels):
        filled = [folder for folder in option if tree.has_images(folder)]
        if any(
            images_with_stem(tree, folder, stem, any_case=True)
            for folder in filled
            for stem in stems
        ):
            return filled
    return []


def label_options(tree: Tree, images: str) -> list[str]:
    """Return folders that may hold the labels of the folder `images`, the most likely first."""
    options = [usual_labels(images), usual_labels(images, WITH_IDS), images]
    for above in [images, *paths.ancestors(images)[:2]]:
        rest = images[len(above) :].lstrip("/").partition("/")[2]
        for name in filter(_MAY_HOLD_LABELS.fullmatch, tree.peek(above).folders):
            options += [paths.join(above, name, rest), paths.join(above, name)]
    return list(dict.fromkeys(options))


def folder_in_image_root(tree: Tree, folder: str, image_root: str) -> str:
    """Return the part of `--image-root` that stands for `folder`."""
    plain = "/".join(part for part in folder.split("/") if not _IMAGES.fullmatch(part))
    options = [*under_image_root(image_root, folder)[:-1], *under_image_root(image_root, plain)]
    return next(filter(tree.has_images, options), image_root)


def is_config(tree: Tree, path: str) -> bool:
    """Detect a config by its keys or its usual name, so that a damaged one is found too."""
    if paths.suffix(path) not in CONFIG_SUFFIXES:
        return False
    head = sniff(tree.store, path, 1 << 17)
    if paths.name(path).lower() in USUAL_CONFIGS and why_unusable(head):
        return tree.is_file(path)
    if paths.suffix(path) == ".data":
        keys = set(re.findall(r"(?:^|\r)[ \t]*(\w+)[ \t]*=", head, re.MULTILINE))
        return bool(keys & {"classes", "names"} and keys & {"train", "valid"})
    keys = set(re.findall(r"""(?:^|[\r{,])[ \t]*["']?(\w+)["']?[ \t]*:""", head, re.MULTILINE))
    has_split = any(key.lower() in SPLIT_KEYS for key in keys) or _CVAT_SUBSET.search(head)
    if keys & {"names", "nc"}:
        return bool(has_split)
    return paths.name(path).lower() in USUAL_CONFIGS and len(_SPLIT_WITH_VALUE.findall(head)) > 1


def configs_in(tree: Tree, folder: str) -> list[str]:
    """Return a folder's configs. The usual names come first, and are found without a listing."""
    seen = [name for name in tree.peek(folder).files if name.lower().endswith(CONFIG_SUFFIXES)]
    names = dict.fromkeys([*USUAL_CONFIGS, *seen[:_MOST_CONFIGS]])
    options = (paths.join(folder, name) for name in names)
    return [path for path in options if tree.is_file(path) and is_config(tree, path)]
