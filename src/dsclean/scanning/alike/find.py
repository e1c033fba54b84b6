"""Finds look-alikes: searches the fingerprints, and has the best candidates confirmed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from dsclean.formats.interface import Plan
from dsclean.model.likeness import CANDIDATE, Likeness
from dsclean.rules.dataset import LookAlike
from dsclean.rules.look_alikes import WITHIN_SPLIT_RULES
from dsclean.scanning.alike.confirm import Confirmer, Members
from dsclean.scanning.alike.pictures import Pictures, Search
from dsclean.scanning.alike.work import run_search
from dsclean.scanning.collector import Collector
from dsclean.scanning.policy import Policy
from dsclean.scanning.unit import Job
from dsclean.workers.runners import InProcess, Runner, run_in_order

# How many candidates of one picture are compared at most. On a fixed backdrop, all of them fail.
_TRIES_FOR_LEAK, _TRIES_WITHIN = 2, 1
_FURTHEST_WITHIN = 0.18 * 0xFFFF  # Few beyond it are copies, and only a leak is worth the time.
# On a fixed backdrop, the search finds many pictures like each one. If it finds few in a large
# set, the picture has a backdrop of its own.
_LARGE_SET, _MOST_IF_RARE = 1000, 2
_MOST_SENT = 200_000  # fingerprints. More are searched here, as each worker would hold a copy.
_MOST_UNPACKED = 5000  # pairs. More are unpacked again for each rule, to save memory.


def find_look_alikes(
    job: Job, plan: Plan, policy: Policy, collector: Collector, runner: Runner, progress: bool
) -> Callable[[], Iterable[LookAlike]]:
    """Return a function that gives a pass over the pairs."""
    pictures = Pictures(collector.records(), collector.splits)
    searches_within = policy.runs_any(WITHIN_SPLIT_RULES)
    across, within = search_pictures(pictures, runner, searches_within)
    crowded = _crowded(chain(across, within))
    wanted = {position for own in chain(across, within) for position in _ends(own)}
    if not wanted:
        return tuple
    placed = zip(pictures.of_record, collector.records(), strict=True)
    members = Members((position, record) for position, record in placed if position in wanted)
    if pictures.sequences:
        # Two videos from one camera have equal frames while nothing is in view.
        across = [own for own in across if any(members[end].labels for end in _ends(own))]
    rare = wanted - crowded if len(pictures.splits) >= _LARGE_SET and searches_within else set()
    with Confirmer(job, plan, members, rare, runner, progress) as confirmer:
        matched = set[int]()
        leaks = _confirm_best(across, confirmer, pictures, matched, _TRIES_FOR_LEAK)
        within = [own for own in within if _is_worth_a_note(pictures, own)]
        others = _confirm_best(within, confirmer, pictures, matched, _TRIES_WITHIN)
    pairs = partial(_pairs, pictures, members, leaks, others)
    return list(pairs()).copy if len(leaks) + len(others) <= _MOST_UNPACKED else pairs


def search_pictures(
    pictures: Pictures, runner: Runner, within: bool
) -> tuple[list[bytes], list[bytes]]:
    """Return the packed candidates for leaks, and the others. The closest come first."""
    searches: dict[Search, list[bytes]] = {}
    across, others = list[bytes](), list[bytes]()
    if len(pictures.splits) > 1:
        searches |= dict.fromkeys(pictures.searches(for_leaks=False) if within else (), others)
        searches |= dict.fromkeys(pictures.searches(for_leaks=True), across)
    search = partial(run_search, pictures.fingerprints)
    found = run_in_order(
        runner if len(pictures.splits) <= _MOST_SENT else InProcess(), search, searches
    )
    for candidates, packed in zip(searches.values(), found, strict=True):
        size = CANDIDATE.size
        candidates += (packed[start : start + size] for start in range(0, len(packed), size))
    pictures.fingerprints = bytearray()
    return sorted(across), sorted(others)


def _crowded(candidates: Iterable[bytes]) -> set[int]:
    found = Counter(_ends(candidate)[0] for candidate in candidates)
    return {position for position, times in found.items() if times > _MOST_IF_RARE}


def _confirm_best(
    candidates: list[bytes], confirmer: Confirmer, pictures: Pictures, matched: set[int], tries: int
) -> dict[bytes, Likeness]:
    """Compare the best candidate of each picture or sequence that is not yet in `matched`.

    One partner is enough, so a thousand copies of a picture need a thousand comparisons.
    """
    confirmed: dict[bytes, Likeness] = {}
    tried = set[int]()
    for _ in range(tries):
        served, chosen = set(matched), []
        for candidate in candidates:
            first, second = sorted(_ends(candidate))
            owners = {pictures.sequences.get(first, first), pictures.sequences.get(second, second)}
            if not owners <= served and (pair := first << 32 | second) not in tried:
                served |= owners
                tried.add(pair)
                chosen.append(candidate)
        found = confirmer.confirm(chosen)
        confirmed |= found
        matched.update(pictures.sequences.get(end, end) for own in found for end in _ends(own))
    return confirmed


def _ends(candidate: bytes) -> tuple[int, int]:
    _, first, second, _, _ = CANDIDATE.unpack(candidate)
    return first, second


def _is_worth_a_note(pictures: Pictures, candidate: bytes) -> bool:
    """Whether the two are near enough, and are not frames of one sequence."""
    distance, first, second, _, _ = CANDIDATE.unpack(candidate)
    owners = {pictures.sequences.get(end, end) for end in (first, second)}
    return distance <= _FURTHEST_WITHIN and len(owners) == 2


def _pairs(
    pictures: Pictures,
    members: Members,
    leaks: dict[bytes, Likeness],
    others: dict[bytes, Likeness],
) -> Iterator[LookAlike]:
    copies_given = set[tuple[int, bool]]()
    for candidate, likeness in (*leaks.items(), *others.items()):
        first, second = _ends(candidate)
        if not {pictures.splits[first], pictures.splits[second]} <= pictures.with_boxes:
            likeness = Likeness(likeness.changes)  # a split that comes without its labels
        if candidate in others:
            yield LookAlike(members[first], members[second], likeness, leaks=False)
            continue
        # In folds, each of the two can be training data for the other.
        for a, b, own in ((first, second, likeness), (second, first, likeness.swapped())):
            if (pictures.splits[a], pictures.splits[b]) in pictures.leaks:
                record, other, plain = members[a], members[b], Likeness(own.changes)
                yield LookAlike(record, other, own, leaks=True)
                if (a, True) not in copies_given:
                    yield from (LookAlike(copy, other, plain, True) for copy in members.copies(a))
                if (b, False) not in copies_given:
                    yield from (LookAlike(record, copy, plain, True) for copy in members.copies(b))
                copies_given |= {(a, True), (b, False)}
