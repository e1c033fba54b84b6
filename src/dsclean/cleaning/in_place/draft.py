"""Collects the changes of one run beside the dataset, without touching the dataset itself."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from itertools import count

from dsclean.cleaning.in_place import disk
from dsclean.cleaning.in_place.journal import NOT_READ, Journal, Run, Step, step_name, twins
from dsclean.cleaning.safety import real_path
from dsclean.errors import CleanRefusedError
from dsclean.storage import fix_folder, paths


class Draft:
    """Methods take paths from the root. A path may lead through links, but a place does not."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.steps: dict[str, Step] = {}  # by place
        self.signatures: dict[str, disk.Signature] = {}  # of the files that exist, by place
        self.renamed_from: dict[str, str] = {}  # the old place of each new one
        self.asked: set[str] = set()  # the paths that were given for these changes
        self._numbers = count(1)
        self._real_folder, self._names_in = cache(self._resolve), cache(disk.names_in)

    def place(self, path: str) -> str | None:
        """Return where a file really is, or None if a linked folder leads out of the dataset."""
        folder = self._real_folder(paths.parent(path))
        return None if folder is None else paths.join(folder, paths.name(path))

    def write(
        self,
        path: str,
        chunks: Iterable[bytes],
        new_path: str | None = None,
        *,
        even_if_same: bool = False,
    ) -> bool:
        """Give a file new content, and perhaps a new name. Return False if that changes nothing."""
        name, source = step_name(next(self._numbers), new_path or path), self.run.file(path)
        seen = disk.signature(source)
        old = disk.digest(source) if os.path.isfile(source) else None
        new = disk.write_new(self.run.staged(name), chunks)
        if new == old and new_path in (None, path) and not even_if_same:
            os.remove(self.run.staged(name))
            return False
        origin, place = self._own_place(path), self._own_place(new_path or path)
        if place != origin:
            self.remove(path)
            self.renamed_from[place], old, seen = origin, None, None
        if old is None and self._is_taken(place):
            raise CleanRefusedError(f"nothing was changed, because {place} is in the way; move it")
        if earlier := self.steps.get(place):
            if earlier.new != new:
                raise shared_file(path, place)
            os.remove(self.run.staged(name))
        else:
            self._add(Step(place, name, old, new, self._link(place) if old else None), seen)
        self.asked.add(path)
        return True

    def remove(self, path: str) -> None:
        """Move a file into the run's folder, unless this run has written it."""
        place = self._own_place(path)
        if place not in self.steps:
            name = step_name(next(self._numbers), place)
            seen = disk.signature(self.run.file(place))
            self._add(Step(place, name, NOT_READ, None, self._link(place)), seen)
        elif self.steps[place].new is not None and path not in self.asked:
            raise shared_file(path, place)
        self.asked.add(path)

    def journal(self) -> Journal:
        """Order the steps so that no list or index ever names a file that this run has removed."""
        folders = self._emptied_folders()
        alike = twins(Journal(list(self.steps.values()), folders))

        def rank(step: Step) -> int:
            if step.new is None:  # on Windows and macOS, a.JPG must go before a.jpg can come
                return 0 if step.path in alike else 3
            return 1 if step.old is None else 2

        return Journal(sorted(self.steps.values(), key=rank), folders)

    def _add(self, step: Step, seen: disk.Signature) -> None:
        self.steps[step.path], self.signatures[step.path] = step, seen

    def _is_taken(self, place: str) -> bool:
        file = self.run.file(place)
        if not os.path.lexists(file):
            return False
        only_case_differs = paths.fold(self.renamed_from.get(place, "")) == paths.fold(place)
        return not only_case_differs or paths.name(place) in self._names_in(os.path.dirname(file))

    def _link(self, place: str) -> str | None:
        file = self.run.file(place)
        return os.readlink(file) if os.path.islink(file) else None

    def _resolve(self, folder: str) -> str | None:
        real, root = real_path(self.run.file(folder)), real_path(self.run.root).rstrip("/")
        if not paths.is_under(real, root):
            return None
        inside = real[len(root) + 1 :]
        # A hidden folder, such as git's or a download cache, is no part of the dataset.
        is_hidden = inside != folder and any(map(paths.is_system_folder, inside.split("/")))
        return None if is_hidden else inside

    def _own_place(self, path: str) -> str:
        if (place := self.place(path)) is not None:
            return place
        link = next(f for f in reversed(paths.ancestors(path)) if self._real_folder(f) is None)
        raise CleanRefusedError(
            f"nothing was changed, because {path} has to change, and {link} is a link to "
            f"{real_path(self.run.file(link))}, which other datasets may use; write a copy with "
            "dsclean clean, or put an ordinary folder in place of the link"
        )

    def _emptied_folders(self) -> dict[str, int]:
        """Loaders take every folder for a video and fail, so one that loses all files goes too."""
        gone = [place for place, step in self.steps.items() if step.new is None]
        written = (place for place, step in self.steps.items() if step.new is not None)
        in_use = {"", fix_folder.NAME, *(f for place in written for f in paths.ancestors(place))}
        found: dict[str, int] = {}
        for folder in sorted({f for place in gone for f in paths.ancestors(place)} - in_use):
            if folder not in found and (rest := self._rest_of(folder)) is not None:
                for path in rest:
                    if os.path.isdir(file := self.run.file(path)):
                        found[path] = os.stat(file).st_mode & 0o7777
                    else:
                        self.remove(path)
        return found

    def _rest_of(self, folder: str, is_hidden: bool = False) -> list[str] | None:
        """Return the folders and system files that would be left, or None if any data would be."""
        rest = [folder]
        with os.scandir(self.run.file(folder)) as entries:
            for entry in entries:
                path = paths.join(folder, entry.name)
                if path in self.steps:
                    continue
                if entry.name == ".git":
                    return None
                if entry.is_dir() and self._real_folder(path) == path:
                    inner = self._rest_of(path, is_hidden or paths.is_system_folder(entry.name))
                else:
                    is_litter = is_hidden or paths.is_system_file(entry.name)
                    inner = [path] if is_litter and entry.is_file() else None
                if inner is None:
                    return None
                rest += inner
        return rest


def shared_file(path: str, other: str) -> CleanRefusedError:
    return CleanRefusedError(
        f"nothing was changed, because a linked folder makes {path} and {other} one file, and only "
        "one of them should change; write a copy with dsclean clean"
    )
