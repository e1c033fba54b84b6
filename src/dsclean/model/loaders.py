"""What a trainer's loader for one format does with each cause. Profiles give it as data."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from dsclean.model.causes import Cause


class Effect(Enum):
    STOPS = "stops"
    DROPS_RECORD = "drops-record"
    DROPS_BOX = "drops-box"
    MISREADS = "misreads"
    COPES = "copes"


class FaultKind(NamedTuple):
    """All that a loader's table needs to know about a fault."""

    rule: str
    cause: Cause | None = None
    variant: str = ""
    is_quirk: bool = False  # its cause is off by default, so only an entry of its own applies

    @property
    def name(self) -> str:
        return self.cause.public_name if self.cause else self.rule


class Filters(NamedTuple):
    """What a loader leaves out on purpose, in the trainer's stock config."""

    min_image_side: float = 0
    image_setting: str = ""  # the name of that limit in the trainer's config
    min_box_side: float = 0
    box_setting: str = ""
    skips_flagged: bool = False  # boxes that are marked as difficult or as a crowd


class Loader(NamedTuple):
    trainer: str  # the profile's name
    title: str  # the trainer's name in messages
    effects: Mapping[str, Effect]  # by "rule", "cause" or "cause:variant"
    opens: tuple[str, ...] = ()  # image types, by content; empty if that is not known
    extensions: tuple[str, ...] = ()  # those of the images that it finds; empty for all
    extensions_in_any_case: bool = False
    applies_exif: bool | None = None  # None if it opens no images
    filters: Filters = Filters()
    applies_xmp: bool = False  # and each other orientation that is not in plain EXIF data

    def turns(self, variant: str) -> bool:
        """Whether it applies the orientation that a fault of this variant is about."""
        return self.applies_xmp if variant.startswith("xmp-") else bool(self.applies_exif)

    def effect(self, kind: FaultKind) -> Effect | None:
        """Return None if the profile does not say. The most exact entry wins."""
        if exact := self.effects.get(f"{kind.name}:{kind.variant}"):
            return exact
        if self._accepts(kind.cause, kind.variant):
            return Effect.COPES
        return self.effects.get(kind.name) or (
            None if kind.is_quirk else self.effects.get(kind.rule)
        )

    def fails_on(self, cause: Cause, variant: str = "") -> bool:
        """Whether it has an entry for this very cause, and does not cope with it."""
        return self.effect(FaultKind(cause.rule, cause, variant, True)) not in (None, Effect.COPES)

    def _accepts(self, cause: Cause | None, variant: str) -> bool:
        if cause is Cause.TYPE_NOT_DECODABLE:
            return not self.opens or variant in self.opens
        if cause is Cause.EXTENSION_NOT_READ:
            written = variant.lower() if self.extensions_in_any_case else variant
            return not self.extensions or written in self.extensions
        if cause is Cause.EXIF_ORIENTATION:
            return variant.endswith("rotated" if self.turns(variant) else "stored")
        return False
