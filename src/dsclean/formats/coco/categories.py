"""Compares the categories in the files of a dataset's splits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from dsclean.formats.coco.files import Index
from dsclean.formats.coco.ids import Id, spelled
from dsclean.formats.coco.image_folders import splits_of_file
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation, is_selected, role
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, some

_WORD = pattern(r"[a-z]+|\d+")

Names = Mapping[Id, str]


def conflict_faults(indexes: Iterable[Index], settings: Settings) -> Iterator[Fault]:
    """Yield one fault for each dataset whose splits number their categories differently."""
    datasets: dict[tuple[str, ...], dict[str, Names]] = {}
    for index in indexes:
        path = index.document.path
        if index.links and index.links.categories and splits_of_file(path):
            names = {id_: own.name.strip() for id_, own in index.links.categories.items()}
            renamed = {id_: settings.rename.get(name, name) for id_, name in names.items()}
            datasets.setdefault(_without_split(path), {})[path] = renamed
    for files in datasets.values():
        if fault := _conflict_fault(files, settings):
            yield fault


def _without_split(path: str) -> tuple[str, ...]:
    """Return what the splits of one dataset share. Other tasks may number their classes freely."""
    words = _WORD.findall(path.lower())
    return tuple(word for word in words if not role(word) and word != "dev")


def _conflict_fault(files: Mapping[str, Names], settings: Settings) -> Fault | None:
    ordered = sorted(files, key=lambda path: (is_evaluation(splits_of_file(path)[0]), path))
    for at, first in enumerate(ordered):
        conflicts = {
            path: found
            for path in ordered[at + 1 :]
            if any(is_selected(settings.split, splits_of_file(own)) for own in (first, path))
            if (found := list(_conflicts(files[path], files[first])))
        }
        if conflicts:
            path, *others = conflicts
            example, *rest = conflicts[path]
            more = f", and {count(len(rest), 'more category', 'more categories')} " if rest else ""
            more += "" if not rest else "differ" if rest[1:] else "differs"
            also = f" (so does {some(others)})" if others else ""
            message = (
                f"the file disagrees with {first}{also}: {example}{more}. A loader that goes by "
                "id mixes up the classes; give each class the same id and name in all splits"
            )
            return Fault(message, Cause.CATEGORIES_DIFFER, path=path, related=(first, *others))
    return None


def _conflicts(here: Names, there: Names) -> Iterator[str]:
    ids_there = {paths.fold(name): id_ for id_, name in there.items()}
    for id_, name in here.items():
        plain = paths.fold(name)
        other = ids_there.get(plain)
        if id_ in there and paths.fold(there[id_]) != plain:
            yield f"id {spelled(id_)} is {quoted(name)} here and {quoted(there[id_])} there"
        elif id_ not in there and other is not None and paths.fold(here.get(other, "")) != plain:
            yield f"{quoted(name)} has id {spelled(id_)} here and {spelled(other)} there"
