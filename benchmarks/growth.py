"""Shapes in which a scan could easily grow faster than its input. Each is run at two sizes."""

import json
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import data, growth_data
from benchmarks.measure import dsclean, medians, peak_memory, run, verdict, wall

_JSON = ("--output-format", "json")


def _grow(
    options: Namespace,
    name: str,
    write: Callable[[Path, int], None],
    small: int,
    *words: str,
    cleans: bool = False,
) -> list[Path]:
    """Time a command on the shape and on ten times as much, and return the two folders."""
    folders, timers, out = [], {}, options.work / "out"
    for size in (small, 10 * small):
        folder = data.made(options.work / f"{name}-{size}", lambda f, n=size: write(f, n))
        start = ("clean", folder, "--out", out) if cleans else ("scan", folder)
        timers[f"{name}: {size:,}"] = wall(dsclean(*start, "--no-cache", *words), removes=out)
        folders.append(folder)
    few, many = medians(timers, options, share=0.2).values()
    verdict(f"{name}: time ratio", many / few, most=11)
    return folders


def _more_bytes(folders: list[Path], *words: str) -> float:
    """Return how much more the largest process needs for the second folder than for the first."""
    few, many = (peak_memory(dsclean("scan", f, "--no-cache", *words)).largest for f in folders)
    return (many - few) * 1e6


def growth(options: Namespace) -> None:
    """ten times the size, in shapes that invite quadratic work"""
    _grow(options, "clips", growth_data.write_clips, 100)
    _grow(options, "edited-boxes", growth_data.write_swapped_boxes, 5000, cleans=True)
    for name, listed in (("unknown-labels", True), ("similar-labels", False)):
        write = partial(growth_data.write_classes, listed=listed)
        _grow(options, name, write, 1200, "--images", "none")

    words = ("--images", "none", *_JSON)
    folders = _grow(options, "findings", growth_data.write_tiny_faces, 26_300, *words)
    found = len(json.loads(run(dsclean("scan", folders[0], *words)))["findings"])
    verdict("bytes for each finding", _more_bytes(folders, *words) / (9 * found), most=1000)

    folders = _grow(options, "identical-images", growth_data.write_copies, 5000, *_JSON)
    verdict("bytes for each identical image", _more_bytes(folders, *_JSON) / (9 * 5000))
