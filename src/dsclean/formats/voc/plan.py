"""Pairs each XML file with its image, its splits and its label list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from dsclean.formats.interface import Plan, Unit, batches, unit_size
from dsclean.formats.shared.find_images import find_images
from dsclean.formats.shared.label_maps import is_label_list
from dsclean.formats.shared.split_lists import read_list
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.voc.edits import EDITS
from dsclean.formats.voc.folders import annotation_folders, covered_folders, image_folders
from dsclean.formats.voc.label_lists import read_label_lists
from dsclean.formats.voc.lists import SplitList, entries, find_lists, pair_lists_in
from dsclean.formats.voc.locate import annotations_of_image
from dsclean.formats.voc.membership import Membership
from dsclean.formats.voc.read import Batch, Pair, read
from dsclean.formats.voc.write import write
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths

_FEW = 20  # up to this many names, searching a list is quicker than resolving all of it


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    if focus is None or any(is_label_list(tree.store, path) for path in focus):
        return _plan_everything(tree, settings)
    own = frozenset(p for p in focus if paths.is_image(p) or (_is_xml(p) and tree.is_file(p)))
    found = _plan_files(tree, settings, own)
    return found if own == focus else _with_absent_records(tree, settings, focus - own, found)


def _plan_everything(tree: Tree, settings: Settings) -> Plan:
    folders = annotation_folders(tree)
    images = {folder: image_folders(tree, folder, settings.image_root) for folder in folders}
    labels, faults, skipped = read_label_lists(tree, settings, images)
    lists, listed = list(find_lists(tree, folders)) if folders else [], Membership(tree, images)
    for path, (name, *_) in settings.scope.lists.items():
        # A list that a trainer's config names is a split, whatever it is called.
        known = next((own.folders for own in lists if own.path == path), tuple(folders))
        if known:
            lists = [*(own for own in lists if own.path != path), SplitList(path, known, name)]
    for split_list in lists:
        listed.read(split_list, settings)
    total = sum(len(tree.peek_suffix(folder, ".xml")) for folder in folders)  # all are listed

    @cache
    def near_images(folder: str) -> dict[str, str]:
        return {xml: image for image, xml in listed.near_names(folder).items()}

    def pairs(folder: str) -> Iterator[Pair]:
        by_folder = splits_of(folder) if folder not in listed.splits else ()
        prefix, first = folder + "/" if folder else "", next(iter(images[folder]), folder)
        only_jpeg = bool(images[folder]) and tree.suffixes(first) & paths.IMAGE_TYPES.keys() == {
            ".jpg"
        }
        for position, name in enumerate(tree.names(folder)):
            if _is_xml(name) and (xml := prefix + name) not in listed.misnamed:
                own = [listed.images[xml]] if xml in listed.images else []
                if not own and only_jpeg and tree.position(first, f"{name[:-4]}.jpg") is not None:
                    own = [paths.join(first, f"{name[:-4]}.jpg")]  # the folder has no other type
                found = own or find_images(tree, images[folder], name[:-4])
                if not found and xml in (near := near_images(folder)):
                    found = [near[xml]]
                yield xml, found, listed.splits.of_file(folder, position) or by_folder

    def units() -> Iterator[Unit[Batch]]:
        for folder in folders:
            for batch in batches(pairs(folder), unit_size(total, settings)):
                yield _unit(batch, images[folder], labels[folder])
        for absent in batches(listed.absent.values(), unit_size(total, settings)):
            yield Unit(read, Batch((), (), None, absent))

    faults += [
        *listed.faults,
        *listed.faults_of_other_lists(),
        *listed.faults_of_unlisted_records(),
    ]
    covered = sorted({folder for own in images.values() for folder in covered_folders(own)})
    return Plan(
        units=units,
        write=partial(write, tree, settings, lists),
        edits=EDITS,
        records=total + len(listed.absent),
        faults=faults,
        image_folders=covered,
        skipped=skipped,
        empty_splits=listed.empty,
    )


def _plan_files(tree: Tree, settings: Settings, focus: frozenset[str]) -> Plan:
    """Plan only the records of these files, so that the dataset's size does not matter."""
    deleted = sorted(path for path in focus if paths.is_image(path) and not tree.is_file(path))
    by_folder: dict[str, set[str]] = {}
    for path in focus:
        for xml in annotations_of_image(tree, path) if paths.is_image(path) else [path]:
            by_folder.setdefault(paths.parent(xml), set()).add(xml)
    if not all(annotations_of_image(tree, path) for path in focus if paths.is_image(path)):
        for xml in _without_image_of_their_stem(tree, settings):
            by_folder.setdefault(paths.parent(xml), set()).add(xml)
    images = {f: image_folders(tree, f, settings.image_root) for f in sorted(by_folder)}
    by_stem = {paths.stem(path): [path] for path in deleted}
    labels, faults, skipped = read_label_lists(tree, settings, images)
    units = []
    for folder, own in images.items():
        found = {
            xml: find_images(tree, own, paths.stem(xml)) or by_stem.get(paths.stem(xml), [])
            for xml in sorted(by_folder[folder])
        }
        found |= _images_by_list(tree, settings, [xml for xml in found if not found[xml]])
        pairs = [(xml, candidates, splits_of(folder)) for xml, candidates in found.items()]
        for batch in batches(pairs, unit_size(len(pairs), settings)):
            units.append(_unit(batch, own, labels[folder], deleted))
    return Plan(
        units=lambda: units,
        write=partial(write, tree, settings, []),
        edits=EDITS,
        records=sum(map(len, by_folder.values())),
        faults=faults,
        skipped=skipped,
    )


def _without_image_of_their_stem(tree: Tree, settings: Settings) -> Iterator[str]:
    for folder in annotation_folders(tree):
        images = image_folders(tree, folder, settings.image_root)
        stems = {
            name.rpartition(".")[0]
            for own in images
            for name in filter(paths.is_image, tree.names(own))
        }
        yield from (
            paths.join(folder, n) for n in tree.names(folder) if _is_xml(n) and n[:-4] not in stems
        )


def _images_by_list(tree: Tree, settings: Settings, xmls: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    wanted = set(xmls)
    if not xmls:
        return found
    for path in pair_lists_in(tree, ""):
        lines = _lines_naming(read_text(tree.store, path, settings).lines, xmls)
        for entry in entries(tree, SplitList(path, (paths.parent(xmls[0]),), None), lines):
            found |= {entry.xml: [entry.image]} if entry.image and entry.xml in wanted else {}
    return found


def _lines_naming(lines: list[str], files: Sequence[str]) -> list[str]:
    """Empty the lines that name none of `files`, if that is quicker than resolving them."""
    stems = set(map(paths.stem, files))
    if len(stems) > _FEW:
        return lines
    return [line if any(stem in line for stem in stems) else "" for line in lines]


def _with_absent_records(
    tree: Tree, settings: Settings, changed: frozenset[str], found: Plan
) -> Plan:
    """A deleted XML file, or a changed list, is wrong only if a list names what is not there."""
    deleted = sorted(filter(_is_xml, changed))
    folders = sorted({*annotation_folders(tree), *map(paths.parent, deleted)})
    images = {folder: image_folders(tree, folder, settings.image_root) for folder in folders}
    listed = Membership(tree, images)
    if not folders:
        return found
    for split_list in find_lists(tree, folders):
        if split_list.path in changed:
            listed.read(split_list, settings)
        else:
            file = read_list(tree.store, split_list.path, settings)
            found.faults += file.faults
            lines = _lines_naming(file.lines, deleted)
            listed.enter(split_list, entries(tree, split_list, lines), is_whole=False)
    found.faults += listed.faults
    units = [*found.units(), Unit(read, Batch((), (), None, list(listed.absent.values())))]
    return replace(found, units=lambda: units, records=(found.records or 0) + len(listed.absent))


def _is_xml(name: str) -> bool:
    return name[-4:].lower() == ".xml"


def _unit(
    pairs: Sequence[Pair],
    folders: Sequence[str],
    labels: LabelList | None,
    deleted: Sequence[str] = (),
) -> Unit[Batch]:
    return Unit(read, Batch(pairs, folders, labels, (), deleted), [pair[0] for pair in pairs])
