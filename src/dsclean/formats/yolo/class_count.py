"""Repairs an `nc` that differs from `names`, if the label files show that the names are right."""

from __future__ import annotations

from collections.abc import Iterable
from math import isfinite

from dsclean import limits
from dsclean.formats.shared.rows import to_number
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.edits import SetConfig, Splice
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import may_be_label
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths


def repair_class_count(
    tree: Tree, config: Config, pairs: Iterable[FolderPair], settings: Settings
) -> None:
    """A name may as well be missing, or be one too many. Then the highest id would not fit."""
    if config.wrong_count is None:
        return
    fault, span, classes = config.wrong_count
    number = len(classes.names)
    folders = {pair.labels for pair in pairs if pair.config is config}
    if _highest_id(tree, folders, settings) == number - 1:
        config.classes = classes
        fault.message += ", and the label files agree with names"
        fault.edit, fault.does = SetConfig((Splice(*span, str(number)),)), f"makes nc {number}"


def _highest_id(tree: Tree, folders: Iterable[str], settings: Settings) -> float:
    highest = -1.0
    for folder in folders:
        for name in filter(may_be_label, tree.names(folder)):
            path = paths.join(folder, name)
            lines = read_text(tree.store, path, settings, limits.RECORD_FILE_BYTES).lines
            ids = (to_number(words[0]) for words in map(str.split, lines) if len(words) >= 5)
            highest = max([highest, *filter(isfinite, ids)])
    return highest
