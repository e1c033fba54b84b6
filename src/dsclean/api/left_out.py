"""Warns or raises when `records` or `tf_dataset` would leave out too much of a dataset."""

from __future__ import annotations

import warnings

from dsclean.errors import DatasetError
from dsclean.report import loss_above, share_needed
from dsclean.scanning.result import Scan
from dsclean.text.wording import printable


def guard_left_out(scan: Scan) -> None:
    """Raise DatasetError above a `max-quarantine` that the user gave, and warn above the default.

    Call this directly from the public function, so that the warning names the user's line.
    """
    report, settings = scan.report, scan.source.settings
    loss = loss_above(report, settings.max_quarantine)
    if loss is None:
        return
    message = printable(
        f"too much of {report.root} is left out: {loss}. Look for one cause with dsclean.scan(), "
        f"or accept this with max_quarantine={share_needed(report):g}"
    )
    if settings.max_quarantine_given:
        raise DatasetError(message, report)
    warnings.warn(message, stacklevel=3)
