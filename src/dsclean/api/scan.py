"""`dsclean.scan`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from dsclean.api.options import Options, Path, find_dataset
from dsclean.api.report_files import require_writable, write_report_files
from dsclean.output.commands import Run
from dsclean.report import Report
from dsclean.scanning.datasets import scan_datasets

if TYPE_CHECKING:
    from concurrent.futures import Executor


def scan(
    path: Path | None = None,
    *,
    quarantine: Path | None = None,
    html: Path | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Checks every record of each dataset at `path`, and writes nothing unless asked.

    `path` may be left out if `trainer` is the trainer's own config.
    `quarantine` and `html` name files for the quarantine list and the picture report. Bad data
    never raises: see `Report.ok` and `Report.raise_for_errors`.
    """
    location, settings = find_dataset(path, options)
    with scan_datasets(
        location,
        settings,
        executor=executor,
        progress=progress,
        before_reading=lambda opened: require_writable(opened, quarantine, html),
    ) as result:
        write_report_files(result, quarantine, html, Run(location, options))
        return result.report
