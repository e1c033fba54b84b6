"""MMDetection's Python configs: release 3 with its data loaders, and 1 and 2 with `data`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from dsclean.model.trainer_config import Classes, ConfigSplit, DataPath, TrainerConfig, Value
from dsclean.storage import paths
from dsclean.trainers.configs import stock_classes
from dsclean.trainers.configs.nodes import Entry

_DATASETS = {
    "CocoDataset": ("coco", stock_classes.COCO),
    "VOCDataset": ("voc", stock_classes.VOC),
    "XMLDataset": ("voc", None),
}
_WRAPPERS = ("RepeatDataset", "ClassBalancedDataset", "MultiImageMixDataset", "ConcatDataset")
# These heads count something else than the classes of the boxes.
_OTHER_HEADS = ("rpn_head", "semantic_head", "panoptic", "track_head", "reid", "backbone")
_MOST_WRAPPERS = 8


def read(path: str, root: Entry) -> TrainerConfig | None:
    if not ({"model", "train_dataloader", "data"} & set(root.names()) or root.node.is_open):
        return None
    is_old = bool(root["data"]["train"]) and not root["train_dataloader"]
    loader = root["data"] if is_old else root["train_dataloader"]
    top = loader["train" if is_old else "dataset"]
    train = list(_datasets(top))
    val = list(_datasets(loader["val"] if is_old else root["val_dataloader"]["dataset"]))
    if not train and not top.is_unknown:
        top.skip("is not given")
    splits = [split for own in train for split in _splits("train", own, is_old)]
    splits += [split for own in val for split in _splits("val", own, is_old)]
    formats = {_DATASETS.get(_type_of(own), ("", None))[0] for own in train}
    is_first_release = bool(loader["imgs_per_gpu"])
    evaluated = (own["ann_file"] for own in root["val_evaluator"].each() if own["ann_file"])
    is_repeated = any(own["times"] or own["oversample_thr"] for own in top.walk())
    steps = [own for own in top.walk() if own["type"]]
    counts = tuple(_class_counts(root["model"]))
    if not counts:
        root["model"].skip("has no num_classes that can be compared with the data")
    return TrainerConfig(
        path,
        "mmdetection",
        format=train[0]["type"].at(min(formats)) if len(formats) == 1 and all(formats) else None,
        splits=tuple(splits),
        other_paths=tuple(DataPath(own) for entry in evaluated if (own := entry.text())),
        classes=Classes(
            counts,
            "names",
            extra=int(is_first_release),
            must_be_exact=any(
                _type_of(hook) == "NumClassCheckHook" for hook in root["custom_hooks"].each()
            ),
        ),
        task=next(
            (s["with_mask"].at("masks") for s in steps if _loads_masks(s)),
            None,
        ),
        batch_size=None if is_repeated else _first(loader, "batch_size", "samples_per_gpu"),
        drops_last_batch=any(
            own["drop_last"].node.value is True for own in (loader, loader["batch_sampler"])
        ),
        workers=_first(loader, "num_workers", "workers_per_gpu"),
        rules={"match-too-large": _match_rule(root, steps)},
        filters=_filters(train[0], is_old) if train else {},
        copes=("record-empty",) if train and _keeps_empty(train[0], is_old) else (),
    )


def _type_of(table: Entry) -> str:
    """Return the name of the class without its scope, as in mmdet.CocoDataset."""
    name = table["type"].node.value
    return name.rpartition(".")[2] if isinstance(name, str) else ""


def _first(table: Entry, *keys: str) -> Value[int] | None:
    return next((table[key].whole() for key in keys if not table[key].is_absent), None)


def _loads_masks(step: Entry) -> bool:
    return _type_of(step) == "LoadAnnotations" and bool(step["with_mask"].flag(False))


def _datasets(entry: Entry, depth: int = 0) -> Iterator[Entry]:
    """Yield the datasets inside any wrappers."""
    for own in entry.each():
        inner = own["datasets"] if own["datasets"] else own["dataset"]
        is_wrapper = _type_of(own) in _WRAPPERS or (inner and not own["ann_file"])
        if is_wrapper and depth < _MOST_WRAPPERS:
            yield from _datasets(inner, depth + 1)
        else:
            yield own


def _splits(role: Literal["train", "val"], dataset: Entry, is_old: bool) -> Iterator[ConfigSplit]:
    kind = _type_of(dataset)
    folder = dataset["data_root"].text()
    prefix = dataset["img_prefix"]
    if not is_old:
        prefix = dataset["data_prefix"]["img" if kind in ("CocoDataset", "") else "sub_data_root"]
    is_known = kind in _DATASETS or not kind  # with no type, the base is not on this machine
    if not is_known:
        dataset["type"].skip(f"is {kind}, whose code decides the classes and the image folder")
    names = _names(dataset, is_old, kind) if is_known else None
    files, prefixes = dataset["ann_file"].each(), prefix.each()
    for at, file in enumerate(files):
        own = file.text()
        images = prefixes[min(at, len(prefixes) - 1)].text() if prefixes else None
        if (
            dataset["data_root"].is_unknown
            or not own
            or paths.suffix(own.value) not in (".json", ".txt")
        ):
            yield ConfigSplit(role, None, names=names)
            continue
        known_images = DataPath(images, folder) if images and is_known else None
        yield ConfigSplit(role, DataPath(own, folder), known_images, names=names)


def _names(dataset: Entry, is_old: bool, kind: str) -> Value[tuple[str, ...]] | None:
    entry = dataset["classes"] if is_old else dataset["metainfo"]["classes"]
    if isinstance(entry.node.value, str):
        entry.skip("is one text and not a list, so it may name a file; write ('a',) for one class")
        return None
    if entry or entry.is_unknown:
        return entry.texts()
    stock = _DATASETS[kind][1] if kind else None
    return entry.at(stock)._replace(is_default=True) if stock else None


def _class_counts(model: Entry) -> Iterator[Value[int]]:
    if model["language_model"]:
        return  # it predicts words, so its count is not that of the classes
    for table in model.walk():
        is_other = any(name in table.key for name in _OTHER_HEADS) or "RPN" in _type_of(table)
        if (
            "num_classes" in table.names()
            and not is_other
            and table["class_agnostic"].node.value is not True
        ):
            yield from filter(None, [table["num_classes"].whole()])


def _keeps_empty(dataset: Entry, is_old: bool) -> bool:
    table = dataset if is_old else dataset["filter_cfg"]
    return table["filter_empty_gt"].flag(is_old) is False


def _filters(dataset: Entry, is_old: bool) -> dict[str, float]:
    if is_old:  # there the limit on images is fixed, and min_size is that of VOC's boxes
        values = {"min_box_side": dataset["min_size"].number(0)}
    else:
        table = dataset["filter_cfg"]
        values = {
            "min_image_side": table["min_size"].number(0),
            "min_box_side": table["bbox_min_size"].number(0),
        }
    if _DATASETS.get(_type_of(dataset), ("",))[0] != "voc":
        del values["min_box_side"]
    return {key: value for key, value in values.items() if value is not None}


def _match_rule(root: Entry, steps: list[Entry]) -> dict[str, Any]:
    """The memory model is that of MaxIoUAssigner on the GPU, with anchors on a grid."""
    model = root["model"]
    has_rpn = bool(model["rpn_head"])
    head = model["rpn_head" if has_rpn else "bbox_head"]
    training = model["train_cfg"] if model["train_cfg"] else root["train_cfg"]
    assigner = (training["rpn"] if has_rpn else training)["assigner"]
    anchors = head["anchor_generator"]
    if (
        _type_of(assigner) != "MaxIoUAssigner"
        or _type_of(anchors) != "AnchorGenerator"
        or (assigner["gpu_assign_thr"].number(-1) or 0) > 0
    ):
        return {"severity": "off"}
    strides, ratios = anchors["strides"].numbers(), anchors["ratios"].numbers()
    scales = len(anchors["scales"].numbers()) or int(anchors["scales_per_octave"].number() or 0)
    sizes = [size for step in steps for size in _sizes(step)]
    if not (strides and ratios and 0 < scales < 100 and sizes):
        anchors.skip(
            "gives no memory estimate, because the anchors or the input size are not known"
        )
        return {"severity": "off"}
    short_side, long_side = max(sizes)
    divisors = [model["data_preprocessor"]["pad_size_divisor"], *(s["size_divisor"] for s in steps)]
    return {
        "short-side": short_side,
        "long-side": long_side,
        "pad-to": next((own.number() for own in divisors if own), None) or 1,
        "strides": strides,
        "ratios": ratios * scales,
    }


def _sizes(step: Entry) -> Iterator[tuple[float, float]]:
    """Yield the short and the long side of each size that a step resizes to."""
    if "Resize" in _type_of(step):
        for key in ("scale", "scales", "img_scale"):
            for pair in step[key].walk():
                items = pair.each()
                is_pair = len(items) == 2 and all(type(own.node.value) is int for own in items)
                if is_pair and (sides := pair.numbers()):
                    yield min(sides), max(sides)
