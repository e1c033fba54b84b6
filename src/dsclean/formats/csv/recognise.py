"""Recognises which tables hold boxes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dsclean.formats.csv.columns import CORNERS, SIZE, Layout, headers, layout_of
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.text_files import sniff
from dsclean.model.splits import role
from dsclean.storage import Store, Tree, paths
from dsclean.text.encodings import split_lines
from dsclean.text.patterns import pattern

SUFFIXES = (".csv", ".tsv")
ROBOFLOW_NAME = "_annotations.csv"

_OUTPUT = pattern(r"(?i)(?<![a-z])(?:pred|result|detections|detected|submission|infer)")
_LABELS = pattern(r"(?i)label|annot|truth|(?<![a-z])gt")
_WORD = pattern(r"[A-Za-z]+")
_HEAD = 8192
_FEW = 64  # in a folder with more tables, the others are read only if one of these holds boxes


def all_tables(tree: Tree) -> Iterator[str]:
    for folder in tree.walk():
        if not tree.suffixes(folder).isdisjoint(SUFFIXES):
            yield from tables_among(tree, folder, tree.names(folder))


def tables_among(tree: Tree, folder: str, names: Iterable[str]) -> Iterator[str]:
    files = [paths.join(folder, name) for name in names if paths.suffix(name) in SUFFIXES]
    is_fruitful = False
    for at, path in enumerate(files):
        if (at < _FEW or is_fruitful or role(paths.name(path))) and is_table(tree, path):
            is_fruitful = True
            yield path


def start_of(store: Store, path: str) -> list[str]:
    """Return the first lines that are whole."""
    head = sniff(store, path, _HEAD)
    return split_lines(head)[: -1 if len(head) > _HEAD // 5 else None]


def sniff_layout(store: Store, path: str) -> Layout | None:
    return layout_of(start_of(store, path))


def is_table(tree: Tree, path: str) -> bool:
    """Whether a file holds boxes. One that is too damaged to tell is known by its name."""
    name = paths.name(path)
    if paths.suffix(name) not in SUFFIXES or (_OUTPUT.search(name) and not _LABELS.search(name)):
        return False
    if layout_of(lines := start_of(tree.store, path)):
        return True
    header = next(headers(lines), None)
    if header and header.columns.keys() >= {"class", *SIZE} and "score" not in header.columns:
        lost = {"filename", *CORNERS} - header.columns.keys()
        if len(lost) == 1 and "filename" in lines[header.header - 1]:
            return True
    if not (name == ROBOFLOW_NAME or role(name)) or not tree.is_file(path):
        return False
    if "score" in header.columns if header else not why_unusable("".join(lines)):
        return False
    folder = paths.parent(path)
    twins = (n for n in tree.peek(folder).files if _without_split(n) == _without_split(name))
    return name == ROBOFLOW_NAME or any(
        sniff_layout(tree.store, paths.join(folder, twin)) for twin in twins
    )


def _without_split(name: str) -> str:
    return _WORD.sub(lambda word: "" if role(word[0]) else word[0], name)
