"""Describes what a scan has read, so that the user can see that it is the right data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from dsclean.model.splits import in_usual_order
from dsclean.report import Contents
from dsclean.rules.labels import LabelUses
from dsclean.scanning.collector import FEW_FILES, Collector
from dsclean.scanning.open import Source
from dsclean.storage import paths

_MOST_FOLDERS = 4


def contents_of(source: Source, collector: Collector) -> Contents:
    sizes: Counter[str] = Counter()
    for splits, number in collector.splits.items():
        sizes.update(dict.fromkeys(splits or [""], number))
    uses = collector.tallies[LabelUses]
    files = collector.first_files
    is_index = len(files) <= FEW_FILES and len(files) < collector.splits.total()
    images = _outline(collector.folders_of_images)
    return Contents(
        home=source.home,
        annotations=tuple(sorted(files)) if is_index else _outline(collector.annotation_folders),
        images=tuple(
            folder for folder in images if source.tree.is_folder(paths.resolve("", folder))
        ),
        splits={split: sizes[split] for split in in_usual_order(sizes)},
        labels=tuple(sorted(uses.listed.keys() | uses.without_list.keys())),
        label_lists=tuple(sorted(uses.records)),
    )


def _outline(folders: Collection[str]) -> tuple[str, ...]:
    """Return a few folders that hold all of these. Each ends with a slash."""
    found = set(folders)
    while len(found) > _MOST_FOLDERS:
        deepest = max(folder.count("/") for folder in found)
        found = {paths.parent(f) if f.count("/") == deepest else f for f in found}
    return tuple(f"{folder or '.'}/" for folder in sorted(found))
