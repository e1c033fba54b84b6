"""Symbolic links out of the dataset, whose targets must not be copied in."""

from __future__ import annotations

from dsclean.scanning.result import Scans
from dsclean.storage import paths


def links_to_keep(scans: Scans) -> dict[str, str]:
    """Return the links that stay links in the copy, each with its target.

    A linked folder that holds records is an ordinary part of the dataset, and is copied. Any
    other link to the outside could bring in anything, such as a private key named 1.jpg. A
    second name for one of the dataset's folders stays one, or it would keep the uncleaned files.
    """
    tree = scans.tree
    links = [paths.join(f, name) for f in tree.walked for name in sorted(tree.listing(f).links)]
    links = [link for link in links if link not in tree.passed_over]
    if not links:
        return {}
    used: set[str] = set()
    for record in (record for scan in scans.each for record in scan.records()):
        used.update(paths.parent(path) for path in (record.path, record.image or "", *record.files))
    used.update(above for folder in list(used) for above in paths.ancestors(folder))
    inside = [tree.store.real(""), *(tree.store.real(link) for link in links if link in used)]
    if scans.settings.image_root is not None:
        inside.append(tree.store.real(scans.settings.image_root))
    kept: dict[str, str] = {}
    for link in links:
        target = tree.store.real(link)
        is_ours = any(paths.is_under(target, folder) for folder in inside)
        if not is_ours:
            kept[link] = target
        elif link not in used and paths.is_under(target, inside[0]) and tree.is_folder(link):
            kept[link] = paths.relative(target[len(inside[0]) + 1 :], paths.parent(link))
    return kept
