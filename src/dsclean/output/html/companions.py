"""Finds the records that a finding names in `related`, so that they can be shown beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from dsclean.output.html.items import Address, Found
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.result import Scan

MOST_COMPANIONS = 3


def find_companions(scans: Sequence[Scan], found: Mapping[int, Found]) -> dict[int, list[Address]]:
    """Return the companions of each finding that has some. They may be in another dataset."""
    grouped = {n: one for n, one in found.items() if one.address and one.evidence.finding.related}
    ids = {
        id_ for one in grouped.values() for id_ in one.evidence.finding.related[:MOST_COMPANIONS]
    }
    own = {one.address for one in grouped.values()}
    named: dict[str, list[Address]] = {}
    facts: dict[Address, RecordFacts] = {}
    for dataset, scan in enumerate(scans if grouped else ()):
        for record in scan.records():
            address = dataset, record.key
            if record.id in ids:
                named.setdefault(record.id, []).append(address)
            if record.id in ids or address in own:
                facts[address] = record
    return {number: _companions(one, named, facts) for number, one in grouped.items()}


def _companions(
    one: Found, named: Mapping[str, list[Address]], facts: Mapping[Address, RecordFacts]
) -> list[Address]:
    assert one.address
    keys, identity = one.evidence.values.get("related_keys", ()), facts[one.address].identity

    def likeness(other: Address) -> tuple[bool, bool]:
        return identity is not None and facts[other].identity == identity, other[0] == one.dataset

    chosen: list[Address] = []
    for id_ in one.evidence.finding.related[:MOST_COMPANIONS]:
        # Ids can repeat, as in two COCO files. The rule may have said which record it means.
        meant = (address for address in named.get(id_, ()) if not keys or address[1] in keys)
        if others := [address for address in meant if address not in (one.address, *chosen)]:
            chosen.append(max(others, key=likeness))
    return chosen
