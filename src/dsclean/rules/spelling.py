"""Finds the label that another one is a misspelling of, in lists of any length."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import did_you_mean, short

_SEPARATORS = pattern(r"[\s_]+|(?<=\w)-(?=\w)")
_COMMONEST = 1000  # a typo's original is among so many labels
_LONGEST_INDEXED = 100  # characters
_NEIGHBOURS = 50  # on each side of a label, in a sorted list


def plain(label: str) -> str:
    """Return a label without what never tells two classes apart: letter case and separators."""
    return _SEPARATORS.sub("", paths.fold(label))


class Hints:
    """Suggests a listed name for a label. Each label is looked up only once."""

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(names := list(names))
        self._backwards = sorted(name[::-1] for name in names)
        self._by_plain = {plain(name): name for name in reversed(names)}
        self.for_label = cache(self._hint)

    def _hint(self, label: str) -> str:
        if (same := self._by_plain.get(plain(label))) is not None:
            return f" (did you mean {same}?)"
        names, word = self._forwards, short(label)
        if len(names) > 4 * _NEIGHBOURS:  # a mistake leaves the start or the end of a name as it is
            alike_ends = [name[::-1] for name in _around(word[::-1], self._backwards)]
            names = _around(word, names) + alike_ends
        return did_you_mean(word, names)


def _around(word: str, names: list[str]) -> list[str]:
    at = bisect(names, word)
    return names[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]


def misspells(label: str, uses: int, listed: Counter[str]) -> bool:
    """Whether a label with so many boxes looks like a misspelling of a listed one."""
    own = plain(label)
    return any(
        own == plain(name) or is_typo(own, plain(name), uses, boxes)
        for name, boxes in listed.most_common(_COMMONEST)
        if name != label and boxes > uses
    )


def misspellings(uses: Counter[str], max_share: float) -> Iterator[tuple[str, str]]:
    """Yield each rare label that looks like a misspelling, with the commoner one."""
    ranked = sorted(uses, key=lambda label: (-uses[label], label != label.strip(), label))
    originals = [label for label in ranked[:_COMMONEST] if uses[label] >= 5]
    ranks: dict[str | None, list[int]] = {}
    for rank, label in enumerate(originals):
        for key in _typo_keys(plain(label)):
            ranks.setdefault(key, []).append(rank)
    commonest: dict[str, str] = {}
    for label in ranked:
        own = plain(label)
        # In character sets, a and A are two classes.
        common = commonest.setdefault(own if len(own) > 1 else label.strip(), label)
        if common != label:
            yield label, common
            continue
        for rank in sorted({rank for key in _typo_keys(own) for rank in ranks.get(key, ())}):
            other = originals[rank]
            if uses[label] > max(uses[other] * max_share, 1):
                break
            if is_typo(own, plain(other), uses[label], uses[other]):
                yield label, other
                break


def _typo_keys(word: str) -> Iterator[str | None]:
    """Two words that are one typo apart share a key: the word, or the word less one letter."""
    if len(word) >= _LONGEST_INDEXED:
        yield None
    if len(word) <= _LONGEST_INDEXED:
        yield word
        yield from (word[:at] + word[at + 1 :] for at, mark in enumerate(word) if mark.isalpha())


def is_typo(rare: str, common: str, rare_uses: int, common_uses: int) -> bool:
    """Whether one letter was added, lost, changed, or swapped with its neighbour."""
    if abs(len(rare) - len(common)) > 1 or len(common) < 3 or rare == common:
        return False
    start = next((i for i, (a, b) in enumerate(zip(rare, common, strict=False)) if a != b), None)
    start = min(len(rare), len(common)) if start is None else start
    left, right = rare[start:], common[start:]
    while left and right and left[-1] == right[-1]:
        left, right = left[:-1], right[:-1]
    if not (left + right).isalpha() or max(left + right) > "\u2e7f":
        return False  # class1 and class2; or an ideograph, which is a word in itself
    if len(left) == len(right) == 2:
        return left == right[::-1]
    if len(left) > 1 or len(right) > 1:
        return False
    # Short words one letter apart are mostly real: cat and car, RBC and WBC.
    if len(common) < 5:
        return rare_uses <= 2 and (common_uses >= 100 or len(left) != len(right))
    return True
