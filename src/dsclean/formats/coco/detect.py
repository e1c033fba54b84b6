"""Detects COCO files, by the text at their two ends."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.formats.shared.file_faults import sniff_json
from dsclean.formats.shared.text_files import sniff_end
from dsclean.formats.unread import unread_kind
from dsclean.model.causes import Cause
from dsclean.model.splits import role, splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.text.patterns import pattern

END_BYTES = 32 << 10  # bytes looked at, at each end of a file
_FEW = 40  # more JSON files than this in a folder are mostly one for each image
_SURE_NAME = pattern(r"(instances|person_keypoints)_.*\.json|.*\.coco\.json", re.IGNORECASE)
_IN_ANNOTATIONS = pattern(r"(^|/)annotations/(train|val|valid|test)\.json$", re.IGNORECASE)
_LIKELY_NAME = pattern(r"coco|instances|^_?(annotations?|result|labels)\.json", re.IGNORECASE)
_USUAL_PATH = pattern(
    r"(^|/)(annotations/(instances|person_keypoints)_(default|(train|val|valid|trainval|test)\d*)"
    r"|_annotations\.coco)\.json$",
    re.IGNORECASE,
)
_NOT_FOR_BOXES = pattern(r"caption|panoptic|image_?info|result|predict", re.IGNORECASE)
_SCORE = pattern(r'"score"\s*:')
_IMAGES = pattern(r'"images"\s*:\s*\[\s*\{')
_ANNOTATIONS = pattern(r'"annotations"\s*:\s*\[')
_CATEGORIES = pattern(r'"categories"\s*:\s*\[')
IMAGE_NAME = pattern(r'"(?:file_name|coco_url)"\s*:\s*"((?:[^"\\]|\\.)*)"')
_ID = pattern(r'"id"\s*:')
_IMAGE_ID = pattern(r'"image_id"\s*:')
_SHAPE = pattern(r'"(?:bbox|segmentation|keypoints)"\s*:')


def detect(tree: Tree) -> str | None:
    return next(annotation_files(tree), None)


def annotation_files(tree: Tree, among_crops: bool = False) -> Iterator[str]:
    for folder in _json_folders(tree, among_crops):
        yield from coco_files_among(tree, folder, tree.names(folder))


def split_files(tree: Tree, among_crops: bool = False) -> Iterator[str]:
    """Yield the files that should hold a split's annotations, whatever they really hold."""
    for folder in _json_folders(tree, among_crops):
        files = [path for path in tree.paths_in(folder) if paths.suffix(path) == ".json"]
        if len(files) > _FEW:
            files = list(filter(_USUAL_PATH.search, files))
        yield from (path for path in files if is_split_file(tree, path))


def is_split_file(tree: Tree, path: str) -> bool:
    """Return True if the file has a usual name and place, or is named like another split's file."""
    if _NOT_FOR_BOXES.search(paths.name(path)):
        return False
    if not (
        _USUAL_PATH.search(path) or any(_has_boxes(tree, p) for p in _other_splits(tree, path))
    ):
        return False
    if unread_kind(tree.store, path):
        return False
    head = sniff_json(tree.store, path, END_BYTES)
    is_results = head.startswith("[") and _IMAGE_ID.search(head) and _SCORE.search(head)
    return not is_results or splits_of(path) == ("train",)


def _other_splits(tree: Tree, path: str) -> Iterator[str]:
    """Yield the paths that differ from this one only in the name of the split."""
    part = next((p for p in (path, *paths.ancestors(path)) if role(paths.name(p))), None)
    if part is None:
        return
    folder, own = paths.parent(part), paths.name(part)
    listing = tree.peek(folder)
    for name in listing.files if part == path else listing.folders:
        if role(name) not in (None, role(own)) and _without_split(name) == _without_split(own):
            yield paths.join(folder, name) + path[len(part) :]


def _without_split(name: str) -> str:
    return re.sub(r"([a-z]+)\d*", lambda word: "*" if role(word[1]) else word[0], name.lower())


def _has_boxes(tree: Tree, path: str) -> bool:
    if not (tree.is_file(path) and is_coco(tree.store, path)):
        return False
    return bool(_SHAPE.search(sniff_json(tree.store, path, END_BYTES) + tail_of(tree.store, path)))


def _json_folders(tree: Tree, among_crops: bool) -> Iterator[str]:
    """Yield the folders that have JSON files. Unless `among_crops`, skip those of a SiamBAN set.

    A folder with `crop511` in it is such a set, although it holds the COCO data that it was cut
    from.
    """
    for folder in tree.walk():
        if ".json" in tree.suffixes(folder) and (
            among_crops
            or not any(
                "crop511" in tree.listing(f).folders for f in (folder, *paths.ancestors(folder))
            )
        ):
            yield folder


def coco_files_among(tree: Tree, folder: str, names: list[str]) -> Iterator[str]:
    names = [name for name in names if name[-5:].lower() == ".json"]
    if len(names) > _FEW and not any(
        is_coco(tree.store, paths.join(folder, name)) for name in names[:: len(names) // 3]
    ):
        likely = (n for n in names if _LIKELY_NAME.search(n) or role(n))
        names = sorted(likely, key=lambda name: (not _SURE_NAME.fullmatch(name), len(name)))[:_FEW]
    files = (paths.join(folder, name) for name in names)
    return (path for path in files if is_coco(tree.store, path))


def is_coco(store: Store, path: str) -> bool:
    head = sniff_json(store, path, END_BYTES)
    if head.startswith("["):
        return False
    if head.startswith("{"):
        text = head + tail_of(store, path)
        images, annotations = _IMAGES.search(text), _ANNOTATIONS.search(text)
        if images and (IMAGE_NAME.search(text, images.end()) and _ID.search(text, images.end())):
            return True
        if images and annotations and _CATEGORIES.search(text):
            return True
        # Past a long list of categories, the keys of both arrays may be in the unread middle.
        start = annotations or _CATEGORIES.search(head)
        if start and _IMAGE_ID.search(text, start.end()) and _SHAPE.search(text, start.end()):
            return True
    # Only the name can decide now: the file is broken, or the arrays may be in its middle.
    sure = _SURE_NAME.fullmatch(paths.name(path)) is not None
    if not (sure or _IN_ANNOTATIONS.search(path)) or unread_kind(store, path):
        return False
    from dsclean.formats.shared.json_spans import first_error

    damage = first_error(head.encode(errors="replace"))
    if damage and damage.cause is Cause.JSON_TRUNCATED and tail_of(store, path):
        return sure  # only the part that was read is cut short
    return damage is not None


def tail_of(store: Store, path: str) -> str:
    return sniff_end(store, path, END_BYTES)


def name_in_url(url: str) -> str:
    """Return the last folder and the name in a URL. LVIS's loaders use that as `file_name`."""
    return "/".join(url.split("/")[-2:])
