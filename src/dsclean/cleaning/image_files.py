"""Writes the image files that are edited or renamed in the copy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import CleanRefusedError
from dsclean.images.kinds import DamagedImageError
from dsclean.model.edits import ConvertImage, Edit, ImageEdit, RenameImage, ResetOrientation
from dsclean.scanning.result import Scan, Scans
from dsclean.storage import Tree, paths
from dsclean.text.wording import some


class EditedImage(NamedTuple):
    path: str
    new_path: str
    data: bytes
    applied: list[Edit]


def edited_images(scans: Scans) -> Iterator[EditedImage]:
    by_image: dict[str, list[Edit]] = {}
    for outcome in scans.outcomes():
        edits: list[Edit] = [edit for edit in outcome.edits if isinstance(edit, ImageEdit)]
        if edits and outcome.record.image:
            by_image.setdefault(outcome.record.image, edits)  # several records may share it
    if not by_image:
        return
    from dsclean.images.edit import edited_image

    for scan in scans.each:
        _require_agreement(scan, by_image)
    for path, edits in by_image.items():
        try:
            data = edited_image(scans.tree.store.read(path, limits.IMAGE_BYTES), edits)
        except (DamagedImageError, OSError, ValueError) as error:
            raise CleanRefusedError(
                f"nothing was written, because {path} could not be converted: {error}"
            ) from error
        yield EditedImage(path, _new_path(edits) or path, data, edits)


def unturned_notice(tree: Tree, applied: Iterable[tuple[str, Edit]]) -> str | None:
    """Name the files, such as masks, that belong to an image whose pixels were turned."""
    turned = {path for path, edit in applied if isinstance(edit, ConvertImage) and edit.upright}
    stems = set(map(paths.stem, turned))
    files = tree.files() if turned else ()
    others = [p for p in files if paths.stem(p) in stems and paths.is_image(p) and p not in turned]
    if not others:
        return None
    return (
        f"Images were turned upright, but not {some(others)}. If those are their masks, check "
        "that they still fit."
    )


def _new_path(edits: Iterable[Edit]) -> str | None:
    return [None, *(edit.path for edit in edits if isinstance(edit, RenameImage))][-1]


def _what_records_see(edits: Iterable[Edit]) -> tuple[object, ...]:
    edits = list(edits)
    is_turned = any(isinstance(edit, ConvertImage) and edit.upright for edit in edits)
    return _new_path(edits), is_turned, any(isinstance(edit, ResetOrientation) for edit in edits)


def _require_agreement(scan: Scan, by_image: Mapping[str, list[Edit]]) -> None:
    """An image that is renamed or turned for one record must not break another one."""
    for record in scan.records():
        outcome = scan.outcomes.get(record.key)
        if record.image and record.image in by_image and not (outcome and outcome.quarantined):
            own = _what_records_see(outcome.edits if outcome else ())
            if own != _what_records_see(by_image[record.image]):
                raise CleanRefusedError(
                    f"nothing was written, because {record.image} must be renamed or turned, but "
                    f"{record.id} in {record.path} needs it otherwise; give each record its own "
                    "copy of the image"
                )
