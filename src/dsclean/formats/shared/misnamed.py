"""Pairs an image with an annotation file whose name is nearly right, such as cat.jpg.txt."""

from __future__ import annotations

from collections.abc import Iterable

from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_ENDINGS = frozenset({*paths.IMAGE_TYPES, ".txt", ".xml"})
_TYPE_IN_STEM = pattern(rf"[-_ ](?:{'|'.join(suffix[1:] for suffix in paths.IMAGE_TYPES)})\Z")
# What file managers, browsers and Roboflow add to the name of a copy.
_MARK_OF_A_COPY = pattern(r"(?: ?\(\d+\)|(?: - |[-_ ])copy(?: \(?\d+\)?)?|\.rf\.[0-9a-f]+)\Z")
_LEADING_ZEROS = pattern(r"(?<![\d.])0+(?=\d)")
_SEPARATOR = pattern(r"[-_ ]+|%20")


def bare_stem(name: str) -> str:
    """Return a file's name without spaces at its ends, and without any of its extensions."""
    stem = name.strip()
    while (cut := stem.rfind(".")) > 0 and stem[cut:].lower() in _ENDINGS:
        stem = stem[:cut].rstrip()
    return stem


class NearNames:
    """Finds the files that a person would take for a name's partner, such as 3.txt for 003.jpg.

    That is enough to doubt a record, but not to use the file as its annotation.
    """

    def __init__(self, files: Iterable[str]) -> None:
        self._by_key: dict[str, list[str]] = {}
        self._by_original: dict[str, list[str]] = {}
        for path in files:
            key, original = _keys(paths.name(path))
            self._by_key.setdefault(key, []).append(path)
            self._by_original.setdefault(original, []).append(path)

    def find(self, name: str) -> list[str]:
        """Only one of the two may be a copy: `frame (1)` and `frame (2)` are different images."""
        key, original = _keys(name)
        same = self._by_key.get(key, [])
        return [*same, *self._by_original.get(key, []), *self._by_key.get(original, [])]


def _keys(name: str) -> tuple[str, str]:
    """Return a key for the name, and one for the name that it may be a copy of."""

    def key(stem: str) -> str:
        plain = _TYPE_IN_STEM.sub("", bare_stem(stem))
        return _SEPARATOR.sub("_", _LEADING_ZEROS.sub("", plain))

    stem = paths.fold(bare_stem(name))
    return key(stem), key(_MARK_OF_A_COPY.sub("", stem))


def misnamed_files(tree: Tree, images: str, annotations: str, suffix: str) -> dict[str, str]:
    """Return the name of the misnamed annotation file of each image that has one, by image name.

    Neither file may have a partner of the right name, and each must have only one candidate.
    """

    def is_annotation(name: str) -> bool:
        return paths.suffix(name.rstrip()) == suffix

    def lacks_image(name: str) -> bool:
        own = tree.with_stem(images, paths.stem(name))
        return name != name.rstrip() or not any(map(paths.is_image, own))

    def lacks_annotation(name: str) -> bool:
        return not tree.matches(annotations, paths.stem(name) + suffix)

    odd_images = _odd_names(tree, images)
    odd_files = odd_images if images == annotations else _odd_names(tree, annotations)
    found = {}
    for stem in sorted({*odd_images, *odd_files}):
        pictures = {*odd_images.get(stem, ()), *tree.with_stem(images, stem)}
        files = {*odd_files.get(stem, ()), *tree.with_stem(annotations, stem)}
        lone_images = [n for n in pictures if paths.is_image(n) and lacks_annotation(n)]
        lone_files = [n for n in files if is_annotation(n) and lacks_image(n)]
        if len(lone_images) == len(lone_files) == 1:
            found[lone_images[0]] = lone_files[0]
    return found


def _odd_names(tree: Tree, folder: str) -> dict[str, list[str]]:
    """Return the names that have stray spaces or several extensions, by their folded bare stem."""
    found: dict[str, list[str]] = {}
    for name in tree.names(folder):
        stem = name.rpartition(".")[0]
        if "." not in stem and stem == stem.strip() and name[-1] != " ":
            continue  # a quick test that nearly every name passes
        if (bare := bare_stem(name)) != stem or name[-1] == " ":
            found.setdefault(paths.fold(bare), []).append(name)
    return found
