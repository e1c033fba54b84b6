"""Small datasets with one fault each. Their images show bright rectangles where the objects are."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from judges.faults import coco, mot, voc, wider, yolo
from judges.faults.damage import damage_image, damage_text
from judges.faults.files import Edit, Files
from judges.faults.images import PNG, image_faults
from judges.faults.records import box_faults, picture_faults, size_faults
from judges.faults.scene import ODD, Record, around
from judges.loaders import Loader

NO_FAULT = "no-fault"


class Fault(NamedTuple):
    name: str
    files: Files
    images: int  # how many images show an object; the loader must use them all
    in_image: bool = False
    # Random damage can give another valid dataset, so boxes off the objects then prove nothing.
    boxes_known: bool = True
    unlisted: int = 0  # list entries that random damage may have destroyed; no copy restores them


class Layout(NamedTuple):
    build: Callable[[list[Record]], Files]
    edits: Callable[[], dict[str, Edit]]
    texts: list[str]  # the files that get random damage
    states_size: bool = False
    more_images: int = 0  # those that `build` adds


LAYOUTS = {
    "voc": Layout(voc.build_with_ids, voc.id_list_faults, [voc.XML, voc.XML, voc.IDS], True),
    "voc-pairs": Layout(
        voc.build_with_pairs, voc.pair_list_faults, [voc.XML, voc.XML, voc.PAIRS, voc.LABELS], True
    ),
    "coco": Layout(coco.build, coco.faults, [coco.JSON], True),
    "yolo": Layout(yolo.build, yolo.faults, [yolo.LABEL, yolo.YAML], more_images=1),
    "wider": Layout(wider.build, wider.faults, [wider.TEXT]),
    "mot": Layout(mot.build, mot.faults, [mot.GT, mot.GT, mot.INI], more_images=3),
}


def faults_for(loader: Loader, seeds: range) -> Iterator[Fault]:
    layout = LAYOUTS[loader.layout]

    def fault(name: str, odd: Record = ODD, **facts: bool) -> Fault:
        records = around(odd)
        shown = sum(bool(record.boxes) for record in records) + layout.more_images
        return Fault(name, layout.build(records), shown, **facts)

    yield fault(NO_FAULT)
    records, edits = box_faults(), layout.edits()
    if layout.states_size:
        records |= size_faults()
    if loader.opens_images:
        records |= picture_faults()
        if loader.layout == "coco":
            edits |= coco.file_name_faults()
        yield from (fault(name, odd, in_image=True) for name, odd in image_faults().items())
    yield from (fault(name, odd) for name, odd in records.items())
    for name, edit in edits.items():
        edited = fault(name)
        edit(edited.files)
        yield edited
    for seed in seeds:
        rng = random.Random(seed)
        damaged, text = fault(f"random-text-{seed}", boxes_known=False), rng.choice(layout.texts)
        damaged.files[text] = damage_text(damaged.files[text], rng)
        yield damaged._replace(unlisted=int(text in (voc.IDS, voc.PAIRS, wider.TEXT)))
        if loader.opens_images:
            odd = replace(ODD, image=damage_image(rng.choice([ODD.image, ODD.image, PNG]), rng))
            yield fault(f"random-image-{seed}", odd, in_image=True, boxes_known=False)
