"""Finds the files that git lists as changed, although they hold what they held before."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from dsclean.hook.git import Repository

_SHA1_DIGITS = 40


def files_with_same_content(repository: Repository, files: Iterable[str]) -> set[str]:
    """Return those that only got a new mode, or only moved into Git LFS or out of it."""
    changes = {
        file: change
        for file in files
        if (change := repository.changes.get(file)) and change.status == "M" and change.was_regular
    }
    sizes = repository.sizes({change.old_blob for change in changes.values()})
    lfs_files = repository.lfs_files(sizes)

    def is_same(file: str, old: str, new: str) -> bool:
        if old == new and file not in repository.unstaged:
            return True
        size = os.path.getsize(file)
        if size == sizes.get(old):
            algorithm = "sha1" if len(old) == _SHA1_DIGITS else "sha256"
            if _digest(file, algorithm, b"blob %d\0" % size) == old:
                return True
        return old in lfs_files and _digest(file, "sha256") == os.path.basename(lfs_files[old])

    same = set()
    for file, change in changes.items():
        with suppress(OSError):  # its reader says why
            if is_same(file, change.old_blob, change.new_blob):
                same.add(file)
    return same


def _digest(path: str, algorithm: str, start: bytes = b"") -> str:
    import hashlib

    digest = hashlib.new(algorithm, start, usedforsecurity=False)
    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()
