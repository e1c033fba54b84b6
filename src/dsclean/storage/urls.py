"""Finds the part of an fsspec URL to which a file's path is added. fsspec parses the rest."""

from __future__ import annotations

from typing import NamedTuple

_CACHES = ("simplecache", "filecache", "blockcache", "cached")


class Url(NamedTuple):
    """For example, `simplecache::` `zip` `voc/train` `::s3://bucket/voc.zip`."""

    caches: str
    scheme: str
    path: str  # with the host or the bucket, if there is one
    container: str

    @classmethod
    def parse(cls, url: str) -> Url:
        links, caches = url.split("::"), ""
        while len(links) > 1 and (name := links[0].removesuffix("://")) in _CACHES:
            caches, links = f"{caches}{name}::", links[1:]
        scheme, _, path = links[0].partition("://")
        return cls(caches, scheme, path.rstrip("/"), "".join(f"::{link}" for link in links[1:]))

    @property
    def own(self) -> str:
        return f"{self.scheme}://{self.path}"

    @property
    def host(self) -> str:
        """The server or the bucket. A path in an archive has neither."""
        return "" if self.container else self.path.partition("/")[0]

    def joined(self, path: str) -> Url:
        return self._replace(path="/".join(filter(None, (self.path, path))))

    def __str__(self) -> str:
        return self.caches + self.own + self.container
