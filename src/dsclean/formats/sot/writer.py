"""Masks frames by their flags. No line is ever deleted, since line N is frame N."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.sequences.columns import are_numbers, fields_of, with_box
from dsclean.formats.sequences.frames import Clip
from dsclean.formats.sequences.seqlists import rewrite_sequences
from dsclean.formats.sot import flags
from dsclean.formats.sot.track import Track, read_track
from dsclean.formats.textfiles import read_text
from dsclean.model import Edit
from dsclean.settings import Settings
from dsclean.storage import Tree


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    def rewrite_clip(clip: Clip) -> Iterator[Rewrite]:
        if not (outcomes := changes.records.get(clip.annotation)):
            return
        track = read_track(tree.store, clip, settings)
        lines, edits, masks = list(track.file.lines), [], {}
        for outcome in outcomes.values():
            index = int(outcome.at) - 1 - track.skipped
            number = track.rows[index]
            old = lines[number - 1]
            if outcome.masked:
                masks[index] = outcome.reasons[0][0]
                lines[number - 1] = new = _loadable(old, track)
                if new != old:
                    edits.append(
                        Edit("mask", None, None, old.strip(), new.strip(), masks[index], number)
                    )
            for edit in () if outcome.masked else outcome.edits:
                if edit.action == "set-box":
                    lines[number - 1] = with_box(old, 0, edit.value)
        if lines != track.file.lines:
            yield Rewrite(clip.annotation, [track.file.decoded.encode("".join(lines))], edits)
        for path in flags.to_set(clip.extras) if masks else ():
            yield flags.masked(path, read_text(tree.store, path, settings), masks)

    return rewrite_sequences(tree, plan.state, changes, settings, rewrite_clip)


def _is_loadable(line: str, track: Track) -> bool:
    return track.is_row(values := fields_of(line)) and are_numbers(values)


def _loadable(line: str, track: Track) -> str:
    """A row that would stop the loader becomes zeros, written like the file's other rows."""
    if _is_loadable(line, track):
        return line
    model = next((row for row in track.file.lines if _is_loadable(row, track)), "0,0,0,0").strip()
    return re.sub(r"[^\s,;]+", "0", model) + line[len(line.rstrip("\r\n")) :]
