"""Finds the annotations, flags and frames of single-object sets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.formats.shared.file_faults import sniff_json, why_unusable
from dsclean.formats.shared.rows import sniff_widths
from dsclean.formats.shared.text_files import sniff
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

GROUNDTRUTH = pattern(r"groundtruth(?:_rect)?(?:\.(\d+))?\.txt", re.IGNORECASE)
FLAG_FILES = ("absence.label", "cover.label", "out_of_view.txt", "full_occlusion.txt")
PER_FRAME_FILES = (*FLAG_FILES, "cut_by_image.label")
LIST_FILES = ("list.txt", "training_set.txt", "testing_set.txt")
FRAME_FOLDERS = ("img", "", "color", "imgs", "images", "frames")

POOLS = ("anno", "annos")

_TEST_JSON = pattern(r'\{\s*"[^"]*"\s*:\s*\{[^{}]*"(?:video_dir|init_rect|img_names|gt_rect)"\s*:')
_TEST_JSON_NAME = pattern(
    r"(?:(?:VOT|OTB|CVPR|UAV|NFS)\d+(?:-?LT|L)?|GOT-10k|LaSOT|TrackingNet)\.json", re.IGNORECASE
)


def detect(tree: Tree) -> str | None:
    return next(annotation_files(tree), None)


def annotation_files(tree: Tree, chosen: bool = False) -> Iterator[str]:
    """Yield the annotation files. With `chosen`, the user named the format, so a name is enough."""
    unproven, proven = [], chosen
    for folder in tree.walk():
        if ".txt" not in tree.suffixes(folder):
            continue
        own = groundtruths(tree, folder)
        if any(is_groundtruth(tree, path) for path in own):
            proven = True
            yield from own
        elif own:
            unproven += own
        elif is_pool(tree, folder, chosen):
            yield from (p for p in tree.paths_in(folder) if is_pooled(p))
    # A file that is too broken to detect still counts if the dataset has good ones.
    if proven:
        yield from unproven


def groundtruths(tree: Tree, folder: str) -> list[str]:
    stems = ["groundtruth", "groundtruth_rect"]
    if tree.with_stem(folder, "groundtruth_rect.1") or tree.with_stem(folder, "groundtruth_rect.2"):
        names = tree.names(folder)
    else:
        names = [name for stem in stems for name in tree.with_stem(folder, stem)]
    return [paths.join(folder, name) for name in names if GROUNDTRUTH.fullmatch(name)]


def has_flags(tree: Tree, folder: str) -> bool:
    return any(tree.is_file(paths.join(folder, name)) for name in FLAG_FILES)


def is_groundtruth(tree: Tree, path: str) -> bool:
    folder = paths.parent(path)
    if "_rect" in paths.name(path).lower() or has_flags(tree, folder):
        return True
    widths = sniff_widths(tree.store, path)
    # Camera paths for SLAM are also eight numbers in a groundtruth.txt, but with no commas.
    if 4 in widths or (8 in widths and "," in sniff(tree.store, path, 256).partition("#")[0]):
        return True
    listed = tree.is_file(paths.join(paths.parent(folder), "list.txt")) and tree.has_images(folder)
    return listed or tree.has_images(paths.join(folder, "img"))


def is_pool(tree: Tree, folder: str, chosen: bool = False) -> bool:
    """Return True if the folder has a file for each sequence, as in UAV123 and TrackingNet.

    LaSOT's toolkit has such a folder too.
    """
    name, listing = paths.name(folder).lower(), tree.peek(folder)
    named = name in POOLS or (paths.name(paths.parent(folder)) == "anno" and name != "att")
    if name == "absent" or not (named or "absent" in listing.folders):
        return False
    sample = [paths.join(folder, n) for n in listing.files if paths.suffix(n) == ".txt"][:8]
    if any(tree.is_file(absent_file(path)) for path in sample):
        return True
    # Four numbers a row could also be the boxes of one image, so there must be another sign.
    return any(
        4 in sniff_widths(tree.store, path)
        and (chosen or name.startswith("uav") or any(map(tree.is_folder, pooled_frames(path))))
        for path in sample
    )


def is_pooled(path: str) -> bool:
    name = paths.name(path).lower()
    return name.endswith(".txt") and name not in LIST_FILES and not name.startswith("readme")


def is_list(path: str) -> bool:
    return paths.name(path).lower() in LIST_FILES


def is_test_json(tree: Tree, path: str) -> bool:
    """Detect the file from which pysot's toolkit reads a benchmark, such as VOT2019.json."""
    if paths.suffix(path) != ".json":
        return False
    head = sniff_json(tree.store, path, 16_384)
    named = _TEST_JSON_NAME.fullmatch(paths.name(path)) and tree.is_file(path)
    return bool(_TEST_JSON.match(head) or (named and why_unusable(head)))


def absent_file(annotation: str) -> str:
    return paths.join(paths.parent(annotation), "absent", paths.name(annotation))


def pool_root(folder: str) -> str:
    above = paths.parent(folder)
    return paths.parent(above) if paths.name(above) == "anno" else above


def pooled_frames(annotation: str) -> list[str]:
    """Return the folders that may hold the frames of an annotation file from a pool."""
    folder, name = paths.parent(annotation), paths.stem(annotation)
    root, kind = pool_root(folder), paths.name(folder)
    places = ["", "frames", "sequences", f"data_seq/{kind}", "data_seq/UAV123", category(name)]
    return [paths.join(root, place, name) for place in dict.fromkeys(places)]


def category(name: str) -> str:
    """Return the category in a LaSOT name: lion-5 is in a folder named lion."""
    return name.rpartition("-")[0]
