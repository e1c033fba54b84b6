"""Splices edits into XML files, and takes quarantined records out of the lists."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from dsclean import limits, paths
from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.textfiles import read_text, to_number
from dsclean.formats.voc.document import DECLARED_ENCODING, decode_xml
from dsclean.formats.voc.layout import is_mask_folder
from dsclean.formats.voc.lists import SplitList, entries, lists_of_boxes
from dsclean.formats.voc.objects import CORNERS
from dsclean.model import Edit, Outcome
from dsclean.settings import Settings
from dsclean.splits import role
from dsclean.storage import Tree
from dsclean.wording import number

if TYPE_CHECKING:
    from dsclean.formats.voc.splice import Node, Splicer


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    outcomes = {path: own[0] for path, own in changes.records.items()}
    for path, outcome in outcomes.items():
        if outcome.quarantined:
            yield from _masks(tree, outcome)
        elif edits := [edit for edit in outcome.edits if edit.action != "unlist"]:
            data = tree.store.read(path, limits.RECORD_FILE_BYTES)
            yield Rewrite(path, [edit_xml(data, edits, settings)])
    leaving = {
        path: outcome
        for path, outcome in outcomes.items()
        if outcome.quarantined or any(edit.action == "unlist" for edit in outcome.edits)
    }
    for split_list in plan.state:
        drop_absent = any(e.action == "drop-absent" for e in changes.files.get(split_list.path, ()))
        yield from _rewrite_list(tree, split_list, leaving, drop_absent, settings)
    if outcomes and tree.walked:
        for path in lists_of_boxes(tree):
            yield LeaveOut(path, "stale", "it repeats boxes from annotations that changed")
        for path in tree.with_suffix(".cache", ".pkl"):
            if paths.suffix(path) == ".cache" or "cache" in paths.parent(path):
                yield LeaveOut(path, "stale", "a trainer's cache of annotations that changed")


def edit_xml(data: bytes, edits: Sequence[Edit], settings: Settings) -> bytes:
    from dsclean.formats.voc.splice import Splicer

    decoded = decode_xml(data, settings)
    splicer = Splicer(decoded.text.encode())
    root, objects = splicer.nodes[0], _objects(splicer)
    # A later edit of the same thing starts from the earlier one's result, so it alone counts.
    last = {(e.action, e.box, e.value if e.action == "set-field" else None): e for e in edits}
    for edit in last.values():
        if edit.action == "set-size":
            _set_size(splicer, root, *edit.value)
        elif edit.action == "set-filename":
            splicer.set_text(_required(root, "filename"), edit.value)
        elif edit.box is not None and edit.action != "order-fields":
            whole = any(e.box == edit.box and e.rule == "coordinate-fractional" for e in edits)
            _edit_object(splicer, objects[edit.box], edit, whole)
    if reordered := [
        e.box for e in last.values() if e.action == "order-fields" and e.box is not None
    ]:
        dropped = {edit.box for edit in edits if edit.action == "drop-box"}
        kept = [at for at in range(len(objects)) if at not in dropped]
        splicer = Splicer(splicer.result())
        for at, node in zip(kept, _objects(splicer), strict=False):
            if at in reordered:
                splicer.reorder(_required(node, "bndbox"), CORNERS)
    content = splicer.result().decode()
    if any(edit.action == "recode" for edit in edits):
        declaration = DECLARED_ENCODING.match(content)
        return (
            f"{declaration[1]}utf-8{content[declaration.end() :]}" if declaration else content
        ).encode()
    return decoded.bom + content.encode(decoded.encoding, "xmlcharrefreplace")


def _objects(splicer: Splicer) -> list[Node]:
    return [node for node in splicer.nodes if node.tag == "object"]


def _required(parent: Node, tag: str) -> Node:
    node = parent.child(tag)
    assert node is not None, f"the reader saw <{tag}>"
    return node


def _edit_object(splicer: Splicer, node: Node, edit: Edit, whole_numbers: bool) -> None:
    if edit.action == "drop-box":
        splicer.remove(node)
    elif edit.action == "set-label":
        name = next(child for child in node.children if child.tag == "name" and child.text)
        splicer.set_text(name, edit.value, keep_padding=False)
    elif edit.action == "set-field":
        tag, value = edit.value
        if field := node.child(tag):
            splicer.set_text(field, value)
        else:
            splicer.add_after(_required(node, "name"), f"<{tag}>{value}</{tag}>")
    elif edit.action == "set-box":
        fields = [_required(_required(node, "bndbox"), tag) for tag in CORNERS]
        old = [field.text.strip() for field in fields]
        for index, value in enumerate(edit.value):
            # A swapped value keeps the digits that the user wrote.
            same = [text for text in (old[index], old[index ^ 2]) if to_number(text) == value]
            new = same[0] if same and not whole_numbers else number(value)
            if new != old[index]:
                splicer.set_text(fields[index], new)


def _set_size(splicer: Splicer, root: Node, width: float, height: float) -> None:
    size, values = root.child("size"), {"width": width, "height": height}
    absent = "".join(
        f"<{tag}>{number(value)}</{tag}>"
        for tag, value in values.items()
        if size is None or size.child(tag) is None
    )
    if size is None:
        markup = f"<size>{absent}<depth>3</depth></size>"
        if filename := root.child("filename"):
            splicer.add_after(filename, markup)
        else:
            splicer.add_first(root, markup)
        return
    if absent:
        splicer.add_first(size, absent)
    for tag, value in values.items():
        if (node := size.child(tag)) and to_number(node.text) != value:
            splicer.set_text(node, number(value))


def _masks(tree: Tree, outcome: Outcome) -> Iterator[LeaveOut]:
    above = paths.parent(paths.parent(outcome.path))
    for folder in tree.subfolders(above) if paths.parent(outcome.path) else ():
        if is_mask_folder(tree, folder):
            stem = paths.stem(outcome.path)
            for name in tree.with_stem(folder, stem):
                if name.startswith(stem) and (paths.is_image(name) or paths.suffix(name) == ".npy"):
                    reason = f"a mask of the quarantined {outcome.id}"
                    yield LeaveOut(paths.join(folder, name), outcome.reasons[0][0], reason)


def _rewrite_list(
    tree: Tree,
    split_list: SplitList,
    outcomes: dict[str, Outcome],
    drop_absent: bool,
    settings: Settings,
) -> Iterator[Rewrite]:
    file = read_text(tree.store, split_list.path, settings)
    lines, edits = file.lines, []
    if not (outcomes or drop_absent or "/" in file.decoded.text or "\\" in file.decoded.text):
        return  # no line can go, and none holds a path
    for entry in entries(tree, split_list, lines):
        old = lines[entry.line - 1].strip()
        rule = _why_unlisted(outcomes[entry.xml], split_list) if entry.xml in outcomes else None
        if rule := rule or (
            "annotation-missing" if drop_absent and entry.position is None else None
        ):
            lines[entry.line - 1] = ""
            edits.append(Edit("drop-line", old=old, rule=rule, line=entry.line))
        elif entry.portable:
            lines[entry.line - 1] = entry.portable
            new = entry.portable.strip()
            edits.append(Edit("set-path", old=old, new=new, rule="path-absolute", line=entry.line))
    if edits:
        yield Rewrite(split_list.path, [file.decoded.encode("".join(lines))], edits)


def _why_unlisted(outcome: Outcome, split_list: SplitList) -> str | None:
    if outcome.quarantined:
        return outcome.reasons[0][0]
    for edit in outcome.edits:
        if edit.action == "unlist":
            # Per-class lists follow the split that they divide.
            per_class = split_list.split is None and "/main/" in f"/{split_list.path.lower()}"
            roles = {role(split) for split in edit.value}
            if split_list.split in edit.value or (
                per_class and role(paths.stem(split_list.path)) in roles
            ):
                return edit.rule
    return None
