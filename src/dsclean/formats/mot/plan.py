"""Finds the sequences in a tree, and the seqmaps that name them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from dsclean.formats.interface import Plan
from dsclean.formats.mot import columns, rows, seqinfo
from dsclean.formats.mot.detect import (
    FRAME_FOLDERS,
    SEQINFO,
    gt_of,
    is_seqmap,
    named,
    sequence_folders,
)
from dsclean.formats.mot.edits import EDITS
from dsclean.formats.mot.read import read
from dsclean.formats.mot.side_files import has_gt, labels_of, labels_path
from dsclean.formats.mot.write import write
from dsclean.formats.shared.list_syntax import OddLines
from dsclean.formats.shared.rows import are_numbers, fields_of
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
from dsclean.formats.shared.split_lists import AddHeading, read_list
from dsclean.formats.shared.text_files import first_lines, read_text, sniff
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import is_selected, splits_of
from dsclean.storage import Tree, paths
from dsclean.text.encodings import split_lines
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted, some

_BENCHMARK = pattern(r"MOT(?:S|\d\d)|dancetrack|sportsmot", re.IGNORECASE)


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    with_lists = focus is None or any(map(is_seqmap, focus))
    if focus and not with_lists:
        touched = {"": tuple(sorted(focus))}  # `locate` makes each sequence a dataset of its own
    else:
        found = {folder for folder, _ in sequence_folders(tree, settings.format is not None)}
        touched = dict.fromkeys(tree.without_aliases(found), ())
    sequences = [
        _sequence(tree, folder, files, settings, len(touched) == 1)
        for folder, files in touched.items()
    ]
    sequences = _with_missing_gt(
        tree, [c for c in sequences if c.frames.names or tree.is_file(c.annotation)]
    )
    lists, dangling, faults = _seqmaps(tree, sequences, settings) if with_lists else ({}, [], [])
    sequences = [sequence for sequence in sequences if sequence.touched or focus is None]
    skipped = _unchecked_labels(tree, sequences, settings)
    if (loader := settings.loader) and loader.applies_exif is None and _has_no_frames(sequences):
        sequences = [s._replace(frames=s.frames._replace(expected=False)) for s in sequences]
        skipped.append(f"The dataset has no frames to check, and {loader.title} needs none.")
    neighbours = _neighbours(tree, sequences, settings)
    reader, writer = partial(read, neighbours), partial(write, neighbours)
    planned = plan_sequences(
        tree, settings, SequenceSet(sequences, lists, dangling), reader, writer, EDITS
    )
    return replace(planned, faults=faults, skipped=skipped)


def _has_no_frames(sequences: list[SequenceFiles]) -> bool:
    return not any(sequence.frames.names for sequence in sequences)


def _neighbours(
    tree: Tree, sequences: list[SequenceFiles], settings: Settings
) -> columns.Neighbours:
    """Whole files are read only if some have classes and others have none."""
    annotated = list(filter(has_gt, sequences))
    with_classes = [s for s in annotated if _has_classes(tree, s.annotation)]
    if len(with_classes) == len(annotated):
        return columns.Neighbours()
    homes = {paths.parent(s.folder or "") for s in with_classes}
    others = {paths.parent(s.folder or "") for s in annotated if s not in with_classes}
    label_lists = (labels_of(tree.store, sequence, settings)[0] for sequence in annotated)
    is_one_class = all(own is None or len(own.ids) == 1 for own in label_lists) and all(
        _classes_in_use(tree, sequence.annotation, settings) <= {1} for sequence in with_classes
    )
    # Folders side by side can hold different benchmarks.
    return columns.Neighbours(others <= homes, is_one_class)


def _classes_in_use(tree: Tree, gt: str, settings: Settings) -> set[float]:
    lines = read_text(tree.store, gt, settings).lines
    return columns.classes_in_use(columns.readable_rows(lines, rows.usual_width(lines)))


def _unchecked_labels(tree: Tree, sequences: list[SequenceFiles], settings: Settings) -> list[str]:
    """Say which sequences have classes but no list of them. A benchmark's classes are fixed."""
    names = [
        sequence.name
        for sequence in sequences
        if has_gt(sequence) and is_selected(settings.split, sequence.splits)
        if labels_path(sequence, settings) is None
        if not _BENCHMARK.search(f"{name_of(tree.store, '')}/{sequence.annotation}")
        if _has_classes(tree, sequence.annotation)
    ]
    if not names:
        return []
    return [
        f"Labels were not checked in {some(names)}, because there is no gt/labels.txt; name a "
        "label list with --labels."
    ]


def _has_classes(tree: Tree, gt: str) -> bool:
    first_rows = map(fields_of, first_lines(tree.store, gt, 5))
    return any(are_numbers(row) and rows.label_of(row, ()) for row in first_rows)


def _sequence(
    tree: Tree, folder: str, touched: tuple[str, ...], settings: Settings, alone: bool
) -> SequenceFiles:
    gt, info_path = gt_of(tree, folder), named(tree, folder, SEQINFO)
    labels = named(tree, paths.parent(gt), "labels.txt") if gt else None
    info = seqinfo.parse("", split_lines(sniff(tree.store, info_path)) if info_path else [])
    name = name_of(tree.store, folder)
    places = [folder]
    if settings.image_root is not None:
        places = sequence_places(settings.image_root, folder, name, alone)
    own = paths.resolve("", info.text("imdir"))
    inner = [own] if own and paths.is_within_root(own) else []
    options = [paths.join(place, f) for place in places for f in [*inner, *FRAME_FOLDERS]]
    ending = info.text("imext") if info.text("imext").lower() in paths.IMAGE_TYPES else ".jpg"
    return SequenceFiles(
        name,
        folder,
        gt or info_path or paths.join(folder, "det/det.txt"),
        tuple(filter(None, (info_path, labels))),
        find_frames(tree, options, ("", 6, ending)),
        splits_of(paths.parent(folder)),
        touched,
    )


def _with_missing_gt(tree: Tree, sequences: list[SequenceFiles]) -> list[SequenceFiles]:
    """Add a fault to each sequence that has no gt.txt, but is among annotated ones.

    Test sequences have no gt.txt, so they get no fault.
    """
    annotated = {paths.parent(c.folder or "") for c in sequences if has_gt(c)}

    def checked(sequence: SequenceFiles) -> SequenceFiles:
        among = (
            sequence.splits in (("train",), ("val",))
            and paths.parent(sequence.folder or "") in annotated
        )
        deleted = any(
            paths.name(p).lower() == "gt.txt" and not tree.is_file(p) for p in sequence.touched
        )
        if has_gt(sequence) or not (among or deleted):
            return sequence
        return sequence._replace(
            faults=(Fault(f"{sequence.name} has no gt/gt.txt", Cause.SEQUENCE_NOT_ANNOTATED),)
        )

    return list(map(checked, sequences))


def _seqmaps(
    tree: Tree, sequences: list[SequenceFiles], settings: Settings
) -> tuple[dict[ListEntry, list[str]], list[ListEntry], list[Fault]]:
    """Return each entry with its sequences, the entries that have none, and the lists' faults."""
    lists: dict[ListEntry, list[str]] = {}
    dangling: list[ListEntry] = []
    matched: list[MatchedList] = []
    known = {sequence.name for sequence in sequences}
    for path in filter(is_seqmap, tree.with_suffix(".txt")):
        folder, splits = paths.parent(path), splits_of(paths.name(path))
        root = paths.parent(folder) if "seqmap" in paths.name(folder).lower() else folder
        scope = [
            sequence
            for sequence in sequences
            if not (splits and sequence.splits) or splits == sequence.splits
            if paths.is_under(sequence.annotation, root)
        ]
        by_name: dict[str, list[str]] = {}
        for sequence in scope:
            by_name.setdefault(sequence.name, []).append(sequence.annotation)
        file = read_sequence_list(tree.store, path, settings)
        lists |= {entry: by_name.get(entry.name, []) for entry in file.entries}
        absent = [entry for entry in file.entries if entry.name not in known]
        # Toolkits ship a seqmap for every benchmark, also for those that were not downloaded.
        if splits and 2 * len(absent) < len(file.entries):
            dangling += absent
        if benchmark := _BENCHMARK.search(paths.name(path)):
            word = benchmark[0].lower()
            scope = [s for s in scope if word in f"{s.name}/{s.annotation}".lower()] or (
                scope if len(absent) < len(file.entries) else []
            )
        names = {entry.name for entry in file.entries}
        if named_sequences := [s for s in sequences if s.name in names]:
            file.faults.extend(_seqmap_syntax(tree, file.entries[0], settings))
        matched.append(MatchedList(file, named_sequences, scope))
    return lists, dangling, list_faults(matched, settings)


def _seqmap_syntax(tree: Tree, first: ListEntry, settings: Settings) -> Iterator[Fault]:
    file = read_list(tree.store, first.path, settings)
    odd = OddLines(first.path, file)
    has_heading = any(map(str.strip, file.lines[: first.line - 1]))
    for line, text in enumerate(file.lines, 1):
        if text.isspace():
            if line > 1 or has_heading:  # otherwise an empty first line serves as one
                odd.add(line, "blank-sequence", "blank line", "")
        elif line >= first.line and text.rstrip("\r\n") != text.strip():
            odd.add(line, "sequence-with-spaces", "spaces around the name", text.strip())
    yield from odd.faults()
    if first.line == 1:
        yield Fault(
            f"the list has no heading, so its first name, {quoted(first.name)}, is taken for one",
            Cause.LIST_SYNTAX,
            1,
            first.path,
            edit=AddHeading("name", new="name"),
            does="adds the heading",
            variant="no-heading",
        )
