"""Finds the shards that are missing from a series such as train.record-00000-of-00004."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count as numbers_from

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.patterns import pattern

_NUMBERED = pattern(r"(.*\D|)(\d{1,9})(-of-(\d{1,9})[^/\d]*)")


def missing_shard_faults(shards: Iterable[str]) -> Iterator[Fault]:
    series: dict[tuple[str, str, int], dict[int, str]] = {}
    by_total: dict[int, list[int]] = {}
    for found in filter(None, map(_NUMBERED.fullmatch, shards)):
        start, number, end, total = found.groups()
        series.setdefault((start, end, int(total)), {})[int(number)] = number
        by_total.setdefault(int(total), []).append(int(number))
    for (start, end, total), present in series.items():
        # Users also make their splits by dealing out the shards of one series.
        is_dealt_out = len(by_total[total]) == len(set(by_total[total])) == total
        if len(present) >= total or is_dealt_out:
            continue
        first = 1 if total in present else 0
        absent = next(number for number in numbers_from(first) if number not in present)
        written = present[min(present)]
        message = (
            f"the series has only {len(present):,} of its {total:,} shards, and lacks for example "
            f"{start}{absent:0{len(written)}d}{end}; copy or export the others, or pass --ignore "
            f"{Cause.SHARDS_MISSING.public_name} if you want only these"
        )
        yield Fault(message, Cause.SHARDS_MISSING, path=f"{start}{written}{end}")
