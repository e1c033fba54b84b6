"""Paths inside a dataset: always relative to its root, with forward slashes, "" for the root."""

from __future__ import annotations

import posixpath
import unicodedata

from dsclean.text.patterns import pattern

IMAGE_TYPES = {
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".png": "png",
    ".bmp": "bmp",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".webp": "webp",
    ".gif": "gif",
    ".jfif": "jpeg",
    ".jpe": "jpeg",
    ".mpo": "jpeg",
    ".ppm": "ppm",
    ".pgm": "ppm",
    ".jp2": "jpeg2000",
    ".avif": "avif",
    ".heic": "heic",
    ".heif": "heic",
    ".jxl": "jpeg xl",
    ".dng": "tiff",  # raw files from cameras
    ".nef": "tiff",
    ".cr2": "tiff",
    ".arw": "tiff",
}
# A regular expression for the end of an image's name.
IMAGE_ENDING = r"\.(?i:" + "|".join(suffix[1:] for suffix in IMAGE_TYPES) + ")"
QUARANTINE_FILE = "quarantine.jsonl"
CHANGES_FILE = "changes.jsonl"

_SYSTEM_FILES = frozenset({".ds_store", "thumbs.db", "desktop.ini", ".git"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "node_modules", "@eaDir", "$RECYCLE.BIN"})
_LONGEST_TAIL = 16  # folders
_ABSOLUTE = pattern(r"/|[A-Za-z]:/|(?:[a-z]+::)*[a-z][a-z0-9+]*://")


def join(folder: str, *names: str) -> str:
    for name in names:
        folder = f"{folder}/{name}" if folder and name else folder or name
    return folder


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def name(path: str) -> str:
    return path.rpartition("/")[2]


def extension(path: str | None) -> str:
    """Return the suffix as it is written, in its own letter case."""
    return path[len(path) - len(suffix(path)) :] if path else ""


def suffix(path: str) -> str:
    """Return the extension in lower case, with its dot."""
    _, dot, extension = path.rpartition(".")
    return f".{extension.lower()}" if dot and "/" not in extension else ""


def stem(path: str) -> str:
    base = name(path)
    return base.rpartition(".")[0] or base


def ancestors(path: str) -> list[str]:
    """Return the folders that hold `path`, from the nearest one to the root."""
    found = []
    while path:
        path = parent(path)
        found.append(path)
    return found


def parts(written: str) -> list[str]:
    """Return the names in a path from any system, without `.` and `..`."""
    return [part for part in written.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def tails(written: str) -> list[str]:
    """Return the path with 0, 1, 2, … of its first folders removed. The last entry is empty."""
    names = parts(written)[-_LONGEST_TAIL:]
    return ["/".join(names[start:]) for start in range(len(names) + 1)]


def divide(written: str) -> tuple[str, str]:
    """Split a path from any system into its folder, with the last slash, and its name."""
    cut = max(written.rfind("/"), written.rfind("\\")) + 1
    return written[:cut], written[cut:]


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def relative(path: str, folder: str) -> str:
    """Return `path` relative to `folder`."""
    below = path[len(folder) + 1 :] if folder else path
    if is_under(path, folder) and {"", ".", ".."}.isdisjoint(below.split("/")):
        return below  # the usual case, for which `relpath` takes ten times as long
    found = posixpath.relpath("/" + path, "/" + folder)
    return "" if found == "." else found


def is_image(path: str) -> bool:
    return path.endswith((".jpg", ".png")) or suffix(path) in IMAGE_TYPES  # the first is faster


def is_absolute(path: str) -> bool:
    """Return whether the path is absolute on any system. It may come from another machine."""
    return _ABSOLUTE.match(path.replace("\\", "/")) is not None


def climbs_out(path: str) -> bool:
    return path == ".." or path.startswith("../")


def is_within_root(path: str) -> bool:
    return not is_absolute(path) and not climbs_out(path)


def resolve(folder: str, written: str) -> str:
    """Join a relative path from an annotation to `folder`. The result may be outside the root."""
    path = join(folder, written.replace("\\", "/"))
    if "./" in path or "//" in path or path.endswith((".", "/")):
        scheme, separator, rest = path.rpartition("://") if is_absolute(folder) else ("", "", path)
        path = scheme + separator + posixpath.normpath(rest)
    return "" if path == "." else path


def fold(path: str) -> str:
    """Return a key that is equal for names that Windows or macOS treat as the same."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).lower()


def is_system_file(file_name: str) -> bool:
    return file_name.startswith("._") or file_name.lower() in _SYSTEM_FILES


def is_system_folder(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _SYSTEM_FOLDERS


def how_names_differ(wanted: str, found: str) -> str:
    """Explain why a name that opens on Windows or macOS does not open on Linux."""
    if unicodedata.normalize("NFC", wanted) == unicodedata.normalize("NFC", found):
        return f"{found} differs only in how its accents are encoded (NFC against NFD)"
    return f"{found} differs only in letter case"
