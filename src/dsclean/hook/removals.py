"""Notices when a change removes a large part of an index or a list."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from dsclean import limits
from dsclean.formats.shared.text_files import read_or_fault
from dsclean.hook.history import Earlier
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.rules import RULES
from dsclean.scanning.open import Source
from dsclean.storage import LocalStore, paths
from dsclean.text.wording import count

_LISTS = (".txt", ".names")


class Contents:
    """The number of boxes of each image in each annotation file."""

    def __init__(self) -> None:
        self.files: dict[str, dict[str, int]] = {}

    def add(self, file: str, image: str, record: Record) -> None:
        if any(fault.cause is Cause.LISTED_BUT_ABSENT for fault in record.faults):
            return  # only a name in a list, whose lines are counted instead
        own = self.files.setdefault(file, {})
        own[image] = own.get(image, 0) + len(record.boxes)


class _Loss(NamedTuple):
    removed: int
    total: int
    noun: str


def removal_faults(
    source: Source,
    indexes: Mapping[str, str],
    earlier: Sequence[tuple[Earlier, Contents]],
    present: Contents,
    changed: Collection[str],
) -> Iterator[Fault]:
    """Yield a fault for each index that lost much. `indexes` maps absolute paths to relative ones.

    Entries that moved to another of the `changed` files are not lost. In a merge, the index must
    have lost much against every parent.
    """
    rule = Cause.ENTRIES_REMOVED.rule
    given = source.settings.rules.get(rule)
    options = {**RULES[rule].options, **(given.options if given else {})}
    images = {image for own in present.files.values() for image in own}

    @cache
    def lines_of(file: str) -> set[bytes]:
        folder, name = os.path.split(file)
        content = read_or_fault(LocalStore(folder), name, limits.TEXT_FILE_BYTES)
        return set() if isinstance(content, Fault) else _lines(content)

    @cache
    def all_lines() -> set[bytes]:
        lists = (f for f in changed if f not in present.files and paths.suffix(f) in _LISTS)
        return set().union(*map(lines_of, lists))

    def losses(file: str, state: Earlier, contents: Contents) -> Iterator[_Loss]:
        old, new = contents.files.get(file, {}), present.files.get(file, {})
        if len(old) > 1:
            gone = sum(image not in images for image in old)
            yield _Loss(min(gone, len(old) - len(new)), len(old), "record")
            boxes = sum(old[image] for image in old if image in new or image not in images)
            yield _Loss(boxes - sum(new.values()), sum(old.values()), "box")
        elif not old and paths.suffix(file) in _LISTS:
            lines = _lines(state.overlay.contents.get(state.old_names.get(file, file), b""))
            if (fewer := len(lines) - len(lines_of(file))) > 0:
                yield _Loss(min(fewer, len(lines - all_lines())), len(lines), "line")

    def is_large(loss: _Loss) -> bool:
        least = max(1, options["min_removed"], options["min_share"] * loss.total)
        return bool(loss.removed >= least)

    for file, path in indexes.items():
        large = [next(filter(is_large, losses(file, *parent)), None) for parent in earlier]
        if all(large) and (loss := large[0]):
            message = (
                f"this change removes {loss.removed:,} of the file's {count(loss.total, loss.noun)}"
                "; if you did not mean that, restore the file from git"
            )
            yield Fault(message, Cause.ENTRIES_REMOVED, path=path)


def _lines(content: bytes) -> set[bytes]:
    return set(map(bytes.strip, content.splitlines())) - {b""}
