"""Ultralytics' data.yaml, and the args.yaml of a run, which names one."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal

from dsclean.model.trainer_config import Classes, ConfigSplit, DataPath, TrainerConfig, Value
from dsclean.storage import paths
from dsclean.trainers.configs.nodes import Entry
from dsclean.trainers.configs.yaml_syntax import parse_yaml

_TASKS = {"segment": "masks", "pose": "keypoints", "obb": "rotated"}
_MOST_CLASSES = 100_000
_ROLES: tuple[Literal["train", "val"], ...] = ("train", "val")


def read(path: str, root: Entry) -> TrainerConfig | None:
    keys = set(root.names())
    if "train" in keys and keys & {"names", "nc", "val", "path"}:
        return _read_data(path, root)
    return (
        _read_arguments(path, root)
        if "data" in keys and keys & {"task", "model", "epochs", "imgsz"}
        else None
    )


def _read_data(path: str, root: Entry) -> TrainerConfig:
    names, home = root["names"], os.path.dirname(path)
    count = root["nc"].whole()
    if isinstance(names.node.value, list | dict) and not count:
        count = names.at(len(names.node.value))
    shape = root["kpt_shape"].numbers()
    # A relative `path` starts from the working folder, or else from the folder of all datasets.
    above = [
        os.path.join(folder, "datasets") for folder in (os.getcwd(), os.path.dirname(os.getcwd()))
    ]
    return TrainerConfig(
        path,
        "ultralytics",
        format=root["train"].at("yolo"),
        splits=tuple(_splits(root, home)),
        bases=(os.getcwd(), *above, home) if root["path"] else (home,),
        classes=Classes((count,) if count else (), "ids", by_id=_names(names, count)),
        keypoints=(int(shape[0]), int(shape[1])) if len(shape) == 2 else None,
        task=root["kpt_shape"].at("keypoints") if root["kpt_shape"] else None,
    )


def _names(entry: Entry, count: Value[int] | None) -> Value[tuple[str, ...]] | None:
    is_map = bool(entry.names())
    items = [entry[str(n)] for n in range(len(entry.names()))] if is_map else entry.each()
    if items and all(items):
        return entry.at(tuple(str(item.node.value) for item in items))
    return count and entry.at(("",) * min(count.value, _MOST_CLASSES))


def _splits(root: Entry, home: str) -> Iterator[ConfigSplit]:
    folder = root["path"].text()
    for role in _ROLES:
        for own in filter(None, (entry.text() for entry in root[role].each())):
            whole = os.path.join(home, folder.value if folder else "", own.value)
            if own.value.startswith("../") and not os.path.exists(whole):
                own = own._replace(value=own.value[3:])  # as Ultralytics does for Roboflow's files
            yield ConfigSplit(role, DataPath(own, folder))


def _read_arguments(path: str, root: Entry) -> TrainerConfig:
    data = root["data"].text()
    config = TrainerConfig(path, "ultralytics", root["data"].at("yolo"))
    if data and (found := _find_data(path, data.value)):
        config = _read_data(found, Entry(parse_yaml(found), root.unchecked))
        config = config._replace(file=path, other_paths=(DataPath(data),))
    else:
        root["data"].skip("names no data.yaml that is on this machine")
    if root["single_cls"].flag(False):
        config = config._replace(classes=Classes())
    task: Value[str] | None = root["task"].text()
    if task:
        task = task._replace(value=_TASKS[task.value]) if task.value in _TASKS else None
    is_fixed = type(root["batch"].node.value) is int  # a fraction is a share of the GPU's memory
    return config._replace(
        task=task or config.task,
        batch_size=root["batch"].whole() if is_fixed else None,
        workers=root["workers"].whole(),
    )


def _find_data(path: str, written: str) -> str | None:
    if paths.suffix(written) not in (".yaml", ".yml"):
        return None
    folders = [os.getcwd(), *paths.ancestors(path.replace(os.sep, "/"))[:5]]
    options = (os.path.abspath(os.path.join(folder, written)) for folder in folders if folder)
    return next(filter(os.path.isfile, options), None)
