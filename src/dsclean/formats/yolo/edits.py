"""The edits that dsclean can make to YOLO files."""

from __future__ import annotations

from typing import NamedTuple

from dsclean.formats.shared.split_lists import LIST_EDITS
from dsclean.model.edits import (
    BoxEdit,
    ClipOutline,
    DropBox,
    Edit,
    EditTypes,
    RenameImage,
    SetBox,
    SetLabel,
    Unlist,
    edit_type,
)


class LimitSize(BoxEdit):
    """Write 1 for a width or a height that rounding has put above it."""

    action = "limit-size"


@edit_type
class HideKeypoints(BoxEdit):
    """Write a row's hidden keypoints in the way that loaders accept."""

    action = "hide-keypoints"
    each: int  # values for one point


class RowsEdit(Edit):
    """An edit to all rows of a label file. It is made after the edits to single boxes."""


class BoxesToPolygons(RowsEdit):
    action = "boxes-to-polygons"


class WholeClassIds(RowsEdit):
    action = "whole-class-ids"


class DropBlankRows(RowsEdit):
    action = "drop-blank-rows"


@edit_type
class CorrectPaths(Edit):
    """Write these lines of a list so that they lead to their images."""

    action = "correct-paths"
    lines: frozenset[int]


class TrimLines(Edit):
    """Remove the spaces around each line of a list."""

    action = "trim-lines"


class UseLineFeeds(Edit):
    action = "use-line-feeds"


class Splice(NamedTuple):
    """New text for a part of a config."""

    start: int
    end: int
    text: str
    place: str | None = None  # a file or folder, whose absolute path in the copy follows `text`
    after: str = ""


@edit_type
class SetConfig(Edit):
    action = "set-config"
    splices: tuple[Splice, ...] = ()
    sets_paths: bool = False  # the repair includes the absolute paths that every copy gets


EDITS: EditTypes = (
    LIST_EDITS
    | {SetBox, DropBox, SetLabel, Unlist, RenameImage}
    | {ClipOutline, LimitSize, HideKeypoints, BoxesToPolygons, WholeClassIds, DropBlankRows}
    | {CorrectPaths, TrimLines, UseLineFeeds, SetConfig}
)
