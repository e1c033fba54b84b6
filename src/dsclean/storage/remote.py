"""Object storage, file servers and archives, through fsspec."""

from __future__ import annotations

import errno
import io
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Any, BinaryIO, TypeVar

from dsclean.errors import StorageError, UsageError
from dsclean.storage import paths
from dsclean.storage.range_reader import RangeReader
from dsclean.storage.store import Listing, require_within
from dsclean.storage.urls import Url

T = TypeVar("T")

_PAUSES = (0.2, 0.8)  # seconds before each retry
_CONCURRENT_READS = 16
_BLOCK = 8 << 20  # a stream's read size, and the most that is prefetched of one file
_SERVERS = ("http", "https", "ftp", "sftp", "ssh")  # they list one folder at a time
_S3_OPTIONS = {
    # botocore's defaults retry an unreachable endpoint for minutes.
    "config_kwargs": {"connect_timeout": 5, "retries": {"total_max_attempts": 1}}
}


class RemoteStore:
    remote = True

    def __init__(self, root: str) -> None:
        self._url = Url.parse(root)
        self.root = str(self._url)
        self._prefetched: dict[str, bytes] = {}
        self._folders: dict[str, Listing] | None = None
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self._whole = self._url.scheme not in _SERVERS  # list everything at once
        self._system: Any = None
        # One connection or one open archive serves one thread at a time, and can go stale.
        self._is_single = self._url.scheme in _SERVERS[2:] or "::" in self.root
        self._lock = threading.RLock() if self._is_single else nullcontext()

    def __reduce__(self) -> tuple[type[RemoteStore], tuple[str]]:
        return type(self), (self.root,)  # workers get the address, not the listing

    @property
    def _fs(self) -> Any:
        if self._system is None:
            self._system = _connect(self.root, is_shared=not self._is_single)
        return self._system

    def read(self, path: str, limit: int) -> bytes:
        data = self._prefetched.pop(path, None)
        if data is None:
            data = self.head(path, min(limit, _BLOCK) + 1)
        if len(data) > min(limit, _BLOCK):
            require_within(self.size(path), limit)
            data = self._attempt(path, lambda: self._fs.cat_file(self._address(path)))
        return data

    def head(self, path: str, size: int) -> bytes:
        if path in self._prefetched and size <= _BLOCK:
            return self._prefetched[path][:size]
        return self.read_range(path, 0, size)

    def read_range(self, path: str, start: int, end: int) -> bytes:
        return self._attempt(path, lambda: self._fetch(path, start, end))

    def open(self, path: str) -> BinaryIO:
        stream = RangeReader(self.real(path), self.size(path), partial(self.read_range, path))
        return io.BufferedReader(stream, _BLOCK)

    def size(self, path: str) -> int:
        if path in self._stamps:
            return self._stamps[path][0]
        return int(self._attempt(path, lambda: self._info(path))["size"])

    def kind(self, path: str) -> str | None:
        if self._folders is not None and not paths.is_absolute(path):
            return "file" if path in self._stamps else "folder" if path in self._folders else None
        try:
            info = self._attempt(path, lambda: self._info(path))
        except FileNotFoundError:
            return None
        return "file" if info["type"] == "file" else "folder"

    def list(self, folder: str, most: int | None = None) -> Listing:
        if self._whole and not paths.is_absolute(folder):
            found = self._list_everything().get(folder, Listing())
            return Listing(found.files[:], found.folders[:])
        listing = Listing()
        for entry in self._attempt(folder, lambda: self._entries(folder)):
            if _is_plain(name := paths.name(entry["name"])):
                (listing.files if entry["type"] == "file" else listing.folders).append(name)
        return listing

    def real(self, path: str) -> str:
        return self._url.caches + self._full(path).own

    def stamp(self, path: str) -> tuple[int, int, int]:
        if not self._whole:
            return _stamp(self._attempt(path, lambda: self._info(path)))
        self._list_everything()
        if path not in self._stamps:
            raise FileNotFoundError(errno.ENOENT, "No such file", path)
        return self._stamps[path]

    def prefetch(self, files: Iterable[str]) -> None:
        def fetch(path: str) -> None:
            try:
                self._prefetched[path] = self.read_range(path, 0, _BLOCK + 1)
            except FileNotFoundError:
                return  # the real read reports it

        wanted = [path for path in dict.fromkeys(files) if path not in self._prefetched]
        with ThreadPoolExecutor(_CONCURRENT_READS) as threads:
            for _ in threads.map(fetch, wanted):
                pass

    def at(self, folder: str) -> RemoteStore:
        return type(self)(str(self._full(folder)))

    def from_top(self) -> tuple[RemoteStore, str]:
        top = type(self)(str(self._url._replace(path=self._url.host)))
        top._whole = False
        return top, self._url.path.removeprefix(self._url.host).lstrip("/")

    def _full(self, path: str) -> Url:
        if "://" not in path or not paths.is_absolute(path):
            return self._url.joined(path)
        container = self._url.container
        return Url.parse(path.replace(container, ""))._replace(container=container)

    def _address(self, path: str) -> str:
        """Return the name that fsspec knows the file by. No path leads to another server."""
        url, own = self._full(path), self._url
        if own.scheme in _SERVERS and (url.scheme, url.host) != (own.scheme, own.host):
            raise FileNotFoundError(errno.ENOENT, "No such file", path)
        return str(self._fs._strip_protocol(url.own))

    def _info(self, path: str) -> dict[str, Any]:
        if not self._full(path).path:  # the top of an archive has no entry
            return {"type": "directory", "size": 0}
        return dict(self._fs.info(self._address(path)))

    def _entries(self, folder: str) -> Iterable[dict[str, Any]]:
        return tuple(self._fs.ls(self._address(folder), detail=True))

    def _fetch(self, path: str, start: int, end: int) -> bytes:
        address = self._address(path)
        # FTP can only end a range by breaking off the transfer.
        if self._is_single and self._fs.size(address) <= end:
            try:
                return bytes(self._fs.cat_file(address)[start:])
            except FileNotFoundError as error:  # FTP says that for every failure
                raise OSError(error.__cause__ or error) from error
        try:
            return bytes(self._fs.cat_file(address, start=start, end=end))
        except FileNotFoundError:
            raise
        except OSError:
            if self._fs.size(address) <= start:  # stores refuse an empty range
                return b""
            raise

    def _list_everything(self) -> dict[str, Listing]:
        if self._folders is None:
            entries = self._attempt("", lambda: self._fs.find(self._address(""), detail=True))
            prefix = self._address("").strip("/") + "/"
            folders = {"": Listing()}
            for name, entry in entries.items():
                path = name.lstrip("/").removeprefix(prefix)
                if entry["type"] != "file" or not _is_plain(path):
                    continue
                for folder in reversed(paths.ancestors(path)):
                    if folder not in folders:
                        folders[folder] = Listing()
                        folders[paths.parent(folder)].folders.append(paths.name(folder))
                folders[paths.parent(path)].files.append(paths.name(path))
                self._stamps[path] = _stamp(entry)
            self._folders = folders
        return self._folders

    def _attempt(self, path: str, action: Callable[[], T]) -> T:
        pauses = iter(_PAUSES)
        with self._lock:
            while True:
                try:
                    return action()
                except (FileNotFoundError, UsageError, MemoryError):
                    raise
                except Exception as error:  # each backend has exception types of its own
                    pause = next(pauses, None)
                    if pause is None or isinstance(error, PermissionError):
                        raise StorageError(
                            f"could not read {self._full(path)}: "
                            f"{str(error) or type(error).__name__}; "
                            "check the address, the credentials and the network"
                        ) from error
                    if self._is_single:
                        self._system = None  # connect again
                    time.sleep(pause)


def _connect(url: str, *, is_shared: bool) -> Any:
    try:
        import fsspec
    except ImportError:
        raise UsageError(
            f'{url} needs the remote extra: in a clone of dsclean, run pip install ".[remote]"'
        ) from None
    # A file system that fsspec shares must not remember the listings of an earlier run.
    options: dict[str, Any] = (
        {"use_listings_cache": False} if is_shared else {"skip_instance_cache": True}
    )
    schemes = {link.partition("://")[0] for link in url.split("::")}
    if "config_kwargs" not in fsspec.config.conf.get("s3", {}):
        options |= {scheme: dict(_S3_OPTIONS) for scheme in schemes & {"s3", "s3a"}}
    try:
        system = fsspec.core.url_to_fs(url, **options)[0]
    except (ImportError, ValueError) as error:
        raise UsageError(f"cannot open {url}: {error}") from None
    if hasattr(system, "retries"):
        system.retries = 1  # `_attempt` does the retrying, the same for every backend
    return system


def _is_plain(path: str) -> bool:
    """A name from a server may hold "..", which would lead `clean` out of its folder."""
    return {"", ".", ".."}.isdisjoint(path.replace("\\", "/").split("/"))


def _stamp(entry: dict[str, Any]) -> tuple[int, int, int]:
    versions = map(entry.get, ("ETag", "etag", "mtime", "modify", "Last-Modified", "CRC"))
    return entry["size"], hash(next(filter(None, versions), None)), 0
