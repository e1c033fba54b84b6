"""Finds the paths and class names that a user would write into a trainer's config."""

import json
import re
from pathlib import Path

SPLITS = ("train", "trainval", "val", "test", "default")  # the last is CVAT's


def voc_folder(root: Path) -> Path:
    return root / "VOC2007" if (root / "VOC2007").is_dir() else root


def split_lists(folder: Path) -> list[Path]:
    """Return the lists of the usual splits, or the missing train.txt for the loader to fail on."""
    lists = [folder / f"{split}.txt" for split in SPLITS]
    return [path for path in lists if path.exists()] or lists[:1]


def voc_classes(folder: Path) -> list[str]:
    if (folder / "label_list.txt").exists():
        lines = (folder / "label_list.txt").read_text("utf-8-sig", "replace").splitlines()
        return [line.strip() for line in lines if line.strip()]
    text = "".join(path.read_text("utf-8", "replace") for path in folder.glob("Annotations/*.xml"))
    return sorted(set(re.findall(r"<object>\s*<name>([^<]+)", text)))


def coco_splits(root: Path) -> list[tuple[Path, Path]]:
    """Return each annotation file with its folder of images."""
    splits = [(path, path.parent) for path in sorted(root.glob("*/_annotations.coco.json"))]
    for path in sorted(root.glob("annotations/instances_*.json")):
        split = path.stem.removeprefix("instances_")
        splits.append(
            (path, root / "images" / split if (root / "images").is_dir() else root / split)
        )
    return splits or [(root / "annotations/instances_train.json", root / "train")]


def coco_classes(path: Path) -> list[str]:
    try:
        return [category["name"] for category in json.loads(path.read_bytes())["categories"]]
    except (ValueError, LookupError, TypeError):
        # The loader must be the one that fails on this file.
        return ["cat", "dog"]
