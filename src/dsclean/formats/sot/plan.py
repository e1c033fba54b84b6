"""Finds the sequences in a tree, and the lists that name them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from dsclean.formats.interface import Changes, Output, Plan
from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.formats.shared.sequence_list_faults import (
    ListEntry,
    MatchedList,
    list_faults,
    read_sequence_list,
)
from dsclean.formats.shared.sequence_lists import SequenceSet, plan_sequences
from dsclean.formats.shared.sequences import (
    SequenceFiles,
    find_frames,
    name_of,
    sequence_places,
)
from dsclean.formats.shared.text_files import sniff
from dsclean.formats.sot.detect import (
    FRAME_FOLDERS,
    GROUNDTRUTH,
    LIST_FILES,
    PER_FRAME_FILES,
    absent_file,
    annotation_files,
    category,
    groundtruths,
    has_flags,
    is_list,
    pooled_frames,
)
from dsclean.formats.sot.edits import EDITS
from dsclean.formats.sot.locate import pooled_annotation
from dsclean.formats.sot.pysot_check import check_test_jsons
from dsclean.formats.sot.pysot_write import rewrite_test_json
from dsclean.formats.sot.read import read
from dsclean.formats.sot.write import write
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, some

_USUAL_NAME = "", 8, ".jpg"
_NOTHING: tuple[str, ...] = ()


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    with_lists = focus is None or any(map(_names_sequences, focus))
    touched = dict.fromkeys(_annotations(tree, settings) if with_lists else (), _NOTHING)
    touched |= _touched(tree, [path for path in focus or () if not _names_sequences(path)])
    sequences = [
        _sequence(tree, path, settings, len(touched) == 1)._replace(touched=files)
        for path, files in touched.items()
        if not _is_placeholder(tree, path)
    ]
    # A sequence that was deleted whole is not a fault.
    sequences = [
        sequence
        for sequence in sequences
        if sequence.frames.names or tree.is_file(sequence.annotation)
    ]
    lists, faults = _lists(tree, sequences, settings) if with_lists else ({}, [])
    test_jsons, json_faults = (
        check_test_jsons(tree, sequences, settings) if with_lists else ([], [])
    )
    sequences = [sequence for sequence in sequences if sequence.touched or focus is None]
    unplaced = [sequence.name for sequence in sequences if not sequence.frames.expected]
    # LaSOT's lists name all of it, and it is downloaded a category at a time.
    live = {e.path for e, own in lists.items() if own and paths.name(e.path) == "list.txt"}
    dangling = [entry for entry, own in lists.items() if not own and entry.path in live]

    skipped = (
        f"The frames of {count(len(unplaced), 'sequence')} ({some(unplaced)}) were not checked: "
        "each covers a part of a longer video, and only its toolkit knows which."
    )
    found = SequenceSet(_with_splits(sequences, lists), lists, dangling)
    planned = plan_sequences(tree, settings, found, read, write, EDITS)

    def write_all(changes: Changes) -> Iterator[Output]:
        yield from planned.write(changes)
        for test_json in test_jsons:
            yield from rewrite_test_json(tree.store, test_json, changes)

    return replace(
        planned,
        write=write_all,
        faults=[*faults, *json_faults],
        skipped=[skipped] if unplaced and settings.images != "none" else [],
    )


def _names_sequences(path: str) -> bool:
    return is_list(path) or paths.suffix(path) == ".json"


def _annotations(tree: Tree, settings: Settings) -> list[str]:
    found = list(annotation_files(tree, settings.format is not None))
    found += _lost_annotations(tree, found)
    return sorted(files_without_aliases(tree, found))


def _lost_annotations(tree: Tree, found: list[str]) -> list[str]:
    """Return the missing annotation of each folder that is among sequences and looks like one."""
    folders = {paths.parent(p) for p in found if GROUNDTRUTH.fullmatch(paths.name(p))}
    parents = {paths.parent(folder) for folder in folders if folder}
    return [
        paths.join(folder, "groundtruth.txt")
        for parent in parents
        for folder in tree.subfolders(parent)
        if folder not in folders
        and (has_flags(tree, folder) or tree.has_images(paths.join(folder, "img")))
    ]


def _touched(tree: Tree, focus: list[str]) -> dict[str, tuple[str, ...]]:
    """Return each annotation file, with the files of the focus that affect it."""
    found: dict[str, list[str]] = {}
    for path in sorted(focus):
        folder, name = paths.parent(path), paths.name(path)
        if paths.is_image(path):
            own = groundtruths(tree, folder) or groundtruths(tree, paths.parent(folder))
            own = own or list(filter(None, [pooled_annotation(tree, path)]))
        elif name.lower() in PER_FRAME_FILES:
            own = groundtruths(tree, folder)
        elif paths.name(folder) == "absent":
            own = [paths.join(paths.parent(folder), name)]
        else:
            own = [path]
        for annotation in own:
            found.setdefault(annotation, []).append(path)
    return {annotation: tuple(files) for annotation, files in found.items()}


def _is_placeholder(tree: Tree, path: str) -> bool:
    """Return True for an empty file that loaders skip, as for the first target of OTB's Human4."""
    match = GROUNDTRUTH.fullmatch(paths.name(path))
    if not (match and match[1]) or sniff(tree.store, path).strip():
        return False
    others = groundtruths(tree, paths.parent(path))
    return any(sniff(tree.store, other).strip() for other in others)


def _sequence(tree: Tree, path: str, settings: Settings, alone: bool) -> SequenceFiles:
    folder = paths.parent(path)
    match = GROUNDTRUTH.fullmatch(paths.name(path))
    name = name_of(tree.store, folder) if match else paths.stem(path)
    if match:
        places, above = [folder], paths.parent(folder)
        extras = [tree.find(paths.join(folder, file)) for file in PER_FRAME_FILES]
    else:
        places, above = pooled_frames(path), folder
        extras = [tree.find(absent_file(path))]
    if (root := settings.image_root) is not None:
        places = sequence_places(root, folder, name, alone)
        places.insert(1, paths.join(root, category(name), name))
    options = [paths.join(place, inner) for place in places for inner in FRAME_FOLDERS]
    frames = find_frames(tree, options, _USUAL_NAME)
    # UAV123 cuts bird1 into bird1_1, bird1_2 and so on.
    if not (match or frames.names) and any(
        tree.has_images(re.sub(r"_\d+$", "", place)) for place in places
    ):
        frames = frames._replace(expected=False)
    # LaSOT has a category named "train". The folder of a split has a list.txt, and a category not.
    if paths.name(above) == category(name) and not tree.is_file(paths.join(above, "list.txt")):
        above = paths.parent(above)
    return SequenceFiles(
        f"{name}.{match[1]}" if match and match[1] else name,
        folder if match else None,
        path,
        tuple(filter(None, extras)),
        frames,
        splits_of(above),
    )


def _lists(
    tree: Tree, sequences: list[SequenceFiles], settings: Settings
) -> tuple[dict[ListEntry, list[str]], list[Fault]]:
    named: dict[tuple[str, str], list[str]] = {}
    for sequence in sequences:
        for folder in paths.ancestors(sequence.annotation):
            own = paths.name(sequence.folder or "")
            for name in {sequence.name, own, (sequence.folder or "")[len(folder) :].lstrip("/")} - {
                ""
            }:
                named.setdefault((folder, name), []).append(sequence.annotation)
    lists: dict[ListEntry, list[str]] = {}
    matched: list[MatchedList] = []
    own_folders = {sequence.folder for sequence in sequences}
    for folder in sorted({folder for folder, _ in named}):
        for path in filter(tree.is_file, (paths.join(folder, n) for n in LIST_FILES)):
            file = read_sequence_list(tree.store, path, settings)
            found = {e: named.get((folder, paths.resolve("", e.name)), []) for e in file.entries}
            listed = {annotation for own in found.values() for annotation in own}
            if listed:
                lists |= found
            elif folder in own_folders:
                continue  # inside a sequence, it is a list of something else, such as frames
            scope = [s for s in sequences if paths.is_under(s.annotation, folder)]
            matched.append(MatchedList(file, [s for s in scope if s.annotation in listed], scope))
    return lists, list_faults(matched, settings)


def _with_splits(
    sequences: list[SequenceFiles], lists: dict[ListEntry, list[str]]
) -> list[SequenceFiles]:
    listed: dict[str, set[str]] = {}
    for entry, own in lists.items():
        for path in own:
            listed.setdefault(path, set()).update(splits_of(paths.name(entry.path)))
    return [
        c._replace(splits=tuple(sorted(listed.get(c.annotation) or c.splits))) for c in sequences
    ]
