import argparse
import compileall
import os
import platform
import shutil
import tempfile
import time
from pathlib import Path

import dsclean
from benchmarks import cases, look_alikes
from benchmarks.against import against

CASES = {
    **cases.CASES,
    "alike": look_alikes.alike,
    "search": look_alikes.search,
    "against": against,
}

parser = argparse.ArgumentParser(prog="make bench", description="Prints medians and ratios.")
parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default: all")
parser.add_argument("--voc", type=Path, help="a VOC folder to repeat, in place of drawn data")
parser.add_argument("--alike", type=Path, help="a VOC folder with look-alikes, for the alike case")
parser.add_argument("--against", type=Path, help="the src folder of another version to compare")
parser.add_argument("--photos", type=Path, help="a folder of JPEG photos, in place of drawn ones")
parser.add_argument(
    "--wider", type=Path, help="a WIDER FACE annotation file, in place of a made one"
)
parser.add_argument(
    "--records",
    type=int,
    default=1_000_000,
    help="for the search and scale cases; scale needs 8 KiB of disk for each",
)
parser.add_argument("--rounds", type=int, default=3, help="the fewest runs of each command")
parser.add_argument("--seconds", type=float, default=20, help="repeat quick commands for so long")
parser.add_argument("--work", type=Path, help="keep the made data here, and use it again")
options = parser.parse_args()
if unknown := set(options.cases) - set(CASES):
    parser.error(f"no case {min(unknown)}")

# An installed package has its bytecode, and so do the yardsticks' libraries.
compileall.compile_dir(Path(dsclean.__file__).parent, quiet=1)

with tempfile.TemporaryDirectory() as scratch:
    options.work = (options.work or Path(scratch)).resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(options.work / "out", ignore_errors=True)  # left by a run that was killed
    os.environ["DSCLEAN_CACHE_DIR"] = os.path.join(scratch, "cache")
    print(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python "
        f"{platform.python_version()}"
    )
    for name in options.cases or CASES:
        print(f"\n{name}: {CASES[name].__doc__}", flush=True)
        start = time.monotonic()
        CASES[name](options)
        print(f"  (this case took {time.monotonic() - start:.0f} s)")
