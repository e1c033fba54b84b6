"""The edits that dsclean can make to TFRecord shards."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dsclean.model.edits import (
    IMAGE_EDITS,
    DropBox,
    Edit,
    EditTypes,
    SetBox,
    SetLabel,
    SetSize,
    edit_type,
)


class Recompress(Edit):
    action = "recompress"


class Decompress(Edit):
    action = "decompress"


@edit_type
class SetFeature(Edit):
    action = "set-feature"
    name: str
    values: list[Any] | None  # None removes the feature


@edit_type
class RecodeTexts(Edit):
    """Save these class texts of a record as UTF-8."""

    action = "recode"
    texts: Mapping[bytes, str]


EDITS: EditTypes = IMAGE_EDITS | {
    SetBox,
    DropBox,
    SetLabel,
    SetSize,
    SetFeature,
    Recompress,
    Decompress,
    RecodeTexts,
}
