"""Times commands in turn, so that a busy moment on the machine hits all of them alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

Command = list[object]


def dsclean(*words: object) -> Command:
    return [sys.executable, "-m", "dsclean", *words]


def yardstick(name: str, *words: object) -> Command:
    return [sys.executable, Path(__file__).parent / "yardsticks" / f"{name}.py", *words]


def run(command: Command, cwd: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    found_errors = done.returncode == 1 and not done.stderr
    if done.returncode and not found_errors:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def wall(command: Command, cwd: Path | None = None) -> Callable[[], float]:
    def timed() -> float:
        start = time.perf_counter()
        run(command, cwd)
        return time.perf_counter() - start

    return timed


def medians(timers: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """One round more is run first, and dropped: it fills the operating system's file cache."""
    times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds + 1)][1:]
    found = {name: statistics.median(one[name] for one in times) for name in timers}
    for name, seconds in found.items():
        spread = [one[name] for one in times]
        print(f"  {name:<34}{seconds:8.3f} s   ({min(spread):.3f} to {max(spread):.3f})")
    return found


def peak_memory(command: Command) -> tuple[float, float]:
    """Resident MB at the peak: of the largest process, and of all together. Sampled."""
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    largest = together = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            sizes = [one.memory_info().rss for one in (process, *process.children(recursive=True))]
            largest, together = max(largest, *sizes), max(together, sum(sizes))
        time.sleep(0.01)
    if process.returncode > 1:
        sys.exit(f"{command} failed")
    return largest / 1e6, together / 1e6


def verdict(what: str, value: float, most: float | None = None, least: float | None = None) -> None:
    target = ""
    if most is not None:
        target = f"target at most {most:g}: {'met' if value <= most else 'MISSED'}"
    elif least is not None:
        target = f"target at least {least:g}: {'met' if value >= least else 'MISSED'}"
    print(f"  {what:<34}{value:8.2f}     {target}", flush=True)
