"""Limits how much memory one sample can allocate.

The limit is on private, writable memory (RLIMIT_DATA), and it starts from what the worker already
holds. A limit on the address space would also count libraries, mapped files and reserved ranges,
of which PyTorch alone has gigabytes.
"""

from __future__ import annotations

import builtins
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dsclean.limits import MIB
from dsclean.model.settings import Settings

if sys.platform != "win32":
    import resource

_PROBE_BYTES = 64 * MIB


def default_cap() -> int:
    """Return the default of `host-memory`, or half of this machine's memory if that is less."""
    most = Settings().host_memory
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf
        most = min(most, os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 2)
    with suppress(ValueError, OSError), open("/sys/fs/cgroup/memory.max") as container:
        most = min(most, int(container.read()) // 2)
    return most


class MemoryCap:
    def __init__(self, size: int) -> None:
        self._size, self._is_on = size, False
        self.is_enforced = sys.platform == "linux" and self._probe()
        if self.is_enforced:
            self._exempt_imports()

    @contextmanager
    def applied(self, extra: int = 0) -> Iterator[None]:
        if self.is_enforced:
            self._apply(self._size + extra)
        try:
            yield
        finally:
            if self._is_on:
                self._lift()

    def _apply(self, size: int) -> None:
        with open("/proc/self/statm", "rb") as pages:
            limit = int(pages.read().split()[5]) * mmap.PAGESIZE + size
        soft, hard = self._original
        most = sys.maxsize if soft == resource.RLIM_INFINITY else soft
        resource.setrlimit(resource.RLIMIT_DATA, (min(limit, most), hard))
        self._is_on = True

    def _lift(self) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, self._original)
        self._is_on = False

    def _probe(self) -> bool:
        """Try the limit, because some sandboxes accept it and then ignore it."""
        self._original = resource.getrlimit(resource.RLIMIT_DATA)
        try:
            self._apply(_PROBE_BYTES // 2)
        except (OSError, ValueError, IndexError):
            return False
        try:
            mmap.mmap(-1, _PROBE_BYTES, flags=mmap.MAP_PRIVATE).close()
        except OSError:
            return True
        finally:
            self._lift()
        return False

    def _exempt_imports(self) -> None:
        """A library that `__getitem__` imports takes memory once, and no sample is to blame."""
        original = builtins.__import__

        def import_without_cap(name: str, *arguments: Any, **keywords: Any) -> Any:
            if not self._is_on or name in sys.modules:
                return original(name, *arguments, **keywords)
            self._lift()
            try:
                return original(name, *arguments, **keywords)
            finally:
                self._apply(self._size)

        builtins.__import__ = import_without_cap


def prepare_to_die() -> None:
    """Leave no core dumps, and be the process that Linux kills first when memory runs out."""
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
