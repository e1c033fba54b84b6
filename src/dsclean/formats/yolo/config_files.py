"""Reads Ultralytics' data.yaml and darknet's obj.data, and finds the one that applies."""

from __future__ import annotations

import re

from dsclean import limits
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.foreign_paths import inside_dataset, leads_to_source
from dsclean.formats.shared.text_files import no_content_fault, read_text
from dsclean.formats.yolo.classes import make_classes, read_names_file
from dsclean.formats.yolo.config import Config, SplitSource
from dsclean.formats.yolo.config_paths import find_place
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.encodings import Decoded
from dsclean.text.patterns import pattern

CONFIG_BYTES = limits.MIB  # YAML is slow to parse; 1,200 class names take 30 KB

_SETTING = pattern(r"\s*(\w+)\s*=\s*(\S.*)")
_COMMENT = pattern(r"(?<!\S)#[^\r\n]*")


def read_config(tree: Tree, path: str, settings: Settings, *, find_quirks: bool = False) -> Config:
    """`find_quirks` may list the whole dataset, which a check of a few files must not do."""
    file = read_text(tree.store, path, settings, CONFIG_BYTES)
    config = Config(path, file.decoded, list(file.faults))
    if not file.readable:
        return config
    if damage := _damage(path, file.decoded.text):
        config.faults[:] = [damage]
    elif config.is_yaml:
        from dsclean.formats.yolo.data_yaml import read_yaml

        if _trainers_decode(file.decoded):
            config.faults.clear()
        read_yaml(tree, config, settings, find_quirks)
    else:
        _read_darknet(tree, config, file.lines, settings)
    return config


def _damage(path: str, text: str) -> Fault | None:
    if fault := no_content_fault(text.encode(), path):
        return fault
    if why := why_unusable(text):
        cause = Cause.FILE_BINARY if "\0" in text else Cause.WRONG_KIND_OF_FILE
        return Fault(f"the file {why}; export or copy it again", cause, path=path)
    return None


def _trainers_decode(decoded: Decoded) -> bool:
    """YAML allows a byte order mark. Trainers skip bytes that are not UTF-8, as in a comment."""
    if decoded.encoding.startswith("utf"):
        return decoded.encoding == "utf-8"
    return _COMMENT.sub("", decoded.text).isascii()


def _read_darknet(tree: Tree, config: Config, lines: list[str], settings: Settings) -> None:
    config.parsed, offset = True, 0
    config.needed = {"train": "train"}
    declared: tuple[int, int] | None = None
    for number, line in enumerate(lines, 1):
        start, offset = offset, offset + len(line)
        if not (setting := _SETTING.match(line.rstrip())):
            continue
        key, written = setting.groups()
        if key == "classes" and re.fullmatch(r"\d{1,5}", written):
            declared = int(written), number
        span = start + setting.start(2), start + setting.end(2)
        if key == "backup" and paths.is_absolute(written):
            weights = inside_dataset(tree, "", written)
            if weights is not None and tree.is_folder(weights):
                config.point_at_copy(*span, number, weights)
        if key not in ("train", "valid", "test", "names"):
            continue
        found = find_place(tree, paths.parent(config.path), "", written)
        if found and leads_to_source(tree, written, found):
            config.point_at_copy(*span, number, found)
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
    """Return the config for a folder: one that names it, or else the nearest above it."""

    def rank(config: Config) -> tuple[bool, bool, int]:
        folder = paths.parent(config.path)
        above = paths.is_under(images, folder)
        named = any(paths.is_under(images, place) for place in config.places)
        return named or (above and bool(config.places)), above, len(folder) * above + named * 9999

    best = max(configs, key=rank, default=None)
    return best if best and any(rank(best)) else None
