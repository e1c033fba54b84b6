"""Finds the records with a label that the trainer did not know."""

from __future__ import annotations

import codecs
from contextlib import suppress

from dsclean.model.boxes import Box
from dsclean.model.records import Record
from dsclean.text.wording import quoted, some
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.logs import readable


def by_label(case: Case) -> Blame:
    key, numbers = case.crash.clue("label"), set(case.crash.all_of("number"))
    wanted = _unescaped(key) if key else None
    exact: list[tuple[Suspect, list[str]]] = []
    alike: list[tuple[Suspect, list[str]]] = []  # some loaders strip or lower a name first
    for record in case.scan(ExtraSettings()).reread():
        same = [b for b in record.boxes if b.label == wanted or _class_of(b, record) in numbers]
        close = [b for b in record.boxes if wanted in (b.label.strip(), b.label.strip().lower())]
        if boxes := same or close:
            reason = f"has the label {quoted(boxes[0].label)}"
            line = boxes[0].line or record.line
            suspect = Suspect(record.id, record.key, record.path, line, reason, "label-unknown")
            (exact if same else alike).append((suspect, [box.label for box in boxes]))
    if not (found := exact or alike):
        return Blame(ruled_out=[f"the label {quoted(wanted or some(sorted(numbers)))}"])
    flagged = {
        each.key
        for each in case.scan(ExtraSettings()).evidence
        if each.finding.rule == "label-unknown"
    }
    refused = sorted({name for one, names in found if one.key not in flagged for name in names})
    options = {"label-unknown": {"refuse": refused}} if refused else {}
    return Blame([suspect for suspect, _ in found], options)


def _class_of(box: Box, record: Record) -> str:
    """Return the box's class id as text. A class with no name has its id as its label."""
    number = record.labels.ids.get(box.label, -1) if record.labels else -1
    return str(number) if number >= 0 else box.label.removeprefix("id ")


def _unescaped(key: str) -> str:
    """Undo the escapes in a printed key. Python 2 escapes every character that is not ASCII."""
    if "\\" in key:
        with suppress(UnicodeError):
            plain = codecs.decode(key.encode("latin-1", "backslashreplace"), "unicode_escape")
            return readable(plain) if key.isascii() and max(plain) <= "\xff" else plain
    return key
