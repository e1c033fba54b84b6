"""Splices edits into the entries that change. All other text passes through as it is."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from dsclean import paths
from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.textfiles import to_number
from dsclean.formats.wider.chunks import Index, chunks_of, count_line_ends
from dsclean.formats.wider.grammar import SIZED_HEADER, is_count, name_in, starts_entry
from dsclean.formats.wider.planner import Files
from dsclean.formats.wider.reader import image_path
from dsclean.formats.wider.spelling import RESPELL, respelled
from dsclean.model import Corners, Edit, Outcome
from dsclean.settings import Settings
from dsclean.splits import splits_of
from dsclean.storage import Store, Tree
from dsclean.text import split_lines
from dsclean.wording import number

_WORD = re.compile(r"\S+")


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    files: Files = plan.state
    for index in [*files.indexes, *files.lists]:
        outcomes = changes.records.get(index.path, {})
        respell = any(edit.action == RESPELL for edit in changes.files.get(index.path, ()))
        gone = _images_gone(index, changes) if index in files.lists else {}
        if not (outcomes or respell or gone or _leaves_copy(index)):
            continue
        edits: list[Edit] = []
        pieces = _edited_text(tree.store, index, outcomes, gone, edits)
        if respell:
            pieces = ("".join(respelled(n, index) for n in split_lines(p)) for p in pieces)
        content = _unless_blank(pieces)
        if content is None and outcomes:
            # An empty file cannot be told from a failed export.
            rule = next(filter(None, map(_removal, outcomes.values())))
            yield LeaveOut(index.path, rule, "none of its entries is left")
        else:
            yield Rewrite(index.path, _encoded(content or (), index), edits)
        for path in _derived_files(tree, index) if outcomes else ():
            yield LeaveOut(path, "stale", f"it repeats {index.path}, which has changed")


def _unless_blank(pieces: Iterator[str]) -> Iterator[str] | None:
    start = []
    for piece in pieces:
        start.append(piece)
        if piece.strip():
            return chain(start, pieces)
    return None


def _removal(outcome: Outcome) -> str | None:
    """The rule for which the entry leaves its file. A file is one split."""
    if outcome.quarantined:
        return outcome.reasons[0][0]
    return next((edit.rule for edit in outcome.edits if edit.action == "unlist"), None)


def _images_gone(listing: Index, changes: Changes) -> dict[str, str]:
    return {
        outcome.image: rule
        for outcomes in changes.records.values()
        for outcome in outcomes.values()
        if outcome.image and outcome.splits == splits_of(listing.path)
        if (rule := _removal(outcome))
        # An image that stays has another entry that is kept.
        if outcome.image in changes.left_out or rule != "image-duplicate"
    }


def _leaves_copy(index: Index) -> bool:
    """A lone slash is what RetinaFace's scripts expect in front of a name."""
    return len(index.prefix) > 1


def _derived_files(tree: Tree, index: Index) -> Iterator[str]:
    folder, stem = paths.parent(index.path), paths.stem(index.path)
    for own in {stem, re.sub("(?i)_(?:bbx_gt|filelist)$", "", stem)}:
        names = tree.with_stem(folder, own)
        yield from (paths.join(folder, n) for n in names if paths.suffix(n) in (".mat", ".cache"))


def _encoded(pieces: Iterable[str], index: Index) -> Iterator[bytes]:
    yield index.bom
    yield from codecs.iterencode(pieces, index.encoding)


def _edited_text(
    store: Store,
    index: Index,
    outcomes: Mapping[int | str, Outcome],
    gone: Mapping[str, str],
    edits: list[Edit],
) -> Iterator[str]:
    starts = sorted(map(int, outcomes))
    for first, text in chunks_of(store, index):
        last = first + count_line_ends(text) - text.endswith(("\n", "\r"))
        own = starts[bisect_left(starts, first) : bisect_left(starts, last + 1)]
        if not (own or gone or _leaves_copy(index)):
            yield text
            continue
        lines = split_lines(text)
        # Entries are measured before any line changes, since a path tells where one ends.
        ends = [_end_of_entry(lines, start - first, index) for start in own]
        for start, end in zip(own, ends, strict=True):
            entry = lines[start - first : end]
            lines[start - first : end] = _edited_entry(entry, start, outcomes[start], index, edits)
        if gone or _leaves_copy(index):
            lines = [_edited_path(n, at, index, gone, edits) for at, n in enumerate(lines, first)]
        yield "".join(lines)


def _end_of_entry(lines: list[str], start: int, index: Index) -> int:
    for at in range(start + 1, len(lines)):
        if (written := lines[at].strip()) and starts_entry(written, index.dialect):
            return at
    return len(lines)


def _edited_entry(
    lines: list[str], start: int, outcome: Outcome, index: Index, edits: list[Edit]
) -> list[str]:
    """As many lines as were given: one that goes is left empty."""
    if rule := _removal(outcome):
        if not outcome.quarantined:
            edits.append(Edit("drop-entry", old=outcome.id, rule=rule, line=start))
        return [""] * len(lines)
    dropped = {}
    for edit in outcome.edits:
        if edit.action == "set-size":
            lines[0] = _with_size(lines[0], edit.value)
        elif edit.box is not None and edit.action == "set-box":
            lines[edit.box - start] = _with_box(lines[edit.box - start], edit.value, index)
        elif edit.box is not None and edit.action == "drop-box":
            dropped[edit.box - start] = edit.rule
    for at in dropped:
        lines[at] = ""
    if dropped and index.dialect.kind == "counted":
        _lower_count(lines, start, list(dropped.values()), edits)
    return lines


def _lower_count(lines: list[str], start: int, rules: list[str], edits: list[Edit]) -> None:
    at, old = next(((at, n.strip()) for at, n in enumerate(lines) if at and n.strip()), (0, ""))
    if is_count(old):  # if not, count-mismatch was turned off
        new = str(max(int(old) - len(rules), 0))
        lines[at] = lines[at].replace(old, new)
        edits.append(Edit("set-count", old=old, new=new, rule=rules[0], line=start + at))


def _with_box(line: str, corners: Corners, index: Index) -> str:
    """A value that stays keeps its spelling, and so does all that follows the four."""
    x1, y1, x2, y2 = corners
    values = iter(corners if index.dialect.kind == "sized" else (x1, y1, x2 - x1, y2 - y1))

    def replaced(word: re.Match[str]) -> str:
        new = number(next(values) + 0.0)
        return word[0] if number(to_number(word[0])) == new else new

    return _WORD.sub(replaced, line, count=4)


def _with_size(line: str, size: tuple[float, float]) -> str:
    written = line.rstrip()
    header = SIZED_HEADER.fullmatch(written)
    name = header[1] if header else written
    return f"{name} {number(size[0])} {number(size[1])}{line[len(written) :]}"


def _edited_path(
    line: str, at: int, index: Index, gone: Mapping[str, str], edits: list[Edit]
) -> str:
    written = line.strip()
    if not written or not starts_entry(written, index.dialect):
        return line
    name = name_in(written, index.dialect)
    if rule := gone.get(image_path(index, name)):
        edits.append(Edit("drop-line", old=name, rule=rule, line=at))
        return ""
    if _leaves_copy(index) and name.replace("\\", "/").startswith(index.prefix):
        new = name[len(index.prefix) :]
        edits.append(Edit("set-path", old=name, new=new, rule="path-absolute", line=at))
        return line.replace(name, new, 1)
    return line
