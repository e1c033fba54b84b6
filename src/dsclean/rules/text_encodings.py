"""Decides from the whole dataset whether a guessed encoding is right.

A wrong guess would write wrong characters into the user's labels: Korean reads as valid Chinese,
and Polish as valid Latin-1. So a guess is repaired only with evidence.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.rules.class_ids import ClassIdUses
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.labels import LabelUses
from dsclean.rules.registry import reviews
from dsclean.text.wording import count, quoted

_GBK = "gb18030"
# In 2,520 samples of words that had this many different characters and that both detectors took for
# GBK, none was in another encoding. With 9 characters, 1 of 209 was. docs/limits.md has the method.
_LEAST_CHARACTERS_FOR_GBK = 12
_MOST_WORDS = 2000
_MOST_RELATED = 100


@reviews("annotation-encoding")
def uncertain_encoding(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    doubtful = [r for r in rulings if "words" in r.fault.values and r.remedy != "quarantine"]
    if not any(ruling.severity == "error" for ruling in doubtful):
        return
    words = list(dict.fromkeys(w for r in doubtful for w in r.fault.values["words"]))[:_MOST_WORDS]
    guesses = {ruling.fault.values["encoding"] for ruling in doubtful}
    detected = _detect_encoding(words)
    all_guessed = all(ruling.fault.cause is Cause.GUESSED_ENCODING for ruling in doubtful)
    if all_guessed and len(guesses) == 1 and _is_certain(dataset, doubtful, words, detected):
        return
    first, files = doubtful[0], list(dict.fromkeys(r.fault.path or "" for r in doubtful))
    others = f", like {count(len(files) - 1, 'more file')}," if files[1:] else ""
    (what,) = first.fault.values.get("fields", ["the file"])
    message = f"{what} is not UTF-8{others} and its encoding is not certain"
    if readings := list(_readings(words, [detected, *sorted(guesses - {"latin-1"})])):
        message += f". Pass the option that gives the right text: {', or '.join(readings)}"
    else:
        message += ". Name it with --encoding"
    fault = Fault(
        message,
        Cause.ENCODING_UNCERTAIN,
        first.fault.line,
        first.fault.path,
        does="refuses to guess",
        related=tuple(files[1 : 1 + _MOST_RELATED]),
    )
    # A label that was read in the wrong encoding only looks unknown.
    paths = set(files)
    unknown = [
        r
        for r in dataset.rulings
        if r.fault.cause is Cause.LABEL_NOT_LISTED and _is_about(r, paths)
    ]
    yield DatasetFault(fault, dataset.record_of(first), replaces=[*doubtful, *unknown])


def _is_about(ruling: Ruling, files: Collection[str]) -> bool:
    return ruling.fault.path in files or ruling.fault.values["label_list"].path in files


def _detect_encoding(words: Sequence[bytes]) -> str:
    import chardetng_py

    return codecs.lookup(chardetng_py.detect(b"\n".join(words)).replace("windows-", "cp")).name


def _is_certain(
    dataset: Dataset, doubtful: Sequence[Ruling], words: Sequence[bytes], detected: str
) -> bool:
    guess = doubtful[0].fault.values["encoding"]
    texts = {word.decode(guess, "replace") for word in words}
    if (
        guess == _GBK
        and detected in ("gbk", _GBK)
        and len(_characters(texts)) >= _LEAST_CHARACTERS_FOR_GBK
    ):
        return True
    seen = _characters(texts & _words_in_utf8(dataset, doubtful))
    # Encodings of one byte share many letters, so each letter needs its own proof.
    return len(seen) >= 2 if guess == _GBK else seen == _characters(texts)


def _characters(texts: Iterable[str]) -> set[str]:
    return {character for text in texts for character in text if not character.isascii()}


def _words_in_utf8(dataset: Dataset, doubtful: Sequence[Ruling]) -> set[str]:
    """Return the words that are known for sure: names of images that exist, and other labels."""
    files = {ruling.fault.path for ruling in doubtful}
    texts: set[str] = set()
    if all(ruling.record for ruling in doubtful):  # so the label list is not in doubt
        texts.update(dataset.tallies[LabelUses].listed)
    # A label that was looked up by its id is only as sure as the list that gave it.
    looked_up = {(path in files, label) for path, _, label in dataset.tallies[ClassIdUses].boxes}
    unsure = {label for in_doubt, label in looked_up if in_doubt}
    texts.update(label for in_doubt, label in looked_up if not in_doubt)
    for record in dataset.records():
        if record.image and record.size and not record.image.isascii():
            texts.add(record.image)
        if record.path not in files and record.sequence is None:
            texts.update(record.labels.keys() - unsure)
    return {word for text in texts for word in re.findall(r"[^\0-?]+", text)}


def _readings(words: Sequence[bytes], encodings: Iterable[str]) -> Iterator[str]:
    """Yield each option that gives another text, with a sample of that text."""
    shown = set()
    for encoding in encodings:
        with suppress(UnicodeError):
            texts = tuple(word.decode(encoding) for word in words)
            if texts not in shown:
                shown.add(texts)
                name = "gbk" if encoding == _GBK else encoding
                yield f"--encoding {name} for {quoted(' '.join(texts[:3]))}"
