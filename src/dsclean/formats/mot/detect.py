"""Finds the sequences of a MOTChallenge set."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.shared.rows import sniff_widths
from dsclean.formats.shared.text_files import sniff
from dsclean.storage import Tree, paths

SEQINFO = "seqinfo.ini"
FRAME_FOLDERS = ("img1", "img", "images", "imgs", "frames", "")


def detect(tree: Tree) -> str | None:
    return next((path for _, path in sequence_folders(tree)), None)


def sequence_folders(tree: Tree, chosen: bool = False) -> Iterator[tuple[str, str]]:
    """Yield each sequence's folder, with a file that proves it. A folder may come twice.

    With `chosen`, the user has named the format, so that a file's name is proof enough.
    """
    unproven, proven = [], chosen
    for folder in tree.walk():
        suffixes = tree.suffixes(folder)
        if ".ini" in suffixes and (info := named(tree, folder, SEQINFO)):
            if is_seqinfo(tree, info):
                proven = True
                yield folder, info
            else:
                unproven.append((folder, info))
        if ".txt" in suffixes and (path := named(tree, folder, "gt.txt")):
            if is_gt(tree, path):
                proven = True
                yield folder_of(path), path
            elif chosen or folder_of(path) != folder:
                unproven.append((folder_of(path), path))
        # The test sequences of MOT15 have no seqinfo.ini.
        path = named(tree, folder, "det.txt") if paths.name(folder) == "det" else None
        if path and tree.has_images(paths.join(paths.parent(folder), "img1")):
            yield paths.parent(folder), path
    # A file that is too broken to detect still counts if the dataset has good ones.
    if proven:
        yield from unproven


def named(tree: Tree, folder: str, name: str) -> str | None:
    """Return the file that has this name, in any letter case."""
    return next(
        (paths.join(folder, tree.names(folder)[i]) for i in tree.matches(folder, name)), None
    )


def gt_of(tree: Tree, folder: str) -> str | None:
    inner = [f for f in tree.subfolders(folder) if paths.name(f).lower() == "gt"]
    return next(filter(None, (named(tree, f, "gt.txt") for f in [*inner, folder])), None)


def folder_of(gt: str) -> str:
    folder = paths.parent(gt)
    return paths.parent(folder) if paths.name(folder).lower() == "gt" else folder


def is_seqmap(path: str) -> bool:
    names = paths.name(path), paths.name(paths.parent(path))
    return paths.suffix(path) == ".txt" and any("seqmap" in name.lower() for name in names)


def is_seqinfo(tree: Tree, path: str) -> bool:
    head = sniff(tree.store, path).lower()
    return "[sequence]" in head or "seqlength" in head


def is_gt(tree: Tree, path: str) -> bool:
    """Return True for a MOT file. Text recognition and traffic sign sets have a gt.txt too."""
    folder, widths = folder_of(path), sniff_widths(tree.store, path)
    if widths & {9, 10} or (widths & {6, 7, 8} and folder != paths.parent(path)):
        return True
    return tree.is_file(paths.join(folder, SEQINFO)) or tree.is_folder(paths.join(folder, "img1"))
