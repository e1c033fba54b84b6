"""Cleans the samples, so that two systems can be compared. As a script, it fills a folder."""

import json
import sys
from pathlib import Path

import dsclean
from dsclean.formats.registry import FORMATS

SAMPLES = Path(__file__).resolve().parents[2] / "sample_data"


def write_copy(name, folder):
    """Write the sample's copy and its findings, with a word in place of the copy's own path."""
    out = folder.resolve() / name
    report = dsclean.clean(SAMPLES / name, out, jobs=0, cache=False, max_quarantine=1)
    (out / "findings.json").write_bytes(json.dumps(report.to_dict()["findings"], indent=1).encode())
    for file in filter(Path.is_file, out.rglob("*")):
        file.write_bytes(file.read_bytes().replace(out.as_posix().encode(), b"COPY"))
    return out


if __name__ == "__main__":
    for name in FORMATS:
        write_copy(name, Path(sys.argv[1]))
