"""`dsclean.clean`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from dsclean.api.options import Options, Path, as_location, find_dataset
from dsclean.api.report_files import require_writable, write_report_files
from dsclean.cleaning.run import clean_location
from dsclean.cleaning.safety import is_inside, real_path
from dsclean.errors import UsageError
from dsclean.output.commands import Run
from dsclean.report import Report

if TYPE_CHECKING:
    from concurrent.futures import Executor


def clean(
    path: Path | None = None,
    out: Path | None = None,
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
    if out is None:
        raise UsageError("clean needs out, the folder for the copy")
    folder, (location, settings) = as_location(out), find_dataset(path, options)
    if html is not None and is_inside(as_location(html), real_path(folder)):
        raise UsageError(f"{html} is inside {folder}, which holds the dataset alone; put it beside")
    return clean_location(
        location,
        folder,
        settings,
        executor=executor,
        progress=progress,
        before_reading=lambda opened: require_writable(opened, html),
        after_scan=lambda result: write_report_files(
            result, None, html, Run(location, options, folder)
        ),
    )
