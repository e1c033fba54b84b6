"""Writes the quarantine list and the picture report that a caller asks for."""

from __future__ import annotations

from dsclean.api.options import Path, as_location
from dsclean.output.commands import Run
from dsclean.scanning.open import Opened
from dsclean.scanning.result import Scans


def require_writable(opened: Opened, *files: Path | None) -> None:
    for file in files:
        if file:
            from dsclean.cleaning.safety import require_file_outside

            require_file_outside(opened, as_location(file))


def write_report_files(result: Scans, quarantine: Path | None, html: Path | None, run: Run) -> None:
    if not quarantine and not html:
        return
    from dsclean.cleaning import logs, staging

    if quarantine:
        staging.write_whole(as_location(quarantine), logs.quarantine_lines(result.outcomes()))
    if html:
        from dsclean.output.html import render_page

        staging.write_whole(as_location(html), [render_page(result, run)])
