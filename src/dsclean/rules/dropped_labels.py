"""Names in `drop-labels` that no box has."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.model.settings import Settings
from dsclean.rules.class_ids import ClassIdUses
from dsclean.rules.labels import LabelUses
from dsclean.rules.tallies import Tallies
from dsclean.text.wording import did_you_mean, quoted, short


def unmatched_drops(tallies: Tallies, settings: Settings) -> Iterator[str]:
    """Yield a sentence for each such name.

    It is no finding, because a cleaned copy that has the same settings file must pass `--strict`.
    """
    labels = {label.strip() for label in tallies[LabelUses].written} - {""}
    for name in sorted(set(settings.drop_labels) - labels):
        hint = _hint(name, labels, tallies[ClassIdUses], settings)
        yield f"No box has the label {quoted(name)}, so drop-labels drops nothing for it{hint}."


def _hint(name: str, labels: set[str], uses: ClassIdUses, settings: Settings) -> str:
    if by_id := [label for _, number, label in uses.boxes if label and str(number) == name]:
        return f" (did you mean {quoted(min(by_id))}, which has that id?)"
    if renamed := [old for old, new in settings.rename.items() if new == name and old in labels]:
        return f" (did you mean {quoted(min(renamed))}? Labels are dropped before they are renamed)"
    if name.isdecimal() or any(name in dict(own.names).values() for _, own in uses.lists):
        return ""  # a similar number or class is another class
    if same := [label for label in labels if label.casefold() == name.casefold()]:
        return f" (did you mean {min(same)}?)"
    return did_you_mean(short(name), sorted(labels))
