"""The cases for look-alike images. As a program, it times one search among made-up pictures."""

import io
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import data
from benchmarks.measure import (
    Command,
    dsclean,
    medians,
    peak_memory,
    printed_seconds,
    verdict,
    wall,
    yardstick,
)
from dsclean.model.likeness import FINGERPRINT_BYTES, Sketch
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.look_alikes import LOOK_ALIKE_RULES
from dsclean.scanning.alike.find import search_pictures
from dsclean.scanning.alike.pictures import Pictures
from dsclean.scanning.sketches import pack_sketch
from dsclean.workers.runners import InProcess

_TRAIN, _VAL = ("train",), ("val",)
_BATCH = 1000


def alike(options: Namespace) -> None:
    """a full scan with and without the look-alike rules, no cache; and cleanvision"""
    folder = options.alike or data.made(options.work / "alike", _write_drawn_set)
    scan = dsclean("scan", folder, "--no-cache")
    ignored = ["--ignore", ",".join(LOOK_ALIKE_RULES)]
    times = medians({"rules on": wall(scan), "rules off": wall(scan + ignored)}, options, share=2)
    verdict("on / off", times["rules on"] / times["rules off"], most=1.25)
    if not find_spec("cleanvision"):
        print("  cleanvision is not installed")
        return
    seconds = wall(yardstick("cleanvision_near", folder))()
    verdict("cleanvision, one run, s", seconds)
    verdict("cleanvision / rules on", seconds / times["rules on"])


def search(options: Namespace) -> None:
    """the search among fingerprints, on one core: its growth, and its memory"""
    for kind in ("photos", "frames"):
        timers = {
            f"{number:,} {kind}": printed_seconds(_search(number, kind))
            for number in (10_000, 100_000)
        }
        few, many = medians(timers, Namespace(rounds=1, seconds=0)).values()
        verdict(f"{kind}: 100,000 / 10,000", many / few, most=20)  # all pairs would give 100
    # Of 1.5 GB for a million images, this leaves 250 MB to the rest of the scan.
    peak = peak_memory(_search(options.records, "photos")).largest
    verdict(f"{options.records:,} photos, MB", peak, most=1250)


def _search(number: int, kind: str) -> Command:
    return ["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-m", __name__, number, kind]


def _write_drawn_set(folder: Path) -> None:
    """Write 4,000 pictures, of which one in 25 is a smaller copy of the one before it."""
    photos = data.drawn_photos((480, 360), 8, 4000)
    for at in range(25, len(photos), 25):
        copy = io.BytesIO()
        Image.open(io.BytesIO(photos[at - 1])).resize((400, 300)).save(copy, "JPEG")
        photos[at] = copy.getvalue()
    data.write_voc(folder, data.scenes(photos, len(photos), 3))


def _records(number: int, kind: str) -> Iterator[RecordFacts]:
    """Yield unrelated "photos", of which one in 25 is a copy, or near-identical "frames"."""
    chance = np.random.default_rng(0)
    scene = chance.normal(0, 30, FINGERPRINT_BYTES)
    blank = RecordFacts._make([None] * len(RecordFacts._fields))
    for start in range(0, number, _BATCH):
        levels = chance.normal(0, 30, (_BATCH, FINGERPRINT_BYTES))
        if kind == "frames":
            levels = scene + levels / 10
        else:
            levels[::25] = levels[1::25] + levels[::25] / 10
        for at, row in enumerate(levels.clip(-127, 127).astype(np.int8), start):
            sketch = Sketch(row.tobytes(), "jpeg", (640, 480), [], (640, 480), 1, True)
            splits = _TRAIN if at % 10 else _VAL
            yield blank._replace(identity=at, splits=splits, sketch=pack_sketch(sketch))


def _time_search(number: int, kind: str) -> float:
    pictures = Pictures(_records(number, kind), [_TRAIN, _VAL])
    start = time.perf_counter()
    across, within = search_pictures(pictures, InProcess(), True)
    seconds = time.perf_counter() - start
    if len(across) + len(within) < number / 25:
        raise RuntimeError("the search has missed most of the copies")
    return seconds


if __name__ == "__main__":
    print(_time_search(int(sys.argv[1]), sys.argv[2]))
