"""Writes edited XML files, and takes quarantined records out of the lists."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from dsclean import limits
from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared.foreign_paths import path_in_copy
from dsclean.formats.shared.split_lists import LineChange, SetLines, read_list, rewrite_list
from dsclean.formats.voc.edits import DropAbsent, DropDeclaredEncoding, RenameXml
from dsclean.formats.voc.folders import is_mask_folder
from dsclean.formats.voc.lists import Entry, SplitList, entries, home_of, lists_of_boxes
from dsclean.formats.voc.xml import decode_xml
from dsclean.model.edits import Edit, Recode, RenameImage, Unlist
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.storage import Store, Tree, paths
from dsclean.text.encodings import Decoded

Rename = RenameImage | RenameXml


def write(
    tree: Tree, settings: Settings, lists: Sequence[SplitList], changes: Changes
) -> Iterator[Output]:
    leaving, renames = {}, dict[str, list[Rename]]()
    for outcome in changes.outcomes():
        for edit in outcome.edits:
            if isinstance(edit, Rename):
                renames.setdefault(outcome.record.path, []).append(edit)
        if outcome.quarantined or outcome.unlisted:
            leaving[outcome.record.path] = outcome
        if outcome.quarantined:
            yield from _masks(tree, outcome)
            yield from _image_in_another_case(tree, outcome)
        elif edits := [edit for edit in outcome.edits if not isinstance(edit, Unlist)]:
            yield _rewrite_xml(tree.store, outcome.record.path, edits, settings)
    for split_list in lists:
        yield from _rewrite_list(tree, settings, split_list, leaving, renames, changes)
    if changes.records and tree.walked:
        for path in lists_of_boxes(tree):
            yield LeaveOut(path, STALE, "it repeats boxes from annotations that changed")
        for path in tree.with_suffix(".cache", ".pkl"):
            if paths.suffix(path) == ".cache" or "cache" in paths.parent(path):
                yield LeaveOut(path, STALE, "a trainer's cache of annotations that changed")


def _rewrite_xml(store: Store, path: str, edits: Sequence[Edit], settings: Settings) -> Rewrite:
    from dsclean.formats.voc import xml_edits  # a scan never needs it

    decoded = decode_xml(store.read(path, limits.RECORD_FILE_BYTES), settings)
    content, applied = xml_edits.edit_xml(decoded.text, edits)
    if any(isinstance(edit, DropDeclaredEncoding) for edit in edits):
        content = xml_edits.without_declared_encoding(content)
    elif any(isinstance(edit, Recode) for edit in edits):
        content = xml_edits.declaring_utf8(content)
    else:  # the file's encoding may lack a new label's characters
        content = content.encode(decoded.encoding, "xmlcharrefreplace").decode(decoded.encoding)
    new_path = None
    if rename := next((edit for edit in edits if isinstance(edit, RenameXml)), None):
        new_path = rename.path
        applied.append(rename)
    return Rewrite(path, [content.encode()], applied, decoded.saved_as, new_path=new_path)


def _rewrite_list(
    tree: Tree,
    settings: Settings,
    split_list: SplitList,
    leaving: Mapping[str, Outcome],
    renames: Mapping[str, Sequence[Rename]],
    changes: Changes,
) -> Iterator[Rewrite]:
    file = read_list(tree.store, split_list.path, settings)
    edits = changes.files.get(split_list.path, ())
    drop_absent = [e for e in edits if isinstance(e, DropAbsent)]
    if not (leaving or renames or edits or "/" in file.decoded.text or "\\" in file.decoded.text):
        return  # no line is removed, and none holds a path
    corrected = {n: text for e in edits if isinstance(e, SetLines) for n, text in e.lines.items()}
    renamed: list[Edit] = []

    def change(entry: Entry) -> LineChange:
        rule = _why_unlisted(leaving[entry.xml], split_list) if entry.xml in leaving else None
        if drop_absent and entry.position is None:
            rule = rule or drop_absent[0].rule
        new = None
        if entry.line not in corrected and not changes.in_place:
            new = _new_line(entry, split_list, changes.out, file.decoded)
        old_text = text = corrected.get(entry.line, file.lines[entry.line - 1])
        for rename in renames.get(entry.xml, ()):
            old_name, new_name = paths.name(rename.old or ""), paths.name(rename.path)
            new, text = new and new.replace(old_name, new_name), text.replace(old_name, new_name)
        if text != old_text and not new:
            by = renames[entry.xml][0].rule
            lines = {entry.line: text}
            renamed.append(
                SetLines(lines, old=old_text.strip(), new=text.strip(), rule=by, line=entry.line)
            )
        return LineChange(entry.line, rule, new)

    lines = list(map(change, entries(tree, split_list, file.lines)))
    for rewrite in rewrite_list(split_list.path, file, lines, [*renamed, *edits]):
        rewrite.applied.extend(drop_absent)
        yield rewrite


def _new_line(entry: Entry, split_list: SplitList, out: str, file: Decoded) -> str | None:
    """Return the line with absolute paths into the copy, which work from any folder."""
    if entry.gap and " " in out:
        # PaddleDetection splits a line at spaces. It starts a relative path from the dataset.
        home = home_of(split_list)
        new = entry.gap.join(paths.relative(path, home) for path in entry.moved)
    else:
        new = entry.gap.join(path_in_copy(out, path, file) for path in entry.moved)
    return new + entry.rest if new else None


def _why_unlisted(outcome: Outcome, split_list: SplitList) -> str | None:
    splits = [split_list.split]
    if split_list.split is None and "/main/" in f"/{split_list.path.lower()}":
        # A per-class list follows the split that it divides.
        splits = [
            split for split in outcome.unlisted if role(split) == role(paths.stem(split_list.path))
        ]
    return outcome.rule_that_removes_from(splits)


def _image_in_another_case(tree: Tree, outcome: Outcome) -> Iterator[LeaveOut]:
    """Cat.jpg leaves with cat.xml. Without its XML, converters would take it for a background."""
    image = outcome.record.image
    if image and paths.is_within_root(image) and (found := tree.find(image)) and found != image:
        yield LeaveOut(found, outcome.rule, "its record is quarantined", outcome.record.id)


def _masks(tree: Tree, outcome: Outcome) -> Iterator[LeaveOut]:
    above = paths.parent(paths.parent(outcome.record.path))
    if not paths.parent(outcome.record.path):
        return
    for folder in tree.subfolders(above):
        if is_mask_folder(tree, folder):
            stem = paths.stem(outcome.record.path)
            for name in tree.with_stem(folder, stem):
                if name.startswith(stem) and (paths.is_image(name) or paths.suffix(name) == ".npy"):
                    reason = f"a mask of the quarantined {outcome.record.id}"
                    yield LeaveOut(paths.join(folder, name), outcome.rule, reason)
