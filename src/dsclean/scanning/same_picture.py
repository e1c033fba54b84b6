"""Looks at the pixels of twins whose images have the same name, but not the same bytes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from dsclean.images.views import are_alike, view_of
from dsclean.model.records import Key
from dsclean.scanning.twins import Reread, Twin
from dsclean.storage import Store


def with_same_picture(
    twins: Sequence[Twin], differing: Collection[Key], store: Store, reread: Reread
) -> list[Twin]:
    """Return the twins without those that show another picture.

    The image may have been resized, or only the name may be the same. Twins whose boxes agree
    need no look.
    """
    doubtful = {
        twin.own.facts.key: twin
        for twin in twins
        if twin.own.facts.key in differing and not (twin.same_bytes or twin.is_compared_by_name)
    }
    for record in reread({twin.own.facts.unit for twin in doubtful.values()}) if doubtful else ():
        twin = doubtful.get(record.key)
        if twin and are_alike(view_of(record, store), view_of(twin.source.record, store)):
            del doubtful[record.key]
    return [twin for twin in twins if twin.own.facts.key not in doubtful]
