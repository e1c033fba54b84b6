"""Detects which text files are WIDER FACE annotations."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.formats.shared.text_files import sniff
from dsclean.formats.wider.grammar import Dialect, dialect_of
from dsclean.model.splits import role
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_OFFICIAL = pattern(r"wider_face_\w+_bbx_gt\.txt", re.IGNORECASE)
_LABEL_FILES = ("label.txt", "labelv2.txt")
_TELLING = pattern(r"wider|bbx|face|label|anno|train|val|test|gt", re.IGNORECASE)
INDEX_FOLDER = pattern(r"wider|anno|split", re.IGNORECASE)
_FEW = 32  # a folder with more text files than this has one for each image
HEAD = 16_384


def detect(tree: Tree) -> str | None:
    return next((path for path, own in annotation_files(tree) if own.kind != "list"), None)


def annotation_files(tree: Tree) -> Iterator[tuple[str, Dialect]]:
    for folder in tree.walk():
        if ".txt" in tree.suffixes(folder):
            yield from _files_among(tree, folder, tree.names(folder))


def files_in(tree: Tree, folder: str) -> Iterator[tuple[str, Dialect]]:
    """Yield the annotation files in a folder. A large folder is not listed in full."""
    return _files_among(tree, folder, tree.peek(folder).files)


def _files_among(tree: Tree, folder: str, names: list[str]) -> Iterator[tuple[str, Dialect]]:
    texts = [name for name in names if name.endswith((".txt", ".TXT", ".Txt"))]
    if len(texts) > _FEW:
        texts = [name for name in texts if name.startswith(("wider_face_", *_LABEL_FILES))]
    elif folder and not INDEX_FOLDER.search(paths.name(folder)):
        texts = list(filter(_TELLING.search, texts))
    for name in texts:
        if dialect := recognise(tree, path := paths.join(folder, name)):
            yield path, dialect


def recognise(tree: Tree, path: str, head: str | None = None) -> Dialect | None:
    """Return a file's dialect by its content or, if it is too broken, by its name and place.

    `head` stands for the first `HEAD` characters of the file.
    """
    name, dialect = paths.name(path).lower(), _by_content(tree, path, head)
    if _OFFICIAL.fullmatch(name):
        if dialect and dialect.kind == "list":
            return dialect._replace(kind="counted")
        return dialect or Dialect()
    if dialect is None:
        is_ours = name in _LABEL_FILES and _has_sibling_split(tree, path)
        return Dialect("sized" if "v2" in name else "headed", 20) if is_ours else None
    # Other formats have lists of images too, and a comment may name an image.
    if dialect.kind in ("list", "uncounted"):
        return dialect if "wider" in name else None
    return dialect if dialect.width or name in _LABEL_FILES or "wider" in name else None


def _by_content(tree: Tree, path: str, head: str | None = None) -> Dialect | None:
    head = sniff(tree.store, path, HEAD) if head is None else head
    return dialect_of(head, len(head) < HEAD // 4)


def _has_sibling_split(tree: Tree, path: str) -> bool:
    folder = paths.parent(path)
    if not role(paths.name(folder)):
        return False
    above = paths.parent(folder)
    if re.search("wider|retina", paths.name(above), re.IGNORECASE):
        return tree.is_folder(paths.join(folder, "images"))
    others = (paths.join(above, n, paths.name(path)) for n in tree.peek(above).folders if role(n))
    return any((found := _by_content(tree, other)) and found.has_headers for other in others)
