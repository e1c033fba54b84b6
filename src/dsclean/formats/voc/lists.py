"""Reads split lists: ImageSets, per-class lists, and PaddleDetection's `image xml` lines."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.formats.shared.foreign_paths import PathResolver
from dsclean.formats.shared.label_maps import is_label_list
from dsclean.formats.shared.split_lists import (
    blank_lists_beside,
    first_names,
    is_damaged_list,
    listed_names,
)
from dsclean.formats.shared.text_files import first_lines
from dsclean.model.splits import fold_in, role, splits_of
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_ONLY_IDS = pattern(r"(?:[\w.-]++\r?\n)*+[\w.-]*+")
_PAIR = pattern(rf"(.*?{paths.IMAGE_ENDING})[\s,]+(\S.*\.xml)(\s.*)?", re.IGNORECASE)
# Matched against the reversed line, since a search would start again at every space.
_FLAGS_BACKWARDS = pattern(r"(?:\d++-?\s++)*+")
_BOX_LINE = pattern(rf"{paths.IMAGE_ENDING} [\d.]{{1,20}}(?:,[\d.]{{1,20}}){{4}}", re.IGNORECASE)
_WHOLE_SET = pattern(r"(?:all|default|data(?:set)?|images?|ids|files?)?_?(?:list)?", re.IGNORECASE)
_OTHER_TASKS = ("segmentation", "layout", "action")
_SAMPLE = 50


class SplitList(NamedTuple):
    path: str
    folders: tuple[str, ...]  # of XML files, in which its ids are looked up
    split: str | None  # None for lists that define no split, such as per-class ones


class Entry(NamedTuple):
    line: int
    xml: str  # where the annotation is, or should be
    position: int | None  # of the XML in its folder's listing; None if it does not exist
    image: str | None = None  # if the line names one
    # The line's paths within the dataset, if as written they would lead out of a copy.
    moved: tuple[str, ...] = ()
    gap: str = ""  # between two such paths
    rest: str = ""  # after them


def find_lists(tree: Tree, folders: Sequence[str]) -> Iterator[SplitList]:
    found = list(_detected_lists(tree, folders))
    yield from found
    by_folder = {paths.parent(own.path): own for own in found}
    for path in blank_lists_beside(tree, (own.path for own in found)):
        yield by_folder[paths.parent(path)]._replace(path=path, split=_split_name(path))


def _detected_lists(tree: Tree, folders: Sequence[str]) -> Iterator[SplitList]:
    for path in tree.with_suffix(".txt"):
        parts, name = path.lower().split("/"), paths.stem(path)
        if is_label_list(tree.store, path):
            continue
        if "imagesets" in parts:
            depth = parts.index("imagesets")
            own = _folders_under(folders, "/".join(path.split("/")[:depth]), name)
            # The other tasks divide the same images in their own way.
            defines = parts[depth + 1] not in _OTHER_TASKS and not _is_per_class(tree, path)
            found = SplitList(path, own, _split_name(path) if defines else None)
            if own and (role(name) or _share_found(tree, found)):
                yield found
        elif role(name) or "list" in parts[-1] or len(parts) == 1:
            holder = next(a for a in paths.ancestors(path) if _folders_under(folders, a, name))
            found = SplitList(path, _folders_under(folders, holder, name), _split_name(path))
            # Outside ImageSets a text file may be anything, so its name alone is not enough.
            if (
                first_pair(tree, path)
                or (role(name) and _share_found(tree, found) >= 0.1)
                or (_is_beside_the_data(path, found) and is_damaged_list(tree.store, path))
            ):
                yield found
            elif _WHOLE_SET.fullmatch(name) and _share_found(tree, found) >= 0.5:
                yield found._replace(split=None)


def _is_beside_the_data(path: str, found: SplitList) -> bool:
    """Whether a file is in a folder that holds the XML files, and has only a split's usual name."""
    is_near = any(paths.is_under(folder, paths.parent(path)) for folder in found.folders)
    return is_near and paths.stem(path).lower().removesuffix("_list").isalpha()


def home_of(split_list: SplitList) -> str:
    """Return the folder that the list's relative paths start from."""
    return re.split(r"(?i)(?:^|/)imagesets(?:/|$)", paths.parent(split_list.path))[0]


def is_for_another_task(split_list: SplitList) -> bool:
    return paths.name(paths.parent(split_list.path)).lower() in _OTHER_TASKS


def lists_of_boxes(tree: Tree) -> Iterator[str]:
    """Yield files of `image x1,y1,x2,y2,class …` lines, which YOLO forks make from the XML."""
    for path in tree.with_suffix(".txt"):
        if role(paths.stem(path)) and any(map(_BOX_LINE.search, first_lines(tree.store, path, 5))):
            yield path


def first_pair(tree: Tree, path: str) -> str | None:
    """Return the first XML file in a list of `image xml` lines, or None for any other file."""
    lines = first_names(tree.store, path, _SAMPLE)
    pairs = [pair for line in lines if (pair := _PAIR.fullmatch(line))]
    if not pairs or 2 * len(pairs) < len(lines):
        return None
    return PathResolver(tree, paths.parent(path)).resolve(pairs[0][2]).path


def has_pair(lines: Sequence[str]) -> bool:
    return any(".xml" in name.lower() and _PAIR.fullmatch(name) for _, name in listed_names(lines))


def pair_lists_in(tree: Tree, folder: str) -> list[str]:
    names = [n for n in tree.peek(folder).files if paths.suffix(n) == ".txt" and role(n)]
    return [path for name in names if first_pair(tree, path := paths.join(folder, name))]


def _folders_under(folders: Sequence[str], holder: str, list_name: str) -> tuple[str, ...]:
    """Return the folders in which to look up an id: the list's own split first, backups last."""

    def distance(folder: str) -> tuple[bool, bool]:
        is_own_split = splits_of(folder[len(holder) :]) == (role(list_name),)
        return not is_own_split, paths.name(folder).lower() != "annotations"

    return tuple(sorted((f for f in folders if paths.is_under(f, holder)), key=distance))


def _split_name(path: str) -> str:
    fold = fold_in(paths.parent(path))
    return f"{fold.written}/{paths.stem(path)}" if fold else paths.stem(path)


def _is_per_class(tree: Tree, path: str) -> bool:
    lines = first_names(tree.store, path, _SAMPLE)
    flagged = all(line.split()[1:][-1:] in (["1"], ["0"], ["-1"]) for line in lines)
    return "_" in paths.stem(path) and bool(lines) and flagged


def _share_found(tree: Tree, candidate: SplitList) -> float:
    lines = first_names(tree.store, candidate.path, _SAMPLE)
    found = sum(entry.position is not None for entry in entries(tree, candidate, lines))
    return found / max(len(lines), 1)


def entries(tree: Tree, split_list: SplitList, lines: Sequence[str]) -> Iterator[Entry]:
    resolver = PathResolver(tree, paths.parent(split_list.path))
    for number, written in listed_names(lines):
        if ".xml" in written.lower() and (pair := _PAIR.fullmatch(written)):
            image, xml = resolver.resolve(pair[1]), resolver.resolve(pair[2])
            moved = (image.path, xml.path) if image.leaves_copy or xml.leaves_copy else ()
            gap = written[pair.end(1) : pair.start(2)]
            position = _position(tree, xml.path)
            yield Entry(number, xml.path, position, image.path, moved, gap, pair[3] or "")
            continue
        xml_path, position = _find_id(tree, split_list.folders, written)
        if position is None and written.startswith("#"):
            continue
        if ("/" in written or "\\" in written) and (found := resolver.resolve(written)).leaves_copy:
            yield Entry(number, xml_path, position, None, (found.path,))
        else:
            yield Entry(number, xml_path, position)


def plain_positions(
    tree: Tree, split_list: SplitList, lines: Sequence[str]
) -> Sequence[int] | None:
    """Return the positions that `entries` would give, if the list is as plain as most are.

    Each line is then only the id of another XML file in the list's first folder.
    """
    text, folder = "".join(lines), split_list.folders[0]
    if not lines or not _ONLY_IDS.fullmatch(text) or ".xml" in text.lower():
        return None
    # A list and a set of a million numbers would be the largest things that a scan holds.
    positions, is_listed = array("I"), bytearray(len(tree.names(folder)))
    for line in lines:
        position = tree.position(folder, f"{line.rstrip()}.xml")
        if position is None or is_listed[position]:
            return None
        is_listed[position] = True
        positions.append(position)
    return positions


def _position(tree: Tree, xml: str) -> int | None:
    if not paths.is_within_root(xml):
        return None
    folder, _, name = xml.rpartition("/")
    return tree.position(folder, name)


def _find_id(tree: Tree, folders: Sequence[str], written: str) -> tuple[str, int | None]:
    """Return the path of an id's XML file, and its position in its folder if it exists.

    An id may have spaces, an extension, folders before it, or flags after it.
    """
    plain_name = f"{written}.xml"
    if (position := tree.position(folders[0], plain_name)) is not None:  # nearly every line
        return paths.join(folders[0], plain_name), position
    for name in _readings(written):
        head, _, stem = name.rpartition("/")
        for folder in _folders_for(folders, head):
            names = tree.names(folder)
            for index in tree.matches(folder, f"{stem}.xml"):
                if names[index].startswith(stem):
                    return paths.join(folder, names[index]), index
    unflagged = _FLAGS_BACKWARDS.sub("", written[::-1], count=1)[::-1]
    plain = _without_extension(unflagged.replace("\\", "/"))
    head, _, stem = plain.rpartition("/")
    return paths.join(_folders_for(folders, head)[0], f"{stem}.xml"), None


def _readings(written: str) -> Iterator[str]:
    name = written.replace("\\", "/")
    yield name
    for _ in range(3):
        if paths.is_image(name) or paths.suffix(name) == ".xml":
            yield _without_extension(name)
        words = name.rsplit(None, 1)
        if len(words) < 2 or not words[1].lstrip("-").isdecimal():
            return
        name = words[0]
        yield name


def _without_extension(name: str) -> str:
    return name.rpartition(".")[0] if paths.is_image(name) or paths.suffix(name) == ".xml" else name


def _folders_for(folders: Sequence[str], head: str) -> Sequence[str]:
    """Return the folders that best fit the folder in an entry, such as VOC2012/JPEGImages."""
    if not head or len(folders) == 1:
        return folders
    parts = set(head.split("/"))
    shared = [len(parts.intersection(folder.split("/"))) for folder in folders]
    best = max(shared)
    return [folder for folder, number in zip(folders, shared, strict=True) if number == best]
