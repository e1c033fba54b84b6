"""Output that is whole or absent: written under a temporary name, and renamed last."""

from __future__ import annotations

import errno
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from dsclean.errors import CleanRefusedError, StorageError, UsageError
from dsclean.storage import is_url
from dsclean.storage.long_paths import system_path, unlimited, without_prefix
from dsclean.storage.retries import retried

_FINISHED = ".finished"  # ends the name of an empty file beside a stage that must be kept


def require_free_folder(out: str) -> None:
    if not out or is_url(out):
        raise UsageError(
            f"--out must be a folder on this machine, not {out!r}; upload it afterwards"
        )
    place = unlimited(out)
    if os.path.lexists(place) and not os.path.isdir(place):
        raise CleanRefusedError(f"{out} exists and is not a folder; choose another --out")
    if os.path.isdir(place):
        try:
            taken = bool(os.listdir(place))
        except OSError as error:
            raise CleanRefusedError(
                f"cannot use {out}: {error.strerror}; choose another --out"
            ) from None
        if taken:
            raise CleanRefusedError(f"{out} is not empty; choose another --out, or remove it")
        if os.path.ismount(os.path.realpath(out)) or os.path.samefile(place, os.getcwd()):
            raise CleanRefusedError(
                f"{out} is a mount point or the working directory, which cannot be renamed onto; "
                f"use a folder inside it, such as {os.path.join(out, 'clean')}"
            )


def require_space(folder: str, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise CleanRefusedError(
            f"the copy needs {needed / 2**20:,.0f} MiB and {free / 2**20:,.0f} MiB are free; "
            "choose another --out, or pass --link"
        )


@contextmanager
def staged_folder(out: str, mode: int) -> Iterator[str]:
    """Yield a hidden folder, and rename it to `out` at the end. `mode` is for a new `out`.

    The folder is removed after any failure, except that of the rename itself.
    """
    out = system_path(os.path.realpath(out))
    is_whole = is_kept = False
    parent, name = os.path.split(out)
    missing = [p for p in (parent, *map(str, _parents(parent))) if not os.path.exists(p)]
    stage = system_path(os.path.join(parent, _stage_name(name)))
    try:
        try:
            os.makedirs(parent, exist_ok=True)
            _remove_stale_stages(parent, name)
            os.mkdir(stage, mode)
            if os.path.isdir(out):
                shutil.copymode(out, stage)
            yield stage
            is_whole = True
            if os.name == "nt" and os.path.isdir(out):
                retried(os.rmdir, out)  # elsewhere, renaming onto an empty folder replaces it
            retried(os.rename, stage, out)
        except OSError as error:
            if is_kept := is_whole and os.path.isdir(stage):
                with suppress(OSError):
                    open(stage + _FINISHED, "xb").close()
                raise _rename_failure(stage, out, error) from error
            raise _write_failure(out, error) from error
    except BaseException:
        if not is_kept:
            shutil.rmtree(unlimited(stage), ignore_errors=True)
        for folder in missing:
            with suppress(OSError):
                os.rmdir(folder)
        raise


def write_whole(path: str, chunks: Iterable[bytes]) -> None:
    path, is_whole, is_kept = system_path(os.path.realpath(path)), False, False
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        stage = path  # a device or a pipe, which must not be replaced
    else:
        stage = os.path.join(os.path.dirname(path), _stage_name(os.path.basename(path)))
    try:
        with open(stage, "wb") as file:
            file.writelines(chunks)
        if is_whole := stage != path:
            retried(os.replace, stage, path)
    except OSError as error:
        if is_kept := is_whole and os.path.isfile(stage):
            raise _rename_failure(stage, path, error) from error
        raise _write_failure(path, error) from error
    finally:
        if stage != path and not is_kept:
            with suppress(OSError):
                os.remove(stage)


def _parents(path: str) -> Iterator[str]:
    while (above := os.path.dirname(path)) != path:
        yield (path := above)


def _stage_name(name: str) -> str:
    return _stage_prefix(name) + os.urandom(6).hex()


def _stage_prefix(name: str) -> str:
    """Return a prefix that is short enough for any file system, and differs for each name."""
    shortened = name if len(name) <= 50 else f"{name[:40]}{zlib.crc32(os.fsencode(name)):08x}"
    return f".{shortened}.dsclean-"


def _remove_stale_stages(parent: str, name: str) -> None:
    """Remove what killed runs left. Each is renamed first, so a run that still lives fails."""
    stale = re.compile(re.escape(_stage_prefix(name)) + "[0-9a-f]{12}")
    parent = unlimited(parent)
    entries = set(os.listdir(parent))
    for entry in entries:
        stage = entry.removesuffix(_FINISHED)
        if not stale.fullmatch(stage):
            continue
        with suppress(OSError):
            if stage not in entries:  # the user has renamed the finished copy
                os.remove(os.path.join(parent, entry))
            elif stage + _FINISHED not in entries:
                doomed = os.path.join(parent, _stage_name(name))
                os.rename(os.path.join(parent, entry), doomed)
                shutil.rmtree(doomed)


def _rename_failure(stage: str, path: str, error: OSError) -> StorageError:
    return StorageError(
        f"could not give the result the name {without_prefix(path)}: {error.strerror or error}; "
        f"it is complete, and is kept as {without_prefix(stage)}. Close any program that uses "
        "either, or wait for the antivirus scan to end, and rename it yourself"
    )


def _write_failure(path: str, error: OSError) -> StorageError:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    way_out = "free some space" if full else "check that its folder exists and can be written"
    path = without_prefix(path)
    return StorageError(f"could not write {path}: {error.strerror or error}; {way_out}")
