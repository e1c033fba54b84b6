"""Writes the image files that are edited or renamed in the copy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import CleanRefusedError
from dsclean.images.kinds import DamagedImageError
from dsclean.model.edits import Edit, ImageEdit, RenameImage
from dsclean.scanning.result import Scan


class EditedImage(NamedTuple):
    path: str
    new_path: str
    data: bytes
    applied: list[Edit]


def edited_images(scan: Scan) -> Iterator[EditedImage]:
    by_image: dict[str, list[Edit]] = {}
    for outcome in scan.outcomes.values():
        edits: list[Edit] = [edit for edit in outcome.edits if isinstance(edit, ImageEdit)]
        if edits and outcome.record.image:
            by_image.setdefault(outcome.record.image, edits)  # several records may share it
    if not by_image:
        return
    from dsclean.images.edit import edited_image

    tree = scan.source.tree
    for path, edits in by_image.items():
        new_path = next((edit.path for edit in edits if isinstance(edit, RenameImage)), path)
        if new_path != path and tree.is_file(new_path):
            raise CleanRefusedError(
                f"nothing was written, because {path} must be renamed to {new_path}, which "
                "exists; remove one of the two"
            )
        try:
            data = edited_image(tree.store.read(path, limits.IMAGE_BYTES), edits)
        except (DamagedImageError, OSError, ValueError) as error:
            raise CleanRefusedError(
                f"nothing was written, because {path} could not be converted: {error}"
            ) from error
        yield EditedImage(path, new_path, data, edits)
