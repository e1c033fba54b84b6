"""A progress bar on stderr."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_DELAY_SECONDS = 0.5  # a shorter run shows no bar, and does not import tqdm


@contextmanager
def progress_bar(
    shown: bool, total: int | None, verb: str, unit: str
) -> Iterator[Callable[[int], None]]:
    start, done = time.monotonic(), 0
    bar: Any = None

    def advance(steps: int) -> None:
        nonlocal bar, done
        done += steps
        if bar is not None:
            bar.update(steps)
        elif shown and time.monotonic() - start > _DELAY_SECONDS:
            from tqdm import tqdm

            bar = tqdm(desc=verb, total=total, initial=done, unit=f" {unit}", leave=False)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
