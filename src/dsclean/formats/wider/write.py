"""Splices edits into the entries that change. All other text passes through as it is."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.new_errors import require_no_new_error
from dsclean.formats.shared.rows import with_box
from dsclean.formats.wider.chunks import Chunk, Files, Index, chunks_of
from dsclean.formats.wider.detect import HEAD, recognise
from dsclean.formats.wider.edits import SetCount
from dsclean.formats.wider.grammar import SIZED_HEADER, is_count, name_in, starts_entry
from dsclean.formats.wider.mat_files import MatFiles, rewrite_mat_files, twins_of
from dsclean.formats.wider.read import CORNERS, SIZES, image_path, read
from dsclean.formats.wider.spelling import respelled
from dsclean.model.edits import DropBox, Edit, RenameImage, Respell, SetBox, SetSize
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store, Tree, paths
from dsclean.text.encodings import count_line_ends, split_lines
from dsclean.text.wording import number


def write(
    tree: Tree, settings: Settings, files: Files, mats: MatFiles, changes: Changes
) -> Iterator[Output]:
    yield from rewrite_mat_files(tree.store, mats, changes, settings)
    for index in [*files.indexes, *files.lists]:
        outcomes = changes.records.get(index.path, {})
        respells = [e for e in changes.files.get(index.path, ()) if isinstance(e, Respell)]
        gone = _images_gone(index, changes) if index in files.lists else {}
        renamed = _images_renamed(changes) if index in files.lists else {}
        prefix = "" if changes.in_place else _absolute_prefix(index)
        if not (outcomes or respells or gone or renamed or prefix):
            continue
        applied: list[Edit] = []
        text = _edited_text(tree.store, index, outcomes, gone | renamed, respells, prefix, applied)
        if outcomes:
            text = _read_as_before(tree, index, text, changes, settings)
        content = _unless_blank(text)
        quarantined = next((outcome for outcome in outcomes.values() if outcome.quarantined), None)
        if content is None and quarantined:
            # An empty file would look like a failed export.
            yield LeaveOut(index.path, quarantined.rule, "none of its entries is left")
        else:
            yield Rewrite(index.path, map(str.encode, content or ()), applied, index.encoding)
        if outcomes:
            for path in twins_of(tree, index, ".cache"):
                yield LeaveOut(path, STALE, f"it repeats {index.path}, which has changed")


def _read_as_before(
    tree: Tree, index: Index, pieces: Iterator[str], changes: Changes, settings: Settings
) -> Iterator[str]:
    """Pass the new text on. Refuse if it shows another dialect, in which its entries are wrong.

    Most of the lines decide the dialect, so it can change when a mostly broken file loses some.
    """
    head = ""
    while len(head) < HEAD and (piece := next(pieces, None)) is not None:
        head += piece
    new = recognise(tree, index.path, head[:HEAD])
    if new is None or new[:2] == index.dialect[:2]:
        yield from chain([head], pieces)
        return
    for piece in chain([head], pieces):
        before, after = (
            read(tree.store, (index._replace(dialect=dialect), Chunk(1, piece)), settings)
            for dialect in (index.dialect, new)
        )
        require_no_new_error(changes, index.path, before, after)
        yield piece


def _unless_blank(pieces: Iterator[str]) -> Iterator[str] | None:
    start = []
    for piece in pieces:
        start.append(piece)
        if piece.strip():
            return chain(start, pieces)
    return None


def _images_renamed(changes: Changes) -> dict[str, RenameImage]:
    edits = ((o.record.image or "", edit) for o in changes.outcomes() for edit in o.edits)
    return {image: edit for image, edit in edits if isinstance(edit, RenameImage)}


def _with_extension(line: str, index: Index, edit: RenameImage) -> str:
    name = name_in(line.strip(), index.dialect)
    new = name.removesuffix(paths.extension(name)) + paths.extension(edit.path)
    return line.replace(name, new, 1)


def _images_gone(listing: Index, changes: Changes) -> dict[str, str]:
    """Return the images that a list of names must lose, each with the rule."""
    return {
        image: outcome.rule
        for outcome in changes.outcomes()
        if outcome.quarantined and (image := outcome.record.image)
        if outcome.record.splits == splits_of(listing.path)
        # An image that stays has another entry that is kept.
        if image in changes.left_out or outcome.rule != "image-duplicate"
    }


def _absolute_prefix(index: Index) -> str:
    """Return what a copy must cut from the names. One slash is normal for RetinaFace's scripts."""
    return index.prefix if len(index.prefix) > 1 else ""


def _with_size(line: str, size: tuple[float, float]) -> str:
    written = line.rstrip()
    header = SIZED_HEADER.fullmatch(written)
    name = header[1] if header else written
    return f"{name} {number(size[0])} {number(size[1])}{line[len(written) :]}"


def _edited_text(
    store: Store,
    index: Index,
    outcomes: Mapping[int | str, Outcome],
    fates: Mapping[str, str | RenameImage],
    respells: Sequence[Respell],
    prefix: str,
    applied: list[Edit],
) -> Iterator[str]:
    starts = sorted(map(int, outcomes))
    for first, text, _ in chunks_of(store, index):
        last = first + count_line_ends(text) - text.endswith(("\n", "\r"))
        own = starts[bisect_left(starts, first) : bisect_left(starts, last + 1)]
        if not (own or fates or respells or prefix):
            yield text
            continue
        editor = LineEditor(split_lines(text), first)
        numbers = range(first, first + len(editor.lines))
        # Find the entries before any line changes, because the next path marks the end of each.
        for entry in [_entry_at(editor, range(start, numbers.stop), index) for start in own]:
            _edit_entry(editor, entry, outcomes[entry.start], index)
        if fates or prefix:
            for line in numbers:
                _edit_path(editor, line, index, fates, prefix)
        for edit in respells:
            for line in numbers:
                editor.set(line, respelled(editor[line], edit, index), edit)
        applied += {id(edit): edit for edit in editor.applied}.values()
        yield "".join(editor.lines)


def _entry_at(editor: LineEditor, lines: range, index: Index) -> range:
    """Return the lines of the entry that `lines` start with."""
    for line in lines[1:]:
        if (written := editor[line].strip()) and starts_entry(written, index.dialect):
            return range(lines.start, line)
    return lines


def _edit_entry(editor: LineEditor, entry: range, outcome: Outcome, index: Index) -> None:
    if outcome.quarantined:
        editor.clear(entry)
        return
    style = CORNERS if index.dialect.kind == "sized" else SIZES
    for edit in outcome.edits:
        match edit:
            case SetSize():
                editor.set(entry.start, _with_size(editor[entry.start], edit.size), edit)
            case RenameImage():
                editor.set(entry.start, _with_extension(editor[entry.start], index, edit), edit)
            case SetBox():
                editor.set(edit.box, with_box(editor[edit.box], 0, edit.corners, style), edit)
            case DropBox():
                editor.set(edit.box, "", edit)
    drops = [edit for edit in outcome.edits if isinstance(edit, DropBox)]
    if drops and index.dialect.kind == "counted":
        _lower_count(editor, entry, drops)


def _lower_count(editor: LineEditor, entry: range, drops: Sequence[DropBox]) -> None:
    line = next((line for line in entry[1:] if editor[line].strip()), entry.start)
    if is_count(old := editor[line].strip()):  # if not, count-mismatch was turned off
        new = str(max(int(old) - len(drops), 0))
        edit = SetCount(old=old, new=new, rule=drops[0].rule, line=line)
        editor.set(line, editor[line].replace(old, new), edit)


def _edit_path(
    editor: LineEditor, line: int, index: Index, fates: Mapping[str, str | RenameImage], prefix: str
) -> None:
    """`fates` has, for some images, the rule that removes the image or the edit that renames it."""
    written = editor[line].strip()
    if not written or not starts_entry(written, index.dialect):
        return
    name = name_in(written, index.dialect)
    fate = fates.get(image_path(index, name))
    if isinstance(fate, str):
        editor.drop(line, fate)
        return
    if fate:
        editor.set(line, _with_extension(editor[line], index, fate), fate)
        name = name_in(editor[line].strip(), index.dialect)
    if prefix and name.replace("\\", "/").startswith(prefix):
        editor.set_path(line, name, name[len(prefix) :])
