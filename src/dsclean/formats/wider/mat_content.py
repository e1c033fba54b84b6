"""Reads and edits the variables in WIDER FACE's .mat files. This needs SciPy.

`event_list` has a cell for each event. The other variables have a cell for each event, and in it a
cell for each image: `file_list` its name, `face_bbx_list` and the label lists a row for each face,
and `gt_list` the numbers of the faces that count in the evaluation, from 1.
"""

from __future__ import annotations

import io
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from dsclean.model.boxes import Corners

Variables = dict[str, Any]
ImageName = tuple[str, str]  # the event, and the file's name without its extension
LAYOUT = ("event_list", "file_list", "face_bbx_list")
_HEADER_BYTES = 116  # free text, in which SciPy writes the time


class MatError(Exception):
    """The file cannot be matched with the annotations. The message completes "the file …"."""


class MatImage(NamedTuple):
    event: int
    place: int
    boxes: list[Corners] | None  # None in a file that has only names


def load(data: bytes, names: Sequence[str] | None = None) -> Variables:
    """Return the variables with these names, or all of them."""
    try:
        from scipy.io import loadmat
    except ImportError:
        raise MatError(
            'needs the mat extra (in a clone of dsclean, run pip install ".[mat]")'
        ) from None
    try:
        with warnings.catch_warnings(action="error"):  # for some damage, SciPy only warns
            found = loadmat(io.BytesIO(data), variable_names=names)
    except Exception:  # SciPy raises many types for a damaged file
        raise MatError("is not a MATLAB file that SciPy can read") from None
    return {name: value for name, value in found.items() if not name.startswith("__")}


def dump(variables: Variables, original: bytes) -> bytes:
    """Return the file's content. It keeps the old header, so that every run writes the same."""
    from scipy.io import savemat

    file = io.BytesIO()
    savemat(file, variables, do_compression=True)
    return original[:_HEADER_BYTES] + file.getvalue()[_HEADER_BYTES:]


def images_of(layout: Variables) -> dict[ImageName, MatImage]:
    found: dict[ImageName, MatImage] = {}
    faces = layout.get("face_bbx_list")
    try:
        for event, (title,) in enumerate(layout["event_list"]):
            for place, (name,) in enumerate(layout["file_list"][event, 0]):
                boxes = None
                if faces is not None:
                    rows = faces[event, 0][place, 0].astype(float).tolist()
                    boxes = [(x, y, x + width, y + height) for x, y, width, height in rows]
                found[str(title[0]), str(name[0])] = MatImage(event, place, boxes)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise MatError("does not have the variables of WIDER FACE") from None
    return found


def edit(
    variables: Variables,
    layout: Variables,
    faces: Mapping[tuple[int, int], Sequence[Corners | None]],
    gone: Collection[tuple[int, int]],
) -> Variables:
    """Return the changed variables. Images are given by their event and their place in it.

    `faces` has the new box of each face of an image, or None for a face that is dropped.
    """
    sizes = [len(names) for (names,) in layout["file_list"]]
    kept = [[at for at in range(size) if (e, at) not in gone] for e, size in enumerate(sizes)]
    # The evaluation wants predictions for every event, so an event that loses all images goes too.
    events = [event for event, size in enumerate(sizes) if kept[event] or not size]
    changed = dict(variables)
    try:
        for name, value in variables.items():
            if value.dtype != object or value.shape != (len(sizes), 1):
                if name == "gt_list":
                    raise ValueError(name)
                continue
            changed[name] = cells = value.copy()
            if name != "event_list":
                for event, size in enumerate(sizes):
                    cells[event, 0] = cells[event, 0].reshape(size, 1).copy()
                if name != "file_list":
                    for (event, place), boxes in faces.items():
                        images = cells[event, 0]
                        images[place, 0] = _edited_faces(name, images[place, 0], boxes)
                for event in events:
                    cells[event, 0] = cells[event, 0][kept[event]]
            changed[name] = cells[events]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise MatError("has lists that do not fit its images and faces") from None
    return changed


def _edited_faces(name: str, old: Any, boxes: Sequence[Corners | None]) -> Any:
    import numpy as np

    kept = [at for at, box in enumerate(boxes) if box]
    if name == "gt_list":
        numbers = {at + 1: new for new, at in enumerate(kept, 1)}
        chosen = [numbers[face] for face in old.ravel().tolist() if face in numbers]
        return np.array(chosen, old.dtype).reshape(-1, 1) if old.size else old
    if name == "face_bbx_list":
        rows = np.array([(x1, y1, x2 - x1, y2 - y1) for x1, y1, x2, y2 in filter(None, boxes)])
        same_type = rows.astype(old.dtype)
        return same_type if (same_type == rows).all() else rows
    return old.reshape(len(boxes), -1)[kept]
