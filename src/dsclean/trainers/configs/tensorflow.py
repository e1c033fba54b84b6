"""The pipeline.config of TensorFlow's Object Detection API."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from dsclean.model.trainer_config import Classes, ConfigSplit, DataPath, TrainerConfig, Value
from dsclean.trainers.configs.nodes import Entry

_MAX_BOXES = 100  # the input reader's default


def read(path: str, root: Entry) -> TrainerConfig | None:
    if not (root["model"] or root["train_input_reader"]):
        return None
    reader, training = root["train_input_reader"], root["train_config"]
    counts = (root["model"][name]["num_classes"].whole() for name in root["model"].names())
    splits = list(_splits("train", reader))
    splits += [split for own in root["eval_input_reader"].each() for split in _splits("val", own)]
    if not splits:
        reader.skip("names no TFRecord file")
    # Older releases have the cap in train_config.
    holder = training if training["max_number_of_boxes"] else reader
    cap = reader["max_number_of_boxes"] or holder["max_number_of_boxes"]
    return TrainerConfig(
        path,
        "tf-object-detection",
        format=reader["tf_record_input_reader"].at("tfrecord"),
        splits=tuple(splits) or (ConfigSplit("train", None),),
        classes=Classes(tuple(filter(None, counts)), "ids", extra=-1),
        task=_task(root["model"], reader),
        max_boxes=cap.whole(_MAX_BOXES),
        batch_size=training["batch_size"].whole(),
    )


def _splits(role: Literal["train", "val"], reader: Entry) -> Iterator[ConfigSplit]:
    label_map = reader["label_map_path"].text()
    labels = DataPath(label_map) if label_map and label_map.value else None
    for entry in reader["tf_record_input_reader"]["input_path"].each():
        if own := entry.text():
            pattern = own._replace(value=re.sub(r"@\d+$", "-*-of-*", own.value))
            yield ConfigSplit(role, DataPath(pattern), label_list=labels, needed=role == "train")


def _task(model: Entry, reader: Entry) -> Value[str] | None:
    for table in model.walk():
        if table["predict_instance_masks"].flag(False):
            return table["predict_instance_masks"].at("masks")
    return reader["num_keypoints"].at("keypoints") if reader["num_keypoints"].number() else None
