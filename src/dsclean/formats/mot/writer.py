"""Edits gt.txt row by row. Frames and tracks keep their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import isfinite

from dsclean import paths
from dsclean.errors import UsageError
from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.mot import rows, seqinfo
from dsclean.formats.mot.planner import info_of, labels_of
from dsclean.formats.sequences.columns import fields_of, with_box, with_fields
from dsclean.formats.sequences.frames import Clip
from dsclean.formats.sequences.seqlists import rewrite_sequences
from dsclean.formats.textfiles import read_text, to_number
from dsclean.model import Edit, Outcome
from dsclean.settings import Settings
from dsclean.storage import Tree
from dsclean.wording import quoted


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    def rewrite_clip(clip: Clip) -> Iterator[Rewrite | LeaveOut]:
        if (path := info_of(clip)) and path in changes.files:
            file = read_text(tree.store, path, settings)
            yield Rewrite(
                path, [file.decoded.encode(seqinfo.edited(file.lines, changes.files[path]))]
            )
        if outcomes := changes.records.get(clip.annotation):
            yield _gt(tree, clip, outcomes.values(), settings)
            for other in tree.paths_in(paths.parent(clip.annotation)):
                if paths.name(other) in ("gt_train_half.txt", "gt_val_half.txt"):
                    yield LeaveOut(other, "stale", "it was cut from gt.txt, which changed")

    return rewrite_sequences(tree, plan.state, changes, settings, rewrite_clip)


def _gt(tree: Tree, clip: Clip, outcomes: Iterable[Outcome], settings: Settings) -> Rewrite:
    file = read_text(tree.store, clip.annotation, settings)
    lines, width = list(file.lines), rows.usual_width(file.lines)
    by_frame, _ = rows.by_frame(lines)
    labels, _ = labels_of(tree.store, clip, settings)
    log = []
    for outcome in outcomes:
        if isinstance(outcome.at, str):
            new = dict.fromkeys(map(int, outcome.at.split()), "")
        elif outcome.masked:
            new = _masked({n: lines[n - 1] for n in by_frame[outcome.at]}, width)
        else:
            for edit in outcome.edits:
                if edit.box is not None:
                    lines[edit.box - 1] = _edited(
                        lines[edit.box - 1], edit, list(labels.ids) if labels else []
                    )
            continue
        for number, line in new.items():
            action, old = "mask" if line else "drop-line", lines[number - 1].strip()
            log.append(
                Edit(action, None, None, old, line.strip() or None, outcome.reasons[0][0], number)
            )
            lines[number - 1] = line
    return Rewrite(clip.annotation, [file.decoded.encode("".join(lines))], log)


def _masked(lines: dict[int, str], width: int) -> dict[int, str]:
    """The rows of a frame that change.

    The evaluation converts every row and demands unique tracks before it looks at the flag, so
    a row that fails there has to go.
    """
    sound = {
        number: values
        for number, values in ((number, fields_of(line)) for number, line in lines.items())
        if not rows.malformed(values, width) and isfinite(sum(map(to_number, values[: rows.FLAG])))
    }
    kept = sound.keys() - {line for line, _ in rows.repeats(sound)}
    return {
        number: with_fields(line, {rows.FLAG: "0"}) if number in kept else ""
        for number, line in lines.items()
        if number not in kept or not rows.is_flagged(sound[number])
    }


def _edited(line: str, edit: Edit, names: Sequence[str]) -> str:
    if edit.action == "drop-box" or not line:
        return ""
    if edit.action == "set-box":
        return with_box(line, rows.X, edit.value)
    kind = (
        str(names.index(edit.value) + 1)
        if edit.value in names
        else edit.value.removeprefix("class ")
    )
    if not kind.isdecimal():
        raise UsageError(
            f"gt.txt holds classes as numbers, so {quoted(edit.value)} cannot be written; "
            'rename to a label such as "class 1", or pass --labels'
        )
    return with_fields(line, {rows.CLASS: kind})
