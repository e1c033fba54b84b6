"""The folders and links of the cleaned copy, and where each file goes in it."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Iterable, Iterator

from dsclean.cleaning.links import links_to_keep
from dsclean.scanning.result import Scans
from dsclean.storage import LocalStore, paths
from dsclean.storage.long_paths import system_path, unlimited


class Target:
    """No folder is ever made along with its parents: if another run takes the stage away, every
    later write must fail rather than revive it."""

    def __init__(self, scans: Scans, stage: str) -> None:
        self._tree, self._stage, focus = scans.tree, stage, scans.focus
        self.alone = sorted({*focus, *scans.each[0].plan.companions}) if focus else []
        self.links = {} if self.alone else links_to_keep(scans)
        self._base = posixpath.commonpath(map(paths.parent, self.alone)) if self.alone else ""
        above = {folder for path in self.alone for folder in paths.ancestors(path)}
        self._make_folders(sorted(above) if self.alone else self._tree.walk())

    def place(self, path: str) -> str:
        assert not paths.climbs_out(path) and not path.startswith("/")
        return system_path(f"{self._stage}/{path[len(self._base) :].lstrip('/')}")

    def files(self) -> Iterator[str]:
        """Yield the source's files that the copy holds as files, unless they are left out."""
        if not self.links:
            return iter(self.alone) if self.alone else self._tree.files()
        return (p for p in self._tree.files() if p not in self.links and not self.link_above(p))

    def link_above(self, path: str) -> str | None:
        folders = reversed(paths.ancestors(path)) if self.links else ()
        return next((folder for folder in folders if folder in self.links), None)

    def make_room_for(self, path: str, is_new: bool = False) -> bool:
        """Prepare to write or leave out a file. Return False if the copy has no such file.

        A linked folder that holds one becomes a real folder, or it would show the old file.
        """
        if not (path in self.alone if self.alone else is_new or self._tree.is_file(path)):
            return False
        while link := self.link_above(path):
            if not paths.is_absolute(self.links[link]):
                return False  # another name for a folder of the copy
            del self.links[link]
            self._make_folders(f for f in self._tree.walk() if paths.is_under(f, link))
        self.links.pop(path, None)
        return True

    def write(self, path: str, chunks: Iterable[bytes], new_path: str | None = None) -> None:
        if self._tree.is_file(path):
            mode = self._mode(path, 0o666) | 0o200
        else:
            mode = self._mode(paths.parent(path), 0o666) & 0o666 | 0o200
        place = self.place(new_path or path)
        with open(place, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(chunks)

    def make_links(self) -> dict[str, str]:
        """Make the links, and return those that failed, as on Windows without the privilege."""
        self.links = {path: to for path, to in self.links.items() if not self.link_above(path)}
        failed = {}
        for path, to in self.links.items():
            try:
                os.symlink(to, self.place(path), target_is_directory=self._tree.is_folder(path))
            except OSError:
                failed[path] = to
        self.links = {path: to for path, to in self.links.items() if path not in failed}
        return failed

    def remove_emptied_folders(self, left_out: Iterable[str]) -> None:
        """Remove folders that lost all files. Loaders take every folder for a video, and fail."""
        emptied = {folder for path in left_out for folder in paths.ancestors(path)} - {""}
        for folder in sorted(emptied, reverse=True):
            place = unlimited(self.place(folder))
            if not self.link_above(folder) and _holds_only_folders(place):
                shutil.rmtree(place)

    def _make_folders(self, folders: Iterable[str]) -> None:
        for folder in folders:
            wanted = folder != self._base and paths.is_under(folder, self._base)
            if wanted and folder not in self.links and not self.link_above(folder):
                os.mkdir(self.place(folder), self._mode(folder, 0o777) | 0o700)

    def _mode(self, path: str, default: int) -> int:
        """Return the source's permissions, so that the copy is never more public."""
        store = self._tree.store
        if not isinstance(store, LocalStore):
            return default
        return os.stat(store.system(path)).st_mode & 0o777


def _holds_only_folders(path: str) -> bool:
    if os.path.islink(path) or not os.path.isdir(path):
        return False
    with os.scandir(path) as entries:
        return all(_holds_only_folders(entry.path) for entry in entries)
