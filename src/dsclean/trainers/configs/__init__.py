"""Readers of trainers' own configs. Each gives a `TrainerConfig`, and none runs the config."""

from __future__ import annotations

from collections.abc import Callable

from dsclean.errors import UsageError
from dsclean.model.trainer_config import TrainerConfig
from dsclean.storage import paths
from dsclean.trainers.configs import (
    darknet,
    mmdetection,
    paddledet,
    siamban,
    tensorflow,
    ultralytics,
)
from dsclean.trainers.configs.nodes import Entry, Node, read_text
from dsclean.trainers.configs.proto_syntax import parse_proto
from dsclean.trainers.configs.python_syntax import parse_python
from dsclean.trainers.configs.yaml_syntax import parse_yaml

Reader = Callable[[str, Entry], TrainerConfig | None]  # None if the config is another trainer's

_YAML = parse_yaml, (paddledet.read, siamban.read, ultralytics.read)
_PROTO = parse_proto, (tensorflow.read,)
_DARKNET = darknet.parse, (darknet.read,)
_KINDS: dict[str, tuple[Callable[[str], Node], tuple[Reader, ...]]] = {
    ".yml": _YAML,
    ".yaml": _YAML,
    ".py": (parse_python, (mmdetection.read,)),
    ".config": _PROTO,
    ".pbtxt": _PROTO,
    ".data": _DARKNET,
    ".cfg": _DARKNET,
}


def read_trainer_config(path: str) -> TrainerConfig:
    if kind := _KINDS.get(paths.suffix(path)):
        parse, readers = kind
        try:
            root = Entry(parse(path), [])
            config = next(filter(None, (read(path, root) for read in readers)), None)
        except RecursionError:
            raise UsageError(f"{path} is nested too deeply to be a trainer's config") from None
        if not config and not read_text(path).strip():
            raise UsageError(f"{path} is empty; give the config that you train with")
        if config:
            return config._replace(unchecked=tuple(dict.fromkeys(root.unchecked)))
    raise UsageError(
        f"{path} is not a training config that dsclean knows; give one of PaddleDetection (.yml), "
        "MMDetection (.py), TensorFlow (.config), SiamBAN, pysot or Ultralytics (.yaml) or darknet "
        "(.data, .cfg), or a name from dsclean trainers"
    )
