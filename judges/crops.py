"""`dsclean trial` on PaddleDetection's own sampler must name the image behind a giant crop."""

import json
import os
import subprocess
import sys
from pathlib import Path

from PIL import Image

from judges import environments
from judges.runner import CHECKOUT, Runner
from judges.trial import Tally

# The sampler's square is up to 80 times as wide as the face.
FACE_SIDES = {"small.jpg": 12, "large.jpg": 700, "tiny.jpg": 10}


def write_set(folder: Path) -> None:
    images, split = folder / "WIDER_train/images/0--Event", folder / "wider_face_split"
    images.mkdir(parents=True)
    split.mkdir()
    rows = []
    for name, side in FACE_SIDES.items():
        Image.new("RGB", (1024, 768)).save(images / name)
        rows.append(f"0--Event/{name}\n1\n30 30 {side} {side} 0 0 0 0 0 0 \n")
    (split / "wider_face_train_bbx_gt.txt").write_text("".join(rows))


def judge_trial(
    environment: str, name: str, trainer: str | None, runner: Runner, folder: Path, tally: Tally
) -> None:
    write_set(folder)
    packages = environments.python_of(environment).parent.parent.glob("lib/*/site-packages")
    search_path = [str(CHECKOUT / "src"), *map(str, packages)]
    target = f"{CHECKOUT}/judges/runners/blazeface.py:make_dataset"
    options = ["--host-memory", "256M", "--jobs", "1", "--output-format", "json"]
    done = subprocess.run(
        [sys.executable, "-m", "dsclean", "trial", target, *options],
        capture_output=True,
        text=True,
        cwd=folder,
        env={
            **os.environ,
            "PYTHONPATH": os.pathsep.join(search_path),
            "HOME": str(folder),
            "JUDGES_DATASET": str(folder),
        },
    )
    if done.returncode != 1:
        tally.fail(name, f"TRIAL: exit code {done.returncode}, not 1: {done.stderr}")
        return
    found = [
        (finding["cause"], [Path(file).name for file in finding["files"]])
        for finding in json.loads(done.stdout)["findings"]
    ]
    if found != [("sample-out-of-memory", ["large.jpg"])]:
        tally.fail(name, f"TRIAL: expected large.jpg to run out of memory, and found {found}")
