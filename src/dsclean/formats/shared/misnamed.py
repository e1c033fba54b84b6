"""Pairs an image with an annotation file whose name is nearly right, such as odd.jpg.txt."""

from __future__ import annotations

from dsclean.storage import Tree, paths

_ENDINGS = frozenset({*paths.IMAGE_TYPES, ".txt", ".xml"})


def bare_stem(name: str) -> str:
    """Return a file's name without spaces at its ends, and without any of its extensions."""
    stem = name.strip()
    while (cut := stem.rfind(".")) > 0 and stem[cut:].lower() in _ENDINGS:
        stem = stem[:cut].rstrip()
    return stem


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
