"""Compares the categories in the files of a dataset's splits.

Trainers give the model's outputs the numbers 0, 1, 2 and so on. MMDetection and PaddleDetection
go by a category's place in the file, and Detectron2 and YOLOX by its place among the sorted ids.
They do this for each file on its own, so it is not enough that the files agree on the ids.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from dsclean.formats.coco.edits import OrderCategories
from dsclean.formats.coco.files import Index
from dsclean.formats.coco.ids import Id, spelled
from dsclean.formats.coco.image_folders import splits_of_file
from dsclean.model.causes import Cause
from dsclean.model.class_lists import conflicts, first_and_rest, repeated_names, without_split
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation, is_selected
from dsclean.text.wording import quoted, some

Names = Mapping[Id, str]  # in the order of the file


def category_faults(indexes: Sequence[Index], settings: Settings) -> Iterator[Fault]:
    yield from _names_twice(indexes, settings)
    datasets: dict[tuple[str, ...], dict[str, Names]] = {}
    for index in indexes:
        path = index.document.path
        if index.links and index.links.categories and splits_of_file(path):
            names = {id_: own.name.strip() for id_, own in index.links.categories.items()}
            renamed = {id_: settings.rename.get(name, name) for id_, name in names.items()}
            datasets.setdefault(without_split(path), {})[path] = renamed
    whole = {index.document.path for index in indexes if index.document.intact}
    for files in datasets.values():
        ordered = sorted(files, key=lambda path: (is_evaluation(splits_of_file(path)[0]), path))
        if fault := _conflict_fault(ordered, files, settings):
            yield fault
            continue
        first, *others = ordered
        for path in others:
            if whole >= {first, path} and _either_is_selected(first, path, settings):
                yield from _place_faults(path, files[path], first, files[first])


def _either_is_selected(one: str, other: str, settings: Settings) -> bool:
    return any(is_selected(settings.split, splits_of_file(path)) for path in (one, other))


def _conflict_fault(
    ordered: Sequence[str], files: Mapping[str, Names], settings: Settings
) -> Fault | None:
    """Return one fault for all the splits that give an id another name, or a name another id."""
    for at, first in enumerate(ordered):
        differing = {
            path: found
            for path in ordered[at + 1 :]
            if _either_is_selected(first, path, settings)
            if (found := list(conflicts(files[path], files[first], spelled)))
        }
        if differing:
            path, *others = differing
            also = f" (so does {some(others)})" if others else ""
            message = (
                f"the file disagrees with {first}{also}: {first_and_rest(differing[path])}. A "
                "loader that goes by id mixes up the classes; give each class the same id and name "
                "in all splits"
            )
            return Fault(message, Cause.CATEGORIES_DIFFER, path=path, related=(first, *others))
    return None


def _place_faults(path: str, here: Names, first: str, there: Names) -> Iterator[Fault]:
    """Compare two files that agree on the ids which both have."""
    if not all(type(id_) is int for id_ in [*here, *there]):
        return  # other findings cover such ids, and they cannot be sorted
    lacking = [quoted(name) for id_, name in there.items() if id_ not in here]
    extra = [quoted(name) for id_, name in here.items() if id_ not in there]
    fault = Fault("", Cause.CATEGORIES_REORDERED, path=path, related=(first,))
    if moved := _first_moved(sorted(here), sorted(there), here):
        what = f"lacks {some(lacking)} of" if lacking else f"has {some(extra)}, unlike"
        fault.variant = "missing" if lacking else "extra"
        fault.message = (
            f"the file {what} {first}, so {moved}. Trainers that number the classes by their "
            "place, such as Detectron2 and PaddleDetection, then score the wrong class; list all "
            "categories in each file, also those with no boxes"
        )
        yield fault
    elif moved := _first_moved(list(here), list(there), here):
        fault.variant = "order"
        fault.message = (
            f"the categories are in another order than in {first}: {moved}. MMDetection and "
            "PaddleDetection number the classes by their place, and then score the wrong class; "
            "list them in the same order"
        )
        if here.keys() == there.keys():
            old, new = (some(map(spelled, ids), 10) for ids in (here, there))
            fault.edit = OrderCategories(list(there), old=old, new=new)
            fault.does = "puts them in that order"
        yield fault
    elif lacking and is_evaluation(splits_of_file(path)[0]):
        fault.cause = Cause.CATEGORIES_FEWER
        fault.message = (
            f"the file lacks {some(lacking)} of {first}. Evaluation can stop when the model "
            "predicts such a class; list all categories in each file, also those with no boxes"
        )
        yield fault


def _first_moved(here: Sequence[Id], there: Sequence[Id], names: Names) -> str | None:
    places = {id_: place for place, id_ in enumerate(there, 1)}
    for place, id_ in enumerate(here, 1):
        if places.get(id_, place) != place:
            return f"{quoted(names[id_])} is in place {place} here and in place {places[id_]} there"
    return None


def _names_twice(indexes: Sequence[Index], settings: Settings) -> Iterator[Fault]:
    """Yield one fault for all the files that repeat the same names."""
    files: dict[tuple[str, str], list[str]] = {}
    for index in indexes:
        path, links = index.document.path, index.links
        if not (links and is_selected(settings.split, splits_of_file(path))):
            continue
        if repeated := repeated_names((id_, own.name) for id_, own in links.categories.items()):
            each = (f"{quoted(n)} (ids {some(map(spelled, ids))})" for n, ids in repeated.items())
            way_out = "give each its own name, or keep one id"
            if [ids[0] for ids in repeated.values()] == [links.group_id]:
                way_out = f"rename category {links.group_id}, which only groups the others"
            files.setdefault((some(each), way_out), []).append(path)
    for (names, way_out), (path, *others) in files.items():
        also = f", also in {some(others)}" if others else ""
        message = (
            f"several categories share a name: {names}{also}. A trainer that finds classes by "
            f"name, such as MMDetection, gets more of them than its config lists; {way_out}"
        )
        yield Fault(message, Cause.CATEGORY_NAME_TWICE, path=path, related=tuple(others))
