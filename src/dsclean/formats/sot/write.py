"""Masks frames by their flags. No line is ever deleted, since line N is frame N."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.formats.interface import Changes, Output
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.rows import are_numbers, fields_of, with_box
from dsclean.formats.shared.sequences import STYLE, SequenceFiles
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.sot import flags
from dsclean.formats.sot.track import Track, read_track
from dsclean.model.edits import Mask, SetBox
from dsclean.model.settings import Settings
from dsclean.storage import Tree


def write(
    tree: Tree, sequence: SequenceFiles, changes: Changes, settings: Settings
) -> Iterator[Output]:
    if not (outcomes := changes.records.get(sequence.annotation)):
        return
    track = read_track(tree.store, sequence, settings)
    editor, masks = LineEditor(track.file.lines), {}
    for outcome in outcomes.values():
        index = int(outcome.record.at) - 1 - track.skipped
        if outcome.masked:
            line, masks[index] = track.rows[index], outcome.rule
            new = _loadable(editor[line], track)
            editor.set(
                line,
                new,
                Mask(old=editor[line].strip(), new=new.strip(), rule=outcome.rule, line=line),
            )
        for edit in outcome.edits:
            if isinstance(edit, SetBox):
                line = track.rows[index]
                editor.set(line, with_box(editor[line], 0, edit.corners, STYLE), edit)
    yield from editor.rewrite(sequence.annotation, track.file)
    if masks:
        for path in flags.to_set(sequence.extras):
            yield flags.masked(path, read_text(tree.store, path, settings), masks)


def _is_loadable(line: str, track: Track) -> bool:
    return track.is_row(values := fields_of(line)) and are_numbers(values)


def _loadable(line: str, track: Track) -> str:
    """Return the row, or zeros in the style of the other rows if it would stop a loader."""
    if _is_loadable(line, track):
        return line
    model = next((row for row in track.file.lines if _is_loadable(row, track)), "0,0,0,0").strip()
    return re.sub(r"[^\s,;]+", "0", model) + line[len(line.rstrip("\r\n")) :]
