"""The summary's lines on what each trainer would do with the dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from dsclean.report import TrainerVerdict
from dsclean.text.wording import some

_WOULD = {
    "stops": "would stop",
    "loses-records": "would load it, but silently skip records",
    "loses-boxes": "would load it, but silently lose boxes",
    "misreads": "would load it, but misread records",
}


def verdict_lines(
    verdicts: Sequence[TrainerVerdict], command_for: Callable[[str], str]
) -> Iterator[str]:
    for verdict, words in _WOULD.items():
        for own in verdicts:
            if own.verdict == verdict and own.causes:
                yield f"{own.trainer} {words} ({some(own.causes)}): {command_for(own.trainer)}"
    if unknown := [own.trainer for own in verdicts if own.verdict == "unknown" and own.causes]:
        yield f"It is not known what these trainers do with the errors: {', '.join(unknown)}."
    if loading := [own.trainer for own in verdicts if own.verdict == "loads"]:
        yield f"These trainers would load the set: {', '.join(loading)}."
