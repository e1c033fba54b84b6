"""Real datasets: each must load after `clean --trainer`, and before it if it has no error."""

import os
import shutil
from pathlib import Path

from judges import product
from judges.loaders import Loader
from judges.runner import Runner
from judges.trial import Tally, load, load_copy

# A set suits a loader if it has one of these files. The key is the loader's name or its layout.
NEEDS = {
    "mmdetection/voc": ["ImageSets/Main/train.txt", "ImageSets/Main/default.txt"],
    "voc": ["ImageSets/Main/train.txt"],
    "voc-pairs": ["train.txt"],
    "coco": ["annotations/instances_*.json", "*/_annotations.coco.json"],
    "yolo": ["data.yaml"],
    "wider": ["WIDER_train/images/*/*.jpg"],
    "mot": ["train/*/seqinfo.ini"],
}


def sets_for(loader: Loader) -> list[Path]:
    if not (corpus := os.environ.get("DSCLEAN_CORPUS")):
        return []
    patterns = NEEDS.get(loader.name, NEEDS[loader.layout])
    return [
        folder
        for folder in sorted(Path(corpus).glob(f"{loader.format}/*"))
        if any(any(folder.glob(pattern)) for pattern in patterns)
    ]


def judge_set(
    dataset: Path, name: str, trainer: str, runner: Runner, folder: Path, tally: Tally
) -> None:
    # A path in the copy could still lead to the source, and some loaders write where they read.
    source = folder / "source"
    shutil.copytree(dataset, source, copy_function=shutil.copyfile)
    for path in [source, *source.rglob("*/")]:
        path.chmod(0o755)
    options = {} if any(source.rglob("*.jpg")) else {"images": "none"}
    tally.counts["real sets"] += 1
    report = product.clean(source, folder / "copy", trainer, **options)
    if isinstance(report, str):
        tally.fail(name, f"REAL SET: clean refused: {report}")
        return
    if not report.errors and "stopped" in (before := load(runner, source)):
        stop = before["last_line"]
        tally.fail(name, f"MISSED STOP: the loader stopped with {stop}; scan gave no error")
    answer = load_copy(runner, folder / "copy", source)
    kept = report.records - len(report.quarantined)
    if "stopped" in answer:
        tally.fail(name, f"REAL SET: on the copy the loader stopped with {answer['last_line']}")
    elif not any(image["boxes"] for image in answer["images"]):
        tally.fail(name, f"REAL SET: the loader saw no box in the copy's {kept} records")
    else:
        tally.counts["real sets loaded"] += 1
