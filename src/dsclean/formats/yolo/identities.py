"""What concerns a whole set of FairMOT's labels_with_ids, whose rows have a track's identity."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dsclean.formats.shared.text_files import first_lines
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import WITH_IDS, sample_of_labels, usual_labels
from dsclean.formats.yolo.rows import SIX_COLUMNS, RowFormat
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import Tree
from dsclean.text.wording import some

_LEAST_FILES = 3  # fewer are no sign of one cause


def settle_identities(tree: Tree, row_formats: dict[str, RowFormat]) -> list[Fault]:
    """Report once the folders that have no identities at all, and note that in `row_formats`.

    Also tell the trainers of the other dialect that this set is not theirs.
    """
    tracked = [folder for folder, row_format in row_formats.items() if row_format.identities]
    faults = []
    if not tracked:
        message = f"the dataset has no {WITH_IDS} folder, whose rows have identities"
        faults.append(Fault(message, Cause.DIALECT_NOT_READ, path=".", variant="no-identities"))
    elif all(row_formats[f].identities for f in row_formats if tree.is_folder(f)):
        message = f"the labels are FairMOT's {WITH_IDS}, whose rows also have an identity"
        faults.append(Fault(message, Cause.DIALECT_NOT_READ, path=tracked[0], variant="identities"))
    if lacking := [folder for folder in tracked if _has_five_columns(tree, folder)]:
        row_formats |= {f: row_formats[f]._replace(identities="absent") for f in lacking}
        where = f" in {some(lacking)}" if lacking[1:] else ""
        message = f"the rows{where} have 5 values; {SIX_COLUMNS}; write the files again"
        faults.append(Fault(message, Cause.IDENTITY_MISSING, path=lacking[0] or "."))
    return faults


def _has_five_columns(tree: Tree, folder: str) -> bool:
    widths = []
    for path in sample_of_labels(tree, folder):
        widths += [len(line.split()) for line in first_lines(tree.store, path, 1)]
        if set(widths) - {5}:
            return False
    return len(widths) >= _LEAST_FILES


def passed_over(tree: Tree, folder_pairs: Iterable[FolderPair]) -> Iterator[str]:
    """An image has one label file, so a plain `labels` folder hides a labels_with_ids beside it."""
    options = ((pair, usual_labels(pair.folder, WITH_IDS)) for pair in folder_pairs)
    hidden = [f for pair, f in options if f not in (pair.labels, pair.folder) and tree.is_folder(f)]
    if hidden:
        yield (
            f"{some(hidden)} was not checked, because its images also have plain labels; scan that "
            "folder by itself, with --image-root."
        )
