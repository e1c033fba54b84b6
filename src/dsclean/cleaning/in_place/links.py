"""Keeps a change from reaching other files of the dataset through symbolic links."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from dsclean import limits
from dsclean.cleaning.in_place.draft import Draft, shared_file
from dsclean.cleaning.safety import real_path
from dsclean.scanning.result import Scan, Scans
from dsclean.storage import paths

_MOST_LINKS_IN_A_ROW = 40  # as in Linux


def protect_linked_files(draft: Draft, scans: Scans) -> None:
    """Call this last. A link to a file that changes becomes a file, as it does in a copy."""
    tree = scans.tree
    links = [paths.join(f, name) for f in tree.walked for name in sorted(tree.listing(f).links)]
    if not draft.steps or not links:
        return
    if any(map(tree.is_folder, links)):
        for scan in scans.each:
            _require_one_name(draft, scan)
    for path in links:
        if (
            tree.is_file(path)
            and draft.place(path) not in draft.steps
            and any(place in draft.steps for place in _targets(draft, path))
        ):
            with open(draft.run.file(path), "rb") as file:
                draft.write(path, iter(partial(file.read, limits.MIB), b""), even_if_same=True)


def _require_one_name(draft: Draft, scan: Scan) -> None:
    """A record that stays must not lose a file, or get an edit, under that file's other name."""
    for record in scan.records():
        outcome = scan.outcomes.get(record.key)
        if outcome and outcome.quarantined and not outcome.masked:
            continue
        for path in filter(paths.is_within_root, (record.path, record.image or "", *record.files)):
            if path not in draft.asked and (place := draft.place(path)) in draft.steps:
                raise shared_file(path, next(p for p in draft.asked if draft.place(p) == place))


def _targets(draft: Draft, path: str) -> Iterator[str]:
    """Yield each place in the dataset that a link leads to, through any further links."""
    file, root = draft.run.file(path), real_path(draft.run.root).rstrip("/")
    for _ in range(_MOST_LINKS_IN_A_ROW):
        if not os.path.islink(file):
            return
        folder, name = os.path.split(os.path.join(os.path.dirname(file), os.readlink(file)))
        file = f"{real_path(folder)}/{name}"
        if paths.is_under(file, root):
            yield file[len(root) + 1 :]
