"""Lets one run at a time change a dataset. The system frees the lock if its process is killed."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from dsclean.errors import CleanRefusedError
from dsclean.storage import fix_folder

_LOCK = "lock"
_IGNORE = ".gitignore"
_FLAGS = os.O_RDWR | getattr(os, "O_NOFOLLOW", 0)


@contextmanager
def locked(root: str) -> Iterator[None]:
    """Make the hidden folder and lock it. Remove it at the end, unless it holds a run."""
    folder, lock = fix_folder.place(root), fix_folder.place(root, _LOCK)
    with suppress(FileExistsError):
        os.mkdir(folder)
    _require_no_links(folder)
    try:
        descriptor = os.open(lock, _FLAGS | os.O_CREAT, 0o666)
    except OSError:
        with suppress(OSError):
            os.rmdir(folder)
        raise
    with open(descriptor, "rb") as file:
        # The run before us may have removed the file between our opening and our locking it.
        if not _take(descriptor) or not _is_at(descriptor, lock):
            raise _busy(root)
        try:
            _hide_from_git(os.path.join(folder, _IGNORE))
            yield
        finally:
            with suppress(OSError):
                if set(os.listdir(folder)) <= {_LOCK, _IGNORE}:
                    with suppress(FileNotFoundError):
                        os.remove(os.path.join(folder, _IGNORE))
                    if os.name == "nt":
                        file.close()  # Windows does not remove a file that anyone has open
                    os.remove(lock)
                    os.rmdir(folder)


def require_others_idle(root: str, others: Iterable[str]) -> None:
    """Refuse if a run on a folder above or below `root` is at work, or was stopped half way.

    Each run takes its own lock before it looks at the others, so two can never both go on.
    """
    for other in others:
        if other == root:
            continue
        with suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(fix_folder.place(other, _LOCK), _FLAGS)
            with open(descriptor, "rb"):
                if not _take(descriptor):
                    raise _busy(other)
        if fix_folder.is_pending(other):
            raise fix_folder.unfinished(other)


def _require_no_links(folder: str) -> None:
    for path in [folder, *(os.path.join(folder, name) for name in os.listdir(folder))]:
        if os.path.realpath(path) != path:
            raise CleanRefusedError(
                f"{path} is a link, so it may belong to another dataset; remove the link"
            )


def _hide_from_git(file: str) -> None:
    if not os.path.exists(file) or not os.path.getsize(file):
        with open(file, "wb") as content:
            content.write(b"*\n")


def _take(descriptor: int) -> bool:
    """Lock the file without waiting. Return False if another process has locked it."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES, errno.EDEADLK):
            return False
        raise CleanRefusedError(
            f"this file system cannot lock files ({error.strerror}), so fix cannot keep a second "
            "run away; use dsclean clean"
        ) from None
    return True


def _is_at(descriptor: int, path: str) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    return False


def _busy(root: str) -> CleanRefusedError:
    return CleanRefusedError(f"another dsclean fix is at work in {root}; wait until it ends")
