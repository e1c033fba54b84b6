"""A linter and safe fixer for object detection and tracking datasets.

The names in `__all__` are the whole public API. Submodules are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dsclean.version import __version__

if TYPE_CHECKING:
    from dsclean.api import clean, scan
    from dsclean.errors import (
        CleanRefusedError,
        DatasetError,
        DscleanError,
        StorageError,
        UsageError,
    )
    from dsclean.model import Finding
    from dsclean.report import Report
    from dsclean.sample import check
    from dsclean.stream import Record, records
    from dsclean.tfdata import tf_dataset

__all__ = [
    "CleanRefusedError",
    "DatasetError",
    "DscleanError",
    "Finding",
    "Record",
    "Report",
    "StorageError",
    "UsageError",
    "__version__",
    "check",
    "clean",
    "records",
    "scan",
    "tf_dataset",
]

# Loaded on first use, so that the hook and the workers import only what they need.
_HOMES = {
    "Finding": "model",
    "Report": "report",
    "clean": "api",
    "scan": "api",
    "check": "sample",
    "Record": "stream",
    "records": "stream",
    "tf_dataset": "tfdata",
} | {name: "errors" for name in __all__ if name.endswith("Error")}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'dsclean' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"dsclean.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
