"""A folder of images with its folder of labels, and the splits that its images are in."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

from dsclean import paths
from dsclean.formats.yolo import layout
from dsclean.formats.yolo.configs import Config
from dsclean.splits import splits_of
from dsclean.storage import Tree


@dataclass(slots=True)
class Shelf:
    folder: str  # as the dataset names it
    images: str  # where the images are, which --image-root can change
    labels: str
    config: Config | None = None
    whole: set[int] = field(default_factory=set)  # sources that take in the whole folder
    listed: array[int] | None = None  # for each file, which combination of lists names it

    def record_id(self, name: str) -> str:
        return paths.join(self.folder if paths.is_absolute(self.images) else self.images, name)


class Shelves:
    def __init__(self, tree: Tree, image_root: str | None) -> None:
        self._tree, self._image_root = tree, image_root
        self.by_folder: dict[str, Shelf] = {}
        self._by_real: dict[str, Shelf] = {}

    def __iter__(self) -> Iterator[Shelf]:
        return iter(sorted(self._by_real.values(), key=lambda shelf: shelf.folder))

    def get(self, folder: str, labels: str | None = None) -> Shelf:
        """One shelf serves a folder under all its names, unless their labels differ."""
        if folder not in self.by_folder:
            tree, images = self._tree, folder
            labels = layout.usual_labels(folder) if labels is None else labels
            if self._image_root is not None:
                images = layout.under_image_root(tree, folder, self._image_root)
            real = f"{tree.store.real(images)}\0{tree.store.real(labels)}"
            self.by_folder[folder] = self._by_real.setdefault(real, Shelf(folder, images, labels))
        return self.by_folder[folder]


def find_shelves(tree: Tree, image_root: str | None) -> Shelves:
    """Every folder of labels, whether or not a config names it."""
    shelves = Shelves(tree, image_root)
    texts = [folder for folder in tree.walk() if ".txt" in tree.suffixes(folder)]
    # Rows alone are too little for detection, but enough once the user has named the format.
    folders = tree.without_aliases(
        [f for f in texts if layout.first_label(tree, f)]
        or [f for f in texts if layout.first_with_fractions(tree, f)]
    )
    unpaired = []
    # Loaders read labels/ even if older label files still lie beside the images.
    for labels in sorted(folders, key=lambda folder: not layout.is_standard(folder)):
        found = layout.image_folders(tree, labels)
        for images in found:
            shelves.get(images, labels)
        unpaired += [] if found else [labels]
    paired = bool(shelves.by_folder)
    for labels in unpaired:
        images = layout.usual_images(labels)
        # A trainer saves its predictions in a labels folder too, with no images to go with them.
        expected = splits_of(labels) and "runs" not in labels.split("/")
        if not paired or expected or (images != labels and tree.is_folder(images)):
            shelves.get(images, labels)
    return shelves


class Memberships:
    """Sets of sources held as small numbers, so that millions of images stay small."""

    def __init__(self) -> None:
        self.combinations: list[frozenset[int]] = [frozenset()]
        self._next: dict[tuple[int, int], int] = {}

    def add(self, tree: Tree, shelf: Shelf, position: int, source: int) -> None:
        if shelf.listed is None:
            shelf.listed = array("I", bytes(4 * len(tree.names(shelf.images))))
        step = shelf.listed[position], source
        if step not in self._next:
            self._next[step] = len(self.combinations)
            self.combinations.append(self.combinations[step[0]] | {source})
        shelf.listed[position] = self._next[step]
