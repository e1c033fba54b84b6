"""Fuzzes dsclean's own parsers and splicers. Run by hand, on Linux or macOS:

    pip install atheris
    python fuzz/run.py --seconds 180 --out FOLDER     all targets, two at a time
    python fuzz/run.py voc coco --seconds 180         some of them
    python fuzz/run.py voc --replay FILE              one saved input, with its traceback

The targets are in targets.py. FOLDER/TARGET/findings gets the smallest input for each kind of
failure. A run goes on after a failure, even one that kills the process, and then exits with 1.
Give the same FOLDER again to go on from its corpus. Turn each finding into a test in
tests/formats/test_fuzz_findings.py.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "sample_data"), str(ROOT / "tests")]

IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None
MOST_STARTS = 20  # of a target whose process dies again and again
ROW = "{:<18} {:>7} {:>9}  {}"


def fuzz(name, folder, seconds):
    """Return the seconds of fuzzing, the number of runs, and the names of the findings."""
    for part in ("corpus", "findings"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    spent, runs, progress = 0.0, 0, folder / "progress"
    for _ in range(MOST_STARTS):
        progress.write_text("0 0")
        with tempfile.TemporaryDirectory(dir=IN_MEMORY) as work, (folder / "log").open("a") as log:
            words = ROOT / "fuzz" / "engine.py", name, folder, work, str(seconds - spent)
            done = subprocess.run([sys.executable, *words], cwd=work, stdout=log, stderr=log)
        own_runs, own_seconds = progress.read_text().split()
        runs, spent = runs + int(own_runs), spent + float(own_seconds)
        if not done.returncode or not int(own_runs) or spent >= seconds:
            break
    found = sorted({file.stem for file in (folder / "findings").iterdir()})
    if done.returncode and spent < seconds:
        found.append(f"(it ended early; see {folder / 'log'})")
    return spent, runs, found


def replay(target, file):
    data = file.read_bytes()
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as work:
        list(target.prepare(Path(work)))
        target(data)


def main():
    from targets import TARGETS

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=180, help="for each target")
    parser.add_argument("--jobs", type=int, default=2, help="targets that run at the same time")
    parser.add_argument("--out", type=Path, help="the default is a new temporary folder")
    parser.add_argument("--replay", type=Path, help="run one saved input, and show its traceback")
    options = parser.parse_args()
    names = options.targets or list(TARGETS)
    if not set(names) <= set(TARGETS) or (options.replay and len(names) > 1):
        parser.error(f"name one of the targets: {', '.join(TARGETS)}")
    if options.replay:
        return replay(TARGETS[names[0]], options.replay)
    out = (options.out or Path(tempfile.mkdtemp(prefix="dsclean-fuzz-"))).resolve()
    print(out, ROW.format("Target", "Seconds", "Runs", "Findings"), sep="\n", flush=True)
    failed = False
    with ThreadPoolExecutor(options.jobs) as threads:
        results = threads.map(lambda name: fuzz(name, out / name, options.seconds), names)
        for name, (spent, runs, found) in zip(names, results, strict=True):
            listed = ", ".join(found) or "none"
            print(ROW.format(name, f"{spent:.0f}", f"{runs:,}", listed), flush=True)
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
