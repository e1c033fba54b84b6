"""Remembers which image contents decoded well, so that a rescan only reads and hashes them.

The cache is a set of 128-bit digests and nothing else. A changed file has another digest,
whatever its size and times say, and a damaged entry matches no file. So the worst that any
failure here can cause is a decode, and every failure is passed over.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

import xxhash

from dsclean import paths
from dsclean.storage import Store

if TYPE_CHECKING:
    import sqlite3

_MOST_BYTES = 1 << 30  # about 40 million images; past it, the cache starts afresh
_LOCK_SECONDS = 0.5


def cache_file(source: Store) -> str | None:
    """Named after the decoders, so that a new version of one looks at every image again."""
    folder = os.environ.get("DSCLEAN_CACHE_DIR")
    if not folder:
        import platformdirs

        folder = platformdirs.user_cache_dir("dsclean", appauthor=False)
    if paths.is_under(os.path.realpath(folder).replace(os.sep, "/"), source.real("")):
        return None  # nothing is ever written into the dataset
    modules = ("simplejpeg", "PIL", "dsclean.version")
    origins = [spec.origin for name in modules if (spec := find_spec(name)) and spec.origin]
    try:
        versions = repr([(origin, os.stat(origin).st_mtime_ns) for origin in origins])
    except OSError:
        return None
    return os.path.join(folder, f"images-{xxhash.xxh3_64_hexdigest(versions.encode())}.sqlite")


class Reader:
    def __init__(self, file: str | None) -> None:
        self.missed: set[bytes] = set()
        self._connection: sqlite3.Connection | None = None
        if file and os.path.isfile(file):
            import sqlite3

            with suppress(sqlite3.Error):
                self._connection = sqlite3.connect(file, timeout=_LOCK_SECONDS)

    def has(self, key: bytes) -> bool:
        found = None
        if self._connection is not None:
            try:
                query = "SELECT key FROM good WHERE key = ?"
                found = self._connection.execute(query, (key,)).fetchone()
            except Exception:  # a damaged file can raise more than sqlite3.Error
                self.__exit__()
        if found != (key,):
            self.missed.add(key)
        return found == (key,)

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def remember(file: str, keys: Iterable[bytes]) -> None:
    import sqlite3

    try:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        if os.path.exists(file) and os.path.getsize(file) > _MOST_BYTES:
            os.remove(file)
        with closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS good (key BLOB PRIMARY KEY) WITHOUT ROWID"
            )
            connection.executemany("INSERT OR IGNORE INTO good VALUES (?)", zip(sorted(keys)))
    except (OSError, sqlite3.OperationalError):
        return  # read-only, full, or busy with another run
    except (sqlite3.Error, ValueError):
        with suppress(OSError):
            os.remove(file)  # damaged: the next run starts a new one
