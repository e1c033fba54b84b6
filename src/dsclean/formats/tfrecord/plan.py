"""Divides shards into units, and decides what is true for all the records of a family."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from dsclean import limits
from dsclean.formats.interface import Plan, Unit
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.label_choice import Classes
from dsclean.formats.shared.label_maps import is_label_list
from dsclean.formats.tfrecord import fpn, sampling
from dsclean.formats.tfrecord.detect import all_shards, family_of, is_shard, shards_beside, siblings
from dsclean.formats.tfrecord.edits import EDITS
from dsclean.formats.tfrecord.framing import frame_offsets
from dsclean.formats.tfrecord.labels import LabelMaps
from dsclean.formats.tfrecord.read import Stretch, read
from dsclean.formats.tfrecord.schema import Family, feature_names
from dsclean.formats.tfrecord.series import missing_shard_faults
from dsclean.formats.tfrecord.streams import compression_of
from dsclean.formats.tfrecord.write import write
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import is_selected, splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.text.wording import count, short, some

_UNITS_WANTED = 48
_LEAST_UNIT_BYTES = limits.MIB
_MOST_UNIT_BYTES = 256 * limits.MIB
_MOST_UNIT_RECORDS = 5000
_UPRIGHT_ROWS = "rows", fpn.UPRIGHT
_LAYOUTS = {
    "lists": "hold encoded images and a list for each coordinate",
    "rows": "hold raw pixels and rows of boxes",
    "x-first-rows": "hold raw pixels and rows of boxes with xmin before ymin",
    "rotated-rows": "hold raw pixels and rows of rotated boxes",
    "other": "hold features that dsclean does not know",
}


@dataclass(kw_only=True)
class ShardPlan(Plan):
    shards: list[Stretch]  # each one whole, for `tf_dataset`


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> ShardPlan:
    store, names = tree.store, feature_names(settings.tfrecord_features)
    found = all_shards(tree) if focus is None else _shards_in_focus(tree, focus)
    if focus is None:
        found += sorted(settings.scope.files.keys() - set(found))
    sizes = {path: _size(store, path) for path in found}
    groups: dict[str, list[str]] = {}
    for path in found:
        groups.setdefault(family_of(path), []).append(path)

    maps = LabelMaps(tree, settings, focus is None, frozenset(map(paths.parent, found)))
    families: dict[str, Family] = {}
    skipped: list[str] = []
    records = 0.0
    for group in groups.values():
        sample = sampling.take_sample(store, group, sizes, names, settings.encoding)
        family = sample.family(names)
        if not sample.records and (focus is None or not siblings(tree, group[0])):
            family = family._replace(has_records=False)
        by_folder: dict[str, Family] = {}
        for path in group:
            if (folder := paths.parent(path)) not in by_folder:
                # FPN_Tensorflow keeps its classes in code, so a nearby map is not its own.
                wanted = family.schema in ("boxes", "images") or settings.labels is not None
                labels = maps.choose(path, sample.classes) if wanted else None
                by_folder[folder] = family._replace(labels=labels)
            families[path] = by_folder[folder]
        skipped += _unchecked(group, family, sample)
        records += sum(sizes[path] for path in group) * sample.records / max(sample.bytes, 1)

    upright = [p for p in found if (families[p].schema, families[p].row_width) == _UPRIGHT_ROWS]
    order = settings.tfrecord_box_order or sampling.box_order(store, upright, sizes, names)
    if upright and not order:
        skipped.append(
            f"The boxes do not show whether {names.rows} holds xmin or ymin first, so a box passes "
            'if it fits either way; set tfrecord-box-order to "xyxy" or "yxyx".'
        )
    for path in found if settings.tfrecord_box_order else upright:
        families[path] = families[path]._replace(box_order=order)

    shards = [Stretch(path, sizes[path], families[path]) for path in found]
    unit_bytes = min(max(sum(sizes.values()) // _UNITS_WANTED, _LEAST_UNIT_BYTES), _MOST_UNIT_BYTES)
    used = {shard.family.labels.known.path for shard in shards if shard.family.labels}
    for path in focus or ():  # a changed map is checked even if no shard can use it any more
        if paths.suffix(path) == ".pbtxt" and tree.is_file(path) and is_label_list(store, path):
            maps.use(path, Classes())
    gaps = missing_shard_faults(found if focus is None else ())
    missing = [gap for gap in gaps if is_checked(splits_of(gap.path or ""), settings)]
    return ShardPlan(
        units=lambda: (
            Unit(read, part) for shard in shards for part in _split(store, shard, unit_bytes)
        ),
        write=partial(write, store, shards),
        edits=EDITS,
        records=round(records) or None,
        faults=[*maps.faults, *missing, *_layout_faults(shards, settings)],
        skipped=[*skipped, *dict.fromkeys(maps.skipped), *_without_map(shards, maps, settings)],
        companions=sorted(p for p in used if paths.is_within_root(p)),
        shards=shards,
    )


def _shards_in_focus(tree: Tree, focus: frozenset[str]) -> list[str]:
    found: set[str] = set()
    for path in focus:
        if paths.suffix(path) == ".pbtxt":
            found.update(shards_beside(tree, path))
        elif tree.is_file(path) and is_shard(tree, path):
            found.add(path)
    return sorted(found)


def _size(store: Store, path: str) -> int:
    with suppress(OSError):  # the reader says why
        return store.size(path)
    return 0


def _split(store: Store, shard: Stretch, unit_bytes: int) -> Iterator[Stretch]:
    """Divide a shard into parts. A remote one stays whole: reading its headers would fetch it."""
    start = first = 0
    if shard.size > unit_bytes and not store.remote:
        with suppress(OSError), store.open(shard.path) as file:
            offsets = () if compression_of(file.read(12)) else frame_offsets(file, shard.size)
            for index, offset in enumerate(offsets):
                if offset - start >= unit_bytes or index - first >= _MOST_UNIT_RECORDS:
                    yield shard._replace(start=start, stop=offset, first_index=first)
                    start, first = offset, index
    yield shard._replace(start=start, first_index=first)


def _called(shards: list[str]) -> str:
    return shards[0] + (f" and {count(len(shards) - 1, 'other shard')}" if shards[1:] else "")


def _unchecked(group: list[str], family: Family, sample: sampling.Sample) -> Iterator[str]:
    seen = some(map(short, sorted(sample.feature_names)), 6)
    way_out = "name your features in the tfrecord-features setting"
    if family.schema == "other" and seen:
        yield (
            f"Only the checksums of {_called(group)} were checked, since the features ({seen}) "
            f"match no known schema; {way_out}."
        )
    elif family.schema == "images":
        yield (
            f"The first records of {_called(group)} have no {family.names.xmin}, so only checksums "
            f"and images were checked there; if they do hold boxes, {way_out}."
        )


def _without_map(shards: list[Stretch], maps: LabelMaps, settings: Settings) -> Iterator[str]:
    unchecked = [
        shard.path
        for shard in shards
        if shard.family.schema in ("boxes", "rows") and shard.family.labels is None
        if is_selected(settings.split, splits_of(shard.path))
        if paths.parent(shard.path) not in maps.undecided
    ]
    if unchecked:
        yield (
            f"Labels were not checked in {_called(unchecked)}, because there is no usable label "
            "map; name one with --labels."
        )


def _layouts(shards: list[Stretch]) -> Iterator[Fault]:
    """Name each layout, since each trainer reads only its own."""
    by_layout: dict[str, list[str]] = {}
    for shard in shards:
        if layout := _layout_of(shard.family):
            by_layout.setdefault(layout, []).append(shard.path)
    for layout, own in by_layout.items():
        message = (
            f"the records of {_called(own)} {_LAYOUTS[layout]}, which is not this trainer's "
            "layout; write them with its own converter"
        )
        yield Fault(message, Cause.RECORD_LAYOUT, path=own[0], variant=layout)


def _layout_of(family: Family) -> str | None:
    if family.schema == "rows":
        if family.row_width == fpn.ROTATED:
            return "rotated-rows"
        return "x-first-rows" if family.box_order == "xyxy" else "rows"
    if family.schema == "foreign" or not family.has_examples:
        return None
    return "other" if family.schema == "other" else "lists"


def _layout_faults(shards: list[Stretch], settings: Settings) -> Iterator[Fault]:
    shards = [shard for shard in shards if is_selected(settings.split, splits_of(shard.path))]
    if foreign := [shard.path for shard in shards if shard.family.schema == "foreign"]:
        yield Fault(
            f"the records of {_called(foreign)} are not tf.train.Examples, so only their checksums "
            "were checked; give a folder or a shard that holds Examples",
            Cause.WRONG_KIND_OF_FILE,
            path=foreign[0],
        )
    yield from _layouts(shards)
    bare = [shard for shard in shards if not shard.family.has_images]
    if bare and settings.images != "none" and settings.image_root is None:
        family = bare[0].family
        feature = family.names.pixels if family.schema == "rows" else family.names.image
        yield Fault(
            f"the records of {_called([shard.path for shard in bare])} have no bytes in {feature}, "
            "so no trainer can load them; export them with their images, or pass --images none to "
            "check the annotations alone, or --image-root to check them against image files",
            Cause.NO_EMBEDDED_IMAGES,
            path=bare[0].path,
        )
