"""Tells COCO files from other JSON, by their two ends, and finds the dataset around a file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from dsclean import paths
from dsclean.formats.base import Location
from dsclean.formats.coco.places import ANNOTATION_FOLDER, home, place
from dsclean.formats.textfiles import sniff
from dsclean.splits import role
from dsclean.storage import Store, Tree

_END = 32 << 10  # bytes looked at, at each end of a file
_FEW = 40  # more JSON files than this in a folder are mostly one for each image
_USUAL_NAMES = ("_annotations.coco.json", "result.json", "annotations.json", "labels.json")
_SURE_NAME = re.compile(r"(instances|person_keypoints)_.*\.json|.*\.coco\.json", re.IGNORECASE)
_IN_ANNOTATIONS = re.compile(r"(^|/)annotations/(train|val|valid|test)\.json$", re.IGNORECASE)
_LIKELY_NAME = re.compile(r"coco|instances|^_?(annotations?|result|labels)\.json", re.IGNORECASE)
_IMAGES = re.compile(r'"images"\s*:\s*\[\s*\{')
_ANNOTATIONS = re.compile(r'"annotations"\s*:\s*\[')
_CATEGORIES = re.compile(r'"categories"\s*:\s*\[')
_NAME = re.compile(r'"(?:file_name|coco_url)"\s*:\s*"((?:[^"\\]|\\.)*)"')
_ID = re.compile(r'"id"\s*:')
_IMAGE_ID = re.compile(r'"image_id"\s*:')
_SHAPE = re.compile(r'"(?:bbox|segmentation|keypoints)"\s*:')


def detect(tree: Tree) -> str | None:
    return next(annotation_files(tree), None)


def annotation_files(tree: Tree, among_crops: bool = False) -> Iterator[str]:
    """A folder with `crop511` in it is a SiamBAN set, though it holds the COCO it was cut from."""
    for folder in tree.walk():
        if ".json" in tree.suffixes(folder) and (
            among_crops
            or not any(
                "crop511" in tree.listing(f).folders for f in (folder, *paths.ancestors(folder))
            )
        ):
            yield from _files_among(tree, folder, tree.names(folder))


def _files_among(tree: Tree, folder: str, names: list[str]) -> Iterator[str]:
    names = [name for name in names if name[-5:].lower() == ".json"]
    if len(names) > _FEW and not any(
        is_coco(tree.store, paths.join(folder, name)) for name in names[:: len(names) // 3]
    ):
        likely = (n for n in names if _LIKELY_NAME.search(n) or role(n))
        names = sorted(likely, key=lambda name: (not _SURE_NAME.fullmatch(name), len(name)))[:_FEW]
    files = (paths.join(folder, name) for name in names)
    return (path for path in files if is_coco(tree.store, path))


def is_coco(store: Store, path: str) -> bool:
    head = sniff(store, path, _END).lstrip()
    if head.startswith("["):
        return False
    if head.startswith("{"):
        text = head + _tail(store, path)
        images, annotations = _IMAGES.search(text), _ANNOTATIONS.search(text)
        if images and (_NAME.search(text, images.end()) and _ID.search(text, images.end())):
            return True
        if images and annotations and _CATEGORIES.search(text):
            return True
        # Past a long list of categories, the keys of both arrays may lie in the unread middle.
        start = annotations or _CATEGORIES.search(head)
        if start and _IMAGE_ID.search(text, start.end()) and _SHAPE.search(text, start.end()):
            return True
    # Nothing tells, so the file's name must: it is broken, or its middle may hold the arrays.
    sure = _SURE_NAME.fullmatch(paths.name(path)) is not None
    if not (sure or _IN_ANNOTATIONS.search(path)):
        return False
    damage = _damage(head)
    if damage == "truncated" and _tail(store, path):
        return sure  # it is the sniff that is cut short
    return damage is not None


def _damage(text: str) -> str | None:
    from dsclean.formats import jsonspans

    data = text.encode(errors="replace")
    try:
        jsonspans.require_end(data, jsonspans.value_end(data, 0))
    except jsonspans.JsonError as error:
        return error.kind
    return None


def _tail(store: Store, path: str) -> str:
    with suppress(OSError):
        if (size := store.size(path)) > _END:
            with store.open(path) as file:
                file.seek(max(_END, size - _END))
                return file.read(_END).replace(b"\0", b"").decode(errors="replace")
    return ""


def _some_names(store: Store, path: str) -> list[str]:
    from dsclean.formats import jsonspans

    names = []
    for match in _NAME.finditer(sniff(store, path, _END) + _tail(store, path)):
        with suppress(ValueError):
            name = jsonspans.load(f'"{match[1]}"'.encode(errors="replace"))
            names.append(name if match[0].startswith('"file') else name_in_url(name))
    return names


def name_in_url(url: str) -> str:
    """LVIS gives no `file_name`: its loaders take the folder and name that `coco_url` ends in."""
    return "/".join(url.split("/")[-2:])


def files_of_image(tree: Tree, image: str) -> list[str]:
    """The annotation files nearby whose images lie where this one does."""
    found = []
    own = paths.parent(image)
    for above in paths.ancestors(image)[:5]:
        inner = {"annotations", *filter(ANNOTATION_FOLDER.search, tree.peek(above).folders)}
        for folder in [above, *(paths.join(above, name) for name in sorted(inner))]:
            usual = (n for n in _USUAL_NAMES if tree.is_file(paths.join(folder, n)))
            for path in _files_among(tree, folder, sorted({*usual, *tree.peek(folder).files})):
                # The names at a file's two ends need not show all of its folders.
                places = place(tree, path, _some_names(tree.store, path) or [paths.name(image)])
                folders = set(places.folders.values())
                if own in folders or any(
                    folder != places.base
                    and folder.count("/") == own.count("/")
                    and paths.is_under(own, places.base)
                    for folder in folders
                ):
                    found.append(path)
    return list(dict.fromkeys(found))


def locate(tree: Tree, path: str) -> Location | None:
    if paths.is_image(path):
        files = files_of_image(tree, path)
        folders = [paths.parent(path), *map(home, files)]
        return Location(_common(folders)) if files else None
    if paths.suffix(path) != ".json" or not tree.is_file(path):
        return None
    if tree.is_folder(paths.join(paths.parent(path), "crop511")) or not is_coco(tree.store, path):
        return None
    places = place(tree, path, _some_names(tree.store, path))
    return Location(_common([home(path), *places.found]))


def _common(folders: list[str]) -> str:
    options = [folders[0], *paths.ancestors(folders[0])]
    return next(above for above in options if all(paths.is_under(f, above) for f in folders))
