"""A Dask cluster as an executor."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from dsclean.errors import StorageError, UsageError

_CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 30  # time for Dask to restart one


@contextmanager
def connect(address: str) -> Iterator[tuple[Executor, int, Callable[[], None]]]:
    """Yield the executor, its number of threads, and a check to call while waiting."""
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            "--scheduler needs the cluster extra: in a clone of dsclean, run pip install "
            '".[cluster]"'
        ) from None
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)  # it logs tracebacks for what we report in one line
    try:
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise StorageError(
                f"cannot reach a Dask scheduler at {address} ({error}); check that it is running"
            ) from error
        last_staffed = time.monotonic()

        def threads() -> int:
            try:
                return int(sum(client.nthreads().values()))
            except Exception as error:  # a closed client raises a bare Exception
                raise StorageError(f"lost the Dask scheduler at {address}; run again") from error

        def check() -> None:
            nonlocal last_staffed
            if threads():
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed > _SECONDS_WITHOUT_WORKERS:
                raise StorageError(
                    f"the scheduler at {address} has no workers; start some with: dask worker "
                    f"{address}"
                )

        with client:
            yield client.get_executor(pure=False), max(threads(), 2), check
    finally:
        logger.setLevel(level)
