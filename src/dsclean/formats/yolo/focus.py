"""Single files: the dataset that each belongs to, and its record, at a cost that does not grow."""

from __future__ import annotations

from dsclean import paths
from dsclean.formats.base import Plan, batches, unit_size
from dsclean.formats.yolo import layout
from dsclean.formats.yolo.configs import config_for, read_config
from dsclean.formats.yolo.planner import State, usual_suffix
from dsclean.formats.yolo.reader import Pair, make_unit
from dsclean.formats.yolo.schemes import Schemes
from dsclean.formats.yolo.shelves import Shelf, Shelves
from dsclean.formats.yolo.whereabouts import folders_of, lists_in, nearby_configs
from dsclean.settings import Settings
from dsclean.splits import splits_of
from dsclean.storage import Tree


def plan_files(tree: Tree, settings: Settings, focus: frozenset[str]) -> Plan | None:
    """None if the files concern more than their own records."""
    shelves, finder = Shelves(tree, settings.image_root), Schemes(tree, settings)
    pairs: dict[str, dict[str, Pair]] = {}
    known: dict[tuple[str, bool], tuple[str, str] | None] = {}
    for path in sorted(focus):
        kind = paths.parent(path), paths.is_image(path)
        if not kind[1] or kind not in known:
            known[kind] = folders_of(tree, path, known.get(kind))
        if (folders := known[kind]) is None:
            return None
        shelf = shelves.get(*folders)
        own = _pairs(tree, shelf, path, focus)
        if not own and paths.is_image(path) and _may_be_listed(tree, shelf):
            return None
        pairs.setdefault(shelf.folder, {}).update((pair.id, pair) for pair in own)
    near = {s.folder: nearby_configs(tree, s.labels) for s in shelves}
    configs = {path: read_config(tree, path, settings) for own in near.values() for path in own}
    units, schemes, faults = [], {}, []
    for shelf in shelves:
        shelf.config = config_for([configs[path] for path in near[shelf.folder]], shelf.folder)
        faults += shelf.config.faults if shelf.config else []
        scheme = schemes[shelf.labels] = finder.of(shelf)
        own = [pair._replace(splits=_splits(shelf)) for pair in pairs[shelf.folder].values()]
        units += [make_unit(b, scheme) for b in batches(own, unit_size(len(own), settings))]
    total = sum(map(len, pairs.values()))
    return Plan(
        lambda: units,
        total,
        [*faults, *finder.faults],
        skipped=finder.skipped(),
        state=State(schemes),
    )


def _splits(shelf: Shelf) -> tuple[str, ...]:
    sources = shelf.config.sources if shelf.config else []
    named = {s.split for s in sources if s.found and paths.is_under(shelf.folder, s.found)}
    return tuple(sorted(named)) or splits_of(shelf.folder)


def _pairs(tree: Tree, shelf: Shelf, path: str, focus: frozenset[str]) -> list[Pair]:
    stem = paths.stem(path)
    tries = [paths.join(shelf.labels, stem + suffix) for suffix in (".txt", ".TXT")]
    label = next(filter(tree.is_file, tries if paths.is_image(path) else [path]), None)
    if paths.is_image(path) and tree.is_file(path):
        names = [paths.name(path)]
    else:
        names = layout.images_with_stem(tree, shelf.images, stem)
    if label and not names:
        deleted = (s for s in paths.IMAGE_TYPES if paths.join(shelf.images, stem + s) in focus)
        guess = stem + (next(deleted, None) or usual_suffix(tree, shelf.images))
        names = [paths.name(path) if paths.is_image(path) else guess]
    return [Pair(shelf.record_id(n), paths.join(shelf.images, n), label, ()) for n in names]


def _may_be_listed(tree: Tree, shelf: Shelf) -> bool:
    """A record whose files are both gone is a fault only where a list still names it."""
    return any(lists_in(tree, above) for above in [shelf.folder, *paths.ancestors(shelf.folder)])
