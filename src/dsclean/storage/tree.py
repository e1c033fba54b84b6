"""A dataset's files, each folder listed at most once and only when needed."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from dsclean import limits
from dsclean.storage import paths
from dsclean.storage.store import Listing, Store

_PEEK = 400
_MOST_INDEXED = 50_000  # names in a folder, past which a dictionary costs too much memory


class Tree:
    """Names are kept in sorted lists, not sets, so that millions of them stay small.

    `walk` and what is built on it list the whole dataset. The other methods list one folder or
    nothing, which keeps the hook's cost independent of the dataset's size.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.passed_over: dict[str, str] = {}  # path -> why it is not part of the dataset
        self.unreadable: dict[str, str] = {}  # folder -> the system's reason
        self._listings: dict[str, Listing] = {}
        self._peeks: dict[str, Listing] = {}
        self._suffixes: dict[str, frozenset[str]] = {}
        self._keys: dict[str, Callable[[str], str]] = {}
        self._positions: dict[str, dict[str, int] | None] = {}
        self._walked: list[str] | None = None

    def listing(self, folder: str) -> Listing:
        if folder not in self._listings:
            self._listings[folder] = self._list(folder, None)
        return self._listings[folder]

    def names(self, folder: str) -> list[str]:
        """Return the names of a folder's files, sorted without regard to case."""
        return self.listing(folder).files

    def subfolders(self, folder: str) -> list[str]:
        return [paths.join(folder, name) for name in self.listing(folder).folders]

    def peek(self, folder: str) -> Listing:
        """List all of a small folder, or a few hundred entries of a large one."""
        if folder in self._listings:
            return self._listings[folder]
        if folder not in self._peeks:
            self._peeks[folder] = self._list(folder, _PEEK)
        return self._peeks[folder]

    def peek_suffix(self, folder: str, suffix: str) -> list[str]:
        """Return the names in `peek` that have this lower-case extension. Do not change them."""
        names = self.peek(folder).files
        if folder in self._listings and self.suffixes(folder) <= {suffix}:
            return names
        if folder in self._listings and suffix not in self.suffixes(folder):
            return []
        return [name for name in names if name[-len(suffix) :].lower() == suffix]

    def walk(self) -> list[str]:
        """Return every folder, parents first. Links are followed, unless they form a loop."""
        if self._walked is None:
            self._walked = list(self._walk())
        return self._walked

    @property
    def walked(self) -> list[str]:
        """The result of `walk` if it has been called, and otherwise an empty list."""
        return self._walked or []

    def files(self) -> Iterator[str]:
        for folder in self.walk():
            yield from self.paths_in(folder)

    def paths_in(self, folder: str) -> Iterator[str]:
        prefix = folder + "/" if folder else ""
        return (prefix + name for name in self.names(folder))

    def suffixes(self, folder: str) -> frozenset[str]:
        if folder not in self._suffixes:
            endings = {name[name.rfind(".") :] for name in self.names(folder)}
            self._suffixes[folder] = frozenset(paths.suffix(ending) for ending in endings)
        return self._suffixes[folder]

    def with_suffix(self, *suffixes: str) -> Iterator[str]:
        """Yield every file that has one of these lower-case extensions."""
        for folder in self.walk():
            if not self.suffixes(folder).isdisjoint(suffixes):
                yield from (p for p in self.paths_in(folder) if paths.suffix(p) in suffixes)

    def has_images(self, folder: str) -> bool:
        if folder in self._listings:
            return not self.suffixes(folder).isdisjoint(paths.IMAGE_TYPES)
        return any(map(paths.is_image, self.peek(folder).files))

    def is_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if folder in self._listings:
            return any(self.names(folder)[index] == name for index in self.matches(folder, name))
        return self.store.kind(path) == "file"

    def is_folder(self, path: str) -> bool:
        return self.store.kind(path) == "folder"

    def position(self, folder: str, name: str) -> int | None:
        """Return the position of exactly this name in `names(folder)`, or None."""
        if folder not in self._positions:
            names = self.names(folder)
            small = len(names) <= _MOST_INDEXED
            self._positions[folder] = (
                dict(zip(names, range(len(names)), strict=True)) if small else None
            )
        if (index := self._positions[folder]) is not None:
            return index.get(name)
        return next(
            (at for at in self.matches(folder, name) if self.names(folder)[at] == name), None
        )

    def matches(self, folder: str, name: str) -> range:
        """Return the positions of `name` in `names(folder)`, in any case or accent encoding."""
        names, folded = self.names(folder), paths.fold(name)
        start = end = self._first_at(folder, folded)
        while end < len(names) and paths.fold(names[end]) == folded:
            end += 1
        return range(start, end)

    def with_stem(self, folder: str, stem: str) -> list[str]:
        """Return the names that are `stem` and an extension, in any case or accent encoding."""
        names, prefix = self.names(folder), paths.fold(stem) + "."
        found = []
        for index in range(self._first_at(folder, prefix), len(names)):
            folded = paths.fold(names[index])
            if not folded.startswith(prefix):
                break
            if "." not in folded[len(prefix) :]:
                found.append(names[index])
        return found

    def find(self, path: str) -> str | None:
        """Return `path` if it is a file, or else the file that Windows or macOS would open."""
        if self.is_file(path):
            return path
        folder, _, name = path.rpartition("/")
        found = self.find_folder(folder)
        if found is None or not (matches := self.matches(found, name)):
            return None
        return paths.join(found, self.names(found)[matches[0]])

    def find_folder(self, path: str) -> str | None:
        if not path or self.is_folder(path):
            return path
        if not paths.is_within_root(path):
            return None
        found = ""
        for part in path.split("/"):
            same = [
                name for name in self.listing(found).folders if paths.fold(name) == paths.fold(part)
            ]
            if not same:
                return None
            found = paths.join(found, part if part in same else same[0])
        return found

    def is_link(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self.listing(folder).links

    def without_aliases(self, folders: Iterable[str]) -> list[str]:
        """Return one path for each real folder. A path with no link in it is preferred."""
        chosen: dict[str, str] = {}
        for folder in sorted(folders, key=self._is_behind_link):
            chosen.setdefault(self.store.real(folder), folder)
        return sorted(chosen.values())

    def _first_at(self, folder: str, folded: str) -> int:
        """Return where `folded` sorts among a folder's names."""
        if folder not in self._keys:
            self._keys[folder] = _sort_key(self.names(folder))
        return bisect_left(self.names(folder), folded, key=self._keys[folder])

    def _is_behind_link(self, path: str) -> bool:
        return any(self.is_link(step) for step in (path, *paths.ancestors(path)) if step)

    def _list(self, folder: str, most: int | None) -> Listing:
        try:
            listing = self.store.list(folder, most)
        except PermissionError as error:
            self.unreadable[folder] = error.strerror or "no permission"
            return Listing()
        except FileNotFoundError:
            return Listing()
        skipped = dict(listing.others)
        skipped |= {name: "a system file" for name in listing.files if paths.is_system_file(name)}
        skipped |= {
            name: "a hidden or system folder"
            for name in listing.folders
            if paths.is_system_folder(name)
        }
        reserved = (paths.QUARANTINE_FILE, paths.CHANGES_FILE) if not folder else ()
        skipped |= {
            name: "a folder with a reserved name" for name in reserved if name in listing.folders
        }
        self.passed_over |= {paths.join(folder, name): why for name, why in skipped.items()}
        listing.files = sorted(n for n in listing.files if n not in skipped and n not in reserved)
        listing.files.sort(key=_sort_key(listing.files))
        listing.folders = sorted(name for name in listing.folders if name not in skipped)
        return listing

    def _walk(self) -> Iterator[str]:
        visits: dict[str, int] = {}
        pending: list[tuple[str, tuple[str, ...]]] = [("", (self.store.real(""),))]
        while pending:
            folder, trail = pending.pop()
            yield folder
            listing = self.listing(folder)
            for name in reversed(listing.folders[:]):
                path, real = paths.join(folder, name), f"{trail[-1].rstrip('/')}/{name}"
                if name in listing.links:
                    real = self.store.real(path)
                    visits[real] = visits.get(real, 0) + 1
                    loops = any(paths.is_under(step, real.rstrip("/")) for step in trail)
                    if loops or visits[real] > limits.LINK_VISITS:
                        self.passed_over[path] = "a link that forms a loop"
                        listing.folders.remove(name)
                        continue
                pending.append((path, (*trail, real)))


def _sort_key(names: list[str]) -> Callable[[str], str]:
    """Return `paths.fold`, or a faster function that does the same to these names."""
    return str.lower if all(map(str.isascii, names)) else paths.fold
