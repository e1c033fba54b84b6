"""Keeps the .mat files, which the official evaluation reads, the same as the text files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import dist
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.text_files import read_or_fault
from dsclean.formats.wider import mat_content
from dsclean.formats.wider.chunks import Index, chunks_of
from dsclean.formats.wider.edits import DropImage
from dsclean.formats.wider.mat_content import LAYOUT, ImageName, MatError, MatImage, Variables
from dsclean.formats.wider.read import read
from dsclean.model.boxes import Corners
from dsclean.model.edits import BoxEdit, Edit, repaired_boxes
from dsclean.model.faults import Fault
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation, splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, some

MatFiles = Mapping[Index, Sequence[str]]  # each annotation file, and the .mat files that repeat it
FILE_BYTES = 256 * limits.MIB
_OFFICIAL = pattern(r"wider_(?:face|easy|medium|hard)_(\w+)\.mat", re.IGNORECASE)


def twins_of(tree: Tree, index: Index, suffix: str) -> Iterator[str]:
    """Yield the files with this suffix that are beside an annotation file and have its name."""
    folder, stem = paths.parent(index.path), paths.stem(index.path)
    for own in sorted({stem, re.sub("(?i)_(?:bbx_gt|filelist)$", "", stem)}):
        names = tree.with_stem(folder, own)
        yield from (paths.join(folder, name) for name in names if paths.suffix(name) == suffix)


def find_mat_files(tree: Tree, indexes: Sequence[Index]) -> MatFiles:
    owners = {path: index for index in indexes for path in twins_of(tree, index, ".mat")}
    for path in tree.with_suffix(".mat"):
        if path not in owners and _OFFICIAL.fullmatch(paths.name(path)):
            same = [index for index in indexes if splits_of(index.path) == splits_of(path)]
            if same:
                owners[path] = max(same, key=lambda index: _likeness(index, path))
    found: dict[Index, list[str]] = {}
    for path in sorted(owners):
        found.setdefault(owners[path], []).append(path)
    return found


def _likeness(index: Index, path: str) -> tuple[int, bool]:
    """Prefer the nearest annotation file, and then the official one."""
    shared = set(paths.ancestors(index.path)) & set(paths.ancestors(path))
    return len(shared), index.dialect.kind == "counted"


class MatProblems(NamedTuple):
    notices: list[str]
    unchangeable: dict[str, str]  # as in `Plan`


def mat_problems(store: Store, mats: MatFiles, settings: Settings) -> MatProblems:
    """Find the .mat files that `clean` could not rewrite."""
    found = MatProblems([], {})
    for index, files in mats.items():
        if not is_checked(splits_of(index.path), settings):
            continue
        entries: dict[ImageName, list[Record]] = {}
        problems: dict[str, list[str]] = {}
        for path in files:
            try:
                images = mat_content.images_of(_layout(store, path))
                entries = entries or _entries(store, index, settings)
                shared = _shared_names(entries, images)
                sound = (r for name in shared for r in entries[name] if not r.faults)
                _require_same_faces([r for r in sound if r.complete], images)
            except MatError as error:
                problems.setdefault(str(error), []).append(path)
        for why, own in problems.items():
            does = f"refuses; {_WAYS_OUT}" if _is_ground_truth(index) else "leaves it out as stale"
            if _is_ground_truth(index):
                found.unchangeable[index.path] = f"clean cannot change {index.path}; {_WAYS_OUT}"
            found.notices.append(
                f"clean cannot keep {some(own)} the same as {index.path}: the .mat {why}. If "
                f"entries have to change, clean {does}."
            )
    return found


_WAYS_OUT = "pass --split train to copy this split unchanged, or move the .mat out of the dataset"


def rewrite_mat_files(
    store: Store, mats: MatFiles, changes: Changes, settings: Settings
) -> Iterator[Output]:
    for index, files in mats.items():
        outcomes = {
            at: outcome
            for at, outcome in changes.records.get(index.path, {}).items()
            if outcome.quarantined or any(isinstance(edit, BoxEdit) for edit in outcome.edits)
        }
        if not outcomes:
            continue
        entries = _entries(store, index, settings)
        for path in files:
            try:
                yield from _rewrite(store, path, entries, outcomes)
            except MatError as error:
                if _is_ground_truth(index):
                    raise CleanRefusedError(
                        f"nothing was written, because {index.path} has to change, and the "
                        f"evaluation's ground truth {path} {error}; {_WAYS_OUT}"
                    ) from None
                yield LeaveOut(path, STALE, f"it repeats {index.path}, which has changed")


def _is_ground_truth(index: Index) -> bool:
    return any(map(is_evaluation, splits_of(index.path)))


def _rewrite(
    store: Store,
    path: str,
    entries: Mapping[ImageName, list[Record]],
    outcomes: Mapping[int | str, Outcome],
) -> Iterator[Rewrite]:
    layout = _layout(store, path)
    images = mat_content.images_of(layout)
    faces: dict[tuple[int, int], list[Corners | None]] = {}
    gone: set[tuple[int, int]] = set()
    log: list[Edit] = []
    for name in _shared_names(entries, images):
        image, records = images[name], entries[name]
        kept = [r for r in records if not (r.at in outcomes and outcomes[r.at].quarantined)]
        if not kept:
            gone.add(image[:2])
            record = records[0]
            log.append(DropImage(old=record.id, rule=outcomes[record.at].rule, record=record.id))
        elif (record := kept[0]).at in outcomes and image.boxes is not None:
            _require_same_faces([record], images)
            edits = [edit for edit in outcomes[record.at].edits if isinstance(edit, BoxEdit)]
            new = {box.at: box.corners for box in repaired_boxes(record.boxes, edits)}
            faces[image[:2]] = [new.get(box.at) for box in record.boxes]
            log += (replace(edit, line=None) for edit in edits)
    if log:
        data = _content(store, path)
        variables = mat_content.edit(mat_content.load(data), layout, faces, gone)
        yield Rewrite(path, [mat_content.dump(variables, data)], log)


def _content(store: Store, path: str) -> bytes:
    data = read_or_fault(store, path, FILE_BYTES)
    if isinstance(data, Fault):
        raise MatError(f"cannot be opened ({data.message})")
    return data


def _layout(store: Store, path: str) -> Variables:
    """Return the names and boxes. A file with only a `gt_list` uses those of wider_face_val.mat."""
    layout = mat_content.load(_content(store, path), LAYOUT)
    if "face_bbx_list" not in layout and (official := _OFFICIAL.fullmatch(paths.name(path))):
        main = paths.join(paths.parent(path), f"wider_face_{official[1]}.mat")
        if main != path and store.kind(main) == "file":
            return mat_content.load(_content(store, main), LAYOUT)
    return layout


def _entries(store: Store, index: Index, settings: Settings) -> dict[ImageName, list[Record]]:
    found: dict[ImageName, list[Record]] = {}
    for chunk in chunks_of(store, index):
        for record in read(store, (index, chunk), settings):
            if record.image is not None:
                found.setdefault(_name_of(record), []).append(record)
    return found


def _name_of(record: Record) -> ImageName:
    image = record.image or ""
    return paths.name(paths.parent(image)), paths.stem(image)


def _shared_names(
    entries: Mapping[ImageName, list[Record]], images: Mapping[ImageName, MatImage]
) -> list[ImageName]:
    if shared := [name for name in entries if name in images]:
        return shared
    raise MatError("lists other images")


def _require_same_faces(records: Sequence[Record], images: Mapping[ImageName, MatImage]) -> None:
    odd = [record.id for record in records if _differs(record, images[_name_of(record)].boxes)]
    if odd:
        raise MatError(f"has other faces for {count(len(odd), 'image')} ({some(odd, 1)})")


def _differs(record: Record, boxes: Sequence[Corners] | None) -> bool:
    if boxes is None or not record.boxes:  # with no box in the text, no box can be edited
        return False
    if len(boxes) != len(record.boxes):
        return True
    return any(dist(box.corners, own) > 0.01 for box, own in zip(record.boxes, boxes, strict=True))
