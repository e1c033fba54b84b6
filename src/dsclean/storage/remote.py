"""Object storage, through fsspec."""

from __future__ import annotations

import errno
import io
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from dsclean.errors import StorageError, UsageError
from dsclean.storage import paths
from dsclean.storage.store import Listing, require_within

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

T = TypeVar("T")

_PAUSES = (0.2, 0.8)  # seconds before each retry
_CONCURRENT_READS = 16
_BLOCK = 8 << 20  # a stream's read size, and the most that is prefetched of one file
_S3_OPTIONS = {
    # botocore's defaults retry an unreachable endpoint for minutes.
    "config_kwargs": {"connect_timeout": 5, "retries": {"total_max_attempts": 1}}
}


class RemoteStore:
    remote = True

    def __init__(self, root: str) -> None:
        self._scheme, _, inner = root.partition("://")
        self._inner = inner.rstrip("/")
        self.root = f"{self._scheme}://{self._inner}"
        self._prefetched: dict[str, bytes] = {}
        self._folders: dict[str, Listing] | None = None
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self._whole = True  # list everything at once, and not one folder at a time

    def __reduce__(self) -> tuple[type[RemoteStore], tuple[str]]:
        return RemoteStore, (self.root,)  # workers get the address, not the listing

    @cached_property
    def _fs(self) -> Any:
        try:
            import fsspec
        except ImportError:
            raise UsageError(
                f"{self.root} needs the remote extra: in a clone of dsclean, "
                'run pip install ".[remote]"'
            ) from None
        options: dict[str, Any] = {"use_listings_cache": False}
        if self._scheme in ("s3", "s3a") and "config_kwargs" not in fsspec.config.conf.get(
            "s3", {}
        ):
            options |= _S3_OPTIONS
        try:
            system = fsspec.filesystem(self._scheme, **options)
        except (ImportError, ValueError) as error:
            raise UsageError(f"cannot open {self.root}: {error}") from None
        if hasattr(system, "retries"):
            system.retries = 1  # `_attempt` does the retrying, the same for every backend
        return system

    def read(self, path: str, limit: int) -> bytes:
        data = self._prefetched.pop(path, None)
        if data is None:
            data = self.head(path, min(limit, _BLOCK) + 1)
        if len(data) > min(limit, _BLOCK):
            require_within(self.size(path), limit)
            data = self._attempt(path, lambda: self._fs.cat_file(self._full(path)))
        return data

    def head(self, path: str, size: int) -> bytes:
        if path in self._prefetched and size <= _BLOCK:
            return self._prefetched[path][:size]
        return self.read_range(path, 0, size)

    def read_range(self, path: str, start: int, end: int) -> bytes:
        def fetch() -> bytes:
            try:
                return bytes(self._fs.cat_file(self._full(path), start=start, end=end))
            except FileNotFoundError:
                raise
            except OSError:
                if self._fs.size(self._full(path)) <= start:  # stores refuse an empty range
                    return b""
                raise

        return self._attempt(path, fetch)

    def open(self, path: str) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self, path), _BLOCK)

    def size(self, path: str) -> int:
        if path in self._stamps:
            return self._stamps[path][0]
        return int(self._attempt(path, lambda: self._fs.size(self._full(path))))

    def kind(self, path: str) -> str | None:
        if self._folders is not None and not paths.is_absolute(path):
            return "file" if path in self._stamps else "folder" if path in self._folders else None
        try:
            info = self._attempt(path, lambda: self._fs.info(self._full(path)))
        except FileNotFoundError:
            return None
        return "file" if info["type"] == "file" else "folder"

    def list(self, folder: str, most: int | None = None) -> Listing:
        if self._whole and not paths.is_absolute(folder):
            found = self._list_everything().get(folder, Listing())
            return Listing(found.files[:], found.folders[:])
        listing = Listing()
        for entry in self._attempt(folder, lambda: self._fs.ls(self._full(folder), detail=True)):
            if name := paths.name(entry["name"]):
                (listing.files if entry["type"] == "file" else listing.folders).append(name)
        return listing

    def real(self, path: str) -> str:
        return self._full(path)

    def stamp(self, path: str) -> tuple[int, int, int]:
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
        return RemoteStore(self._full(folder))

    def from_top(self) -> tuple[RemoteStore, str]:
        bucket, _, rest = self._inner.partition("/")
        top = RemoteStore(f"{self._scheme}://{bucket}")
        top._whole = False
        return top, rest

    def _full(self, path: str) -> str:
        if "://" in path and paths.is_absolute(path):
            return path
        return f"{self.root}/{path}" if path else self.root

    def _list_everything(self) -> dict[str, Listing]:
        if self._folders is None:
            entries = self._attempt("", lambda: self._fs.find(self.root, detail=True))
            prefix = self._fs._strip_protocol(self.root).rstrip("/") + "/"
            folders = {"": Listing()}
            for name, entry in entries.items():
                path = name.removeprefix(prefix)
                # A key may hold "..", which would lead `clean` out of its folder.
                if entry["type"] != "file" or {"", ".", ".."} & {
                    *path.replace("\\", "/").split("/")
                }:
                    continue
                for folder in reversed(paths.ancestors(path)):
                    if folder not in folders:
                        folders[folder] = Listing()
                        folders[paths.parent(folder)].folders.append(paths.name(folder))
                folders[paths.parent(path)].files.append(paths.name(path))
                version = entry.get("ETag") or entry.get("etag") or entry.get("mtime")
                self._stamps[path] = (entry["size"], hash(version), 0)
            self._folders = folders
        return self._folders

    def _attempt(self, path: str, action: Callable[[], T]) -> T:
        pauses = iter(_PAUSES)
        while True:
            try:
                return action()
            except (FileNotFoundError, UsageError):
                raise
            except Exception as error:  # each backend has exception types of its own
                pause = next(pauses, None)
                if pause is None or isinstance(error, PermissionError):
                    raise StorageError(
                        f"could not read {self._full(path)}: {error or type(error).__name__}; "
                        "check the address, the credentials and the network"
                    ) from error
                time.sleep(pause)


class _RangeReader(io.RawIOBase):
    """A stream that retries each read. A failure is a StorageError, and never bad data."""

    def __init__(self, store: RemoteStore, path: str) -> None:
        self._store, self._path = store, path
        self._size, self._position = store.size(path), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        wanted = min(len(view), self._size - self._position)
        if wanted <= 0:
            return 0
        try:
            data = self._store.read_range(self._path, self._position, self._position + wanted)
        except FileNotFoundError:
            data = b""
        if len(data) != wanted:
            raise StorageError(
                f"{self._store.real(self._path)} changed while it was read; run again"
            )
        view[:wanted] = data
        self._position += wanted
        return wanted
