"""Looks up the other literals of a crash: a text, a number of boxes, or a byte's position."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.scanning.result import Scan
from dsclean.storage import paths
from dsclean.text.wording import count, quoted
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.findings import suspect_of
from dsclean.why.literals import BadByte
from dsclean.why.tracebacks import READING, Place

_TEXT_FILES = (".xml", ".txt", ".json", ".yaml", ".yml", ".names", ".pbtxt", ".ini", ".csv")
_BLOCK = 8192  # a file that is read line by line is decoded in blocks of this size


def by_text(case: Case) -> Blame:
    """For a text that did not convert to a number."""
    text = case.crash.literals.text
    if not text:
        return Blame()
    scan = case.scan(ExtraSettings(["field-value-refused", "size-with-point"]))
    if found := [each for each in scan.evidence if text in each.values.get("written", ())]:
        means = f"The loader needs a number, and an annotation has {quoted(text)}."
        return Blame([suspect_of(each) for each in found], means=means)
    if text.startswith("\ufeff") and (
        found := [each for each in scan.evidence if "byte-order-mark" in (each.finding.cause or "")]
    ):
        means = "The loader took a byte order mark for a part of the first number."
        return Blame([suspect_of(each) for each in found], means=means)
    name = text.lstrip("# ")
    if paths.is_image(name) and any(record.id.endswith(name) for record in scan.records()):
        if found := [each for each in scan.evidence if each.finding.rule == "count-mismatch"]:
            return Blame([suspect_of(each) for each in found], means="The parser lost its place.")
        return Blame(
            setup=f"The loader read the image name {quoted(name)} as a row of numbers. The file "
            "is sound, so the loader expects another layout. WIDER FACE has two: the official one "
            'with a count after each name, and one with "# " before each name.'
        )
    if suspects := list(_files_with(text, scan)):
        return Blame(suspects, means=f"The loader read {quoted(text)} where it expects a number.")
    return Blame(ruled_out=[f"an annotation with the value {quoted(text)}"])


def _files_with(text: str, scan: Scan) -> Iterator[Suspect]:
    """Yield the records that have the text as a value, if each has its own file and few have it."""
    value = re.compile(rb"(?:^|[>\s,])%b(?:$|[<\s,])" % re.escape(text.encode(errors="replace")))
    found = []
    for record in scan.records():
        if record.path in record.files and scan.source.tree.is_file(record.path):
            with suppress(OSError, LimitError):
                data = scan.source.tree.store.read(record.path, limits.RECORD_FILE_BYTES)
                if text not in record.labels and (match := value.search(data)):
                    line, reason = data.count(b"\n", 0, match.end() - 1) + 1, f"has {quoted(text)}"
                    found.append(Suspect(record.id, record.key, record.path, line, reason, ""))
    if len(found) <= scan.report.records / 2:
        yield from found


def by_box_count(case: Case) -> Blame:
    """For an array with one row for each box, which was empty or too short."""
    limit, trace = case.crash.literals.limit, case.crash.trace
    if limit is None or trace.place not in (*READING, Place.UNCLEAR):
        return Blame()
    # An index into an axis of a few channels or coordinates is not about the number of boxes.
    is_about_boxes = re.search(r"(?i)box|target|label|anno|gt", trace.failing_code)
    if limit == 0 and (is_about_boxes or trace.place in READING):
        evidence = case.scan(ExtraSettings()).evidence
        empty = [suspect_of(each) for each in evidence if each.finding.rule == "record-empty"]
        return Blame(empty, means="This loader cannot take an image with no boxes.")
    if limit < 20 or trace.place is not Place.SAMPLE:
        return Blame()
    options = {"too-many-boxes": {"max-boxes": limit}}
    scan = case.scan(ExtraSettings(["too-many-boxes"], options))
    return Blame(
        [suspect_of(each) for each in scan.evidence if each.finding.rule == "too-many-boxes"],
        options,
        ruled_out=[] if scan.report.errors else [f"an image with over {count(limit, 'box')}"],
        remarks=[
            "These records are valid. To keep them, raise that limit in the trainer's config."
        ],
        means=f"The loader has room for {count(limit, 'box')} in an image, and some have more.",
    )


def by_byte(case: Case) -> Blame:
    """Decode each text file as the loader did, and see which one fails at the same byte."""
    if (bad := case.crash.literals.bad_byte) is None:
        return Blame()
    scan = case.scan(ExtraSettings())
    tree, files = scan.source.tree, {}
    for path in tree.with_suffix(*_TEXT_FILES):
        try:
            if _fails_alike(data := tree.store.read(path, limits.TEXT_FILE_BYTES), bad):
                files[path] = data.decode("utf-8", "ignore").encode() == data
        except (OSError, LimitError):
            continue
    if not files:
        return Blame(ruled_out=["a text file with that byte at that position"])
    faulty = [
        e
        for e in scan.evidence
        if e.finding.rule == "annotation-encoding" and e.finding.path in files
    ]
    if faulty:
        return Blame([suspect_of(each) for each in faulty])
    own = {record.path: record for record in scan.records() if record.path in record.files}
    suspects = []
    for path, is_utf8 in files.items():
        record = own.get(path)
        reason = f"has the byte 0x{bad.value:02x} there" + (", as valid UTF-8" if is_utf8 else "")
        suspects.append(
            Suspect(record and record.id, record and record.key, path, None, reason, "")
        )
    return Blame(suspects)


def _fails_alike(data: bytes, bad: BadByte) -> bool:
    try:
        data.decode(bad.encoding)
    except UnicodeDecodeError as error:
        # The position counts from the block's start. XML is read in blocks eight times as large.
        positions = (error.start, error.start % _BLOCK, error.start % (8 * _BLOCK))
        return data[error.start] == bad.value and bad.position in positions
    except LookupError:
        return False
    return False
