"""The patch for a whole draft. git skips the comments that explain its unreadable parts."""

from __future__ import annotations

import hashlib
import mmap
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from dsclean import limits
from dsclean.cleaning.in_place.diff.binary import Content, binary_patch
from dsclean.cleaning.in_place.diff.lines import hunks
from dsclean.cleaning.in_place.draft import Draft
from dsclean.cleaning.in_place.journal import Step
from dsclean.storage import paths
from dsclean.storage.git import git
from dsclean.text.wording import printable

_LONGEST_LINE = 2000  # bytes that a person can still read
_LINK_MODE = b"120000"


class _Side(NamedTuple):
    """A file before or after the change."""

    path: str
    mode: bytes
    content: Content


def patch_lines(draft: Draft, notes: Iterable[tuple[str, str]]) -> Iterator[bytes]:
    """`notes` say in words what happens, each to the file at its path."""
    by_place: dict[str | None, list[str]] = {}
    for path, note in notes:
        by_place.setdefault(draft.place(path), []).append(note)
    # In a repository, `git apply` takes paths from its top, and silently skips those of others.
    answer = git(draft.run.root, "rev-parse", "--show-object-format", "--show-prefix") or b""
    algorithm, _, prefix = os.fsdecode(answer).removesuffix("\n").partition("\n")
    algorithm = "sha256" if algorithm == "sha256" else "sha1"
    steps = sorted(draft.journal().steps, key=lambda step: step.path)
    renamed = {draft.renamed_from[s.path] for s in steps if s.path in draft.renamed_from}
    for step in (step for step in steps if step.path not in renamed):
        origin = draft.steps[draft.renamed_from.get(step.path, step.path)]
        with ExitStack() as files:
            for old, new in _sides(draft, origin, step, prefix, files):
                yield from _file_patch(old, new, by_place.get(origin.path, ()), algorithm)


def _sides(
    draft: Draft, origin: Step, step: Step, prefix: str, files: ExitStack
) -> list[tuple[_Side | None, _Side | None]]:
    """`origin` is `step` itself, unless the file is renamed."""
    file, old, new = draft.run.file(origin.path), None, None
    is_program = os.name != "nt" and origin.old is not None and os.stat(file).st_mode & 0o100
    mode = b"100755" if is_program else b"100644"
    if step.new is not None:
        new = _Side(prefix + step.path, mode, _mapped(draft.run.staged(step.name), files))
    if origin.link is not None:  # to git, a link that becomes a file is two changes
        old = _Side(prefix + origin.path, _LINK_MODE, os.fsencode(origin.link))
        return [(old, None), (None, new)] if new else [(old, None)]
    if origin.old is not None:
        old = _Side(prefix + origin.path, mode, _mapped(file, files))
    return [(old, new)]


def _file_patch(
    old: _Side | None, new: _Side | None, notes: Sequence[str], algorithm: str
) -> Iterator[bytes]:
    first, last = old or new, new or old
    assert first and last
    before, after = old.content if old else b"", new.content if new else b""
    a, b = _quoted(f"a/{first.path}"), _quoted(f"b/{last.path}")
    text = _text_hunks(last.path, before, after)
    if notes and (not text or new is None):
        lines = [f"# {first.path}", *(f"#   {note}" for note in notes)]
        yield from (printable(line).encode() + b"\n" for line in lines)
    yield b"diff --git %b %b\n" % (a, b)
    if old is None or new is None:
        yield b"%b file mode %b\n" % (b"deleted" if old else b"new", first.mode)
    elif old.path != new.path:
        yield b"rename from %b\nrename to %b\n" % (_quoted(old.path), _quoted(new.path))
    a, b = a if old else b"/dev/null", b if new else b"/dev/null"
    if text:
        yield b"--- %b\n+++ %b\n" % (a, b)
        yield from text
    elif text is None:
        yield b"index %b..%b\n" % (_blob(old, algorithm), _blob(new, algorithm))
        if new is None:
            yield b"Binary files %b and %b differ\n" % (a, b)
        else:
            yield from binary_patch(before, after)


def _text_hunks(path: str, old: Content, new: Content) -> list[bytes] | None:
    """Return None if nobody could read them."""
    contents = [content for content in (old, new) if len(content)]
    if any(len(c) > limits.TEXT_FILE_BYTES or c.find(b"\0") >= 0 for c in contents):
        return None
    if paths.suffix(path) == ".json" and any(c.find(b"\n", 0, len(c) - 1) < 0 for c in contents):
        return None
    lines = list(hunks(old[:], new[:]))
    return None if any(len(line) > _LONGEST_LINE for line in lines) else lines


def _mapped(file: str, files: ExitStack) -> Content:
    if not os.path.getsize(file):
        return b""
    with open(file, "rb") as opened:
        return files.enter_context(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ))


def _blob(side: _Side | None, algorithm: str) -> bytes:
    """Return git's name for the content."""
    hashed = hashlib.new(algorithm, usedforsecurity=False)
    if side is None:
        return b"00" * hashed.digest_size
    hashed.update(b"blob %d\0" % len(side.content))
    hashed.update(side.content)
    return hashed.hexdigest().encode()


def _quoted(path: str) -> bytes:
    """Quote a name as git does. Letters of any script stay readable."""
    if printable(path) == path and not set(path) & set(' "\\'):
        return os.fsencode(path)
    escaped = (
        os.fsencode(letter)
        if printable(letter) == letter and letter not in '"\\'
        else b"".join(b"\\%03o" % byte for byte in os.fsencode(letter))
        for letter in path
    )
    return b'"%b"' % b"".join(escaped)
