"""Compares two lists of classes that should agree, such as those of train and val."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from dsclean.model.splits import role
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted

Id = TypeVar("Id")

_WORD = pattern(r"[a-z]+|\d+")


def without_split(path: str) -> tuple[str, ...]:
    """Return what the splits of one dataset share. Other tasks may number their classes freely."""
    words = _WORD.findall(path.lower())
    return tuple(word for word in words if not role(word) and word != "dev")


def conflicts(
    here: Mapping[Id, str], there: Mapping[Id, str], spell: Callable[[Id], str] = str
) -> Iterator[str]:
    """Describe each id of `here` that has another name there, or whose name has another id."""
    ids_there = {paths.fold(name): id_ for id_, name in there.items()}
    for id_, name in here.items():
        plain = paths.fold(name)
        other = ids_there.get(plain)
        if id_ in there and paths.fold(there[id_]) != plain:
            yield f"id {spell(id_)} is {quoted(name)} here and {quoted(there[id_])} there"
        elif id_ not in there and other is not None and paths.fold(here.get(other, "")) != plain:
            yield f"{quoted(name)} has id {spell(id_)} here and {spell(other)} there"


def first_and_rest(differences: Sequence[str]) -> str:
    """Return the first difference, and the number of the others."""
    first, *rest = differences
    if not rest:
        return first
    return f"{first}, and {count(len(rest), 'more class')} {'differ' if rest[1:] else 'differs'}"


def moved_classes(here: Mapping[int, str], there: Mapping[int, str]) -> dict[int, str]:
    """Return the entries of `here` whose name is there too, but only under another id."""
    names_there = set(map(paths.fold, there.values()))
    return {
        id_: name
        for id_, name in here.items()
        if (plain := paths.fold(name)) in names_there and paths.fold(there.get(id_, "")) != plain
    }


def repeated_names(names: Iterable[tuple[Id, str]]) -> dict[str, list[Id]]:
    """Return the ids of each name that has several. Names that only fill a gap may repeat."""
    ids: dict[str, list[Id]] = {}
    for id_, name in names:
        ids.setdefault(name.strip(), []).append(id_)
    return {name: own for name, own in ids.items() if own[1:] and not _fills_a_gap(name)}


def _fills_a_gap(name: str) -> bool:
    return name.strip("_-? ").lower() in ("", "n/a", "na", "none", "null", "unused", "background")
