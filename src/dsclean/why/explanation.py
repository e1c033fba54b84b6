"""The result of `dsclean why`, and what can be said from a log alone."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsclean.text.wording import quoted
from dsclean.why.case import Suspect
from dsclean.why.crash import Crash
from dsclean.why.fix import Fix
from dsclean.why.setup import SetupFacts
from dsclean.why.tracebacks import READING, Place

# What each inquiry looks for, if it does not use a signature's rules.
_SOUGHT = {
    "class": "records with that class",
    "path": "that file",
    "byte": "a file with that byte",
    "crop": "an image or a crop of that size",
    "match": "an image with that many boxes",
    "outliers": "image-too-large, too-many-boxes and lesser outliers",
}


@dataclass(slots=True)
class Explanation:
    verdict: str  # data, environment or unknown
    text: str
    suspects: list[Suspect] = field(default_factory=list)  # one a record, most likely first
    ruled_out: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    advice: str = ""
    fix: Fix | None = None
    wants_dataset: bool = False  # True if a dataset would help to find the cause
    trainer: str | None = None  # whose profile was used
    setup: SetupFacts | None = None  # set if the trainer's config does not fit the dataset
    ids_are_outputs: bool = False  # the crash suggests that the model takes class ids as they are

    @property
    def records(self) -> list[str]:
        return list(dict.fromkeys(s.id for s in self.suspects if s.id is not None))


def trainer_hint(crash: Crash) -> str:
    hints = crash.signature.for_trainer if crash.signature else {}
    return next((hints[name] for name in crash.trainers if name in hints), "")


def meaning(crash: Crash) -> str:
    signature, trace, key = crash.signature, crash.trace, crash.literals.key
    if signature:
        return f"{signature.means} {trainer_hint(crash)}".rstrip()
    if not crash.quote:
        return (
            "The log shows no error that dsclean knows, and no traceback. Check that it holds "
            "standard error too (2>&1); a process that just says Killed ran out of host memory."
        )
    if key is not None and trace.place in READING:
        return (
            f"The program did not find {quoted(key)} {trace.place.value}. Mostly that is a class "
            "that the trainer's list lacks, or a field that the annotations lack."
        )
    if trace.place is Place.UNCLEAR:
        return "The log does not show where this error was raised."
    return f"The program failed {trace.place.value}."


def from_the_log_alone(crash: Crash) -> Explanation:
    signature, place = crash.signature, crash.trace.place
    if signature is None or (place is Place.ELSEWHERE and signature.verdict == "data"):
        is_key = crash.literals.key is not None
        wants_dataset = place in READING or (is_key and place is Place.UNCLEAR)
        text = f"The program failed {place.value}." if signature else meaning(crash)
        verdict = "data" if is_key and place in READING else "unknown"
        return Explanation(verdict, text, wants_dataset=wants_dataset)
    sought = _SOUGHT.get(signature.inquiry) or ", ".join([*signature.rules, *signature.rule_out])
    return Explanation(
        signature.verdict,
        meaning(crash),
        unchecked=[f"No dataset was given, to scan for {sought}."] if sought else [],
        advice=signature.advice if signature.verdict != "data" else "",
        wants_dataset=bool(sought or signature.setup),
    )
