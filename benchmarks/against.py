"""Runs the same commands with this source and with another version of it, in turn.

Seconds from two days or two machines cannot be compared, so only this shows that a change has
made dsclean slower.
"""

import compileall
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import dsclean as this_version
from benchmarks import data, sets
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
)
from dsclean.rules.look_alikes import LOOK_ALIKE_RULES

_CHECK = (
    "import timeit, numpy; from dsclean import check; "
    "boxes = numpy.array([[n, n, 100 + n, 200 + n] for n in range(10)], 'float32'); "
    "print(timeit.timeit(lambda: check(boxes, (640, 480)), number=10_000))"
)


class Version(NamedTuple):
    python: Command
    plain: list[str]  # turns the look-alike rules off, if it has them

    @classmethod
    def at(cls, source: Path) -> "Version":
        if not (source / "dsclean").is_dir():
            sys.exit(f"{source} must be the src folder of a checkout")
        compileall.compile_dir(source, quiet=1)
        python: Command = ["env", f"PYTHONPATH={source.resolve()}", sys.executable]
        has_rules = LOOK_ALIKE_RULES[0] in run([*python, *dsclean("rules")[1:]])
        return cls(python, ["--ignore", ",".join(LOOK_ALIKE_RULES)] if has_rules else [])

    def command(self, *words: object) -> Command:
        return [*self.python, *dsclean(*words)[1:]]

    def scan(self, path: Path, *words: str) -> Command:
        return self.command("scan", path, *self.plain, *words)


def against(options: Namespace) -> None:
    """this source / the one given with --against; the look-alike rules are off unless it says so"""
    if not options.against:
        print("  left out: it needs --against")
        return
    versions = {
        "this": Version.at(Path(this_version.__file__).parents[1]),
        "other": Version.at(options.against),
    }

    def compare(name: str, timer: Callable[[Version], Callable[[], float]]) -> None:
        times = medians({f"{name}: {key}": timer(own) for key, own in versions.items()}, options)
        this, other = times.values()
        verdict(name, this / other, most=1)

    small, photos, out = data.small_images(options), sets.photos(options), options.work / "out"
    compare("voc", lambda v: wall(v.scan(small, "--no-cache")))
    compare("voc, look-alikes on", lambda v: wall(v.command("scan", small, "--no-cache")))
    compare("photos", lambda v: wall(v.scan(photos, "--no-cache")))
    for version in versions.values():
        run(version.scan(photos))  # fills the cache
    compare("photos, rescan", lambda v: wall(v.scan(photos)))
    compare("tfrecord", lambda v: wall(v.scan(sets.shard(options), "--no-cache")))
    compare("wider", lambda v: wall(v.scan(sets.wider_file(options), "--images", "none")))
    for name, folder in (("clean voc", small), ("clean photos", photos)):
        words = "clean", folder, "--images", "none", "--out", out
        compare(name, lambda v, words=words: wall(v.command(*words), removes=out))
    for records in (100, 100_000):
        at = sets.repository(options, records)
        hook = "hook", *sets.CHANGED_FILES
        compare(f"hook, {records:,}", lambda v, at=at, hook=hook: wall(v.command(*hook), at))
    compare("check", lambda v: printed_seconds([*v.python, "-c", _CHECK]))

    coco = sets.coco_file(options, polygons=True)
    this, other = (peak_memory(v.scan(coco, "--images", "none")) for v in versions.values())
    verdict("coco, one run", this.seconds / other.seconds, most=1)
    verdict("coco, memory of all processes", this.together / other.together, most=1)
    _compare_scale(versions, options)


def _compare_scale(versions: dict[str, Version], options: Namespace) -> None:
    small, large = (sets.tiny_images(options, n) for n in (options.records // 10, options.records))
    timers = {key: wall(own.scan(small, "--no-cache")) for key, own in versions.items()}
    few, peaks = medians(timers, options, share=0), []
    for key, version in versions.items():
        read_all(large)
        peaks.append(peak := peak_memory(version.scan(large, "--no-cache")))
        verdict(f"scale, {key}: seconds", peak.seconds)
        verdict(f"scale, {key}: times a tenth", peak.seconds / few[key])
        verdict(f"scale, {key}: MB", peak.largest)
    verdict("scale", peaks[0].seconds / peaks[1].seconds, most=1)
    verdict("scale, largest process", peaks[0].largest / peaks[1].largest, most=1)
