"""The exceptions that dsclean raises. Bad data is never one of them: it becomes a finding."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsclean.report import Report


class DscleanError(Exception):
    """Base of every dsclean exception. The message names the cause and the way out."""


class UsageError(DscleanError, ValueError):
    """A wrong path, argument or setting, or a folder that holds no dataset."""


class StorageError(DscleanError):
    """Storage or a cluster failed, which says nothing about the data."""


class CleanRefusedError(DscleanError):
    """`clean` or `fix` wrote nothing, because the result would have been wrong or mostly empty."""


class DatasetError(DscleanError):
    """Raised by `Report.raise_for_errors`. `report` holds the findings."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report


class LimitError(DscleanError):
    """An input is past one of the limits. Readers turn this into `limit-exceeded`."""


class WorkerDiedError(Exception):
    """A worker process ended or hung. The message completes "the worker …"."""

    def __init__(self, how: str, exit_code: int | None = None) -> None:
        super().__init__(how)
        self.exit_code = exit_code  # None if the worker hung, or if the code is not known


def defect_words(error: Exception) -> str:
    """Describe an exception that dsclean did not raise on purpose."""
    if isinstance(error, MemoryError):
        return "ran out of memory; give dsclean more memory, or use fewer --jobs"
    if isinstance(error, OSError):
        return f"{error}; check this machine's disks and memory"
    return (
        f"internal error, {type(error).__name__}: {error}; this is a defect in dsclean, "
        "not in your data. Run with DSCLEAN_DEBUG=1 and report the traceback"
    )
