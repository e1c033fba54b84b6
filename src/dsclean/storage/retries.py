"""Waits for other programs to let go of a file."""

from __future__ import annotations

import errno
import time
from collections.abc import Callable

WAITS = (0.01, 0.05, 0.2, 0.5, 1, 2, 3, 3)  # in seconds


def retried(change: Callable[..., object], *paths: str) -> None:
    """Call `change`, such as `os.replace`, again and again for ten seconds while it is denied.

    Windows refuses to rename or remove a file that a program has open, or the folder that holds
    it, and antivirus scanners open every new file. Linux meets this on Windows' drives and shares.
    """
    for wait in WAITS:
        try:
            change(*paths)
            return
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY):
                raise
        time.sleep(wait)
    change(*paths)
