"""Carries the files that need no edit into the cleaned copy."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from dsclean.cleaning.source_stamps import changed
from dsclean.formats.interface import batches
from dsclean.storage import LocalStore, Store, paths
from dsclean.storage.long_paths import system_path
from dsclean.workers.cores import cores

_BINARY = getattr(os, "O_BINARY", 0)
_BLOCK = 1 << 20
_FILES_PER_TASK = 200


def copy_files(
    store: Store,
    files: Iterable[tuple[str, str]],
    link_images: bool,
    advance: Callable[[int], None],
) -> tuple[list[str], int]:
    """Copies each (path, target). Returns the forbidden paths, and how many links failed."""
    forbidden: list[str] = []
    not_linked: list[str] = []

    def copy_batch(batch: list[tuple[str, str]]) -> int:
        for path, target in batch:
            if link_images and paths.is_image(path):
                try:
                    os.link(system_path(store.real(path)), target)
                    continue
                except OSError:  # another drive, or a file system without links
                    not_linked.append(path)
            if not _copy(store, path, target):
                forbidden.append(path)
        return len(batch)

    threads = 16 if store.remote else min(8, cores())
    with ThreadPoolExecutor(threads) as pool:
        # A few batches at a time, so that neither memory nor a Ctrl-C waits for the whole set.
        for group in batches(batches(files, 4 if store.remote else _FILES_PER_TASK), 4 * threads):
            for done in pool.map(copy_batch, group):
                advance(done)
    return sorted(forbidden), len(not_linked)


def _copy(store: Store, path: str, target: str) -> bool:
    """Copy one file. Return False if this user may not read it."""
    try:
        source = (
            os.open(store.system(path), os.O_RDONLY | _BINARY)
            if isinstance(store, LocalStore)
            else store.open(path)
        )
    except FileNotFoundError:
        raise changed(path) from None
    except PermissionError:
        return False
    if not isinstance(source, int):
        with source, open(target, "xb") as file:
            shutil.copyfileobj(source, file, _BLOCK)
        return True
    try:
        status = os.fstat(source)
        # Always writable, so that the copy can be edited and removed; never more public.
        mode = status.st_mode & 0o777 | 0o200
        copy = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode)
        try:
            _pour(source, copy, status.st_size)
        finally:
            os.close(copy)
    finally:
        os.close(source)
    return True


def _pour(source: int, copy: int, size: int) -> None:
    if hasattr(os, "copy_file_range"):
        try:
            while size > 0 and (moved := os.copy_file_range(source, copy, size)):
                size -= moved
        except OSError:  # not between these file systems; a real fault comes up again below
            pass
    while size > 0 and (block := memoryview(os.read(source, min(size, _BLOCK)))):
        size -= len(block)
        while block:
            block = block[os.write(copy, block) :]
