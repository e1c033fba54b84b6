"""PaddleDetection's YAML: release 2 with `_BASE_`, and the 0.x layout with `_READER_`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

from dsclean.model.trainer_config import Classes, ConfigSplit, DataPath, TrainerConfig, Value
from dsclean.trainers.configs import stock_classes
from dsclean.trainers.configs.nodes import Entry, Node, base_path, merged
from dsclean.trainers.configs.yaml_syntax import parse_yaml

_BASE_KEYS = ("_BASE_", "_READER_")
_FORMATS = {
    "COCODataSet": "coco",
    "VOCDataSet": "voc",
    "WIDERFaceDataSet": "wider",
    "WIDERFaceValDataset": "wider",
}
_SAMPLERS = ("CropWithDataAchorSampling", "CropImageWithDataAchorSampling")


def read(path: str, own: Entry) -> TrainerConfig | None:
    if not {*_BASE_KEYS, "architecture", "TrainDataset", "TrainReader"} & set(own.names()):
        return None
    root = Entry(_with_bases(own.node, (path,)), own.unchecked)
    reader = root["TrainReader"]
    is_old = bool(reader["dataset"]) and not root["TrainDataset"]
    train = reader["dataset"] if is_old else root["TrainDataset"]
    val = root["EvalReader"]["dataset"] if is_old else root["EvalDataset"]
    format_name = _FORMATS.get(_type_of(train))
    if format_name is None:
        train.skip(f"is {_type_of(train) or 'not given'}, and not a dataset that dsclean knows")
        return TrainerConfig(path, "paddledet")
    splits = [_split("train", train, is_old)]
    if _FORMATS.get(_type_of(val)) == format_name:
        splits.append(_split("val", val, is_old))
    background = train["with_background"].flag(True) if is_old else False
    count = root["num_classes"].whole() if background is not None else None
    transforms = dict(_transforms(reader))
    sampler = next((transforms[name] for name in _SAMPLERS if name in transforms), None)
    is_repeated = (train["repeat"].number(1) or 0) != 1
    return TrainerConfig(
        path,
        "paddledet-blazeface" if format_name == "wider" else "paddledet",
        format=train.at(format_name),
        splits=tuple(splits),
        classes=Classes(
            (count,) if count else (),
            "names" if splits[0].names else "list",
            extra=int(bool(background)),
            skips_unnamed=False,
        ),
        task=_task(reader["inputs_def"]["fields"] if is_old else train["data_fields"], root),
        max_boxes=transforms["PadBox"]["num_max_boxes"].whole(50)
        if "PadBox" in transforms
        else None,
        batch_size=None if is_repeated else reader["batch_size"].whole(),
        drops_last_batch=bool(reader["drop_last"].flag(False)),
        workers=(reader if is_old else root)["worker_num"].whole(),
        rules={"crop-too-large": _crop_rule(sampler)},
        copes=("record-empty",) if train["allow_empty"].flag(False) else (),
    )


def _with_bases(own: Node, chain: tuple[str, ...]) -> Node:
    whole = None
    for key in _BASE_KEYS:
        for named in Entry(own, [])[key].each():
            path = base_path(named.node, chain)
            whole = merged(whole, _with_bases(parse_yaml(path), (*chain, path)))
    return merged(whole, own)


def _type_of(dataset: Entry) -> str:
    return dataset.node.tag or (name.value if (name := dataset["name"].text()) else "")


def _split(role: Literal["train", "val"], dataset: Entry, is_old: bool) -> ConfigSplit:
    folder = dataset["dataset_dir"].text()

    def path(key: str, default: str | None = None) -> DataPath | None:
        own = dataset[key].text(default)
        return DataPath(own, folder) if own else None

    split = ConfigSplit(role, path("anno_path"), path("image_dir", ""), needed=role == "train")
    if _type_of(dataset) != "VOCDataSet":
        return split
    if not is_old:
        key, has_list = "label_list", bool(dataset["label_list"])
    elif dataset["use_default_label"]:
        key, has_list = "use_default_label", not dataset["use_default_label"].flag(False)
    else:
        dataset["use_default_label"].skip("is not set, and its default depends on the release")
        return split
    if has_list:
        return split._replace(label_list=path("label_list", "label_list.txt"))
    return split._replace(names=dataset[key].at(stock_classes.VOC)._replace(is_default=True))


def _transforms(reader: Entry) -> Iterator[tuple[str, Entry]]:
    """Release 2 writes `- Name: {…}`, and 0.x writes `- !Name {…}`."""
    for step in [*reader["sample_transforms"].each(), *reader["batch_transforms"].each()]:
        if step.node.tag:
            yield step.node.tag, step
        else:
            yield from ((name, step[name]) for name in step.names())


def _task(fields: Entry, root: Entry) -> Value[str] | None:
    """Many configs load masks that their model does not use, so the model decides."""
    model = root["architecture"].text()
    if model and ("Mask" in model.value or model.value in ("SOLOv2", "QueryInst")):
        for field in fields.each():
            if field.node.value in ("gt_poly", "gt_mask", "gt_segm"):
                return field.at("masks")
    return None


def _crop_rule(sampler: Entry | None) -> dict[str, Any]:
    if sampler is None:
        return {"severity": "off"}
    anchors, other_share = sampler["das_anchor_scales"].numbers(), sampler["sampling_prob"].number()
    values = {
        "severity": "error",
        "target-size": sampler["target_size"].number(),
        "min-face": sampler["min_size"].number(),
        "smallest-anchor": min(anchors, default=None),
        "anchor-levels": len(anchors) or None,
        "sampler-share": None if other_share is None else 1 - other_share,
    }
    if other_share is not None and other_share >= 1:
        return {"severity": "off"}
    return {key: value for key, value in values.items() if value is not None}
