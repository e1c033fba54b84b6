"""Helpers for faults that are about a whole annotation file, and not about one record."""

from __future__ import annotations

from dsclean.formats.shared.text_files import sniff
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, is_selected
from dsclean.storage import Store
from dsclean.text.encodings import LFS_POINTER

_MOST_ZERO_BYTES = 3  # a few zero bytes damage only their own lines


def is_checked(splits: Splits, settings: Settings) -> bool:
    """Return False for a file that `--split` leaves aside. Its faults must not stop `clean`."""
    return not splits or is_selected(settings.split, splits)


def is_on_file(fault: Fault) -> bool:
    """Return True if `clean` repairs the file or refuses, and so no record gets the fault."""
    return fault.edit is not None or fault.cause is Cause.MERGE_CONFLICT


def why_unusable(text: str) -> str | None:
    """Complete "the file …" for text that a failed download or copy has left. Else return None."""
    start = text[:200].lstrip().lower()
    if not text or text.isspace():
        return "is empty"
    if not text.strip("\0"):
        return "holds only zero bytes"
    if text.count("\0") > _MOST_ZERO_BYTES:
        return "holds binary data"
    if text.startswith(LFS_POINTER.decode()):
        return "is a Git LFS pointer (run git lfs pull)"
    return "is a web page" if start.startswith(("<!doctype html", "<html")) else None


def sniff_json(store: Store, path: str, size: int) -> str:
    """Return the start of a JSON file, without white space or a merge marker before the value."""
    head = sniff(store, path, size).lstrip()
    return head.partition("\n")[2].lstrip() if head.startswith("<<<<<<<") else head
