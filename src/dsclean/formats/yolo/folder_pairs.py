"""Pairs each folder of images with its folder of labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.folders import (
    first_label,
    first_with_fractions,
    folder_in_image_root,
    image_folders,
    is_standard,
    usual_images,
    usual_labels,
)
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths


@dataclass(slots=True)
class FolderPair:
    folder: str  # as the dataset names it
    images: str  # where the images are, which --image-root can change
    labels: str
    config: Config | None = None
    whole: set[int] = field(default_factory=set)  # sources that include the whole folder
    misnamed: dict[str, str] = field(default_factory=dict)  # paths of labels, by the image's name

    def record_id(self, name: str) -> str:
        return paths.join(self.folder if paths.is_absolute(self.images) else self.images, name)


class FolderPairs:
    def __init__(self, tree: Tree, image_root: str | None) -> None:
        self._tree, self._image_root = tree, image_root
        self.by_folder: dict[str, FolderPair] = {}
        self._by_real: dict[str, FolderPair] = {}

    def __iter__(self) -> Iterator[FolderPair]:
        return iter(sorted(self._by_real.values(), key=lambda folder_pair: folder_pair.folder))

    def get(self, folder: str, labels: str | None = None) -> FolderPair:
        """Return one pair for all linked names of a folder, unless their labels differ."""
        if folder not in self.by_folder:
            tree, images = self._tree, folder
            labels = usual_labels(folder) if labels is None else labels
            if self._image_root is not None:
                images = folder_in_image_root(tree, folder, self._image_root)
            real = f"{tree.store.real(images)}\0{tree.store.real(labels)}"
            self.by_folder[folder] = self._by_real.setdefault(
                real, FolderPair(folder, images, labels)
            )
        return self.by_folder[folder]


def find_folder_pairs(tree: Tree, image_root: str | None) -> FolderPairs:
    """Pair every folder of labels with its images, whether or not a config names it."""
    folder_pairs = FolderPairs(tree, image_root)
    texts = [folder for folder in tree.walk() if ".txt" in tree.suffixes(folder)]
    # Rows alone are not enough for detection, but they are once the user has named the format.
    folders = tree.without_aliases(
        [f for f in texts if first_label(tree, f)]
        or [f for f in texts if first_with_fractions(tree, f)]
    )
    unpaired = []
    # Loaders read labels/ even if older label files are still beside the images.
    for labels in sorted(folders, key=lambda folder: not is_standard(folder)):
        found = image_folders(tree, labels)
        for images in found:
            folder_pairs.get(images, labels)
        unpaired += [] if found else [labels]
    paired = bool(folder_pairs.by_folder)
    for labels in unpaired:
        images = usual_images(labels)
        # A trainer saves its predictions in a labels folder too, with no images to go with them.
        expected = splits_of(labels) and "runs" not in labels.split("/")
        if not paired or expected or (images != labels and tree.is_folder(images)):
            folder_pairs.get(images, labels)
    return folder_pairs
