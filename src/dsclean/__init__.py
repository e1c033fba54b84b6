"""A linter and safe fixer for object detection and tracking datasets.

The names in `__all__` are the whole public API. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dsclean.version import __version__

if TYPE_CHECKING:
    from dsclean.api import clean
    from dsclean.api.check import check
    from dsclean.api.fix import fix, undo_fix
    from dsclean.api.records import Record, records
    from dsclean.api.scan import scan
    from dsclean.api.stats import stats
    from dsclean.api.tf_dataset import tf_dataset
    from dsclean.api.trial import trial
    from dsclean.errors import (
        CleanRefusedError,
        DatasetError,
        DscleanError,
        StorageError,
        UsageError,
    )
    from dsclean.model.findings import Finding
    from dsclean.report import Report
    from dsclean.stats_report import Stats

__all__ = [
    "CleanRefusedError",
    "DatasetError",
    "DscleanError",
    "Finding",
    "Record",
    "Report",
    "Stats",
    "StorageError",
    "UsageError",
    "__version__",
    "check",
    "clean",
    "fix",
    "records",
    "scan",
    "stats",
    "tf_dataset",
    "trial",
    "undo_fix",
]

# Loaded on first use, so that the hook and the workers import only what they need.
_HOMES = {
    "Finding": "model.findings",
    "Report": "report",
    "clean": "api.clean",
    "fix": "api.fix",
    "undo_fix": "api.fix",
    "scan": "api.scan",
    "check": "api.check",
    "Record": "api.records",
    "records": "api.records",
    "Stats": "stats_report",
    "stats": "api.stats",
    "tf_dataset": "api.tf_dataset",
    "trial": "api.trial",
} | {name: "errors" for name in __all__ if name.endswith("Error")}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'dsclean' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"dsclean.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
