"""Lets a long piece of work tell the pool that it has not hung."""

from __future__ import annotations

from collections.abc import Callable

# A worker sends this line first. Whatever comes before it was printed while Python started.
READY = b"dsclean's worker is ready\n"


def _do_nothing() -> None:
    """Do nothing, because only dsclean's own worker processes are watched."""


# `child` replaces this in a worker process.
beat: Callable[[], None] = _do_nothing
