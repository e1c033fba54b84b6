"""Ultralytics' data.yaml and darknet's obj.data: what they name, and how a copy must spell it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean import limits, paths
from dsclean.formats.textfiles import read_text
from dsclean.formats.yolo.classes import Classes, make_classes, read_names_file
from dsclean.formats.yolo.places import find_place, leads_to_source
from dsclean.model import Edit, Fault, Severity
from dsclean.settings import Settings
from dsclean.storage import Tree
from dsclean.text import Decoded

CONFIG_BYTES = limits.MIB  # YAML is slow to parse; 1,200 class names take 30 KB
MOST_SOURCES = 10_000

_SETTING = re.compile(r"\s*(\w+)\s*=\s*(\S.*)")


class Source(NamedTuple):
    """A folder of images, or a list of them."""

    split: str
    written: str
    line: int
    found: str | None


class Splice(NamedTuple):
    start: int
    end: int
    text: str
    edit: Edit


@dataclass(slots=True)
class Config:
    path: str
    decoded: Decoded
    faults: list[Fault]
    parsed: bool = False
    downloads: bool = False  # as the configs that come with a trainer do
    base: str = ""  # the `path` key, as written
    sources: list[Source] = field(default_factory=list)
    classes: Classes | None = None
    keypoints: tuple[int, int] | None = None  # how many, and values for each
    splices: list[Splice] = field(default_factory=list)  # keep a copy's paths inside the copy

    @property
    def is_yaml(self) -> bool:
        return paths.suffix(self.path) != ".data"

    @property
    def places(self) -> list[str]:
        return [source.found for source in self.sources if source.found is not None]

    def respell(self, start: int, end: int, new: str, line: int) -> None:
        old = self.decoded.text[start:end].strip()
        action = "set-path" if new else "drop-path"
        edit = Edit(action, old=old, new=new or None, rule="path-absolute", line=line)
        if start < end and all(splice.start != start for splice in self.splices):
            self.splices.append(Splice(start, end, new, edit))

    def complain(self, message: str, line: int | None, *, fatal: bool = True) -> None:
        severity: Severity | None = None if fatal else "warning"
        self.faults.append(Fault(message, "label-map-invalid", line, self.path, severity=severity))


def read_config(tree: Tree, path: str, settings: Settings) -> Config:
    file = read_text(tree.store, path, settings, CONFIG_BYTES)
    config = Config(path, file.decoded, list(file.faults))
    if not file.readable:
        return config
    if config.is_yaml:
        from dsclean.formats.yolo.ultralytics import read_yaml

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
            config.sources.append(Source(key, written, number, found))
        elif found and tree.is_file(found):
            config.classes, faults = read_names_file(tree, found, settings)
            config.faults += faults
        else:
            config.complain(f"the names file {written} does not exist", number, fatal=False)
    if declared and config.classes is None:
        config.classes = make_classes(config.path, dict.fromkeys(range(declared[0]), ""))
    elif declared and config.classes and declared[0] != len(config.classes.names):
        names = f"{config.classes.labels.path} names {len(config.classes.names):,}"
        config.complain(f"classes is {declared[0]}, but {names}", declared[1], fatal=False)


def config_for(configs: list[Config], images: str) -> Config | None:
    """The config that governs a folder: one that names it, or else the nearest above it."""

    def rank(config: Config) -> tuple[bool, bool, int]:
        folder = paths.parent(config.path)
        above = paths.is_under(images, folder)
        named = any(paths.is_under(images, place) for place in config.places)
        return named or (above and bool(config.places)), above, len(folder) * above + named * 9999

    best = max(configs, key=rank, default=None)
    return best if best and any(rank(best)) else None
