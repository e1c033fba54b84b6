"""From a tree to its sequences, and the lists that name them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean import paths
from dsclean.formats.base import Plan, Unit
from dsclean.formats.sequences.frames import (
    Clip,
    find_frames,
    name_of,
    say_once_without_images,
    under_image_root,
    units_of,
)
from dsclean.formats.sequences.seqlists import Entry, Layout, read_list
from dsclean.formats.sot import layout
from dsclean.formats.textfiles import sniff
from dsclean.model import Edit, Fault
from dsclean.settings import Settings
from dsclean.splits import splits_of
from dsclean.storage import Tree
from dsclean.wording import count, some

_USUAL_NAME = "", 8, ".jpg"
_NOTHING: tuple[str, ...] = ()


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    with_lists = focus is None or any(map(layout.is_list, focus))
    touched = dict.fromkeys(_annotations(tree, settings) if with_lists else (), _NOTHING)
    touched |= _touched(tree, [path for path in focus or () if not layout.is_list(path)])
    clips = [
        _clip(tree, path, settings, len(touched) == 1)._replace(touched=files)
        for path, files in touched.items()
        if not _is_placeholder(tree, path)
    ]
    # A sequence that was deleted whole is no fault.
    clips = [clip for clip in clips if clip.frames.names or tree.is_file(clip.annotation)]
    lists, faults = _lists(tree, clips, settings) if with_lists else ({}, [])
    clips = [clip for clip in clips if clip.touched or focus is None]
    unplaced = [clip.name for clip in clips if not clip.frames.expected]
    clips, lost = say_once_without_images(tree, _with_splits(clips, lists), settings)
    # LaSOT's lists name all of it, and it is downloaded a category at a time.
    live = {e.path for e, own in lists.items() if own and paths.name(e.path) == "list.txt"}
    dangling = [entry for entry, own in lists.items() if not own and entry.path in live]

    def units() -> Iterator[Unit]:
        yield from units_of(clips, settings)
        yield from (Unit(entry) for entry in dangling)

    skipped = (
        f"The frames of {count(len(unplaced), 'sequence')} ({some(unplaced)}) were not checked: "
        "each covers a part of a longer video, and only its toolkit knows which."
    )
    return Plan(
        units,
        sum(len(clip.frames.names) for clip in clips) or None,
        [*faults, *lost],
        sorted({clip.frames.folder for clip in clips if clip.frames.names}),
        [skipped] if unplaced and settings.images != "none" else [],
        [path for clip in clips for path in clip.extras] if focus else (),
        Layout(clips, lists),
    )


def _annotations(tree: Tree, settings: Settings) -> list[str]:
    found = list(layout.annotation_files(tree, settings.format is not None))
    found += _lost_annotations(tree, found)
    folders = set(tree.without_aliases({paths.parent(path) for path in found}))
    return sorted(path for path in found if paths.parent(path) in folders)


def _lost_annotations(tree: Tree, found: list[str]) -> list[str]:
    """For folders that lie among sequences and look like one, but have no annotation."""
    folders = {paths.parent(p) for p in found if layout.GROUNDTRUTH.fullmatch(paths.name(p))}
    parents = {paths.parent(folder) for folder in folders if folder}
    return [
        paths.join(folder, "groundtruth.txt")
        for parent in parents
        for folder in tree.subfolders(parent)
        if folder not in folders
        and (layout.has_flags(tree, folder) or tree.has_images(paths.join(folder, "img")))
    ]


def _touched(tree: Tree, focus: list[str]) -> dict[str, tuple[str, ...]]:
    """Each annotation file, with the files of the focus that bear on it."""
    found: dict[str, list[str]] = {}
    for path in sorted(focus):
        folder, name = paths.parent(path), paths.name(path)
        if paths.is_image(path):
            own = layout.groundtruths(tree, folder) or layout.groundtruths(
                tree, paths.parent(folder)
            )
            own = own or list(filter(None, [layout.pooled_annotation(tree, path)]))
        elif name.lower() in layout.PER_FRAME_FILES:
            own = layout.groundtruths(tree, folder)
        elif paths.name(folder) == "absent":
            own = [paths.join(paths.parent(folder), name)]
        else:
            own = [path]
        for annotation in own:
            found.setdefault(annotation, []).append(path)
    return {annotation: tuple(files) for annotation, files in found.items()}


def _is_placeholder(tree: Tree, path: str) -> bool:
    """OTB's Human4 has an empty file for its first target, which loaders pass over."""
    match = layout.GROUNDTRUTH.fullmatch(paths.name(path))
    if not (match and match[1]) or sniff(tree.store, path).strip():
        return False
    others = layout.groundtruths(tree, paths.parent(path))
    return any(sniff(tree.store, other).strip() for other in others)


def _clip(tree: Tree, path: str, settings: Settings, alone: bool) -> Clip:
    folder = paths.parent(path)
    match = layout.GROUNDTRUTH.fullmatch(paths.name(path))
    name = name_of(tree.store, folder) if match else paths.stem(path)
    if match:
        places, above = [folder], paths.parent(folder)
        extras = [tree.find(paths.join(folder, file)) for file in layout.PER_FRAME_FILES]
    else:
        places, above = layout.pooled_frames(path), folder
        extras = [tree.find(layout.absent_file(path))]
    if (root := settings.image_root) is not None:
        places = under_image_root(root, folder, name, alone)
        places.insert(1, paths.join(root, layout.category(name), name))
    options = [paths.join(place, inner) for place in places for inner in layout.FRAME_FOLDERS]
    frames = find_frames(tree, options, _USUAL_NAME)
    # UAV123 cuts bird1 into bird1_1, bird1_2 and so on.
    if not (match or frames.names) and any(
        tree.has_images(re.sub(r"_\d+$", "", place)) for place in places
    ):
        frames = frames._replace(expected=False)
    if paths.name(above) == layout.category(name):  # which may well be "train"
        above = paths.parent(above)
    return Clip(
        f"{name}.{match[1]}" if match and match[1] else name,
        folder if match else None,
        path,
        tuple(filter(None, extras)),
        frames,
        splits_of(above),
    )


def _lists(
    tree: Tree, clips: list[Clip], settings: Settings
) -> tuple[dict[Entry, list[str]], list[Fault]]:
    named: dict[tuple[str, str], list[str]] = {}
    for clip in clips:
        for folder in paths.ancestors(clip.annotation):
            own = paths.name(clip.folder or "")
            for name in {clip.name, own, (clip.folder or "")[len(folder) :].lstrip("/")} - {""}:
                named.setdefault((folder, name), []).append(clip.annotation)
    lists: dict[Entry, list[str]] = {}
    faults: list[Fault] = []
    for folder in sorted({folder for folder, _ in named}):
        for path in filter(tree.is_file, (paths.join(folder, n) for n in layout.LIST_FILES)):
            entries, own_faults = read_list(tree.store, path, settings)
            found = {e: named.get((folder, paths.resolve("", e.name)), []) for e in entries}
            if any(found.values()):
                lists |= found
                faults += own_faults
    return lists, faults


def _with_splits(clips: list[Clip], lists: dict[Entry, list[str]]) -> list[Clip]:
    listed: dict[str, set[str]] = {}
    for entry, own in lists.items():
        for path in own:
            listed.setdefault(path, set()).update(splits_of(paths.name(entry.path)))
    return [_in_splits(c, tuple(sorted(listed.get(c.annotation) or c.splits))) for c in clips]


def _in_splits(clip: Clip, splits: tuple[str, ...]) -> Clip:
    if splits != ("test", "train"):
        return clip._replace(splits=splits)
    fault = Fault(f"{clip.name} is listed for training and for testing", "split-leak")
    fault.severity, fault.does = "warning", "takes it out of training_set.txt"
    fault.edit = Edit("unlist", value=("train",))
    return clip._replace(splits=splits, faults=(fault,))
