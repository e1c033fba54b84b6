"""From a tree to its sequences, and the seqmaps that name them."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean import paths
from dsclean.formats.base import Plan, Unit
from dsclean.formats.labelmaps import read_label_list
from dsclean.formats.mot import layout, seqinfo
from dsclean.formats.sequences.frames import (
    Clip,
    find_frames,
    name_of,
    say_once_without_images,
    under_image_root,
    units_of,
)
from dsclean.formats.sequences.seqlists import Entry, Layout, read_list
from dsclean.formats.textfiles import sniff
from dsclean.model import Fault, LabelList
from dsclean.settings import Settings
from dsclean.splits import splits_of
from dsclean.storage import Store, Tree
from dsclean.text import split_lines


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    with_lists = focus is None or any(map(layout.is_seqmap, focus))
    if focus and not with_lists:
        touched = {"": tuple(sorted(focus))}  # `locate` makes each sequence a dataset of its own
    else:
        found = {folder for folder, _ in layout.sequence_folders(tree, settings.format is not None)}
        touched = dict.fromkeys(tree.without_aliases(found), ())
    clips = [
        _clip(tree, folder, files, settings, len(touched) == 1) for folder, files in touched.items()
    ]
    clips = _with_missing_gt(
        tree, [c for c in clips if c.frames.names or tree.is_file(c.annotation)]
    )
    lists, dangling, faults = _seqmaps(tree, clips, settings) if with_lists else ({}, [], [])
    clips = [clip for clip in clips if clip.touched or focus is None]
    clips, lost = say_once_without_images(tree, clips, settings)

    def units() -> Iterator[Unit]:
        yield from units_of(clips, settings)
        yield from (Unit(entry) for entry in dangling)

    return Plan(
        units,
        sum(len(clip.frames.names) for clip in clips) or None,
        [*faults, *lost],
        sorted({clip.frames.folder for clip in clips if clip.frames.names}),
        companions=[path for clip in clips for path in clip.extras] if focus else (),
        state=Layout(clips, lists),
    )


def _clip(
    tree: Tree, folder: str, touched: tuple[str, ...], settings: Settings, alone: bool
) -> Clip:
    gt, info_path = layout.gt_of(tree, folder), layout.named(tree, folder, layout.SEQINFO)
    labels = layout.named(tree, paths.parent(gt), "labels.txt") if gt else None
    info = seqinfo.parse("", split_lines(sniff(tree.store, info_path)) if info_path else [])
    name = name_of(tree.store, folder)
    places = [folder]
    if settings.image_root is not None:
        places = under_image_root(settings.image_root, folder, name, alone)
    own = paths.resolve("", info.text("imdir"))
    inner = [own] if own and paths.is_within_root(own) else []
    options = [paths.join(place, f) for place in places for f in [*inner, *layout.FRAME_FOLDERS]]
    ending = info.text("imext") if info.text("imext").lower() in paths.IMAGE_TYPES else ".jpg"
    return Clip(
        name,
        folder,
        gt or info_path or paths.join(folder, "det/det.txt"),
        tuple(filter(None, (info_path, labels))),
        find_frames(tree, options, ("", 6, ending)),
        splits_of(paths.parent(folder)),
        touched,
    )


def has_gt(clip: Clip) -> bool:
    return paths.name(clip.annotation).lower() == "gt.txt"


def info_of(clip: Clip) -> str | None:
    return next((path for path in clip.extras if paths.suffix(path) == ".ini"), None)


def labels_of(store: Store, clip: Clip, settings: Settings) -> tuple[LabelList | None, list[Fault]]:
    """CVAT writes gt/labels.txt, whose first line is class 1."""
    path = settings.labels or next((p for p in clip.extras if paths.suffix(p) == ".txt"), None)
    return read_label_list(store, path, settings) if path else (None, [])


def _with_missing_gt(tree: Tree, clips: list[Clip]) -> list[Clip]:
    """Test sequences have no gt.txt. One among annotated training sequences has lost it."""
    annotated = {paths.parent(c.folder or "") for c in clips if has_gt(c)}

    def checked(clip: Clip) -> Clip:
        among = (
            clip.splits in (("train",), ("val",)) and paths.parent(clip.folder or "") in annotated
        )
        deleted = any(
            paths.name(p).lower() == "gt.txt" and not tree.is_file(p) for p in clip.touched
        )
        if has_gt(clip) or not (among or deleted):
            return clip
        return clip._replace(faults=(Fault(f"{clip.name} has no gt/gt.txt", "annotation-missing"),))

    return list(map(checked, clips))


def _seqmaps(
    tree: Tree, clips: list[Clip], settings: Settings
) -> tuple[dict[Entry, list[str]], list[Entry], list[Fault]]:
    """Every entry with its sequences, the entries that have none, and the files' faults."""
    lists: dict[Entry, list[str]] = {}
    dangling: list[Entry] = []
    faults: list[Fault] = []
    for path in filter(layout.is_seqmap, tree.with_suffix(".txt")):
        folder, splits = paths.parent(path), splits_of(paths.name(path))
        root = paths.parent(folder) if "seqmap" in paths.name(folder).lower() else folder
        named: dict[str, list[str]] = {}
        for clip in clips:
            same_split = not (splits and clip.splits) or splits == clip.splits
            if same_split and paths.is_under(clip.annotation, root):
                named.setdefault(clip.name, []).append(clip.annotation)
        entries, own_faults = read_list(tree.store, path, settings)
        lists |= {entry: named.get(entry.name, []) for entry in entries}
        known = {clip.name for clip in clips}
        absent = [entry for entry in entries if entry.name not in known]
        # Toolkits ship seqmaps for every benchmark, downloaded or not.
        if 2 * len(absent) < len(entries):
            faults += own_faults
            dangling += absent if splits else []
    return lists, dangling, faults
