"""Plans the records of a few YOLO files, at a cost that does not grow with the dataset."""

from __future__ import annotations

from functools import partial

from dsclean.formats.interface import Plan, batches, unit_size
from dsclean.formats.shared.find_images import images_with_stem, usual_suffix
from dsclean.formats.shared.misnamed import bare_stem
from dsclean.formats.yolo.config_files import config_for, read_config
from dsclean.formats.yolo.edits import EDITS
from dsclean.formats.yolo.folder_pairs import FolderPair, FolderPairs
from dsclean.formats.yolo.label_places import beside_image_fault
from dsclean.formats.yolo.locate import folders_of, lists_in, nearby_configs
from dsclean.formats.yolo.read import Pair, make_unit
from dsclean.formats.yolo.row_formats import RowFormats
from dsclean.formats.yolo.write import write
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths


def plan_files(tree: Tree, settings: Settings, focus: frozenset[str]) -> Plan | None:
    """Return the plan, or None if the files affect more than their own records."""
    folder_pairs = FolderPairs(tree, settings.image_root)
    pairs: dict[str, dict[str, Pair]] = {}
    known: dict[tuple[str, bool], tuple[str, str] | None] = {}
    for path in sorted(focus):
        kind = paths.parent(path), paths.is_image(path)
        if not kind[1] or kind not in known:
            known[kind] = folders_of(tree, path, known.get(kind))
        if (folders := known[kind]) is None:
            return None
        folder_pair = folder_pairs.get(*folders)
        own = _pairs(tree, folder_pair, path, focus)
        if not own and paths.is_image(path) and _may_be_listed(tree, folder_pair):
            return None
        pairs.setdefault(folder_pair.folder, {}).update((pair.id, pair) for pair in own)
    near = {s.folder: nearby_configs(tree, s.labels) for s in folder_pairs}
    configs = {path: read_config(tree, path, settings) for own in near.values() for path in own}
    units, row_formats, faults = [], {}, []
    for folder_pair in folder_pairs:
        folder_pair.config = config_for(
            [configs[path] for path in near[folder_pair.folder]], folder_pair.folder
        )
        if folder_pair.config:
            faults += folder_pair.config.faults
    finder = RowFormats(tree, settings, list(folder_pairs))
    for folder_pair in folder_pairs:
        row_format = row_formats[folder_pair.labels] = finder.of(folder_pair)
        own = [
            pair._replace(splits=_splits(folder_pair))
            for pair in pairs[folder_pair.folder].values()
        ]
        units += [make_unit(b, row_format) for b in batches(own, unit_size(len(own), settings))]
    total = sum(map(len, pairs.values()))
    return Plan(
        units=lambda: units,
        write=partial(write, tree, settings, row_formats, None),
        edits=EDITS,
        records=total,
        faults=[*faults, *finder.faults],
        skipped=finder.skipped(),
    )


def _splits(folder_pair: FolderPair) -> tuple[str, ...]:
    sources = folder_pair.config.sources if folder_pair.config else []
    named = {s.split for s in sources if s.found and paths.is_under(folder_pair.folder, s.found)}
    return tuple(sorted(named)) or splits_of(folder_pair.folder)


def _pairs(tree: Tree, folder_pair: FolderPair, path: str, focus: frozenset[str]) -> list[Pair]:
    stem = paths.stem(path)
    tries = [paths.join(folder_pair.labels, stem + suffix) for suffix in (".txt", ".TXT")]
    label = next(filter(tree.is_file, tries if paths.is_image(path) else [path]), None)
    if paths.is_image(path) and tree.is_file(path):
        names = [paths.name(path)]
    else:
        names = images_with_stem(tree, folder_pair.images, stem, any_case=True)
    if label and not names:
        names = _image_of_misnamed(tree, folder_pair, label)
    elif names and not label:
        tries = [paths.join(folder_pair.labels, f"{n}.txt") for n in (names[0], f"{stem}.txt")]
        own = (p for p in tries if tree.is_file(p) and _image_of_misnamed(tree, folder_pair, p))
        label = next(own, None)
    if label and not names:
        deleted = (
            s for s in paths.IMAGE_TYPES if paths.join(folder_pair.images, stem + s) in focus
        )
        guess = stem + (next(deleted, None) or usual_suffix(tree, folder_pair.images))
        names = [paths.name(path) if paths.is_image(path) else guess]
    fault = beside_image_fault(tree, folder_pair, names[0]) if names and not label else None
    return [
        Pair(folder_pair.record_id(n), paths.join(folder_pair.images, n), label, (), fault)
        for n in names
    ]


def _image_of_misnamed(tree: Tree, folder_pair: FolderPair, label: str) -> list[str]:
    """Return the image that a label file such as cat.jpg.txt was meant for, if there is one."""
    stem = bare_stem(paths.name(label))
    if tree.is_file(paths.join(folder_pair.labels, f"{stem}.txt")):
        return []
    if images_with_stem(tree, folder_pair.images, paths.stem(label)):
        return []
    return images_with_stem(tree, folder_pair.images, stem)[:1]


def _may_be_listed(tree: Tree, folder_pair: FolderPair) -> bool:
    """Whether a list is near. A deleted record is a fault only if a list still names it."""
    return any(
        lists_in(tree, above)
        for above in [folder_pair.folder, *paths.ancestors(folder_pair.folder)]
    )
