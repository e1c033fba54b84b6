"""Edits the image inside a record, and the features that describe it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from dsclean.formats.tfrecord.example import Features
from dsclean.formats.tfrecord.normalised import size_features
from dsclean.formats.tfrecord.schema import Names, as_text
from dsclean.images.edit import edited_image
from dsclean.images.header import read_header
from dsclean.model.edits import ConvertImage, Edit
from dsclean.storage import paths

_SHA256 = "image/key/sha256"


def image_features(features: Features, names: Names, edits: Sequence[Edit]) -> Features:
    """Return the features that change, with their new values."""
    data = edited_image(features[names.image][0], edits)
    header = read_header(data)
    changed: Features = {names.image: [data]}
    if features.get(_SHA256):
        changed[_SHA256] = [hashlib.sha256(data).hexdigest().encode()]
    conversions = [edit for edit in edits if isinstance(edit, ConvertImage)]
    declared = as_text(next(iter(features.get(names.format, ())), b"")).lower().lstrip(".")
    if conversions and paths.IMAGE_TYPES.get(f".{declared}") != header.kind:
        changed[names.format] = [header.kind.encode()]
    if any(edit.upright for edit in conversions):
        changed |= size_features(features, names, header.width, header.height)
    return changed
