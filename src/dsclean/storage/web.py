"""Files on a web server, whose folders are pages with links."""

from __future__ import annotations

from collections.abc import Iterable
from html import unescape
from typing import Any
from urllib.parse import quote, unquote

from dsclean.storage import paths
from dsclean.storage.remote import RemoteStore

_USUAL_FILES = (".xml", ".txt", ".json")
_NOT_SHOWN = (403, 404, 410)  # servers also say "forbidden" for a folder that they do not list


class WebStore(RemoteStore):
    """fsspec takes each URL for a file, leaves names escaped, and expects ranges to work."""

    _last_whole: tuple[str, bytes] | None = None  # from a server that ignores ranges

    def _address(self, path: str) -> str:
        # The user's URL may be escaped or not. Names from annotations and listings never are.
        return super()._address(path if "://" in path else _escaped(path))

    def at(self, folder: str) -> RemoteStore:
        return super().at(folder if "://" in folder else _escaped(folder))

    def from_top(self) -> tuple[RemoteStore, str]:
        top, path = super().from_top()
        return top, unquote(path)

    def _info(self, path: str) -> dict[str, Any]:
        try:
            info = super()._info(path)
        except FileNotFoundError as error:  # fsspec says that for every failure
            if error.__cause__ is None or getattr(error.__cause__, "status", 0) in _NOT_SHOWN:
                raise
            raise OSError(str(error.__cause__)) from error
        is_page = info.get("mimetype") == "text/html" and not paths.suffix(path).startswith(".htm")
        if info.get("url", "").endswith("/") or (
            is_page and (not paths.suffix(path) or self._links(path))
        ):
            return {"type": "directory", "size": 0}
        if info["size"] is None:
            info["size"] = len(self._fs.cat_file(self._address(path)))
        return info

    def _entries(self, folder: str) -> Iterable[dict[str, Any]]:
        links = self._links(folder)
        # Some servers put no slash after a folder's name.
        for name in () if any(links.values()) else links:
            if not paths.is_image(name) and paths.suffix(name) not in _USUAL_FILES:
                links[name] = self.kind(paths.join(folder, name)) == "folder"
        return [{"name": n, "type": "directory" if own else "file"} for n, own in links.items()]

    def _links(self, folder: str) -> dict[str, bool]:
        """Return the names on a folder's page, each with whether it ends in a slash."""
        page = self._address(folder).rstrip("/") + "/"
        try:
            links = self._fs.ls(page, detail=False)
        except Exception as error:
            if getattr(error, "status", 0) in _NOT_SHOWN:
                raise FileNotFoundError(page) from error
            raise
        entries = {}
        for link in links:
            written = unescape(link.removeprefix(page).removeprefix("./"))
            name = unquote(written.removesuffix("/"))
            # Other links sort the page, or lead somewhere else.
            if name.strip(".") and "/" not in name and not {"?", "#"}.intersection(written):
                entries[name] = written.endswith("/")
        return entries

    def _fetch(self, path: str, start: int, end: int) -> bytes:
        if (last := self._last_whole) and last[0] == path:
            return last[1][start:end]
        if start:  # so that a whole file is always longer than the range
            end = min(end, self._info(path)["size"])
        if end <= start:
            return b""
        try:
            data = bytes(self._fs.cat_file(self._address(path), start=start, end=end))
        except Exception as error:
            if getattr(error, "status", 0) == 416:  # an empty file has no range
                return b""
            raise
        if len(data) <= end - start:
            return data
        self._last_whole = path, data
        return data[start:end]


def _escaped(path: str) -> str:
    return quote(path, errors="surrogateescape")
