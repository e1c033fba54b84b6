"""Keeps the datasets under one root in step."""

from __future__ import annotations

from collections.abc import Callable

from dsclean.report import Report
from dsclean.scanning.open import Source
from dsclean.scanning.result import Scan
from dsclean.scanning.run import Comparison


class InStep:
    compare: Comparison | None = None

    def add_original(self, scan: Scan, *, is_cleaned: bool) -> None:
        pass

    def settle(
        self, results: list[Scan | Report], scan: Callable[[Source, Comparison], Scan]
    ) -> list[Scan | Report]:
        return results
