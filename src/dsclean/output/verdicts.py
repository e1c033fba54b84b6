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


def short_verdict_lines(verdicts: Sequence[TrainerVerdict], command: str) -> Iterator[str]:
    """Yield one line, for one of several datasets. `command` shows the causes."""
    groups = {
        "would load it": ("loads",),
        "would lose or misread data": tuple(_WOULD)[1:],
        "would stop": ("stops",),
    }
    names = {
        words: [v.trainer for v in verdicts if v.verdict in own] for words, own in groups.items()
    }
    if parts := [f"{some(own)} {words}" for words, own in names.items() if own]:
        all_load = all(own.verdict == "loads" for own in verdicts)
        yield f"{'; '.join(parts)}." + ("" if all_load else f" See why with: {command}")
