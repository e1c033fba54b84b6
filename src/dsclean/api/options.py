"""The arguments that the public functions share."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from dsclean.config.load import load_settings
from dsclean.errors import UsageError
from dsclean.model.settings import Settings
from dsclean.scanning.config_paths import dataset_of
from dsclean.storage import plain_location

Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keywords that mirror the settings; docs/settings.md explains each."""

    config: Path | None
    format: str | None
    image_root: Path | None
    labels: Path | None
    split: str | None
    exclude: Iterable[str] | None
    images: Literal["full", "header", "none"] | None
    encoding: str | None
    trainer: Path | None
    host_memory: str | int | None
    gpu_memory: str | int | None
    error: Iterable[str] | None
    ignore: Iterable[str] | None
    strict: bool | None
    baseline: Path | None
    decisions: Path | None
    max_quarantine: float | None
    convert_images: bool | None
    link: bool | None
    jobs: int | None
    cache: bool | None
    scheduler: str | None
    rules: Mapping[str, Mapping[str, Any]] | None
    exempt: Iterable[Mapping[str, Iterable[str]]] | None
    rename: Mapping[str, str] | None
    drop_labels: Iterable[str] | None
    shift_class_ids: int | None
    tfrecord_features: Mapping[str, str] | None
    tfrecord_box_order: Literal["xyxy", "yxyx"] | None


def find_dataset(path: Path | None, options: Mapping[str, Any]) -> tuple[str, Settings]:
    """Return the location and its settings. With no path, the trainer's config gives it."""
    if path is None:
        config = load_settings(os.getcwd(), options).trainer_config
        if config is None:
            raise UsageError("give the dataset's PATH, or the trainer's own config with --trainer")
        path, options = dataset_of(config), {**options, "trainer": config.file}
    location = as_location(path)
    return location, load_settings(location, options)


def as_location(path: Path) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"expected a path, as str or os.PathLike, not {type(path).__name__}")
    location = plain_location(os.fsdecode(path))
    if "\0" in location:
        raise UsageError(f"{location!r} is not a path: it holds a NUL character")
    return location
