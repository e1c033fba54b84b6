"""Builds folders that hold the same scenes in several formats."""

from dataclasses import replace

from generate import csv, tfrecord, voc
from generate.scenes import LABELS, save, scene


def scenes(number=8):
    return [scene(n, "train" if n < number - 2 else "val") for n in range(number)]


def changed(originals, at, boxes):
    """Return the scenes, of which the one at this position has other boxes."""
    return [replace(one, boxes=boxes) if n == at else one for n, one in enumerate(originals)]


def write_xml_beside_images(folder, originals):
    for one in originals:
        save(folder / "images" / one.split / f"{one.name}.xml", voc.xml(one))
        save(folder / "images" / one.split / f"{one.name}.jpg", one.image)


def workspace(folder, originals, table=None, records=None):
    """A TensorFlow workspace. The table and the records have the originals unless given."""
    csv.write(folder, table or originals)
    write_xml_beside_images(folder, originals)
    tfrecord.write(folder / "annotations", records or originals)
    items = (f"item {{ id: {at + 1} name: '{name}' }}\n" for at, name in enumerate(LABELS))
    save(folder / "annotations" / "label_map.pbtxt", "".join(items))
    return folder


def differences(report):
    return [(f.record, f.cause) for f in report.findings if f.rule == "source-differs"]
