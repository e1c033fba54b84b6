"""Recognises annotations that dsclean does not read, so that it can name them and a way forward.

A format that could take such a file for its own asks `unread_kind` first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dsclean.formats.shared.text_files import sniff, sniff_end
from dsclean.storage import Store, Tree, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count

ARCHIVE = "archive"

_HEAD = 4096
_ALL_UP_TO = 12  # in a folder with more files of one type, a sample stands for all
_SAMPLE = 4
_MOST_ALIKE = 12  # folders that look alike, such as the sequences of one set
_DIGITS = pattern(r"\d+")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".rar", ".7z", ".gz", ".bz2", ".xz")
_ARCHIVE_NAME = pattern(r"(?i)(.+?)\.(?:zip|tgz|rar|7z|tar(?:\.gz|\.bz2|\.xz)?)")
_NO_DATA = pattern(
    r"(?i)\.pth?\.|model|weights|checkpoint|ckpt|protoc|rcnn|(?:mobile|res|center|retina)net"
    r"|inception|efficientdet|-\d+\.\d+"
)
_N = r"[-+]?[\d.]++(?:e[-+]?\d++)?"
_WORD = r"[^\W\d]\S*+"


class Unread(NamedTuple):
    title: str
    path: str  # one of the files
    files: int
    advice: str

    def __str__(self) -> str:
        """Return words such as "DOTA (6 files, such as a.txt): convert …"."""
        where = (
            self.path if self.files == 1 else f"{count(self.files, 'file')}, such as {self.path}"
        )
        return f"{self.title} ({where}): {self.advice}"


class _Kind(NamedTuple):
    title: str
    suffix: str
    matches: Callable[[str], object]  # is given the file's start, and for JSON also its end
    advice: str


def _rows(row: str, other: str = "(?!)") -> Callable[[str], bool]:
    """Match a text if most of its first lines are such rows, apart from the `other` lines."""
    is_row, is_other = pattern(row), pattern(other)

    def matches(head: str) -> bool:
        whole = head.splitlines()[: -1 if len(head) > _HEAD // 2 else None] or [head]
        lines = [line for line in map(str.strip, whole[:12]) if line and not is_other.match(line)]
        return 2 * sum(bool(is_row.match(line)) for line in lines) > len(lines)

    return matches


def _keys(*sets: str) -> Callable[[str], bool]:
    """Match JSON that has all the keys of any of the sets."""
    wanted = [[pattern(rf'"{key}"\s*:') for key in keys.split()] for keys in sets]
    return lambda text: any(all(key.search(text) for key in keys) for keys in wanted)


def _starts(start: str) -> Callable[[str], object]:
    found = pattern(start)
    return lambda head: found.match(head)


_KINDS = (
    _Kind(
        "DOTA",
        ".txt",
        _rows(rf"(?:{_N}\s+){{8}}(?!nan|inf){_WORD}(?:\s+\d)?$", "imagesource:|gsd:"),
        "convert it to YOLO's oriented boxes, as Ultralytics' convert_dota_to_yolo_obb does",
    ),
    _Kind(
        "KITTI",
        ".txt",
        _rows(rf"(?:\d+\s+-?\d+\s+)?{_WORD}(?:\s+{_N}){{14,15}}$"),
        "convert it to Pascal VOC, COCO or YOLO",
    ),
    _Kind(
        "keras-yolo3 list",
        ".txt",
        _rows(rf".*?{paths.IMAGE_ENDING}\s+(?:{_N},){{4}}\d+(?:\s|$)", rf".*{paths.IMAGE_ENDING}$"),
        "scan the Pascal VOC or COCO files that it was made from, or export one of these",
    ),
    _Kind(
        "LabelMe JSON",
        ".json",
        _keys("shapes imagePath", "shapes imageData", "shapes shape_type"),
        "convert it with labelme2voc.py or labelme2coco.py from LabelMe's examples",
    ),
    _Kind(
        "YouTube-VIS",
        ".json",
        _keys("videos file_names", "length file_names", "video_id bboxes areas"),
        "convert it to COCO, with one image for each frame",
    ),
    _Kind(
        "Create ML JSON",
        ".json",
        _keys("image annotations label coordinates"),
        "export it again as COCO, Pascal VOC or YOLO",
    ),
    _Kind(
        "VGG Image Annotator JSON",
        ".json",
        _keys("regions shape_attributes"),
        "export it again as COCO",
    ),
    _Kind(
        "CVAT XML",
        ".xml",
        _starts(r"(?s)\s*+(?:<\?.*?\?>\s*+)?<annotations>\s*+<(?:version|meta|image|track)\b"),
        "export it from CVAT as COCO, PASCAL VOC, YOLO or MOT",
    ),
    _Kind(
        "Open Images CSV",
        ".csv",
        _starts(r"ImageID,(?:Source,)?LabelName,(?:Confidence,)?XMin,"),
        "convert it to COCO or Pascal VOC",
    ),
)
_SUFFIXES = frozenset(kind.suffix for kind in _KINDS)
_UNPACK = "if it holds annotations or images, unpack it first"


def find_unread(tree: Tree) -> list[Unread]:
    """Return one entry for each kind that is in the tree. Few files of each folder are opened."""
    found: dict[str, Unread] = {}
    annotations = list(_annotations(tree))
    archives = [Unread(ARCHIVE, path, 1, _UNPACK) for path in unopened_archives(tree)]
    for one in annotations + archives:
        first = found.get(one.title)
        found[one.title] = first._replace(files=first.files + one.files) if first else one
    return list(found.values())


def unread_kind(store: Store, path: str) -> Unread | None:
    """Return what a single file is, if it is of a kind that dsclean knows and does not read."""
    suffix = paths.suffix(path)
    if archive_stem(path):
        return Unread(ARCHIVE, path, 1, _UNPACK)
    if suffix not in _SUFFIXES:
        return None
    text = sniff(store, path, _HEAD)
    if suffix == ".json":
        text += sniff_end(store, path, _HEAD)
    kind = next((kind for kind in _KINDS if kind.suffix == suffix and kind.matches(text)), None)
    return kind and Unread(kind.title, path, 1, kind.advice)


def archive_stem(path: str) -> str | None:
    """Return an archive's name without its extensions, or None for any other file."""
    match = _ARCHIVE_NAME.fullmatch(paths.name(path))
    return match[1] if match else None


def _annotations(tree: Tree) -> Iterator[Unread]:
    fruitless: Counter[tuple[int, str]] = Counter()
    for folder in tree.walk():
        for suffix in sorted(_SUFFIXES & tree.suffixes(folder)):
            endings = suffix, suffix.upper()
            names = [name for name in tree.names(folder) if name.endswith(endings)]
            look = folder.count("/"), _DIGITS.sub("", "".join(names[:1]))
            if fruitless[look] < _MOST_ALIKE:
                found = list(_among(tree.store, folder, names))
                fruitless[look] += not found
                yield from found


def _among(store: Store, folder: str, names: list[str]) -> Iterator[Unread]:
    step = len(names) // _SAMPLE if len(names) > _ALL_UP_TO else 1
    sample = [paths.join(folder, name) for name in names[::step]]
    found = [one for path in sample if (one := unread_kind(store, path))]
    if step > 1 and len(found) > 1:
        yield found[0]._replace(files=len(names))
    else:
        yield from found


def unopened_archives(tree: Tree) -> Iterator[str]:
    """Yield the archives that have no folder of their name, apart from models and programs.

    Unless the tree has been walked, only its top folder is looked at.
    """
    folders = tree.walked or [""]
    holding = (f for f in folders if not tree.suffixes(f).isdisjoint(_ARCHIVE_SUFFIXES))
    for path in (path for folder in holding for path in tree.paths_in(folder)):
        stem = archive_stem(path)
        if stem and not _NO_DATA.search(paths.name(path)):
            unpacked = tree.peek(paths.join(paths.parent(path), stem))
            if not (unpacked.files or unpacked.folders):
                yield path
