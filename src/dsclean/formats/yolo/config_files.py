"""Reads Ultralytics' data.yaml and darknet's obj.data, and finds the one that applies."""

from __future__ import annotations

import re

from dsclean import limits
from dsclean.formats.shared.foreign_paths import leads_to_source
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.yolo.classes import make_classes, read_names_file
from dsclean.formats.yolo.config import Config, SplitSource
from dsclean.formats.yolo.config_paths import find_place
from dsclean.model.causes import Cause
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths

CONFIG_BYTES = limits.MIB  # YAML is slow to parse; 1,200 class names take 30 KB

_SETTING = re.compile(r"\s*(\w+)\s*=\s*(\S.*)")


def read_config(tree: Tree, path: str, settings: Settings) -> Config:
    file = read_text(tree.store, path, settings, CONFIG_BYTES)
    config = Config(path, file.decoded, list(file.faults))
    if not file.readable:
        return config
    if config.is_yaml:
        from dsclean.formats.yolo.data_yaml import read_yaml

        if file.decoded.encoding == "utf-8":  # YAML allows a byte order mark
            config.faults.clear()
        read_yaml(tree, config)
    else:
        _read_darknet(tree, config, file.lines, settings)
    return config


def _read_darknet(tree: Tree, config: Config, lines: list[str], settings: Settings) -> None:
    config.parsed, offset = True, 0
    declared: tuple[int, int] | None = None
    for number, line in enumerate(lines, 1):
        start, offset = offset, offset + len(line)
        if not (setting := _SETTING.match(line.rstrip())):
            continue
        key, written = setting.groups()
        if key == "classes" and re.fullmatch(r"\d{1,5}", written):
            declared = int(written), number
        if key not in ("train", "valid", "test", "names"):
            continue
        found = find_place(tree, paths.parent(config.path), "", written)
        if found and leads_to_source(tree, written, found):
            # Darknet opens paths from where it runs, which for the copy is its root.
            config.respell(start + setting.start(2), start + setting.end(2), found, number)
        if key != "names":
            config.sources.append(SplitSource(key, written, number, found))
        elif found and tree.is_file(found):
            config.classes, faults = read_names_file(tree, found, settings)
            config.faults += faults
        else:
            config.complain(
                f"the names file {written} does not exist", Cause.NAMES_FILE_ABSENT, number
            )
    if declared and config.classes is None:
        config.classes = make_classes(config.path, dict.fromkeys(range(declared[0]), ""))
    elif declared and config.classes and declared[0] != len(config.classes.names):
        names = f"{config.classes.labels.path} names {len(config.classes.names):,}"
        config.complain(
            f"classes is {declared[0]}, but {names}", Cause.DARKNET_CLASS_COUNT, declared[1]
        )


def config_for(configs: list[Config], images: str) -> Config | None:
    """The config that governs a folder: one that names it, or else the nearest above it."""

    def rank(config: Config) -> tuple[bool, bool, int]:
        folder = paths.parent(config.path)
        above = paths.is_under(images, folder)
        named = any(paths.is_under(images, place) for place in config.places)
        return named or (above and bool(config.places)), above, len(folder) * above + named * 9999

    best = max(configs, key=rank, default=None)
    return best if best and any(rank(best)) else None
