"""Finds the folder that has the images of a list, if it was renamed after the list was made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from dsclean.formats.shared.find_root import common_folder
from dsclean.formats.shared.split_lists import LEAST_ABSENT
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import usual_labels
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths
from dsclean.text.shell import command

_SAMPLE = 50
_LEAST_SHARE = 0.8


def is_gone(tree: Tree, folder: str) -> bool:
    """Whether the dataset has neither this folder of images nor its folder of labels."""
    if not paths.is_within_root(folder):
        return True
    return not tree.is_folder(folder) and not tree.is_folder(usual_labels(folder))


def new_name(
    tree: Tree, folder: str, names: Sequence[str], free: Iterable[FolderPair]
) -> str | None:
    """Return the only folder in `free` that has nearly all `names` of the old `folder`."""
    if len(names) < LEAST_ABSENT:
        return None
    sample = names[:: 1 + len(names) // _SAMPLE]
    found = [
        pair.folder
        for pair in free
        if sum(tree.is_file(paths.join(pair.images, name)) for name in sample)
        >= _LEAST_SHARE * len(sample)
    ]
    # Splits often use the same names for different images.
    own = splits_of(paths.name(folder))
    found = [f for f in found if not (own and splits_of(f)) or own == splits_of(f)]
    return found[0] if len(found) == 1 else None


def renamed_fault(
    tree: Tree, list_path: str, renamed: Mapping[str, str], pairs: Iterable[FolderPair]
) -> Fault:
    old, new = next(iter(renamed.items()))
    root = common_folder(*(pair.images for pair in pairs if tree.has_images(pair.images)))
    message = (
        f"the list names images in {old}, which is not in the dataset, but {new or '.'} has images "
        f"with those names; if they are the same, pass "
        f"{command('--image-root', tree.store.real(root))}, and clean corrects the list"
    )
    return Fault(message, Cause.IMAGES_NOT_FOUND, path=list_path)
