"""Scans the VOC sample, cleans it, and scans the copy, as a user would."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Each command with the exit code that it should give: the sample has errors, and the copy none.
STEPS = [
    ("scan sample_data/voc", 1),
    ("clean sample_data/voc --out build/demo/voc-clean --html build/demo/report.html", 0),
    ("scan build/demo/voc-clean", 0),
]

if __name__ == "__main__":
    shutil.rmtree(ROOT / "build" / "demo", ignore_errors=True)
    (ROOT / "build" / "demo").mkdir(parents=True)
    for words, expected in STEPS:
        print(f"\n$ dsclean {words}", flush=True)
        code = subprocess.call([sys.executable, "-m", "dsclean", *words.split()], cwd=ROOT)
        if code != expected:
            sys.exit(f"that should have exited with {expected}, not {code}")
