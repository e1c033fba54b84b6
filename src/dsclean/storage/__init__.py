"""The only code that knows local files from remote ones."""

from __future__ import annotations

import os
import re

from dsclean.storage.local import LocalStore
from dsclean.storage.store import Listing, Store
from dsclean.storage.tree import Tree

__all__ = ["Listing", "LocalStore", "Store", "Tree", "is_url", "open_store"]

_URL = re.compile(r"[a-z][a-z0-9+]+://")


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def open_store(location: str) -> Store:
    if is_url(location):
        from dsclean.storage.remote import RemoteStore

        return RemoteStore(location)
    return LocalStore(os.path.abspath(location))
