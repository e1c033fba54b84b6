"""Each case makes its data, measures, and prints its ratios beside the targets."""

import sys
import timeit
from argparse import Namespace
from pathlib import Path

import numpy as np

from benchmarks import data, sets
from benchmarks.growth import growth
from benchmarks.indexes import coco, siamban, wider, xml
from benchmarks.measure import (
    Command,
    dsclean,
    medians,
    peak_memory,
    printed_seconds,
    read_all,
    run,
    verdict,
    wall,
    yardstick,
)
from dsclean.rules.look_alikes import LOOK_ALIKE_RULES


def _plain_scan(folder: Path, *words: str) -> Command:
    # These sets repeat a few pictures, so every image would have hundreds of look-alikes.
    return dsclean("scan", folder, "--ignore", ",".join(LOOK_ALIKE_RULES), *words)


def voc(options: Namespace) -> None:
    """a full scan of small images with no cache, with the look-alike rules off and on"""
    folder = data.small_images(options)
    timers = {
        "look-alikes off": wall(_plain_scan(folder, "--no-cache")),
        "look-alikes on": wall(dsclean("scan", folder, "--no-cache")),
        "floor": wall(yardstick("floor", folder)),
    }
    times = medians(timers, options, share=2)
    verdict("look-alikes off / floor", times["look-alikes off"] / times["floor"], most=1.25)
    verdict("look-alikes on / floor", times["look-alikes on"] / times["floor"])
    for name in ("pillow_load", "globox_read"):  # far slower, so one run tells enough
        verdict(f"{name} / floor", wall(yardstick(name, folder))() / times["floor"])


def photos(options: Namespace) -> None:
    """a full scan of 10,000 photos, and a rescan; look-alike rules off"""
    folder = sets.photos(options)
    timers = {
        "dsclean": wall(_plain_scan(folder, "--no-cache")),
        "floor": wall(yardstick("floor", folder)),
        "rescan": wall(_plain_scan(folder)),
    }
    run(_plain_scan(folder))  # fills the cache
    times = medians(timers, options)
    verdict("dsclean / floor", times["dsclean"] / times["floor"], most=1.25)
    verdict("dsclean / rescan", times["dsclean"] / times["rescan"], least=4)


def tfrecord(options: Namespace) -> None:
    """one shard of 5,000 records, against batched tf.data; no imports, look-alike rules off"""
    shard = sets.shard(options)
    script = (
        "import sys, time; from dsclean import scan; t = time.perf_counter(); scan(sys.argv[1], "
        f"cache=False, ignore={LOOK_ALIKE_RULES}); print(time.perf_counter() - t)"
    )
    commands = {
        "dsclean": [sys.executable, "-c", script, shard],
        "tf.data": yardstick("tf_data", shard),
    }
    times = medians({name: printed_seconds(command) for name, command in commands.items()}, options)
    verdict("dsclean / tf.data", times["dsclean"] / times["tf.data"], most=1)


def clean(options: Namespace) -> None:
    """clean, against a scan and cp -r; --images none, so that decoding does not hide the copying"""
    for folder in (data.small_images(options), sets.photos(options)):
        out, words = options.work / "out", (folder, "--images", "none")
        timers = {
            "clean": wall(dsclean("clean", *words, "--out", out), removes=out),
            "scan": wall(dsclean("scan", *words)),
            "cp -r": wall(["cp", "-r", folder, out], removes=out),
        }
        times = medians(timers, options, share=0.5)
        verdict(
            f"{folder.name}: (clean - scan) / cp",
            (times["clean"] - times["scan"]) / times["cp -r"],
            most=1.5,
        )


def scale(options: Namespace) -> None:
    """ten times the records, with 32×32 images so that bookkeeping shows; look-alike rules off"""
    small, large = (sets.tiny_images(options, n) for n in (options.records // 10, options.records))
    timer = wall(_plain_scan(small, "--no-cache"))
    (few,) = medians({f"{options.records // 10:,} records": timer}, options, share=0).values()
    read_all(large)  # it is scanned only once, so no earlier run fills the file cache
    many = peak_memory(_plain_scan(large, "--no-cache"))
    verdict(f"{options.records:,} records, seconds", many.seconds)
    verdict("time ratio", many.seconds / few, most=11)
    verdict("largest process, MB", many.largest, most=400)


def hook(options: Namespace) -> None:
    """ten changed files in a git repository, against importing NumPy, Pillow and lxml"""
    timers = {"imports": wall([sys.executable, "-c", "import numpy, PIL.Image, lxml.etree"])}
    for records in (100, 100_000):
        folder = sets.repository(options, records)
        timers[f"{records:,} records"] = wall(dsclean("hook", *sets.CHANGED_FILES), folder)
    times = medians(timers, options)
    for name in list(timers)[1:]:
        verdict(f"{name} / imports", times[name] / times["imports"], most=2)


def check(options: Namespace) -> None:
    """dsclean.check on ten good boxes"""
    from dsclean import check

    boxes = np.array([[n, n, 100 + n, 200 + n] for n in range(10)], np.float32)
    times = timeit.repeat(lambda: check(boxes, (640, 480)), number=2000, repeat=5)
    verdict("microseconds a call", float(np.median(times)) / 2000 * 1e6, most=100)


CASES = {
    case.__name__: case
    for case in (
        voc,
        siamban,
        xml,
        coco,
        wider,
        hook,
        growth,
        photos,
        tfrecord,
        clean,
        check,
        scale,
    )
}
