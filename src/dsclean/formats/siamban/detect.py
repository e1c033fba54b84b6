"""Detects which files are indexes, and which folder holds the crops of each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from dsclean.formats.shared.file_faults import sniff_json
from dsclean.formats.shared.find_images import best_place
from dsclean.formats.shared.text_files import sniff
from dsclean.model.splits import role
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

# "unsure" has an index's name and place, but is empty or damaged at the start.
Kind = Literal["index", "unsure", "coco", "list", "benchmark"]

CROP_NAME = pattern(r"\d+\..+\.[xzm]\.(?:jpg|png)", re.IGNORECASE)
CROP_FOLDER = pattern(r"crop[_-]?\d{3}(?:[_-].*)?", re.IGNORECASE)
_INDEX_NAME = pattern(r"(?:train|val|trainval|test)[_-]?\d*\.json", re.IGNORECASE)
_INTERMEDIATE = pattern(r'"(?:base_path|frame|objs|bbox|img_path)"\s*:')
_COCO = pattern(r'"(?:images|annotations|categories|licenses)"\s*:\s*\[|\{\s*"info"\s*:\s*\{')
_BENCHMARK = pattern(r'"(?:video_dir|init_rect|img_names|gt_rect)"\s*:')
_FIRST_FRAME = pattern(
    r'"([^"]*+)"\s*:\s*\{\s*"([^"]*+)"\s*:\s*\{\s*'  # video and track
    r'(?:"[^"\d][^"]*+"\s*:\s*[\[{][^][{}]*+[]}]\s*,\s*)*+'  # members that are not frames
    r'"(\d{1,9})"\s*:\s*\[[^][{}]*+\]'
)
_FEW = 32  # a folder with more JSON files than this has one for each image
VIDEO_DEPTH = 5  # of a video's folder below the crop folder
_HEAD = 16_384


def detect(tree: Tree) -> str | None:
    found = next((path for path, kind in index_files(tree) if kind == "index"), None)
    return found or next(crop_folders(tree), None)


def absorbs(tree: Tree, path: str) -> bool:
    """Return True for raw data beside a crop folder. Such data is not a separate dataset."""
    return any(_crop_folders_in(tree, folder) for folder in paths.ancestors(path))


def crop_folders(tree: Tree) -> Iterator[str]:
    for folder in tree.walk():
        name = paths.name(folder or tree.store.root.replace("\\", "/").rstrip("/"))
        is_named = name[:4].lower() == "crop" and CROP_FOLDER.fullmatch(name)
        if is_named and first_video(tree, folder) is not None:
            yield folder


def _crop_folders_in(tree: Tree, folder: str) -> list[str]:
    return [paths.join(folder, n) for n in tree.peek(folder).folders if CROP_FOLDER.fullmatch(n)]


def first_video(tree: Tree, folder: str, depth: int = VIDEO_DEPTH) -> str | None:
    """Return a folder of crops at or below `folder`. Only a few paths are searched."""
    listing = tree.peek(folder)
    if any(map(CROP_NAME.fullmatch, listing.files)):
        return folder
    inner = (first_video(tree, paths.join(folder, n), depth - 1) for n in listing.folders[:4])
    return next(filter(None, inner), None) if depth else None


def index_files(tree: Tree) -> Iterator[tuple[str, Kind]]:
    for folder in tree.walk():
        if ".json" in tree.suffixes(folder):
            yield from indexes_in(tree, folder)


def indexes_in(tree: Tree, folder: str) -> list[tuple[str, Kind]]:
    """Return a folder's indexes, and the files of another kind that are in an index's place."""
    names = [name for name in tree.peek(folder).files if paths.suffix(name) == ".json"]
    beside_crops = bool(names and _crop_folders_in(tree, folder))
    if len(names) > _FEW and not beside_crops:
        return []
    if folder and not beside_crops:
        names = [name for name in names if role(name)]
    kinds = {n: kind for n in names if (kind := _kind(tree, paths.join(folder, n), beside_crops))}
    # The scripts leave their input beside the index that they make from it.
    has_index = "index" in kinds.values()
    return [
        (paths.join(folder, name), kind)
        for name, kind in kinds.items()
        if kind == "index" or not has_index or _INDEX_NAME.fullmatch(name)
    ]


def _kind(tree: Tree, path: str, beside_crops: bool) -> Kind | None:
    head = sniff_json(tree.store, path, _HEAD)
    if head.startswith("{") and (first := _FIRST_FRAME.search(head)):
        before = head[: first.start()]
        at_top = before.count("{") - before.count("}") == 1 and before.count("[") == before.count(
            "]"
        )
        if at_top and (beside_crops or len(first[3]) == 6):
            return "index"
    if not beside_crops:
        return None
    named = _INDEX_NAME.fullmatch(paths.name(path))
    if head.startswith("["):
        return "list" if named or _INTERMEDIATE.search(head) else None
    if _COCO.search(head):
        return "coco"
    if _BENCHMARK.search(head):
        return "benchmark" if named and role(paths.name(path)) == "train" else None
    return "unsure" if named else None


def first_crops(tree: Tree, path: str) -> list[str]:
    """Return the first crop of each of the first videos, without its ending."""
    return list(islice(first_crops_in(sniff(tree.store, path, _HEAD)), 8))


def first_crops_in(text: str) -> Iterator[str]:
    """Yield the first crop of each video in a part of an index, without its ending."""
    frames = _FIRST_FRAME.finditer(text)
    return (paths.resolve("", f"{f[1]}/{int(f[3]):06d}.{f[2]}") for f in frames)


def crop_folder_of(tree: Tree, path: str, image_root: str | None) -> str:
    """Return the folder that has the index's first crops, or else where they should be."""
    folder = paths.parent(path)
    if image_root is None:
        bases = [folder, *paths.ancestors(folder)[:1]]
    else:
        bases = [paths.join(image_root, paths.name(folder)), image_root]
    usual = [found for base in bases for found in _crop_folders_in(tree, base)]
    usual.sort(key=lambda found: (paths.parent(found) != bases[0], not found.endswith("crop511")))
    others = [paths.join(folder, name) for name in tree.peek(folder).folders[:_FEW]]
    options = [*usual, *bases] if image_root is not None else [*usual, folder, *others]
    crops = [crop for crop in first_crops(tree, path) if not paths.climbs_out(crop)]
    best = best_place(
        tree, options, lambda option: [paths.join(option, f"{c}.x.jpg") for c in crops]
    )
    if best is not None:
        return best
    if usual:
        return usual[0]
    return paths.join(folder, "crop511") if image_root is None else image_root
