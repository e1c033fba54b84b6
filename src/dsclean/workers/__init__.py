"""Runs units of work in this process, in child processes or on a Dask cluster."""

from collections.abc import Callable
from typing import Any

# The command line sets this, because it knows that the process runs nothing but dsclean.
may_fork = False
# Set by `early_decoder`, to be called in place of `check_integrity`.
decode_in_child: Callable[..., Any] | None = None
