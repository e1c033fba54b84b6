"""Pairs indexes with crop folders, and divides both into units."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dsclean.errors import LimitError
from dsclean.formats.interface import Plan, Unit, batches, unit_size
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.formats.shared.text_files import merge_fault, no_content_fault, unreadable_fault
from dsclean.formats.siamban.chunks import (
    BACKSLASH,
    VIDEO_START,
    Chunk,
    Index,
    chunks_of,
    videos_in,
    with_encoding,
)
from dsclean.formats.siamban.detect import (
    CROP_NAME,
    Kind,
    crop_folder_of,
    crop_folders,
    first_crops,
    index_files,
    indexes_in,
)
from dsclean.formats.siamban.edits import EDITS, ForwardSlashes
from dsclean.formats.siamban.layout import wrong_layout
from dsclean.formats.siamban.locate import crop_folder_holding, indexes_of_crop
from dsclean.formats.siamban.read import (
    COMPANIONS,
    CROP,
    Crops,
    Frames,
    read_crops,
    read_frames,
    read_runs,
)
from dsclean.formats.siamban.write import write
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import RuleSetting, Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths

_MOST_PARTS = 8  # of one long video, since each part parses all of it
_WRONG_KINDS = {
    "coco": "this is a raw COCO annotation file",
    "list": "this is the list that parse_vid.py and similar scripts write as a first step",
    "benchmark": "this is a test file for pysot's toolkit",
}


@dataclass(slots=True)
class _Indexes:
    """The facts that one pass over each index collects."""

    sizes: dict[Index, tuple[int, int]] = field(default_factory=dict)  # bytes and frames
    faults: list[Fault] = field(default_factory=list)
    mentioned: set[str] = field(default_factory=set)  # crop folders and their groups of videos
    in_doubt: set[str] = field(default_factory=set)  # crop folders whose index is not all there
    misplaced: set[str] = field(default_factory=set)  # folders that a layout fault is about


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    indexes = _Indexes()
    named: dict[str, Kind] = dict.fromkeys(settings.scope.files, "index")
    found = named | _all_indexes(tree) if focus is None else _touched(tree, focus)
    for path, kind in found.items():
        if kind in _WRONG_KINDS:
            message = (
                f"{_WRONG_KINDS[kind]}, not a crop index of {{video: {{track: {{frame: box}}}}}}; "
                "make one from it with gen_json.py"
            )
            indexes.faults.append(Fault(message, Cause.WRONG_KIND_OF_FILE, path=path))
        else:
            _open(tree, path, settings, indexes, whole=focus is None)
    faults = [f for f in indexes.faults if is_checked(splits_of(f.path or ""), settings)]
    if settings.images != "none":
        faults += _check_layouts(tree, indexes, settings, whole=focus is None)
    bare = _without_index(tree, indexes, settings) if focus is None else {}
    lone = _lone_crops(tree, focus or frozenset(), indexes)
    records = sum(frames for _, frames in indexes.sizes.values())
    records += sum(1 for folder in bare for _ in _crops_below(tree, folder))
    size = unit_size(records, settings)
    if settings.images == "none":
        size *= 4  # frames are then checked as runs, which is so quick that a unit needs more

    def units() -> Iterator[Unit[Any]]:
        for index, (length, frames) in indexes.sizes.items():
            for chunk in chunks_of(tree.store, index, size * length // frames):
                yield from (
                    Unit(read_frames, share, read_runs=read_runs)
                    for share in _shares(index, chunk, size)
                )
        for folder, root in bare.items():
            yield from (
                Unit(read_crops, Crops(root, b)) for b in batches(_crops_below(tree, folder), size)
            )
        yield from (Unit(read_crops, crops) for crops in lone)

    roots = {index.crops for index in indexes.sizes}
    roots -= {index.crops for index in indexes.sizes if not index.has_crops}
    # Do not report the crops of an index's lost part as unlisted, unless clean must leave them out.
    if settings.rules.get("image-unlisted", RuleSetting()).severity != "error":
        roots -= indexes.in_doubt
    image_folders = []
    if focus is None:
        image_folders = [
            folder
            for folder in tree.walk()
            if _is_below(folder, list(roots))
            and not _is_below(folder, list(bare))
            and any(map(CROP_NAME.fullmatch, tree.names(folder)))
        ]
    skipped = [
        f"No index covers {folder or 'the crops'}: only the images were checked." for folder in bare
    ]
    return Plan(
        units=units,
        write=partial(write, tree.store, list(indexes.sizes)),
        edits=EDITS,
        records=records,
        faults=faults,
        image_folders=image_folders,
        skipped=skipped,
    )


def _is_below(folder: str, roots: Sequence[str]) -> bool:
    return any(paths.is_under(folder, root) for root in roots)


def _all_indexes(tree: Tree) -> dict[str, Kind]:
    found = dict(index_files(tree))
    return {path: found[path] for path in files_without_aliases(tree, found)}


def _touched(tree: Tree, focus: frozenset[str]) -> dict[str, Kind]:
    found: dict[str, Kind] = {}
    videos = {paths.parent(p): p for p in focus if CROP_NAME.fullmatch(paths.name(p))}
    for image in videos.values():
        found |= dict.fromkeys(indexes_of_crop(tree, image), "index")
    for folder in {paths.parent(path) for path in focus if paths.suffix(path) == ".json"}:
        found |= {path: kind for path, kind in indexes_in(tree, folder) if path in focus}
    return dict(sorted(found.items()))


def _open(tree: Tree, path: str, settings: Settings, indexes: _Indexes, *, whole: bool) -> None:
    crops = crop_folder_of(tree, path, settings.image_root)
    if settings.image_root is None and (configured := settings.scope.files.get(path)) is not None:
        first = (paths.join(configured, crop + CROP) for crop in first_crops(tree, path))
        crops = configured if any(map(tree.is_file, first)) else crops
    masks = (paths.join(crops, f"{crop}.m.png") for crop in first_crops(tree, path))
    index = Index(path, crops, COMPANIONS if any(map(tree.is_file, masks)) else COMPANIONS[:1])
    try:
        index, faults = with_encoding(tree.store, index, settings)
        indexes.faults += faults
        _look_through(tree, index, _groups(tree, crops) if whole else [], indexes)
    except (OSError, LimitError) as error:
        indexes.faults.append(unreadable_fault(error, path))


def _look_through(tree: Tree, index: Index, groups: list[str], indexes: _Indexes) -> None:
    length = frames = open_braces = 0
    backslashes = conflict = None
    for chunk in chunks_of(tree.store, index):
        text = chunk.text.decode(errors="replace")
        conflict = conflict or merge_fault(text, index.path, chunk.line)
        length += len(chunk.text)
        frames += chunk.text.count(b"]")
        open_braces += chunk.text.count(b"{") - chunk.text.count(b"}")
        indexes.mentioned |= {g for g in groups if g not in indexes.mentioned and _names(chunk, g)}
        backslashes = backslashes or _backslash_fault(index, chunk)
    if conflict:
        indexes.faults.append(conflict)
        indexes.mentioned.add(index.crops)
        indexes.in_doubt.add(index.crops)
        return
    if not frames:
        indexes.faults.append(_no_frames_fault(chunk.text, index.path))
        return
    indexes.sizes[index] = length, frames
    indexes.mentioned.add(index.crops)
    if open_braces:
        indexes.in_doubt.add(index.crops)
    if backslashes:
        indexes.faults.append(backslashes)


def _check_layouts(
    tree: Tree, indexes: _Indexes, settings: Settings, *, whole: bool
) -> list[Fault]:
    """Return one fault for each crop folder with a wrong layout, and mark its indexes."""
    faults: dict[tuple[str, Cause | None], Fault] = {}
    sizes, indexes.sizes = indexes.sizes, {}
    checked = [index for index in sizes if is_checked(splits_of(index.path), settings)]
    for index, size in sizes.items():
        wrong = wrong_layout(tree, index, checked, whole=whole)
        if wrong:
            indexes.misplaced.add(wrong.folder)
            if index in checked:
                first = faults.setdefault((index.crops, wrong.fault.cause), wrong.fault)
                if first is not wrong.fault:
                    first.related += (index.path,)
        # If the user made this less than an error, each missing crop is reported instead.
        has_crops = not (wrong and _is_error(wrong.fault, settings))
        indexes.sizes[index._replace(has_crops=has_crops)] = size
    return list(faults.values())


def _is_error(fault: Fault, settings: Settings) -> bool:
    assert fault.cause
    names = fault.cause.public_name, fault.cause.rule
    chosen = (settings.rules.get(name, RuleSetting()).severity for name in names)
    return next(filter(None, chosen), "error") == "error"


def _backslash_fault(index: Index, chunk: Chunk) -> Fault | None:
    if BACKSLASH[0] not in chunk.text:  # one byte is much quicker to look for
        return None
    for video in videos_in(chunk):
        if (start := VIDEO_START.match(video.text)) and BACKSLASH in start[1]:
            return Fault(
                "video names have backslashes, so the loader finds their crops only on Windows",
                Cause.BACKSLASH,
                video.line,
                index.path,
                edit=ForwardSlashes(old="\\", new="/"),
                does="writes forward slashes",
            )
    return None


def _no_frames_fault(text: bytes, path: str) -> Fault:
    if fault := no_content_fault(text, path):
        return fault
    if text.strip().startswith(b"{") and text.strip().endswith(b"}"):
        message = "the index lists no frame, so the loader would loop for ever; write it again"
        return Fault(message, Cause.NO_ENTRIES, path=path)
    message = "the index is cut short before its first frame; write it again"
    return Fault(message, Cause.JSON_TRUNCATED, path=path)


def _groups(tree: Tree, crops: str) -> list[str]:
    """Return the folders of videos, such as crop511/train2017. Each often has its own index."""
    folders = tree.subfolders(crops)
    return [f for f in folders if tree.peek(f).folders] if len(folders) <= 64 else []


def _names(chunk: Chunk, group: str) -> bool:
    name = paths.name(group)
    spellings = {json.dumps(name)[1:-1].encode(), name.encode(errors="surrogateescape")}
    return any(word + after in chunk.text for word in spellings for after in (b"/", b"\\"))


def _without_index(tree: Tree, indexes: _Indexes, settings: Settings) -> dict[str, str]:
    """Return the folders that no index covers, each with the crop folder that it is or is in."""
    bare: dict[str, str] = {}
    for root in tree.without_aliases(crop_folders(tree)):
        if _is_below(root, list(bare)) or (settings.image_root is not None and indexes.sizes):
            continue
        if any(paths.is_under(folder, root) for folder in indexes.misplaced):
            continue
        if not any(paths.is_under(folder, root) for folder in indexes.mentioned):
            bare[root] = root
        elif root in indexes.mentioned:
            bare |= {group: root for group in _groups(tree, root) if group not in indexes.mentioned}
    return bare


def _crops_below(tree: Tree, top: str) -> Iterator[str]:
    for folder in tree.walk():
        if paths.is_under(folder, top):
            yield from (path for path in tree.paths_in(folder) if path[-6:].lower() == CROP)


def _lone_crops(tree: Tree, focus: frozenset[str], indexes: _Indexes) -> list[Crops]:
    """Return the changed crops that are in a folder with no index."""
    found: dict[str, list[str]] = {}
    for path in sorted(focus):
        root = crop_folder_holding(path) if path[-6:].lower() == CROP else None
        if root is not None and root not in indexes.mentioned and tree.is_file(path):
            found.setdefault(root, []).append(path)
    return [Crops(root, images) for root, images in found.items()]


def _shares(index: Index, chunk: Chunk, size: int) -> Iterator[Frames]:
    frames = chunk.text.count(b"]")
    parts = max(1, min(frames // size, _MOST_PARTS))
    starts = [part * frames // parts for part in range(parts)]
    for first, stop in zip(starts, [*starts[1:], None], strict=True):
        yield Frames(index, chunk, first, stop)
