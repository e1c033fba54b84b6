"""Finds the one cause when nearly all crops of an index are missing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dsclean.formats.siamban.chunks import Index, chunks_of
from dsclean.formats.siamban.detect import CROP_FOLDER, VIDEO_DEPTH, first_crops, first_crops_in
from dsclean.formats.siamban.read import CROP
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths
from dsclean.storage.dvc import is_waiting_in_dvc
from dsclean.text.shell import command

_SAMPLE = 100  # videos
_NEARLY_ALL = 0.9


class WrongLayout(NamedTuple):
    fault: Fault
    folder: str  # a video's folder, where its crops really are or should be


def wrong_layout(
    tree: Tree, index: Index, checked: Sequence[Index], *, whole: bool
) -> WrongLayout | None:
    """Report crops that are in a higher or lower folder, or crop folders that are empty.

    `checked` are all the indexes that an `--image-root` would have to serve.
    """
    first = _paths(index, first_crops(tree, index.path))
    if 2 * sum(map(tree.is_file, first)) >= len(first) or is_waiting_in_dvc(tree, first[0]):
        return None
    if not (whole or tree.is_folder(index.crops)):
        return None
    texts = (chunk.text.decode(errors="replace") for chunk in chunks_of(tree.store, index))
    names = [name for text in texts for name in first_crops_in(text)]
    sample = _paths(index, names[:: 1 + len(names) // _SAMPLE])
    missing = [crop for crop in sample if not tree.is_file(crop)]
    least = max(_NEARLY_ALL * len(sample), 1)
    if len(missing) < least:
        return None
    moved = _moved(tree, missing)
    if 2 * len(moved) >= len(missing):
        return _misplaced(tree, index, checked, *next(iter(moved.items())))
    nearest = [_nearest_folder(tree, paths.parent(crop), index.crops) for crop in missing]
    empty = {folder for folder in set(nearest) if folder and _is_empty(tree, folder)}
    if sum(folder in empty for folder in nearest) < least:
        return None
    example = min(empty)
    message = (
        f"the folders for its crops exist but are empty, such as {example}; the crop script "
        "probably failed, so cut the crops again and read its output"
    )
    return WrongLayout(Fault(message, Cause.CROP_FOLDERS_EMPTY, path=index.path), example)


def _paths(index: Index, names: Sequence[str]) -> list[str]:
    inside = (name for name in names if paths.is_within_root(name) and "\0" not in name)
    return [paths.join(index.crops, name + CROP) for name in inside]


def _moved(tree: Tree, missing: Sequence[str]) -> dict[str, str]:
    """Return the folder that each crop is in, if its path only gained or lost some folders."""
    by_video: dict[str, list[str]] = {}
    for crop in missing:
        by_video.setdefault(paths.name(paths.parent(crop)), []).append(crop)
    found: dict[str, str] = {}
    for folder in tree.walk():
        for name in (paths.name(folder), paths.name(paths.parent(folder))):
            for crop in by_video.get(name, ()):
                is_near = _differ_by_depth(paths.parent(crop), folder)
                if is_near and tree.is_file(paths.join(folder, paths.name(crop))):
                    found.setdefault(crop, folder)
    return found


def _differ_by_depth(first: str, second: str) -> bool:
    """Return False for train/v1 and val/v1, which are different videos."""
    shorter, longer = sorted((first.split("/"), second.split("/")), key=len)
    rest = iter(longer)
    return all(part in rest for part in shorter)


def _misplaced(
    tree: Tree, index: Index, checked: Sequence[Index], crop: str, folder: str
) -> WrongLayout:
    expected = paths.parent(crop)
    video = expected[len(index.crops) :].lstrip("/")
    if folder.endswith(f"/{video}"):
        root = folder.removesuffix(f"/{video}")
        message = (
            f"its crops are in {root}, but the loader looks in {index.crops or '.'}; move them "
            f"there ({folder} to {expected}, and so on)"
        )
        if options := _options_for(tree, index, checked, root):
            message += f", or pass {command(*options)} and give the trainer that folder too"
    else:
        message = (
            f"its crops are in folders such as {folder}, but the index says {expected}; move "
            "them there, or write the index again"
        )
    return WrongLayout(Fault(message, Cause.CROPS_MISPLACED, path=index.path), folder)


def _options_for(tree: Tree, index: Index, checked: Sequence[Index], root: str) -> list[str]:
    """Return the options with which no checked index loses its crops, if there are any."""

    def is_served(other: Index) -> bool:
        first = _paths(other._replace(crops=root), first_crops(tree, other.path))
        return 2 * sum(map(tree.is_file, first)) >= len(first)

    options, split = ["--image-root", tree.store.real(root)], splits_of(index.path)
    lost = [splits_of(other.path) for other in checked if other != index and not is_served(other)]
    if not lost:
        return options
    return ["--split", *split, *options] if split and not {split, ()} & set(lost) else []


def _nearest_folder(tree: Tree, video: str, crops: str) -> str:
    """Return the video's folder, or the nearest one above it that exists and is for crops."""
    for folder in (video, *paths.ancestors(video)):
        if folder == crops and not CROP_FOLDER.fullmatch(paths.name(crops)):
            break
        if paths.is_under(folder, crops) and tree.is_folder(folder):
            return folder
    return ""


def _is_empty(tree: Tree, folder: str, depth: int = VIDEO_DEPTH) -> bool:
    listing = tree.peek(folder)
    if listing.files or folder in tree.unreadable or not depth:
        return False
    return all(_is_empty(tree, paths.join(folder, name), depth - 1) for name in listing.folders)
