"""Finds the files that a MOTChallenge sequence has besides its frames."""

from __future__ import annotations

from dsclean.formats.mot.detect import SEQINFO
from dsclean.formats.shared.label_maps import read_label_list
from dsclean.formats.shared.sequences import SequenceFiles
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.storage import Store, paths


def has_gt(sequence: SequenceFiles) -> bool:
    return paths.name(sequence.annotation).lower() == "gt.txt"


def info_of(sequence: SequenceFiles) -> str | None:
    return next((path for path in sequence.extras if paths.suffix(path) == ".ini"), None)


def info_place(sequence: SequenceFiles) -> str:
    """Return where seqinfo.ini is, or else where it should be."""
    return info_of(sequence) or paths.join(sequence.folder or "", SEQINFO)


def labels_path(sequence: SequenceFiles, settings: Settings) -> str | None:
    return settings.labels or next((p for p in sequence.extras if paths.suffix(p) == ".txt"), None)


def labels_of(
    store: Store, sequence: SequenceFiles, settings: Settings
) -> tuple[LabelList | None, list[Fault]]:
    """Return the class names and their faults. In CVAT's gt/labels.txt, line 1 is class 1."""
    path = labels_path(sequence, settings)
    return read_label_list(store, path, settings) if path else (None, [])
