"""The only code that knows local files from remote ones."""

from __future__ import annotations

import os
import re

from dsclean.errors import UsageError
from dsclean.storage.local import LocalStore
from dsclean.storage.store import Listing, Store
from dsclean.storage.tree import Tree
from dsclean.text.patterns import pattern

__all__ = ["Listing", "LocalStore", "Store", "Tree", "is_url", "open_store", "plain_location"]

_URL = pattern(r"(?:[a-z][a-z0-9+]+::)*[a-z][a-z0-9+]+://")
_LOCAL_URL = pattern(r"(?:file|local):(?://(?:localhost(?=/|$))?|(?=/))(.*)", re.I | re.S)
_SLASH_BEFORE_DRIVE = pattern(r"^/(?=[A-Za-z]:)")


def plain_location(location: str) -> str:
    """Return the path that a `file://` or `local://` URL stands for, and expand `~` in a path.

    Every path or URL from the user passes through here. The guards that protect the source only
    work on local paths, so a local file must never be opened as a remote one.
    """
    match = _LOCAL_URL.fullmatch(location)
    if match is None:
        return os.path.expanduser(location)
    from urllib.parse import unquote

    written = _SLASH_BEFORE_DRIVE.sub("", match[1]) if os.name == "nt" else match[1]
    written = os.path.expanduser(written)
    # A URL that was made by putting file:// before a path can have a real % in a name.
    escaped = re.match(r".*%[^/\\]*", written, re.S)
    if escaped and os.path.lexists(escaped[0]):
        return written
    return unquote(written, errors="surrogateescape")


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def open_store(location: str) -> Store:
    location = plain_location(location)
    if is_url(location):
        from dsclean.storage.remote import RemoteStore
        from dsclean.storage.urls import Url
        from dsclean.storage.web import WebStore

        url = Url.parse(location)
        below = plain_location(url.container.rpartition("::")[2] or url.own)
        if not is_url(below) and (os.path.isdir(below) or not url.container):
            raise UsageError(f"{location} is on this machine; give its plain path, {below}")
        return (WebStore if url.scheme in ("http", "https") else RemoteStore)(location)
    return LocalStore(os.path.abspath(location))
