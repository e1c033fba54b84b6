"""File operations that leave a whole file behind, even if the machine stops at any moment."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress

import xxhash

from dsclean.storage.long_paths import unlimited
from dsclean.storage.mounts import trusted_inode
from dsclean.storage.retries import retried

_BLOCK = 1 << 20
# dsclean and glob both skip a name that starts like this.
_TEMPORARY = "._dsclean-temporary"

Signature = tuple[int, ...] | None


def digest(file: str) -> str:
    hashed = xxhash.xxh3_128()
    with open(file, "rb") as content:
        while block := content.read(_BLOCK):
            hashed.update(block)
    return hashed.hexdigest()


def signature(path: str) -> Signature:
    """Return a value that changes when the file does, or None if there is no such file."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return trusted_inode(status), status.st_size, status.st_mtime_ns, status.st_mode


def names_in(folder: str) -> frozenset[str]:
    """Return the names as they are spelled. Windows and macOS also open other spellings."""
    return frozenset(os.listdir(folder))


def write_new(file: str, chunks: Iterable[bytes]) -> str:
    """Write a file that must not exist yet, and return its digest."""
    hashed = xxhash.xxh3_128()
    with open(file, "xb") as content:
        for chunk in chunks:
            hashed.update(chunk)
            content.write(chunk)
    return hashed.hexdigest()


def sync_file(file: str, like: str | None = None, *, with_times: bool = False) -> None:
    """Put the file on the disk, with the owner, permissions and attributes of the file `like`."""
    with open(file, "r+b") as content:
        if like is not None:
            _copy_owner(like, file)
            shutil.copystat(like, file)
            if not with_times:
                os.utime(file)  # or git, rsync and make could miss the change
        os.fsync(content.fileno())


def sync_folders(folders: Iterable[str]) -> None:
    """Put the names in these folders on the disk, where the system offers that."""
    for folder in set(folders) if os.name != "nt" else ():
        try:
            descriptor = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            continue
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def keep(file: str, kept: str) -> None:
    """Give a file's present content a second name.

    A file that already has another name is copied, since a tool may write to it through that.
    """
    if os.stat(file).st_nlink == 1 and not _is_protected(file):
        with suppress(OSError):  # another drive, or a file system without hard links
            os.link(file, kept)
            return
    _copy(file, kept)


def move(source: str, target: str) -> None:
    """Replace `target` in one step. Between two drives, both files exist for a moment."""
    if _is_protected(target):
        os.chmod(target, stat.S_IWRITE)
    try:
        retried(os.replace, source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        temporary = free_temporary(os.path.dirname(target))
        _copy(source, temporary)
        retried(os.replace, temporary, target)
        sync_folders([os.path.dirname(target)])
        remove(source)


def make_link(to: str, path: str) -> None:
    """Make `path` a symbolic link in one step, also if it is a file now."""
    temporary = free_temporary(os.path.dirname(path))
    os.symlink(to, temporary)
    retried(os.replace, temporary, path)


def free_temporary(folder: str) -> str:
    """Remove the temporary file that a stopped run may have left here, and return its path."""
    temporary = os.path.join(folder, _TEMPORARY)
    if os.path.lexists(temporary):
        remove(temporary)
    return temporary


def remove(file: str) -> None:
    if _is_protected(file):
        os.chmod(file, stat.S_IWRITE)
    retried(os.remove, file)


def remove_folder(folder: str) -> None:
    """Remove one of our own folders, which holds only files."""
    folder = unlimited(folder)
    for name in os.listdir(folder):
        remove(os.path.join(folder, name))
    retried(os.rmdir, folder)


def _is_protected(file: str) -> bool:
    """Windows neither replaces nor removes a read-only file."""
    return os.name == "nt" and os.path.lexists(file) and not os.lstat(file).st_mode & stat.S_IWRITE


def _copy(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    sync_file(target, source, with_times=True)


def _copy_owner(source: str, target: str) -> None:
    """Only root may give a file away, but any member of a group may give it to that group."""
    status = os.stat(source)
    for user in (status.st_uid, -1) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(target, user, status.st_gid)
            return
