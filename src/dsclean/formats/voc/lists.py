"""Split lists: ImageSets, per-class lists, and PaddleDetection's `image xml` lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.listpaths import PathResolver
from dsclean.formats.textfiles import sniff
from dsclean.splits import role
from dsclean.storage import Tree

_EXTENSIONS = "|".join(suffix[1:] for suffix in paths.IMAGE_TYPES)
_PAIR = re.compile(rf"(.*?\.(?:{_EXTENSIONS}))[\s,]+(\S.*\.xml)", re.IGNORECASE)
# Matched against the reversed line, since a search would start again at every space.
_FLAGS_BACKWARDS = re.compile(r"(?:\d++-?\s++)*+")
_FOLD = re.compile(r"(?:fold|split|cv)[_-]?\d+", re.IGNORECASE)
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
    portable: str | None = None  # the line with relative paths, if its own leave the dataset


def find_lists(tree: Tree, folders: Sequence[str]) -> Iterator[SplitList]:
    for path in tree.with_suffix(".txt"):
        parts = path.lower().split("/")
        if "imagesets" in parts:
            depth = parts.index("imagesets")
            own = tuple(f for f in folders if paths.is_under(f, "/".join(path.split("/")[:depth])))
            if own and not parts[-1].startswith("readme"):
                task = parts[depth + 1] if len(parts) > depth + 2 else "main"
                # The other tasks divide the same images in their own way.
                defines = task not in ("segmentation", "layout", "action") and not _is_per_class(
                    tree, path
                )
                yield SplitList(path, own, _split_name(path) if defines else None)
        elif role(paths.stem(path)) or "list" in parts[-1] or paths.parent(path) == "":
            holder = next(
                a for a in paths.ancestors(path) if any(paths.is_under(f, a) for f in folders)
            )
            found = SplitList(
                path, tuple(f for f in folders if paths.is_under(f, holder)), _split_name(path)
            )
            if _names_our_records(tree, found):
                yield found


def _split_name(path: str) -> str:
    fold = _FOLD.search(paths.parent(path))
    return f"{fold[0]}/{paths.stem(path)}" if fold else paths.stem(path)


def _first_lines(tree: Tree, path: str) -> list[str]:
    head = sniff(tree.store, path)
    lines = head.splitlines()
    return [line.strip() for line in (lines[:-1] if len(head) > 2000 else lines) if line.strip()][
        :_SAMPLE
    ]


def _is_per_class(tree: Tree, path: str) -> bool:
    lines = _first_lines(tree, path)
    flagged = all(line.split()[1:][-1:] in (["1"], ["0"], ["-1"]) for line in lines)
    return "_" in paths.stem(path) and bool(lines) and flagged


def _names_our_records(tree: Tree, candidate: SplitList) -> bool:
    """Outside ImageSets a text file may be anything, so its name alone is not enough."""
    lines = _first_lines(tree, candidate.path)
    if lines and sum(bool(_PAIR.fullmatch(line)) for line in lines) * 2 >= len(lines):
        return True
    found = sum(entry.position is not None for entry in entries(tree, candidate, lines))
    return bool(role(paths.stem(candidate.path)) and lines) and found * 2 >= len(lines)


def entries(tree: Tree, split_list: SplitList, lines: Sequence[str]) -> Iterator[Entry]:
    folder = paths.parent(split_list.path)
    resolver = PathResolver(tree, folder)
    for number, line in enumerate(lines, 1):
        written = line.strip()
        if not written:
            continue
        if written[-4:].lower() == ".xml" and (pair := _PAIR.fullmatch(written)):
            image, xml = resolver.resolve(pair[1]), resolver.resolve(pair[2])
            portable = None
            if image.leaves_copy or xml.leaves_copy:
                gap = written[pair.end(1) : pair.start(2)]
                new = paths.relative(image.path, folder) + gap + paths.relative(xml.path, folder)
                portable = line.replace(written, new)
            yield Entry(number, xml.path, _position(tree, xml.path), image.path, portable)
            continue
        xml_path, position = _find_id(tree, split_list.folders, written)
        if position is None and written.startswith("#"):
            continue
        portable = None
        if ("/" in written or "\\" in written) and (found := resolver.resolve(written)).leaves_copy:
            portable = line.replace(written, paths.relative(found.path, folder))
        yield Entry(number, xml_path, position, None, portable)


def _position(tree: Tree, xml: str) -> int | None:
    if paths.climbs_out(xml) or paths.is_absolute(xml):
        return None
    folder, _, name = xml.rpartition("/")
    names = tree.names(folder)
    return next((index for index in tree.matches(folder, name) if names[index] == name), None)


def _find_id(tree: Tree, folders: Sequence[str], written: str) -> tuple[str, int | None]:
    """An id may have spaces, an extension, folders before it, or flags after it."""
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
    """The folders that best fit the folder part of an entry, such as VOC2012/JPEGImages."""
    if not head or len(folders) == 1:
        return folders
    parts = set(head.split("/"))
    shared = [len(parts.intersection(folder.split("/"))) for folder in folders]
    best = max(shared)
    return [folder for folder, number in zip(folders, shared, strict=True) if number == best]
