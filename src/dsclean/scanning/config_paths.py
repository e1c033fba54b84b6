"""Follows the paths of a trainer's config on this machine, to find its dataset without a PATH."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator

from dsclean.errors import UsageError
from dsclean.formats.registry import candidates
from dsclean.formats.shared.find_root import above_split, common_folder
from dsclean.model.trainer_config import DataPath, TrainerConfig
from dsclean.storage import LocalStore, Tree, paths

_MOST_LEVELS = 3  # a root that is further above the annotations would hold much else


def start_folder(config: TrainerConfig) -> str | None:
    """Return the folder that relative paths start from, or None if they lead to no data.

    A trainer starts from its working folder, which is mostly this one or one above the config.
    """
    above = [f or "/" for f in paths.ancestors(config.file.replace(os.sep, "/"))]
    options = config.bases or (os.getcwd(), *above)
    named = [p for split in config.splits for p in (split.annotations, split.label_list) if p]
    best = max(options, key=lambda folder: sum(bool(follow(path, folder)) for path in named))
    return best if any(follow(path, best) for path in named) else None


def follow(path: DataPath, start: str) -> list[str]:
    """Return the files or the folder that the path leads to. It may be a pattern."""
    written = os.path.expanduser(path.written)
    if os.path.exists(whole := os.path.join(start, written)):
        return [os.path.abspath(whole)]
    found = sorted(glob.glob(written, root_dir=start))
    return [os.path.abspath(os.path.join(start, name)) for name in found]


def dataset_of(config: TrainerConfig) -> str:
    """Return the smallest folder that holds the config's data."""
    start = start_folder(config)
    places = list(_places(config, start)) if start else []
    if not places:
        # A data.yaml may lie in its dataset, and have the paths of another machine.
        names = config.classes.by_id
        if names and (home := _located(config, names.file)):
            return os.path.normpath(home)
        raise UsageError(_why_no_data(config))
    root = first = places[0]
    for place in places:
        wider = common_folder(root, place)
        if wider.count("/") > 1 and first.count("/") - wider.count("/") <= _MOST_LEVELS:
            root = wider
    return os.path.normpath(root)


def _places(config: TrainerConfig, start: str) -> Iterator[str]:
    """Yield folders with forward slashes, those of the annotations first."""
    for split in config.splits:
        for found in follow(split.annotations, start)[:1] if split.annotations else ():
            place = found.replace(os.sep, "/")
            if os.path.isdir(found):  # of YOLO images, whose labels are beside `images`
                head, images, _ = f"{place}/".rpartition("/images/")
                yield above_split(head if images else place)
            else:
                yield _located(config, found) or paths.parent(place)
    for split in config.splits:
        for found in follow(split.images, start) if split.images else ():
            yield found.replace(os.sep, "/")


def _located(config: TrainerConfig, file: str) -> str | None:
    top, path = LocalStore(file).from_top()
    formats = candidates(config.format.value if config.format else None).values()
    found = next(filter(None, (known.locate(Tree(top), path) for known in formats)), None)
    return top.at(found.root).root.replace(os.sep, "/") if found else None


def _why_no_data(config: TrainerConfig) -> str:
    path = next((split.annotations for split in config.splits if split.annotations), None)
    if path is None:
        because = f", because {config.unchecked[0]}" if config.unchecked else ""
        return f"{config.file} gives no path to its data{because}; give the dataset as PATH"
    own = path.own
    place = f"{own.file}:{own.line}" if own.line else own.file
    return (
        f"{place}: {own.key} leads to {path.written}, which does not exist here; correct it, run "
        "dsclean in the trainer's folder, or give the dataset as PATH"
    )
