"""Warns of side files that were copied as they are, and no longer fit the copy."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from dsclean.formats.shared.label_maps import is_label_list, read_label_list
from dsclean.formats.yolo.classes import is_names_file
from dsclean.formats.yolo.config_files import read_config
from dsclean.formats.yolo.folders import is_config
from dsclean.model.edits import Unlist
from dsclean.model.records import RecordRef
from dsclean.model.splits import Splits, role, splits_of
from dsclean.scanning.result import Scan, Scans
from dsclean.scanning.side_files import read_side_files
from dsclean.storage import Store, paths
from dsclean.text.wording import count, some

_SEPARATORS = b"\"',;:=|<>[]{}\\"
_TO_WORDS = bytes.maketrans(_SEPARATORS, b" " * (len(_SEPARATORS) - 1) + b"/")
_TABLES = (".csv", ".tsv")  # these usually repeat the boxes too
_INDEXES = (".idx", ".index", ".tfindex")
_BLOCK = 1 << 20


def outdated_notices(
    scans: Scans, rewritten: Collection[str], gone: Collection[str], *, in_place: bool = False
) -> list[str]:
    """`gone` are the files that the copy does not have. With `in_place`, there is no copy."""
    result = "the dataset" if in_place else "the copy"
    cleaned = {*rewritten, *gone}
    if len(scans.each) > 1:  # one dataset's side file may hold the records of another
        cleaned.update(record.path for scan in scans.each for record in scan.records())
    notices: list[str] = []
    for scan in scans.each:
        notices += _content_notices(
            scan, [p for p in scan.side_files if p not in cleaned], in_place
        )
        notices += _index_notices(scan, rewritten, gone, result)
        notices += _class_notices(scan, gone, result)
    return list(dict.fromkeys(notices))


class _ImageNames:
    """Finds the images of some records in a text, by names that no other record has."""

    def __init__(self, scan: Scan, records: Collection[RecordRef]) -> None:
        self._records: dict[bytes, RecordRef] = {}
        self._shared: dict[bytes, set[Splits]] = {}  # the splits of other records with that name
        for record in records:
            self._records |= dict.fromkeys(_names_of(record.image or ""), record)
        keys, names = {r.key for r in records}, {_last_word(r.image or "") for r in records}
        for other in scan.records() if self._records else ():
            if other.image and _last_word(other.image) in names and other.key not in keys:
                for name in filter(self._records.__contains__, _names_of(other.image)):
                    self._shared.setdefault(name, set()).add(other.splits)

    def first_in(self, path: str, data: bytes) -> RecordRef | None:
        split = "".join(splits_of(path))
        for word in _words(data) if self._records else ():
            while word:
                if (record := self._records.get(word)) and self._is_meant(record, word, split):
                    return record
                if word in self._shared:
                    break  # its shorter endings are shared too
                word = word.partition(b"/")[2]
        return None

    def _is_meant(self, record: RecordRef, name: bytes, split: str) -> bool:
        """A name that two splits use is clear only in a file that is named for one of them."""
        if name not in self._shared:
            return True
        others = {role(other) for splits in self._shared[name] for other in splits}
        return split in set(map(role, record.splits)) - others


def _last_word(image: str) -> str:
    return image[max(image.rfind("/"), image.rfind(" ")) + 1 :]


def _names_of(image: str) -> Iterator[bytes]:
    """Yield the words that can stand for an image: its stem, its name, and longer paths."""
    for word in image.encode(errors="replace").translate(_TO_WORDS).split()[-1:]:
        yield b"\n" + word.rpartition(b"/")[2].rpartition(b".")[0]
        while word:
            yield word
            word = word.partition(b"/")[2]


def _words(data: bytes) -> Iterator[bytes]:
    """Yield the words that may be paths. A word that is alone on its line may also be a stem."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK, start + 2 * _BLOCK) + 1 or start + _BLOCK
        block, start = data[start:end], end
        words = dict.fromkeys(block.translate(_TO_WORDS).split())
        yield from (word for word in words if not word[-1:].isdigit() and b"." in word)
        # A short number is more often a flag, a class or a count than a name.
        alone = (line for line in block.splitlines() if line in words)
        yield from (b"\n" + line for line in alone if len(line) > 3)


def _content_notices(scan: Scan, files: Collection[str], in_place: bool) -> Iterator[str]:
    if not files:
        return
    outcomes, store = scan.outcomes.values(), scan.source.tree.store
    withheld = _ImageNames(scan, [o.record for o in outcomes if o.quarantined])
    has_table = any(paths.suffix(path) in _TABLES for path in files)
    edited = [o.record for o in outcomes if any(not isinstance(e, Unlist) for e in o.edits)]
    repaired = _ImageNames(scan, edited if has_table else [])
    source = _source_pattern(store)
    naming: dict[str, str] = {}
    leading_back = []
    for path, data in read_side_files(store, files):
        if b'"schema_version"' in data[:200] and (b'"decisions"' in data or b'"findings"' in data):
            continue  # the user's decisions or baseline, which no trainer reads
        if record := withheld.first_in(path, data):
            naming[path] = f"{record.id}, which is quarantined"
        elif paths.suffix(path) in _TABLES and (record := repaired.first_in(path, data)):
            naming[path] = f"{record.id}, which was repaired"
        if not in_place and source.search(data):
            leading_back.append(path)
    if naming:
        first = next(iter(naming))
        yield (
            f"{'Left' if in_place else 'Copied'} unchanged, and now out of date: {some(naming)} "
            f"({first + ' ' if len(naming) > 1 else 'it '}names {naming[first]}). If your trainer "
            f"reads such a file, make it again{'' if in_place else ' from the copy'}."
        )
    if leading_back:
        yield (
            f"Paths in {some(leading_back)} still lead to the source, {store.root}. Change them, "
            "or a trainer that follows them reads the data that was not cleaned."
        )


def _source_pattern(store: Store) -> re.Pattern[bytes]:
    """Match the source's own path, with any slashes, but not a longer name such as data-clean."""
    roots = {store.real(""), *filter(paths.is_absolute, [store.root])}
    spellings = (
        rb"[/\\]+".join(re.escape(part.encode(errors="replace")) for part in re.split(r"[/\\]", r))
        for r in (root.rstrip("/\\") for root in roots)
    )
    return re.compile(rb"(?:%b)(?![\w.\x80-\xff-])" % b"|".join(spellings))


def _index_notices(
    scan: Scan, rewritten: Collection[str], gone: Collection[str], result: str
) -> Iterator[str]:
    """An index holds the byte offsets of a file's records, and is named after that file."""
    tree = scan.source.tree
    indexes = [p for p in tree.with_suffix(*_INDEXES) if p not in gone] if rewritten else []
    if not indexes:
        return
    names = {name for path in rewritten for name in (paths.name(path), paths.stem(path))}
    if stale := [path for path in indexes if paths.stem(path) in names]:
        yield (
            f"{count(len(stale), 'index file')} ({some(stale)}) no longer "
            f"{'fits' if len(stale) == 1 else 'fit'}, because the records have moved. Index "
            f"{result} again before you train."
        )


def _class_notices(scan: Scan, gone: Collection[str], result: str) -> Iterator[str]:
    """A trainer still reads the dataset's own classes, which --labels has replaced here."""
    chosen = scan.source.settings.labels
    if chosen is None or not (wanted := _classes_in(scan, chosen, is_chosen=True)):
        return
    others = sorted(path for path in scan.side_files if path != chosen and path not in gone)
    if differing := [path for path in others if _classes_in(scan, path) not in (None, wanted)]:
        yield (
            f"{result.capitalize()} was checked against the classes in {chosen} (--labels), which "
            f"differ from those in its {some(differing)}. Give your trainer the same "
            "classes."
        )


def _classes_in(scan: Scan, path: str, is_chosen: bool = False) -> list[str] | None:
    """Return a file's class names in the order of their ids, or None if it lists no classes."""
    tree, settings = scan.source.tree, scan.source.settings
    if is_config(tree, path):
        classes = read_config(tree, path, settings).classes
        labels = classes.labels if classes else None
    elif is_chosen or is_names_file(path) or is_label_list(tree.store, path):
        labels, _ = read_label_list(tree.store, path, settings)
    else:
        return None
    return sorted(labels.ids, key=labels.ids.__getitem__) if labels else None
