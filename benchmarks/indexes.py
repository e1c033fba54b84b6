"""Cases in which the annotations are all of the work, because no image is opened."""

import shutil
import sysconfig
from argparse import Namespace
from pathlib import Path

from benchmarks import data, sets
from benchmarks.measure import Command, dsclean, medians, peak_memory, verdict, wall, yardstick


def _scan(path: Path) -> Command:
    return dsclean("scan", path, "--images", "none")


def _compare(path: Path, name: str, other: Command, options: Namespace, most: float | None) -> None:
    times = medians({"dsclean": wall(_scan(path)), name: wall(other)}, options)
    verdict(f"dsclean / {name}", times["dsclean"] / times[name], most=most)


def siamban(options: Namespace) -> None:
    """a SiamBAN index of 450,000 frames, --images none"""
    folder = data.made(options.work / "siamban", lambda f: data.write_siamban(f, 450_000))
    file = folder / "train.json"
    _compare(file, "json.load and a loop", yardstick("siamban_loop", file), options, most=4)


def xml(options: Namespace) -> None:
    """36,400 VOC files, --images none, against panlabel"""
    folder = data.small_images(options, times=100)
    panlabel = shutil.which("panlabel", path=sysconfig.get_path("scripts")) or "panlabel"
    _compare(folder, "panlabel", [panlabel, "validate", "--format", "voc", folder], options, 1.2)


def coco(options: Namespace) -> None:
    """118,000 images and 860,000 annotations, --images none, against loading with pycocotools"""
    for name, polygons in (("coco-polygons", True), ("coco-boxes", False)):
        file = sets.coco_file(options, polygons=polygons)
        size = file.stat().st_size / 1e6
        verdict(f"{name}: file, MB", size)
        most = 1 if polygons else None
        _compare(file, "pycocotools", yardstick("pycocotools_load", file), options, most)
        if polygons:
            verdict("memory of all processes / file", peak_memory(_scan(file)).together / size, 3)


def wider(options: Namespace) -> None:
    """the WIDER FACE train file, --images none"""
    file = sets.wider_file(options)
    _compare(file, "loop", yardstick("wider_loop", file), options, most=4)
