"""Refuses a change that would itself make an error.

Some files are read by what most of their lines say, or need a least number of lines. So dropping
the faulty lines can leave a file with a fault that the source does not have.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import Changes
from dsclean.model.faults import Fault
from dsclean.model.records import Record


def require_no_new_error(
    changes: Changes, path: str, before: Iterable[Record | Fault], after: Iterable[Record | Fault]
) -> None:
    """`before` and `after` are two readings of the file. The first is only read if it is needed."""
    errors = list(filter(changes.is_error, _faults(after, path)))
    known = Counter((f.cause, f.variant) for f in _faults(before, path)) if errors else Counter()
    for error in errors:
        known[error.cause, error.variant] -= 1
        if known[error.cause, error.variant] < 0:
            raise CleanRefusedError(
                f"nothing was written, because {path} would lose lines, and what is left would "
                f"have a new error ({error.message}); correct that file or export it again, or "
                "take it out of the dataset"
            )


def _faults(items: Iterable[Record | Fault], path: str) -> Iterator[Fault]:
    for item in items:
        for fault in item.faults if isinstance(item, Record) else [item]:
            yield replace(fault, path=fault.path or path)
