"""Pairs indexes with crop folders, and divides both into units."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dsclean import paths
from dsclean.errors import LimitError
from dsclean.formats.base import Plan, Unit, batches, unit_size
from dsclean.formats.siamban import layout
from dsclean.formats.siamban.pieces import (
    BACKSLASH,
    VIDEO_START,
    Index,
    Piece,
    pieces_of,
    videos_in,
    with_encoding,
)
from dsclean.formats.siamban.reader import COMPANIONS, CROP, SLASHES, Crops, Frames
from dsclean.model import Edit, Fault
from dsclean.settings import RuleSetting, Settings
from dsclean.storage import Tree
from dsclean.text import LFS_POINTER

_MOST_PARTS = 8  # of one long video, since each part parses all of it
_WRONG_KINDS = {
    "coco": "this is a raw COCO annotation file",
    "list": "this is the list that parse_vid.py and its like write as a first step",
}


@dataclass(slots=True)
class _Survey:
    """What one pass over each index shows."""

    sizes: dict[Index, tuple[int, int]] = field(default_factory=dict)  # bytes and frames
    faults: list[Fault] = field(default_factory=list)
    mentioned: set[str] = field(default_factory=set)  # crop folders and their groups of videos
    in_doubt: set[str] = field(default_factory=set)  # crop folders whose index is not all there


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    survey = _Survey()
    for path, kind in (_all_indexes(tree) if focus is None else _touched(tree, focus)).items():
        if kind in _WRONG_KINDS:
            message = (
                f"{_WRONG_KINDS[kind]}, not a crop index of {{video: {{track: {{frame: box}}}}}}; "
                "make one from it with gen_json.py"
            )
            survey.faults.append(Fault(message, "dataset-layout", path=path))
        else:
            _open(tree, path, settings, survey, whole=focus is None)
    bare = _without_index(tree, survey, settings) if focus is None else {}
    lone = _lone_crops(tree, focus or frozenset(), survey)
    records = sum(frames for _, frames in survey.sizes.values())
    records += sum(1 for folder in bare for _ in _crops_below(tree, folder))
    size = unit_size(records, settings)

    def units() -> Iterator[Unit]:
        for index, (length, frames) in survey.sizes.items():
            for piece in pieces_of(tree.store, index, size * length // frames):
                yield from map(Unit, _shares(index, piece, size))
        for folder, root in bare.items():
            yield from (Unit(Crops(root, b)) for b in batches(_crops_below(tree, folder), size))
        yield from map(Unit, lone)

    roots = {index.crops for index in survey.sizes}
    # The crops of an index's lost part are no second finding, unless they are to be left out.
    if settings.rules.get("image-unlisted", RuleSetting()).severity != "error":
        roots -= survey.in_doubt
    image_folders = [
        folder
        for folder in (tree.walk() if focus is None else ())
        if _is_below(folder, list(roots))
        and not _is_below(folder, list(bare))
        and any(map(layout.CROP_NAME.fullmatch, tree.names(folder)))
    ]
    skipped = [
        f"No index covers {folder or 'the crops'}: only the images were checked." for folder in bare
    ]
    return Plan(units, records, survey.faults, image_folders, skipped, state=list(survey.sizes))


def _is_below(folder: str, roots: Sequence[str]) -> bool:
    return any(paths.is_under(folder, root) for root in roots)


def _all_indexes(tree: Tree) -> dict[str, layout.Kind]:
    found = dict(layout.index_files(tree))
    real = tree.without_aliases({paths.parent(path) for path in found})
    return {path: kind for path, kind in found.items() if paths.parent(path) in real}


def _touched(tree: Tree, focus: frozenset[str]) -> dict[str, layout.Kind]:
    found: dict[str, layout.Kind] = {}
    videos = {paths.parent(p): p for p in focus if layout.CROP_NAME.fullmatch(paths.name(p))}
    for image in videos.values():
        found |= dict.fromkeys(layout.indexes_of_crop(tree, image), "index")
    for folder in {paths.parent(path) for path in focus if paths.suffix(path) == ".json"}:
        found |= {path: kind for path, kind in layout.indexes_in(tree, folder) if path in focus}
    return dict(sorted(found.items()))


def _open(tree: Tree, path: str, settings: Settings, survey: _Survey, *, whole: bool) -> None:
    crops = layout.crop_folder_of(tree, path, settings.image_root)
    masks = (paths.join(crops, f"{crop}.m.png") for crop in layout.first_crops(tree, path))
    index = Index(path, crops, COMPANIONS if any(map(tree.is_file, masks)) else COMPANIONS[:1])
    try:
        index, faults = with_encoding(tree.store, index, settings)
        survey.faults += faults
        _look_through(tree, index, _groups(tree, crops) if whole else [], survey)
    except OSError as error:
        message = f"the index cannot be read: {error.strerror}"
        survey.faults.append(Fault(message, "file-unreadable", path=path))
    except LimitError as error:
        survey.faults.append(Fault(f"the index is not read: {error}", "limit-exceeded", path=path))


def _look_through(tree: Tree, index: Index, groups: list[str], survey: _Survey) -> None:
    length = frames = open_braces = 0
    backslashes = None
    for piece in pieces_of(tree.store, index):
        length += len(piece.text)
        frames += piece.text.count(b"]")
        open_braces += piece.text.count(b"{") - piece.text.count(b"}")
        survey.mentioned |= {g for g in groups if g not in survey.mentioned and _names(piece, g)}
        backslashes = backslashes or _backslash_fault(index, piece)
    if not frames:
        message = _why_no_frames(piece.text)
        survey.faults.append(Fault(message, "annotation-unreadable", path=index.path))
        return
    survey.sizes[index] = length, frames
    survey.mentioned.add(index.crops)
    survey.in_doubt |= {index.crops} if open_braces else set()
    survey.faults += [backslashes] if backslashes else []


def _backslash_fault(index: Index, piece: Piece) -> Fault | None:
    for video in videos_in(piece) if BACKSLASH in piece.text else ():
        if (start := VIDEO_START.match(video.text)) and BACKSLASH in start[1]:
            return Fault(
                "video names have backslashes, so the loader finds their crops only on Windows",
                "annotation-dialect",
                video.line,
                index.path,
                edit=Edit(SLASHES, old="\\", new="/"),
                does="writes forward slashes",
            )
    return None


def _why_no_frames(text: bytes) -> str:
    if text.startswith(LFS_POINTER):
        return "the index is a Git LFS pointer: run git lfs pull"
    if text.strip().startswith(b"{") and text.strip().endswith(b"}"):
        return "the index lists no frame, so the loader would loop for ever; write it again"
    return "the index is empty, or cut short before its first frame; write it again"


def _groups(tree: Tree, crops: str) -> list[str]:
    """Folders of videos, such as crop511/train2017, which often have an index each."""
    folders = tree.subfolders(crops)
    return [f for f in folders if tree.peek(f).folders] if len(folders) <= 64 else []


def _names(piece: Piece, group: str) -> bool:
    name = paths.name(group)
    spellings = {json.dumps(name)[1:-1].encode(), name.encode(errors="surrogateescape")}
    return any(word + after in piece.text for word in spellings for after in (b"/", b"\\"))


def _without_index(tree: Tree, survey: _Survey, settings: Settings) -> dict[str, str]:
    """Folders that no index speaks of, each with the crop folder that it is or lies in."""
    bare: dict[str, str] = {}
    for root in tree.without_aliases(layout.crop_folders(tree)):
        if _is_below(root, list(bare)) or (settings.image_root is not None and survey.sizes):
            continue
        if not any(paths.is_under(folder, root) for folder in survey.mentioned):
            bare[root] = root
        elif root in survey.mentioned:
            bare |= {group: root for group in _groups(tree, root) if group not in survey.mentioned}
    return bare


def _crops_below(tree: Tree, top: str) -> Iterator[str]:
    for folder in tree.walk():
        if paths.is_under(folder, top):
            yield from (path for path in tree.paths_in(folder) if path[-6:].lower() == CROP)


def _lone_crops(tree: Tree, focus: frozenset[str], survey: _Survey) -> list[Crops]:
    """The changed crops of a folder that has no index."""
    found: dict[str, list[str]] = {}
    for path in sorted(focus):
        root = layout.crop_folder_holding(path) if path[-6:].lower() == CROP else None
        if root is not None and root not in survey.mentioned and tree.is_file(path):
            found.setdefault(root, []).append(path)
    return [Crops(root, images) for root, images in found.items()]


def _shares(index: Index, piece: Piece, size: int) -> Iterator[Frames]:
    frames = piece.text.count(b"]")
    parts = max(1, min(frames // size, _MOST_PARTS))
    starts = [part * frames // parts for part in range(parts)]
    for first, stop in zip(starts, [*starts[1:], None], strict=True):
        yield Frames(index, piece, first, stop)
