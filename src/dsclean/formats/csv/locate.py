"""Finds the images of a table, and the dataset that a table or an image belongs to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsclean.formats.csv.recognise import (
    ROBOFLOW_NAME,
    is_table,
    sniff_layout,
    start_of,
    tables_among,
)
from dsclean.formats.shared.find_images import any_folders, find_images, likely_image_folders
from dsclean.formats.shared.find_root import Location, above_split, common_folder
from dsclean.formats.shared.foreign_paths import Moved, find_moved, possible_moves
from dsclean.model.splits import role, splits_of
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_TABLE_FOLDER = pattern(r"(?i)anno|label|csv|record|^data(?:sets?)?$")
_LEVELS = 2  # how far above a table its dataset's root can be
_SAMPLES = 16


class Images(NamedTuple):
    paths: dict[str, str]  # of each name in the table, whether or not the file is there
    moves: dict[str, Moved]  # where the folder that names start with was found


def images_of(tree: Tree, table: str, names: Iterable[str], image_root: str | None) -> Images:
    folder, split = paths.parent(table), "".join(splits_of(table))
    bases = [folder, *paths.ancestors(folder)[:_LEVELS]] if image_root is None else [image_root]
    places = likely_image_folders(tree, bases, split, paths.stem(table))
    by_head: dict[str, list[str]] = {}
    for name in names:
        by_head.setdefault(paths.divide(name)[0], []).append(name)
    images = Images({}, {})
    for head, own in by_head.items():
        files = [name[len(head) :] for name in own]
        sample = files[:: -(-len(files) // _SAMPLES)]
        sample = [_with_extension(tree, places, head, file) for file in sample]
        move = find_moved(tree, places, head.replace("\\", "/"), sample)
        if move is None and not head:
            move = _far_place(tree, bases, split, sample)
        if move := move or _empty_place(tree, places, head, table):
            images.moves[head] = move
        home = move.folder if move else _as_written(bases[0], head)
        # A table of the whole set names the images of all splits.
        parts = [] if split or not role(paths.name(home)) else [home, *_siblings(places, home)]
        for name, file in zip(own, files, strict=True):
            file = _with_extension(tree, [home], "", file)
            found = (path for part in parts if tree.is_file(path := paths.join(part, file)))
            images.paths[name] = next(found, paths.join(home, file))
    return images


def _with_extension(tree: Tree, places: list[str], head: str, file: str) -> str:
    """Labelling tools often leave the extension out."""
    if paths.is_image(file):
        return file
    folders = (move.folder for move in possible_moves(tree, places, head))
    return paths.name(next(iter(find_images(tree, folders, file)), file))


def _far_place(tree: Tree, bases: list[str], split: str, files: list[str]) -> Moved | None:
    """Try folders with other names too. Such a one must have nearly all of the files."""
    is_part = _TABLE_FOLDER.search(paths.name(bases[0])) and bases[1:]
    for folder in any_folders(tree, bases[1] if is_part else bases[0], split):
        if sum(not tree.is_file(paths.join(folder, file)) for file in files) <= len(files) // 8:
            return Moved(folder, "")
    return None


def _empty_place(tree: Tree, places: list[str], head: str, table: str) -> Moved | None:
    """Return the folder where the images should be, if none of them is anywhere."""
    if paths.parts(head):
        return next((m for m in possible_moves(tree, places, head) if paths.parts(m.tail)), None)
    if paths.name(table) == ROBOFLOW_NAME:
        return None
    named = (place for place in places if place and not paths.is_under(table, place))
    return next((Moved(p, "") for p in named if not _TABLE_FOLDER.search(paths.name(p))), None)


def _as_written(folder: str, head: str) -> str:
    plain = head.replace("\\", "/")
    return plain.rstrip("/") if paths.is_absolute(plain) else paths.resolve(folder, plain)


def _siblings(places: list[str], home: str) -> Iterator[str]:
    return (p for p in places if paths.parent(p) == paths.parent(home) and role(paths.name(p)))


def image_folders_of(tree: Tree, table: str) -> set[str]:
    """Return the folders of the table's first images."""
    layout = sniff_layout(tree.store, table)
    rows = map(layout.values, start_of(tree.store, table)[layout.header :]) if layout else ()
    names = dict.fromkeys(name for row in rows if (name := row.get("filename")))
    found = images_of(tree, table, names, None).paths.values()
    return set(filter(paths.is_within_root, map(paths.parent, found)))


def tables_of_image(tree: Tree, image: str) -> Iterator[str]:
    """Yield the nearby tables whose images are in the same place as this one."""
    own = paths.parent(image)
    for above in paths.ancestors(image)[: _LEVELS + 2]:
        inner = (paths.join(above, n) for n in tree.peek(above).folders if _TABLE_FOLDER.search(n))
        for folder in (above, *inner):
            names = dict.fromkeys([*tree.peek(folder).files, ROBOFLOW_NAME])
            tables = tables_among(tree, folder, names)
            yield from (table for table in tables if own in image_folders_of(tree, table))


def locate(tree: Tree, path: str) -> Location | None:
    if paths.is_image(path):
        table = next(tables_of_image(tree, path), None)
    else:
        table = path if is_table(tree, path) else None
    if table is None:
        return None
    return Location(above_split(common_folder(paths.parent(table), *image_folders_of(tree, table))))
