"""Files on this machine."""

from __future__ import annotations

import errno
import itertools
import os
import stat
from collections.abc import Iterable
from typing import BinaryIO

from dsclean.errors import StorageError
from dsclean.storage import paths
from dsclean.storage.long_paths import system_path, without_prefix
from dsclean.storage.mounts import trusted_inode
from dsclean.storage.store import Listing, require_within

# Without O_NONBLOCK, opening a named pipe would wait for ever.
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_NO_SUCH_NAME = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EINVAL)


class LocalStore:
    remote = False

    def __init__(self, root: str) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")

    def full(self, path: str) -> str:
        if path[:1] == "/" or (os.name == "nt" and os.path.isabs(path)):
            return path
        return self._prefix + path if path else self.root

    def system(self, path: str) -> str:
        """Return the full path as it must be passed to the system."""
        return system_path(self.full(path))

    def read(self, path: str, limit: int) -> bytes:
        descriptor, size = self._open(path)
        try:
            require_within(size, limit)
            return self._read(descriptor, size, path)
        finally:
            os.close(descriptor)

    def head(self, path: str, size: int) -> bytes:
        descriptor, whole = self._open(path)
        try:
            return self._read(descriptor, min(size, whole), path)
        finally:
            os.close(descriptor)

    def open(self, path: str) -> BinaryIO:
        return os.fdopen(self._open(path)[0], "rb")

    def size(self, path: str) -> int:
        return os.stat(self.system(path)).st_size

    def kind(self, path: str) -> str | None:
        try:
            mode = os.stat(self.system(path)).st_mode
        except (OSError, ValueError):
            return None
        return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else None

    def list(self, folder: str, most: int | None = None) -> Listing:
        listing = Listing()
        try:
            entries = os.scandir(self.system(folder))
        except (OSError, ValueError) as error:
            raise self._meaning(folder, error) from None
        with entries:
            for entry in itertools.islice(entries, most):
                if entry.is_file(follow_symlinks=False):
                    listing.files.append(entry.name)
                    continue
                kind = self.kind(paths.join(folder, entry.name))
                if kind is None:
                    what = "a broken link" if entry.is_symlink() else "not a regular file"
                    listing.others[entry.name] = what
                    continue
                (listing.files if kind == "file" else listing.folders).append(entry.name)
                # Windows also has junctions, which Python can detect from version 3.12.
                if entry.is_symlink() or getattr(entry, "is_junction", bool)():
                    listing.links.add(entry.name)
        return listing

    def real(self, path: str) -> str:
        if "\0" in path:
            return self.full(path)
        return without_prefix(os.path.realpath(self.system(path))).replace(os.sep, "/")

    def stamp(self, path: str) -> tuple[int, int, int]:
        status = os.stat(self.system(path))
        return status.st_size, status.st_mtime_ns ^ trusted_inode(status), status.st_ctime_ns

    def prefetch(self, files: Iterable[str]) -> None:
        """Do nothing, because the operating system reads ahead well enough."""

    def at(self, folder: str) -> LocalStore:
        return LocalStore(os.path.normpath(self.full(folder)))

    def from_top(self) -> tuple[LocalStore, str]:
        drive, rest = os.path.splitdrive(self.root)
        return LocalStore(drive + os.sep), rest.replace(os.sep, "/").strip("/")

    def _open(self, path: str) -> tuple[int, int]:
        try:
            descriptor = os.open(self.system(path), _READ)
        except (OSError, ValueError) as error:
            raise self._meaning(path, error) from None
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            os.close(descriptor)
            raise FileNotFoundError(errno.ENOENT, "Not a regular file", path)
        return descriptor, status.st_size

    def _read(self, descriptor: int, size: int, path: str) -> bytes:
        try:
            data = os.read(descriptor, size)
            while len(data) < size and (more := os.read(descriptor, size - len(data))):
                data += more
        except OSError as error:
            raise self._failure(path, error) from error
        return data

    def _meaning(self, path: str, error: OSError | ValueError) -> Exception:
        """Return OSError for a fault in the data, and StorageError if the storage failed."""
        if not isinstance(error, OSError) or error.errno in _NO_SUCH_NAME:  # ValueError: a NUL
            return FileNotFoundError(errno.ENOENT, "No such file", path)
        return error if isinstance(error, PermissionError) else self._failure(path, error)

    def _failure(self, path: str, error: OSError) -> StorageError:
        return StorageError(
            f"could not read {self.full(path)}: {error.strerror}; check the disk and run again"
        )
