"""`dsclean.scan` and `dsclean.clean`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from dsclean.config import load_settings
from dsclean.engine.scan import Scan, scan_location
from dsclean.engine.source import Source
from dsclean.errors import UsageError
from dsclean.report import Report

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keywords that mirror the settings; docs/settings.md explains each."""

    config: Path | None
    format: str | None
    image_root: Path | None
    labels: Path | None
    split: str | None
    images: Literal["full", "header", "none"] | None
    encoding: str | None
    trainer: Path | None
    host_memory: str | int | None
    gpu_memory: str | int | None
    error: Iterable[str] | None
    ignore: Iterable[str] | None
    strict: bool | None
    baseline: Path | None
    max_quarantine: float | None
    link: bool | None
    jobs: int | None
    cache: bool | None
    scheduler: str | None
    rules: Mapping[str, Mapping[str, Any]] | None
    exempt: Iterable[Mapping[str, Iterable[str]]] | None
    rename: Mapping[str, str] | None
    tfrecord_features: Mapping[str, str] | None
    tfrecord_box_order: Literal["xyxy", "yxyx"] | None


def scan(
    path: Path,
    *,
    quarantine: Path | None = None,
    html: Path | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Checks every record of the dataset at `path`, and writes nothing unless asked.

    `quarantine` and `html` name files for the quarantine list and the picture report. Bad data
    never raises: see `Report.ok` and `Report.raise_for_errors`.
    """
    location = as_location(path)
    with scan_location(
        location,
        load_settings(location, options),
        executor=executor,
        progress=progress,
        before_reading=lambda source: _require_writable(source, quarantine, html),
    ) as result:
        _write_extras(result, quarantine, html, cleaned=False)
        return result.report


def clean(
    path: Path,
    out: Path,
    *,
    html: Path | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Writes a cleaned copy of the dataset at `path` to the new or empty folder `out`.

    Returns the report on the source. Raises CleanRefusedError, having written nothing, if an
    error has no safe remedy or too many records would be quarantined.
    """
    from dsclean.engine.clean import clean_location
    from dsclean.engine.guard import is_inside, real_path

    location, folder = as_location(path), as_location(out)
    if html is not None and is_inside(as_location(html), real_path(folder)):
        raise UsageError(f"{html} is inside {folder}, which holds the dataset alone; put it beside")
    return clean_location(
        location,
        folder,
        load_settings(location, options),
        executor=executor,
        progress=progress,
        before_reading=lambda source: _require_writable(source, html),
        after_scan=lambda result: _write_extras(result, None, html, cleaned=True),
    )


def as_location(path: Path) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"expected a path, as str or os.PathLike, not {type(path).__name__}")
    location = os.fsdecode(path)
    if "\0" in location:
        raise UsageError(f"{location!r} is no path: it holds a NUL character")
    return os.path.expanduser(location)


def _require_writable(source: Source, *files: Path | None) -> None:
    for file in files:
        if file:
            from dsclean.engine.guard import require_file_outside

            require_file_outside(source, as_location(file))


def _write_extras(
    result: Scan, quarantine: Path | None, html: Path | None, *, cleaned: bool
) -> None:
    if not quarantine and not html:
        return
    from dsclean.engine import journal, staging

    if quarantine:
        staging.write_whole(
            as_location(quarantine), journal.quarantine_lines(result.outcomes.values())
        )
    if html:
        from dsclean.output.html import render_page

        staging.write_whole(as_location(html), [render_page(result, cleaned=cleaned)])
