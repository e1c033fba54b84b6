"""Remembers the result of decoding each good image, so that a rescan only reads and hashes it.

It also remembers what comparing two images showed, under a digest of all that was compared.

The key is a 128-bit digest of the image's bytes, so a changed file has another key, whatever its
size and times say. Each value has a checksum, so a damaged entry is the same as no entry. The worst
that a failure here can cause is one more decode, and so every failure is ignored.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import xxhash

from dsclean.model.images import DecodeResult
from dsclean.storage import Store, paths
from dsclean.text.patterns import pattern

if TYPE_CHECKING:
    import sqlite3

CacheEntry = tuple[bytes, bytes]  # a key and a value

_MOST_BYTES = 1 << 31  # about 8 million images; a larger cache is started again
_LOCK_SECONDS = 0.5
_UNUSED_SECONDS = 30 * 24 * 3600
_NAME = pattern(r"images-(?:([0-9a-f]{8})-)?[0-9a-f]{16}\.sqlite(?:-journal)?")


def cache_file(source: Store) -> str | None:
    """Return the cache's path. Its name depends on the decoders, so an upgrade starts a new one."""
    folder = os.environ.get("DSCLEAN_CACHE_DIR") or _user_folder()
    if not folder:
        return None
    if paths.is_under(os.path.realpath(folder).replace(os.sep, "/"), source.real("")):
        return None  # nothing is ever written into the dataset
    modules = ("simplejpeg", "PIL", "dsclean.images.integrity")
    origins = [spec.origin for name in modules if (spec := find_spec(name)) and spec.origin]
    try:
        alike = os.path.join(os.path.dirname(__file__), "alike")
        origins += sorted(entry.path for entry in os.scandir(alike) if entry.name.endswith(".py"))
        versions = repr([(origin, os.stat(origin).st_mtime_ns) for origin in origins])
    except OSError:
        return None
    installation = xxhash.xxh32_hexdigest(os.fsencode(sys.prefix + __file__))
    name = f"images-{installation}-{xxhash.xxh3_64_hexdigest(versions.encode())}.sqlite"
    with suppress(OSError):
        os.utime(os.path.join(folder, name))  # so that other installations see that it is in use
    return os.path.join(folder, name)


def _user_folder() -> str | None:
    """Return None for a user with no home folder, as in many containers."""
    try:
        import platformdirs

        folder = platformdirs.user_cache_dir("dsclean", appauthor=False)
    except (KeyError, OSError, RuntimeError, ValueError):  # by the system and the version
        return None
    return folder if os.path.isabs(folder) else None  # some versions leave the "~" as it is


class DecodeCache:
    """Reads the cache file, and collects new entries for `remember`. Workers never write."""

    def __init__(self, file: str | None) -> None:
        self.new_entries: list[CacheEntry] = []
        self._connection: sqlite3.Connection | None = None
        if file and os.path.isfile(file):
            with suppress(Exception):  # some builds of Python have no sqlite3
                import sqlite3

                self._connection = sqlite3.connect(file, timeout=_LOCK_SECONDS)

    def get(self, digest: bytes) -> DecodeResult | None:
        values = self.get_values(digest)
        return None if values is None else DecodeResult(*values)

    def get_values(self, digest: bytes) -> tuple[Any, ...] | None:
        if self._connection is None:
            return None
        try:
            query = "SELECT value FROM decoded WHERE key = ?"
            found = self._connection.execute(query, (digest,)).fetchone()
            return _unpack(digest, found[0]) if found else None
        except Exception:  # a damaged file can raise more than sqlite3.Error
            self.close()
            return None

    def add(self, digest: bytes, result: DecodeResult) -> None:
        # A failure may have been this machine's, so a bad image is decoded again in each scan.
        if result.trouble is None:
            self.add_values(digest, tuple(result))

    def add_values(self, digest: bytes, values: tuple[Any, ...]) -> None:
        self.new_entries.append((digest, _pack(digest, values)))

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _pack(digest: bytes, values: tuple[Any, ...]) -> bytes:
    payload = marshal.dumps(values)
    return xxhash.xxh3_64_digest(digest + payload) + payload


def _unpack(digest: bytes, value: bytes) -> tuple[Any, ...] | None:
    checksum, payload = value[:8], value[8:]
    if checksum != xxhash.xxh3_64_digest(digest + payload):
        return None
    return tuple(marshal.loads(payload))


def remember(file: str, entries: Iterable[CacheEntry]) -> None:
    try:
        import sqlite3
    except ImportError:
        return
    try:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        _remove_old_caches(file)
        if os.path.exists(file) and os.path.getsize(file) > _MOST_BYTES:
            os.remove(file)
        with closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS decoded (key BLOB PRIMARY KEY, value) WITHOUT ROWID"
            )
            connection.executemany("INSERT OR REPLACE INTO decoded VALUES (?, ?)", sorted(entries))
    except (OSError, sqlite3.OperationalError):
        return  # read-only, full, or busy with another run
    except (sqlite3.Error, ValueError):
        with suppress(OSError):
            os.remove(file)  # damaged: the next run starts a new one


def _remove_old_caches(file: str) -> None:
    """Remove those from before an upgrade. That of another installation stays while it is used."""
    folder, own = os.path.split(file)
    for name in os.listdir(folder):
        if (found := _NAME.fullmatch(name)) and not name.startswith(own):
            path = os.path.join(folder, name)
            is_upgraded = found[1] is None or own.startswith(f"images-{found[1]}-")
            with suppress(OSError):
                if is_upgraded or time.time() - os.path.getmtime(path) > _UNUSED_SECONDS:
                    os.remove(path)
