"""`dsclean.fix` and `dsclean.undo_fix`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from dsclean.api.options import Options, Path, as_location, find_dataset
from dsclean.cleaning.in_place.run import Fixed, fix_in_place, root_of, undo_location, write_diff
from dsclean.errors import UsageError
from dsclean.report import Report
from dsclean.scanning.datasets import scan_datasets

if TYPE_CHECKING:
    from concurrent.futures import Executor


def fix(
    path: Path | None = None,
    *,
    diff: BinaryIO | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Unpack[Options],
) -> Report:
    """Gives the dataset at `path` the content that `clean` would write. `undo_fix` takes it back.

    With `diff`, a binary stream, it changes nothing and writes the changes there as a patch.
    Returns the report on the dataset as it was. Raises CleanRefusedError, having changed nothing,
    where `clean` would refuse.
    """
    if diff is not None and not hasattr(diff, "write"):
        raise UsageError("diff must be a binary stream, such as io.BytesIO() or open(name, 'wb')")
    return fix_dataset(path, options, diff, executor, progress).report


def undo_fix(path: Path) -> list[str]:
    """Takes back the last `fix` of `path`, and returns the paths of the files that this changed.

    Raises CleanRefusedError, having changed nothing, if one of them has changed since.
    """
    return undo_location(as_location(path)).files


def fix_dataset(
    path: Path | None,
    options: Mapping[str, Any],
    diff: BinaryIO | None,
    executor: Executor | None,
    progress: bool,
) -> Fixed:
    location, settings = find_dataset(path, options)
    root = root_of(location, settings)
    scanner = partial(scan_datasets, location, settings, executor=executor, progress=progress)
    return fix_in_place(root, scanner) if diff is None else write_diff(root, scanner, diff)
