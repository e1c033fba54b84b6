"""Pairs each image with its label file and its splits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.base import Plan, Unit, batches, unit_size
from dsclean.formats.yolo import layout
from dsclean.formats.yolo.reader import Pair, make_unit
from dsclean.formats.yolo.rows import Scheme
from dsclean.formats.yolo.schemes import Schemes
from dsclean.formats.yolo.shelves import Shelf
from dsclean.formats.yolo.survey import Absent, Survey, take_survey
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.splits import role, splits_of
from dsclean.storage import Tree
from dsclean.wording import short

_LEAST_MISSING = 3  # from here on, the engine reports absent images as one wrong root


class State(NamedTuple):
    schemes: dict[str, Scheme]  # by folder of labels
    survey: Survey | None = None  # None if only some files were planned


def plan_tree(tree: Tree, settings: Settings) -> Plan:
    survey, finder = take_survey(tree, settings), Schemes(tree, settings)
    shelves = list(survey.shelves)
    schemes = {shelf.labels: finder.of(shelf) for shelf in shelves}
    absent: dict[str | None, list[Absent]] = {}
    for one in survey.absent.values():
        absent.setdefault(one.shelf.folder if one.shelf else None, []).append(one)
    total = sum(
        max(len(tree.names(s.images)), len(tree.names(s.labels))) // (1 + (s.images == s.labels))
        for s in shelves
    )
    size = unit_size(total, settings)

    def units() -> Iterator[Unit]:
        used = {shelf.labels: bytearray(len(tree.names(shelf.labels))) for shelf in shelves}
        sharing = Counter(shelf.images for shelf in shelves)
        groups: list[tuple[Iterable[Pair], Scheme]] = []
        for shelf in shelves:
            own, scheme = used[shelf.labels], schemes[shelf.labels]
            groups.append((_images(tree, survey, shelf, own, sharing[shelf.images] > 1), scheme))
            groups.append(
                (_listed(tree, survey, absent.get(shelf.folder, []), own, settings), scheme)
            )
        for labels, shelf in {shelf.labels: shelf for shelf in reversed(shelves)}.items():
            groups.append((_orphans(tree, survey, shelf, used[labels]), schemes[labels]))
        groups.append(
            (_listed(tree, survey, absent.get(None, []), bytearray(), settings), Scheme())
        )
        for pairs, scheme in groups:
            yield from (make_unit(batch, scheme) for batch in batches(pairs, size))

    faults = [*survey.faults, *finder.faults, *_misplaced(shelves, settings)]
    skipped = finder.skipped()
    return Plan(units, total, faults, skipped=skipped, state=State(schemes, survey))


def _misplaced(shelves: list[Shelf], settings: Settings) -> Iterator[Fault]:
    for shelf in shelves if settings.image_root is None else ():
        wanted = layout.usual_labels(shelf.folder)
        if shelf.config and shelf.config.is_yaml and shelf.labels != wanted:
            message = (
                f"Ultralytics looks for the labels of {shelf.folder or '.'} in {wanted or '.'}, "
                "and would take every image for a background; move them there"
            )
            yield Fault(message, "annotation-dialect", path=shelf.labels or shelf.config.path)


def _splits(survey: Survey, shelf: Shelf | None, sources: Iterable[int]) -> tuple[str, ...]:
    named = {survey.splits[source] for source in (*sources, *(shelf.whole if shelf else ()))}
    if named or shelf is None or shelf.listed is not None:
        return tuple(sorted(named))
    return splits_of(shelf.folder) or splits_of(shelf.labels)


def _label_of(tree: Tree, shelf: Shelf, image_name: str, used: bytearray) -> str | None:
    wanted, names = f"{paths.stem(image_name)}.txt", tree.names(shelf.labels)
    matches = tree.matches(shelf.labels, wanted)
    if not matches:
        return None
    position = next((index for index in matches if names[index] == wanted), None)
    if position is None:
        position = matches[0]
        stem = paths.stem(names[position])
        others = (n for n in tree.with_stem(shelf.images, stem) if n != image_name)
        if any(paths.is_image(name) and paths.stem(name) == stem for name in others):
            return None  # A.txt is that of A.jpg, and a.jpg is a background
    used[position] = 1
    return paths.join(shelf.labels, names[position])


def _images(
    tree: Tree, survey: Survey, shelf: Shelf, used: bytearray, shared: bool
) -> Iterator[Pair]:
    """In a folder that is `shared` among label folders, an image belongs where its label is."""
    splits: dict[int, tuple[str, ...]] = {}
    for position, name in enumerate(tree.names(shelf.images)):
        if not paths.is_image(name):
            continue
        code = shelf.listed[position] if shelf.listed else 0
        if code not in splits:
            splits[code] = _splits(survey, shelf, survey.memberships.combinations[code])
        label = _label_of(tree, shelf, name, used)
        if label or code or not shared:
            yield Pair(shelf.record_id(name), paths.join(shelf.images, name), label, splits[code])


def _listed(
    tree: Tree, survey: Survey, absent: list[Absent], used: bytearray, settings: Settings
) -> Iterator[Pair]:
    for shelf, entry, list_path, sources in absent:
        record_id, splits = survey.record_id(entry), _splits(survey, shelf, sources)
        image = paths.join(shelf.images if shelf else entry.folder, entry.name)
        other_case = shelf and tree.matches(shelf.images, entry.name)
        label = None
        if shelf and paths.is_image(image) and not _has_image(tree, shelf, entry.name):
            label = _label_of(tree, shelf, entry.name, used)
        bare = len(absent) >= _LEAST_MISSING and not (shelf and tree.has_images(shelf.images))
        # Test images come without labels, so with --images none nothing of them is looked for.
        unseen = settings.images != "none" or all(role(split) == "test" for split in splits)
        if paths.is_image(image) and (label or (unseen and (bare or other_case))):
            yield Pair(record_id, image, label, splits, background=False)
            continue
        fault = Fault("", "annotation-missing", entry.line, list_path)
        fault.message = f"{short(record_id, 300)} is listed but does not exist"
        if not paths.is_image(image):
            fault.message = f"{short(record_id, 300)} is listed but is no image's path"
        elif shelf is None:
            fault.rule, fault.message = "path-outside", f"{record_id} lies outside the dataset"
        yield Pair(record_id, None, None, splits, fault, background=False)


def _has_image(tree: Tree, shelf: Shelf, name: str) -> bool:
    return any(map(paths.is_image, tree.with_stem(shelf.images, paths.stem(name))))


def _orphans(tree: Tree, survey: Survey, shelf: Shelf, used: bytearray) -> Iterator[Pair]:
    """Label files with no image. Its extension is taken from the other images."""
    suffix, splits = usual_suffix(tree, shelf.images), _splits(survey, shelf, ())
    for position, name in enumerate(tree.names(shelf.labels)):
        label = paths.join(shelf.labels, name)
        if used[position] or not layout.may_be_label(name) or label in survey.lists:
            continue
        if layout.is_standard(shelf.labels) or layout.has_rows(tree, label):
            image = paths.stem(name) + suffix
            yield Pair(shelf.record_id(image), paths.join(shelf.images, image), label, splits)


def usual_suffix(tree: Tree, folder: str) -> str:
    names = filter(paths.is_image, tree.peek(folder).files[:400])
    suffixes = Counter(name[name.rfind(".") :] for name in names)
    return suffixes.most_common(1)[0][0] if suffixes else ".jpg"
