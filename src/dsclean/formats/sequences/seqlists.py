"""Lists of sequences, and taking a withheld sequence out of the copy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from dsclean import paths
from dsclean.formats.base import Changes, LeaveOut, Rewrite
from dsclean.formats.sequences.frames import STYLE, Clip
from dsclean.formats.textfiles import read_text
from dsclean.model import Edit, Fault, Record
from dsclean.settings import Settings
from dsclean.splits import role
from dsclean.storage import Store, Tree


class Entry(NamedTuple):
    """A line of a list of sequences."""

    path: str
    line: int
    name: str


def read_list(store: Store, path: str, settings: Settings) -> tuple[list[Entry], list[Fault]]:
    file = read_text(store, path, settings)
    entries = [Entry(path, n, line.strip()) for n, line in enumerate(file.lines, 1) if line.strip()]
    return entries[1:] if entries and entries[0].name == "name" else entries, file.faults


def listed_record(entry: Entry, splits: tuple[str, ...]) -> Record:
    """For a name in a list that has no annotation."""
    fault = Fault(f"{entry.name} is listed, but has no annotation", "annotation-missing")
    return Record(
        f"{entry.name}/1",
        entry.path,
        STYLE,
        entry.line,
        entry.line,
        [],
        [fault],
        splits=splits,
        complete=False,
    )


class Layout(NamedTuple):
    """A plan's state."""

    clips: list[Clip]
    lists: dict[Entry, list[str]]  # each entry, and the annotation files of its sequence


def rewrite_sequences(
    tree: Tree,
    layout: Layout,
    changes: Changes,
    settings: Settings,
    rewrite_clip: Callable[[Clip], Iterable[Rewrite | LeaveOut]],
) -> Iterator[Rewrite | LeaveOut]:
    """Takes withheld sequences out of the copy and its lists. `rewrite_clip` gets the others."""
    withheld = {
        path: outcome.reasons[0][0]
        for path, own in changes.records.items()
        for outcome in own.values()
        if outcome.quarantined and outcome.sequence is not None and not outcome.masked
    }
    kept = [clip for clip in layout.clips if clip.annotation not in withheld]
    in_use = {a for c in kept for p in (c.annotation, c.frames.path(0)) for a in paths.ancestors(p)}
    shared = {path for clip in kept for path in clip.extras}
    for clip in layout.clips:
        if clip.annotation not in withheld:
            yield from rewrite_clip(clip)
            continue
        files = [p for p in (clip.annotation, *clip.extras) if p not in shared and tree.is_file(p)]
        if clip.folder is not None and clip.folder not in in_use and not clip.touched:
            files += _files_under(tree, clip.folder)
        for path in files:
            yield LeaveOut(path, withheld[clip.annotation], f"{clip.name} is quarantined")
    yield from _rewrite_lists(tree, layout, changes, settings, withheld)


def _rewrite_lists(
    tree: Tree, layout: Layout, changes: Changes, settings: Settings, withheld: dict[str, str]
) -> Iterator[Rewrite]:
    unlisted = {
        (path, split): edit.rule
        for path, own in changes.records.items()
        for outcome in own.values()
        for edit in outcome.edits
        for split in (edit.value if edit.action == "unlist" else ())
    }
    gone: dict[str, dict[int, str]] = {}
    for entry, files in layout.lists.items():
        split = role(paths.name(entry.path))
        rules = [withheld.get(path) or unlisted.get((path, split)) for path in files]
        if entry.line in changes.records.get(entry.path, ()):
            gone.setdefault(entry.path, {})[entry.line] = "annotation-missing"
        elif rules and rules[0] and all(rules):
            gone.setdefault(entry.path, {})[entry.line] = rules[0]
    for path, lines in gone.items():
        file = read_text(tree.store, path, settings)
        text = "".join(line for n, line in enumerate(file.lines, 1) if n not in lines)
        edits = [
            Edit("drop-line", old=file.lines[n - 1].strip(), rule=rule, line=n)
            for n, rule in lines.items()
        ]
        yield Rewrite(path, [file.decoded.encode(text)], edits)


def _files_under(tree: Tree, folder: str) -> Iterator[str]:
    yield from tree.paths_in(folder)
    for inner in tree.subfolders(folder):
        yield from _files_under(tree, inner)
