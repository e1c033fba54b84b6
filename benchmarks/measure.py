"""Times commands in turn, so that a busy moment on the machine hits all of them alike."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

Command = list[object]
_READERS = 8


def dsclean(*words: object) -> Command:
    return [sys.executable, "-m", "dsclean", *words]


def yardstick(name: str, *words: object) -> Command:
    return [sys.executable, Path(__file__).parent / "yardsticks" / f"{name}.py", *words]


def run(command: Command, cwd: Path | None = None, keep_output: bool = True) -> str:
    output = subprocess.PIPE if keep_output else subprocess.DEVNULL
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, stdout=output, stderr=subprocess.PIPE, text=True)
    found_errors = done.returncode == 1 and not done.stderr
    if done.returncode and not found_errors:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def wall(
    command: Command, cwd: Path | None = None, removes: Path | None = None
) -> Callable[[], float]:
    """`removes` is a folder that the command may write. Deleting it is not timed."""

    def timed() -> float:
        start = time.perf_counter()
        try:
            run(command, cwd, keep_output=False)
            return time.perf_counter() - start
        finally:
            if removes:
                shutil.rmtree(removes, ignore_errors=True)

    return timed


def printed_seconds(command: Command) -> Callable[[], float]:
    """As `wall`, for a command that times a part of its own work and prints the seconds."""
    return lambda: float(run(command))


def medians(
    timers: dict[str, Callable[[], float]], options: Namespace, share: float = 1
) -> dict[str, float]:
    """Run `options.rounds` rounds, and more until a `share` of `options.seconds` has passed.

    The median also leaves out a first run that had to fill the operating system's file cache.
    """
    end, times = time.monotonic() + share * options.seconds, []
    while len(times) < options.rounds or time.monotonic() < end:
        times.append({name: timer() for name, timer in timers.items()})
    found = {name: statistics.median(one[name] for one in times) for name in timers}
    for name, seconds in found.items():
        low, high = min(one[name] for one in times), max(one[name] for one in times)
        print(f"  {name:<34}{seconds:8.3f} s   ({low:.3f} to {high:.3f}, {len(times)} runs)")
    return found


def read_all(folder: Path) -> None:
    """Bring a folder's files into the operating system's file cache, as far as they fit."""
    with ThreadPoolExecutor(_READERS) as pool:
        for place, _, names in os.walk(folder):
            shares = [names[start::_READERS] for start in range(_READERS)]
            list(pool.map(partial(_read, place), shares))


def _read(folder: str, names: list[str]) -> None:
    for name in names:
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            file.read()


class Peak(NamedTuple):
    largest: float  # resident MB of the largest process
    together: float  # and of all processes, where memory that they share counts for each
    seconds: float


def peak_memory(command: Command) -> Peak:
    """Run a command once, and sample its memory."""
    start = time.perf_counter()
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    largest = together = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [one.memory_info().rss for one in (process, *process.children(recursive=True))]
            largest, together = max(largest, *sizes), max(together, sum(sizes))
        # Seldom enough that sampling takes little time from a long run.
        time.sleep(min(0.01 + (time.perf_counter() - start) / 200, 0.2))
    if process.returncode > 1:
        sys.exit(f"{command} failed")
    return Peak(largest / 1e6, together / 1e6, time.perf_counter() - start)


def verdict(what: str, value: float, most: float | None = None, least: float | None = None) -> None:
    target = ""
    if most is not None:
        target = f"target at most {most:g}: {'met' if value <= most else 'MISSED'}"
    elif least is not None:
        target = f"target at least {least:g}: {'met' if value >= least else 'MISSED'}"
    print(f"  {what:<34}{value:8.2f}     {target}", flush=True)
