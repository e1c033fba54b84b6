"""Plans a whole YOLO dataset: pairs each image with its label file and its splits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from dsclean.formats.interface import Plan, Unit, batches, unit_size
from dsclean.formats.shared.find_images import usual_suffix
from dsclean.formats.shared.split_lists import absent_fault
from dsclean.formats.yolo.absent_splits import needed_splits
from dsclean.formats.yolo.contents import Absent, Contents, read_contents
from dsclean.formats.yolo.edits import EDITS
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import has_rows, is_standard, may_be_label
from dsclean.formats.yolo.identities import passed_over, settle_identities
from dsclean.formats.yolo.label_places import beside_image_fault, misplaced_folder_faults
from dsclean.formats.yolo.misnamed_labels import find_misnamed_labels
from dsclean.formats.yolo.read import Batch, Pair, make_unit
from dsclean.formats.yolo.row_formats import RowFormats
from dsclean.formats.yolo.rows import RowFormat
from dsclean.formats.yolo.write import write
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, role, splits_of
from dsclean.storage import Tree, paths
from dsclean.text.wording import short

_LEAST_MISSING = 3  # with this many absent images, dataset-layout reports one wrong root


def plan_tree(tree: Tree, settings: Settings) -> Plan:
    contents = read_contents(tree, settings)
    folder_pairs = list(contents.folder_pairs)
    finder = RowFormats(tree, settings, folder_pairs, contents.configs)
    find_misnamed_labels(tree, folder_pairs, contents.lists)
    misnamed = _most_are_misnamed(tree, folder_pairs)
    row_formats = {folder_pair.labels: finder.of(folder_pair) for folder_pair in folder_pairs}
    identity_faults = settle_identities(tree, row_formats)
    absent: dict[str | None, list[Absent]] = {}
    for one in contents.absent.values():
        absent.setdefault(one.folder_pair.folder if one.folder_pair else None, []).append(one)
    total = sum(
        max(len(tree.names(s.images)), len(tree.names(s.labels))) // (1 + (s.images == s.labels))
        for s in folder_pairs
    )
    size = unit_size(total, settings)

    def units() -> Iterator[Unit[Batch]]:
        used = {
            folder_pair.labels: bytearray(len(tree.names(folder_pair.labels)))
            for folder_pair in folder_pairs
        }
        for pair in folder_pairs:
            for folder, name in ((paths.parent(p), paths.name(p)) for p in pair.misnamed.values()):
                if (position := tree.position(folder, name)) is not None:
                    used[folder][position] = 1
        sharing = Counter(folder_pair.images for folder_pair in folder_pairs)
        groups: list[tuple[Iterable[Pair], RowFormat]] = []
        for folder_pair in folder_pairs:
            own, row_format = used[folder_pair.labels], row_formats[folder_pair.labels]
            groups.append(
                (
                    _images(tree, contents, folder_pair, own, sharing[folder_pair.images] > 1),
                    row_format,
                )
            )
            groups.append(
                (
                    _listed(tree, contents, absent.get(folder_pair.folder, []), own, settings),
                    row_format,
                )
            )
        for labels, folder_pair in {
            folder_pair.labels: folder_pair for folder_pair in reversed(folder_pairs)
        }.items():
            groups.append(
                (_orphans(tree, contents, folder_pair, used[labels]), row_formats[labels])
            )
        groups.append(
            (_listed(tree, contents, absent.get(None, []), bytearray(), settings), RowFormat())
        )
        for pairs, row_format in groups:
            yield from (
                make_unit(batch, row_format, not misnamed) for batch in batches(pairs, size)
            )

    faults = [*contents.faults, *finder.faults, *misnamed, *identity_faults]
    if settings.image_root is None:
        faults += misplaced_folder_faults(tree, contents)
    return Plan(
        units=units,
        write=partial(write, tree, settings, row_formats, contents),
        edits=EDITS,
        records=total,
        faults=faults,
        skipped=[
            *finder.skipped(),
            *_no_yaml(contents, settings),
            *passed_over(tree, folder_pairs),
        ],
        empty_splits={contents.splits[source]: path for source, path in contents.empty.items()},
        needed_splits=needed_splits(contents.configs, settings),
    )


def _no_yaml(contents: Contents, settings: Settings) -> Iterator[str]:
    loader = settings.loader
    reads_yaml = loader and loader.fails_on(Cause.CONFIG_KEY, "split-absent")
    if settings.trainer_config:
        return
    if loader and reads_yaml and not any(config.is_yaml for config in contents.configs):
        yield (
            f"The keys and paths that {loader.title} needs were not checked, because the dataset "
            "has no data.yaml; write one, and scan again."
        )


def _most_are_misnamed(tree: Tree, folder_pairs: list[FolderPair]) -> list[Fault]:
    """Return one fault if most label files of a folder have a wrong name, as from one script."""
    for pair in folder_pairs:
        if len(pair.misnamed) < _LEAST_MISSING:
            continue
        image, label = next(iter(pair.misnamed.items()))
        folder, name = paths.parent(label), paths.name(label)
        total = sum(may_be_label(name.strip()) for name in tree.names(folder))
        if 2 * len(pair.misnamed) <= total:
            continue
        number = sum(len(other.misnamed) for other in folder_pairs)
        message = (
            f'{number:,} label files have names such as "{name}", where loaders look for '
            f'"{paths.stem(image)}.txt", and take the images for backgrounds; rename them'
        )
        if folder != pair.labels:
            message = (
                f"{len(pair.misnamed):,} images in {pair.images or '.'} have their label files in "
                f"{folder or '.'}, so loaders take them for backgrounds; move the label files to "
                f"{pair.labels or '.'}"
            )
            if other := next((p for p in folder_pairs if p.labels == folder), None):
                message += f", or the images to {other.images or '.'}"
        return [Fault(message, Cause.LABEL_FILE_MISNAMED, path=folder or label)]
    return []


def _splits(
    contents: Contents, folder_pair: FolderPair | None, sources: Iterable[int]
) -> tuple[str, ...]:
    named = {
        contents.splits[source]
        for source in (*sources, *(folder_pair.whole if folder_pair else ()))
    }
    if named or folder_pair is None or folder_pair.folder in contents.memberships:
        return tuple(sorted(named))
    return splits_of(folder_pair.folder) or splits_of(folder_pair.labels)


def _label_of(tree: Tree, folder_pair: FolderPair, image_name: str, used: bytearray) -> str | None:
    if image_name in folder_pair.misnamed:
        return folder_pair.misnamed[image_name]
    wanted, names = f"{paths.stem(image_name)}.txt", tree.names(folder_pair.labels)
    matches = tree.matches(folder_pair.labels, wanted)
    if not matches:
        return None
    position = next((index for index in matches if names[index] == wanted), None)
    if position is None:
        position = matches[0]
        stem = paths.stem(names[position])
        others = (n for n in tree.with_stem(folder_pair.images, stem) if n != image_name)
        if any(paths.is_image(name) and paths.stem(name) == stem for name in others):
            return None  # A.txt belongs to A.jpg, and a.jpg is a background
    used[position] = 1
    return paths.join(folder_pair.labels, names[position])


def _images(
    tree: Tree, contents: Contents, folder_pair: FolderPair, used: bytearray, shared: bool
) -> Iterator[Pair]:
    """Yield each image's pair. If label folders share the images, each takes only its own."""
    splits: dict[tuple[int, ...], Splits] = {}
    for position, name in enumerate(tree.names(folder_pair.images)):
        if not paths.is_image(name):
            continue
        sources = contents.memberships.of_file(folder_pair.folder, position)
        if sources not in splits:
            splits[sources] = _splits(contents, folder_pair, sources)
        label = _label_of(tree, folder_pair, name, used)
        fault = None if label else beside_image_fault(tree, folder_pair, name)
        if name[0] == "." and folder_pair.whole and not sources:
            message = f"{name} starts with a dot, so a trainer that lists its folder misses it"
            fault = Fault(f"{message}; rename it and its label file", Cause.HIDDEN_NAME)
        if label or sources or not shared:
            yield Pair(
                folder_pair.record_id(name),
                paths.join(folder_pair.images, name),
                label,
                splits[sources],
                fault,
                label_folder=folder_pair.labels if name in folder_pair.misnamed else None,
            )


def _listed(
    tree: Tree, contents: Contents, absent: list[Absent], used: bytearray, settings: Settings
) -> Iterator[Pair]:
    for folder_pair, entry, list_path, sources in absent:
        record_id, splits = contents.record_id(entry), _splits(contents, folder_pair, sources)
        image = paths.join(folder_pair.images if folder_pair else entry.folder, entry.name)
        other_case = folder_pair and tree.matches(folder_pair.images, entry.name)
        label = None
        if folder_pair and paths.is_image(image) and not _has_image(tree, folder_pair, entry.name):
            label = _label_of(tree, folder_pair, entry.name, used)
        bare = len(absent) >= _LEAST_MISSING and not (
            folder_pair and tree.has_images(folder_pair.images)
        )
        # Test images come without labels, so --images none looks for neither of their files.
        unseen = settings.images != "none" or all(role(split) == "test" for split in splits)
        if paths.is_image(image) and (label or (unseen and (bare or other_case))):
            yield Pair(record_id, image, label, splits, background=False)
            continue
        fault = absent_fault(tree, record_id, list_path, entry.line)
        if not paths.is_image(image):
            fault.cause = Cause.LISTED_BUT_ABSENT
            fault.message = f"{short(record_id, 300)} is listed but is not the path of an image"
        yield Pair(record_id, None, None, splits, fault, background=False)


def _has_image(tree: Tree, folder_pair: FolderPair, name: str) -> bool:
    return any(map(paths.is_image, tree.with_stem(folder_pair.images, paths.stem(name))))


def _orphans(
    tree: Tree, contents: Contents, folder_pair: FolderPair, used: bytearray
) -> Iterator[Pair]:
    """Yield the label files that have no image. The other images give the image's extension."""
    suffix, splits = usual_suffix(tree, folder_pair.images), _splits(contents, folder_pair, ())
    for position, name in enumerate(tree.names(folder_pair.labels)):
        label = paths.join(folder_pair.labels, name)
        if used[position] or not may_be_label(name) or label in contents.lists:
            continue
        if is_standard(folder_pair.labels) or has_rows(tree, label):
            image = paths.stem(name) + suffix
            yield Pair(
                folder_pair.record_id(image), paths.join(folder_pair.images, image), label, splits
            )
