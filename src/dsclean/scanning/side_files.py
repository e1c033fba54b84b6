"""Side files: the lists, configs and tables that lie beside a dataset's annotations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.formats.interface import batches
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.text_files import merge_fault
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.text.patterns import pattern

_SUFFIXES = frozenset(
    {".txt", ".list", ".lst", ".train", ".val", ".test", ".half"}
    | {".csv", ".tsv", ".json", ".jsonl", ".xml"}
    | {".names", ".label", ".labels", ".pbtxt"}
    | {".yaml", ".yml", ".data", ".ini", ".cfg", ".config"}
)
_PROSE = pattern(r"(?i)readme|licen[cs]e")
_NO_DIGIT = pattern(r"\D+")
_MOST_IN_A_FOLDER = 200  # more are one for each record


def find_side_files(tree: Tree) -> set[str]:
    """Return the files that may be side files. The caller removes those that hold records."""
    found: set[str] = set()
    for folder in tree.walked or [""]:
        if _SUFFIXES.isdisjoint(tree.suffixes(folder)):
            continue
        names = tree.names(folder)
        if len(names) > _MOST_IN_A_FOLDER:
            names = list(filter(_NO_DIGIT.fullmatch, names))
        names = [n for n in names if paths.suffix(n) in _SUFFIXES and not _PROSE.match(n)]
        found.update(paths.join(folder, name) for name in names[:_MOST_IN_A_FOLDER])
    return found


def read_side_files(store: Store, files: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Yield each file that can be read, with its content up to the limit."""
    for batch in batches(sorted(files), 64):
        store.prefetch(batch)
        for path in batch:
            with suppress(OSError):
                yield path, _start_of(store, path)


def _start_of(store: Store, path: str) -> bytes:
    try:
        return store.read(path, limits.SIDE_FILE_BYTES)
    except LimitError:
        return store.head(path, limits.SIDE_FILE_BYTES)


def merge_faults(
    store: Store, files: Iterable[str], known: Iterable[Fault], settings: Settings
) -> Iterator[Fault]:
    """Report the unfinished merges that are not among the `known` faults."""
    reported = {fault.path for fault in known if fault.cause is Cause.MERGE_CONFLICT}
    wanted = (p for p in files if p not in reported and is_checked(splits_of(p), settings))
    for path, data in read_side_files(store, wanted):
        # Such a file can hold anything, so one marker alone is not enough.
        has_both = b"<<<<<<<" in data and b">>>>>>>" in data
        if has_both and (fault := merge_fault(data.decode("utf-8-sig", "replace"), path)):
            yield fault
