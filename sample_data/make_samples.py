"""Draws the sample datasets again: python sample_data/make_samples.py [FORMAT ...]"""

import shutil
import sys
from importlib import import_module
from pathlib import Path

from dsclean.formats.registry import FORMATS

if __name__ == "__main__":
    for name in sys.argv[1:] or list(FORMATS):
        folder = Path(__file__).parent / name
        generator = import_module(f"generate.{name}")
        shutil.rmtree(folder, ignore_errors=True)
        generator.make(folder)
        size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        print(f"{name}: {size // 1024} KiB, {len(generator.PLANTED)} planted faults")
