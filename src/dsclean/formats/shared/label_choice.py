"""Chooses among several label lists, by the labels that the records use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from dsclean.formats.shared.label_maps import label_lists_in, read_label_list
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.wording import some

USUAL_FOLDERS = ("annotations", "config", "configs", "data", "labels", "training")

# The number of boxes for each label, with its class id if the records give one.
Classes = Counter[tuple[str, int | None]]

_LEAST_AGREEMENT = 0.8


class Choice(NamedTuple):
    path: str | None = None
    notice: str | None = None  # says which list was read, if another one differs from it


def choose_label_list(
    tree: Tree, folders: Sequence[str], settings: Settings, sample: Callable[[], Classes]
) -> Choice:
    """Choose among the lists in `folders`, nearest first, and in the usual folders inside them.

    `sample` is called only if there is something to choose.
    """
    near = list(label_lists_in(tree, dict.fromkeys(folders)))
    usual = (paths.join(f, n) for f in folders for n in tree.peek(f).folders if n in USUAL_FOLDERS)
    found = list(dict.fromkeys([*near, *label_lists_in(tree, usual)]))
    if found == near[:1]:
        return Choice(next(iter(near), None))
    lists = {path: read_label_list(tree.store, path, settings)[0] for path in found}
    return best_list(lists, sample(), near[0] if near else None)


def best_list(lists: Mapping[str, LabelList | None], classes: Classes, own: str | None) -> Choice:
    """Return the list that fits `classes` best. A list that could not be read is None.

    `own` is the list that belongs to the records by its place. Another one replaces it only if it
    fits better, or has the same labels and more. If `own` is faulty it stays, and is reported.
    """
    usable = {path: labels.ids for path, labels in lists.items() if labels}
    if own is not None and own not in usable:
        return Choice(own)
    shares = {path: _agreement(ids, classes) for path, ids in usable.items()}
    has_ids = any(number is not None for _, number in classes)  # if not, only the names matter
    entries = {path: ids.items() if has_ids else ids.keys() for path, ids in usable.items()}
    fitting = [path for path in usable if shares[path] >= _LEAST_AGREEMENT]
    if own is not None:
        larger = [path for path in usable if entries[path] > entries[own]]
        fitting = [*larger, *(path for path in fitting if shares[path] > shares[own])]
    # Of two lists that fit the sample, the larger is more likely to fit the other records.
    best = max(fitting, key=lambda path: (shares[path], len(usable[path])), default=own)
    if best is None:
        return Choice()
    others = [path for path in lists if entries.get(path) != entries[best]]
    if shares[best] == 1:  # then a far list with quite other labels, as trainers ship, is no rival
        names = usable[best].keys()
        unrelated = {path for path, ids in usable.items() if names.isdisjoint(ids)}
        others = [path for path in others if path not in unrelated or not _is_far(path, best)]
    return Choice(best, _notice(best, others) if others else None)


def _is_far(path: str, other: str) -> bool:
    return paths.parent(paths.parent(path)) not in ("", *paths.ancestors(other))


def _agreement(ids: Mapping[str, int], classes: Classes) -> float:
    """Return the share of the boxes whose label, and id if they have one, is in the list."""
    agreeing = sum(
        uses for (text, n), uses in classes.items() if text in ids and n in (None, ids[text])
    )
    return agreeing / max(classes.total(), 1)


def _notice(chosen: str, others: Iterable[str]) -> str:
    return (
        f"Labels were checked against {chosen}, and not against {some(others)}; "
        "choose another list with --labels."
    )
