"""Decides which faults a reader reports, of those that only some trainers mind."""

from __future__ import annotations

from dsclean.model.causes import Cause
from dsclean.model.settings import Settings


class Quirks:
    """A quirk is often in every record. If it gets no finding, one example in a unit is enough."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._wants_more: dict[tuple[Cause, str], bool] = {}

    def wants(self, cause: Cause, variant: str = "") -> bool:
        """Whether to report the fault that was just seen."""
        if (wanted := self._wants_more.get((cause, variant))) is None:
            self._wants_more[cause, variant] = self.settings.asks_for(cause, variant)
            return True
        return wanted

    def may_want(self, cause: Cause, variant: str = "") -> bool:
        """Like `wants`, but asked before the fault is made."""
        return self._wants_more.get((cause, variant), True)
