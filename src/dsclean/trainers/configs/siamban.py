"""The config.yaml of SiamBAN and pysot, on top of the defaults in their core/config.py."""

from __future__ import annotations

from dsclean.model.trainer_config import ConfigSplit, DataPath, TrainerConfig
from dsclean.trainers.configs.nodes import Entry

# The folder under training_dataset, and the index, of each dataset that the code defines.
_PYSOT = {
    "VID": ("vid", "train.json"),
    "COCO": ("coco", "train2017.json"),
    "DET": ("det", "train.json"),
    "YOUTUBEBB": ("yt_bb", "train.json"),
}
_SIAMBAN = {**_PYSOT, "GOT10K": ("got_10k", "train.json"), "LASOT": ("lasot", "train.json")}


def read(path: str, root: Entry) -> TrainerConfig | None:
    dataset = root["DATASET"]
    if not (root["META_ARC"] or dataset["NAMES"]):
        return None
    is_pysot = bool(root["RPN"] or root["ANCHOR"]) and not root["BAN"]
    stock = _PYSOT if is_pysot else _SIAMBAN
    splits, undefined = [], []
    for name, place in _names(dataset["NAMES"], list(stock)):
        folder, index = stock.get(name, ("", ""))
        own = dataset[name]
        crops = own["ROOT"].text(folder and f"training_dataset/{folder}/crop511")
        annotations = own["ANNO"].text(folder and f"training_dataset/{folder}/{index}")
        if crops and annotations and crops.value and annotations.value:
            splits.append(ConfigSplit("train", DataPath(annotations), DataPath(crops)))
        elif crops and annotations:
            undefined.append(place.at(name))
    return TrainerConfig(
        path,
        "siamban",
        format=dataset["NAMES"].at("siamban"),
        splits=tuple(splits),
        workers=root["TRAIN"]["NUM_WORKERS"].whole(),
        undefined=tuple(undefined),
    )


def _names(entry: Entry, stock: list[str]) -> list[tuple[str, Entry]]:
    if not entry:
        return [(name, entry) for name in stock]
    if isinstance(entry.node.value, str):  # yacs reads ('VID', 'COCO') as Python does
        words = (word.strip("()[]'\" ") for word in entry.node.value.split(","))
        return [(word, entry) for word in words if word]
    return [(name.value, item) for item in entry.each() if (name := item.text())]
