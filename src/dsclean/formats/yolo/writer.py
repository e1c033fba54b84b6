"""Splices edits into label files, and makes configs and lists point at the copy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from dsclean import limits, paths
from dsclean.errors import CleanRefusedError
from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.textfiles import read_text, to_number
from dsclean.formats.yolo.configs import Config
from dsclean.formats.yolo.lists import entries, portable
from dsclean.formats.yolo.planner import State
from dsclean.formats.yolo.rows import Scheme, plain_box
from dsclean.formats.yolo.survey import Survey
from dsclean.model import Corners, Edit, Outcome
from dsclean.settings import Settings
from dsclean.storage import Tree


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    state: State = plan.state
    for path, own in changes.records.items():
        # Images that share a label file ask for the same edits.
        kept = (outcome for outcome in own.values() if not outcome.quarantined)
        if edits := [e for outcome in kept for e in outcome.edits if e.action != "unlist"]:
            file = read_text(tree.store, path, settings, limits.RECORD_FILE_BYTES)
            content = edit_rows(file.lines, edits, state.schemes[paths.parent(path)])
            recode = any(edit.action == "recode" for edit in edits)
            yield Rewrite(path, [content.encode() if recode else file.decoded.encode(content)])
    if state.survey is None:
        return
    outcomes = {o.id: o for own in changes.records.values() for o in own.values()}
    _require_lists(state.survey, outcomes)
    others = [_rewrite_config(config) for config in state.survey.configs if config.splices]
    for path in state.survey.lists:
        others += _rewrite_list(tree, state.survey, path, outcomes, settings)
    yield from others
    if outcomes or others:
        # YOLOv7 trusts its cache unchecked, and the image paths in it are those of the source.
        for path in tree.with_suffix(".cache", ".cache3", ".shapes"):
            yield LeaveOut(path, "stale", "a trainer's cache of labels and paths that changed")


def _require_lists(survey: Survey, outcomes: dict[str, Outcome]) -> None:
    """A record can leave a list and stay in the dataset, but it cannot leave a folder."""
    unlisted = [(o, e) for o in outcomes.values() for e in o.edits if e.action == "unlist"]
    whole = {paths.parent(shelf.record_id("_")): shelf.whole for shelf in survey.shelves}
    for outcome, edit in unlisted:
        splits = {survey.splits[source] for source in whole.get(paths.parent(outcome.id), ())}
        if not outcome.quarantined and (stuck := sorted(splits.intersection(edit.value))):
            raise CleanRefusedError(
                f"nothing was written, because {outcome.id} is evaluation data inside the folder "
                f"of {stuck[0]}; give {stuck[0]} a list or a folder of its own"
            )


def edit_rows(lines: list[str], edits: Sequence[Edit], scheme: Scheme) -> str:
    # A later edit of the same thing starts from the earlier one's result, so it alone counts.
    last = {(edit.action, edit.box): edit.value for edit in edits}
    for (action, line), value in last.items():
        if line is None:
            continue
        if ("drop-box", line) in last:
            lines[line - 1] = ""
            continue
        pieces = re.split(r"(\S+)", lines[line - 1])  # words at the odd places
        if action == "set-label":
            pieces[1] = str(scheme.classes.labels.ids[value]) if scheme.classes else value
        elif action == "set-box":
            pieces[1:10:2] = _moved(pieces[1:10:2], value)
        lines[line - 1] = "".join(pieces)
    return "".join(lines)


def _moved(words: list[str], corners: Corners) -> list[str]:
    """An axis that did not move keeps the digits that the user wrote."""
    old = plain_box(words, list(map(to_number, words)), 0).corners
    for axis in (0, 1):
        low, high = corners[axis], corners[axis + 2]
        if (low, high) != (old[axis], old[axis + 2]):
            for index, value in ((1 + axis, (low + high) / 2), (3 + axis, high - low)):
                if abs(to_number(words[index]) - value) > 1e-12:
                    words[index] = _decimal(value)
    return words


def _decimal(value: float) -> str:
    """Six decimals, as is usual, and more where the value needs them."""
    written = f"{value:.12f}"
    return written[:-6] + written[-6:].rstrip("0")


def _rewrite_config(config: Config) -> Rewrite:
    content, splices = config.decoded.text, sorted(config.splices, key=lambda s: s.start)
    for splice in reversed(splices):
        content = content[: splice.start] + splice.text + content[splice.end :]
    return Rewrite(config.path, [config.decoded.encode(content)], [s.edit for s in splices])


def _rewrite_list(
    tree: Tree, survey: Survey, path: str, outcomes: dict[str, Outcome], settings: Settings
) -> Iterator[Rewrite]:
    file = read_text(tree.store, path, settings)
    lines, edits = file.lines, []
    splits = {survey.splits[source] for source in survey.lists[path]}
    owners = [owner for source in survey.lists[path] if (owner := survey.owners[source])]
    darknet = bool(owners) and not any(owner.is_yaml for owner in owners)
    for entry in entries(tree, path, lines):
        line, outcome = lines[entry.line - 1], outcomes.get(survey.record_id(entry))
        old = line.strip()
        if outcome and (rule := _why_unlisted(outcome, splits)):
            lines[entry.line - 1] = ""
            edits.append(Edit("drop-line", old=old, rule=rule, line=entry.line))
        elif entry.leaves_copy:
            new = portable(path, entry, darknet=darknet)
            lines[entry.line - 1] = line.replace(old, new)
            edits.append(Edit("set-path", old=old, new=new, rule="path-absolute", line=entry.line))
    if edits:
        yield Rewrite(path, [file.decoded.encode("".join(lines))], edits)


def _why_unlisted(outcome: Outcome, splits: set[str]) -> str | None:
    if outcome.quarantined:
        return outcome.reasons[0][0]
    unlisted = (edit for edit in outcome.edits if edit.action == "unlist")
    return next((edit.rule for edit in unlisted if splits.intersection(edit.value)), None)
