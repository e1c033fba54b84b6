"""Regular expressions that are compiled on first use.

A run uses few of the patterns that it imports, and compiling them all would take a tenth of the
hook's time.
"""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)  # so that later calls do not come here
        return method


def pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`. Call the result's methods, and do not pass it to functions of `re`."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))
