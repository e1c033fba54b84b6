"""Each case makes its data, measures, and prints its ratios beside the targets."""

import sys
import timeit
from argparse import Namespace
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.growth import growth
from benchmarks.indexes import coco, siamban, wider, xml
from benchmarks.measure import (
    Command,
    dsclean,
    medians,
    peak_memory,
    read_all,
    run,
    verdict,
    wall,
    yardstick,
)

# These sets repeat a few pictures, so every image would have hundreds of look-alikes.
_LOOK_ALIKE_RULES = ["similar-leak", "image-similar", "labels-disagree"]


def _plain_scan(folder: Path, *words: str) -> Command:
    return dsclean("scan", folder, "--ignore", ",".join(_LOOK_ALIKE_RULES), *words)


def _photo_set(options: Namespace) -> Path:
    def make(folder: Path) -> None:
        given = (
            [path.read_bytes() for path in sorted(options.photos.rglob("*.jpg"))]
            if options.photos
            else []
        )
        data.write_voc(
            folder, data.scenes(given or data.drawn_photos((1024, 768), 6.5), 10_000, 12)
        )

    return data.made(
        options.work / f"photos-{options.photos.name if options.photos else 'drawn'}", make
    )


def _tiny_set(options: Namespace, records: int) -> Path:
    photos = data.drawn_photos((32, 32), 3)
    return data.made(
        options.work / f"tiny-{records}",
        lambda f: data.write_voc(f, data.scenes(photos, records, 2)),
    )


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
    folder = _photo_set(options)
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

    def make(folder: Path) -> None:
        data.write_tfrecord(folder, data.scenes(data.drawn_photos((640, 480), 8), 5000, 3))

    folder = data.made(options.work / "tfrecord", make)
    shard = max((p for p in folder.rglob("*") if p.is_file()), key=lambda path: path.stat().st_size)
    script = (
        "import sys, time; from dsclean import scan; t = time.perf_counter(); scan(sys.argv[1], "
        f"cache=False, ignore={_LOOK_ALIKE_RULES}); print(time.perf_counter() - t)"
    )
    commands = {
        "dsclean": [sys.executable, "-c", script, shard],
        "tf.data": yardstick("tf_data", shard),
    }
    times = medians(
        {name: lambda c=command: float(run(c)) for name, command in commands.items()},
        options,
    )
    verdict("dsclean / tf.data", times["dsclean"] / times["tf.data"], most=1)


def clean(options: Namespace) -> None:
    """clean, against a scan and cp -r; --images none, so that decoding does not hide the copying"""
    for folder in (data.small_images(options), _photo_set(options)):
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
    small, large = (_tiny_set(options, n) for n in (options.records // 10, options.records))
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

        def make(folder: Path, records: int = records) -> None:
            data.write_voc(folder, data.scenes(data.drawn_photos((32, 32), 3), records, 2))
            git = [
                "git",
                "-c",
                "user.name=bench",
                "-c",
                "user.email=bench@example.invalid",
                "-c",
                "gc.auto=0",
            ]
            for words in (["init"], ["add", "."], ["commit", "-qm", "data", "--no-verify"]):
                run([*git, *words], folder)
            for number in range(10):
                with (folder / f"Annotations/{number:07d}.xml").open("a") as file:
                    file.write("\n")
            run([*git, "add", "-u"], folder)

        folder = data.made(options.work / f"repository-{records}", make)
        files = [f"Annotations/{number:07d}.xml" for number in range(10)]
        timers[f"{records:,} records"] = wall(dsclean("hook", *files), folder)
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
