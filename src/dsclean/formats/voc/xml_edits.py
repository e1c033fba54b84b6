"""Applies edits to the text of one XML file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from html import escape

from dsclean.formats.shared.rows import to_number
from dsclean.formats.voc.edits import (
    DropRepeatedFields,
    OrderFields,
    RespellTags,
    SetField,
    SetFilename,
    SetRootField,
)
from dsclean.formats.voc.objects import CORNERS
from dsclean.formats.voc.splice import Node, Splicer
from dsclean.formats.voc.xml import DECLARED_ENCODING
from dsclean.model.boxes import Corners
from dsclean.model.edits import BoxEdit, DropBox, Edit, RenameImage, SetBox, SetLabel, SetSize
from dsclean.storage import paths
from dsclean.text.wording import number

_VOC_TAGS = frozenset(
    {"annotation", "folder", "filename", "size", "width", "height", "depth", "object", "name"}
    | {"pose", "truncated", "difficult", "bndbox", *CORNERS}
)


def edit_xml(content: str, edits: Sequence[Edit]) -> tuple[str, list[Edit]]:
    """Return the new text, and the edits that changed it."""
    # A later edit of the same thing starts from the earlier one's result, so it alone is written.
    by_target: dict[object, list[Edit]] = {}
    for edit in edits:
        by_target.setdefault(_target(edit), []).append(edit)
    splicer, applied = Splicer(content.encode()), []
    objects = _objects(splicer)
    for own in by_target.values():
        before = splicer.splices
        _apply(splicer, objects, own)
        if splicer.splices > before:
            applied += [edit for edit in own if not isinstance(edit, RenameImage)]
            if isinstance(last := own[-1], RenameImage):  # its own entry is for the image file
                name, old = paths.name(last.path), paths.name(own[0].old or "")
                applied.append(
                    SetFilename(name, old=old, new=name, rule=last.rule, record=last.record)
                )
    data = splicer.result()
    if reorders := {edit.box: edit for edit in edits if isinstance(edit, OrderFields)}:
        # Moving fields would undo the other edits inside them, so it needs a second pass.
        dropped = {edit.box for edit in edits if isinstance(edit, DropBox)}
        kept = [at for at in range(len(objects)) if at not in dropped]
        splicer = Splicer(data)
        for at, node in zip(kept, _objects(splicer), strict=False):
            if at in reorders:
                splicer.reorder(_required(node, "bndbox"), CORNERS)
                applied.append(reorders[at])
        data = splicer.result()
    if respellings := [edit for edit in edits if isinstance(edit, RespellTags)]:
        splicer = Splicer(data)
        for node in splicer.nodes:
            if node.tag in _VOC_TAGS:
                splicer.respell(node)
        data = splicer.result()
        applied += respellings if splicer.splices else []
    return data.decode(), applied


def _target(edit: Edit) -> object:
    if isinstance(edit, SetFilename | RenameImage):
        return "filename"
    box = edit.box if isinstance(edit, BoxEdit) else None
    return type(edit), box, isinstance(edit, SetField | SetRootField) and edit.tag


def without_declared_encoding(content: str) -> str:
    return re.sub(r"""^(\s*<\?xml[^>]*?)\s+encoding\s*=\s*["'][^"']*["']""", r"\1", content)


def declaring_utf8(content: str) -> str:
    declaration = DECLARED_ENCODING.match(content)
    return f"{declaration[1]}utf-8{content[declaration.end() :]}" if declaration else content


def _apply(splicer: Splicer, objects: list[Node], edits: list[Edit]) -> None:
    """Write the last of several edits of the same thing."""
    root = splicer.nodes[0]
    match edits[-1]:
        case SetSize(size=size):
            _set_size(splicer, root, *size)
        case SetFilename(name=name):
            splicer.set_text(_required(root, "filename"), name, keep_padding=False)
        case RenameImage(path=path):
            if filename := root.child("filename"):
                splicer.set_text(filename, paths.name(path))
        case SetRootField(tag=tag, text=None):
            splicer.remove(_required(root, tag))
        case SetRootField(tag=tag, text=str(text)):
            if old := root.child(tag):
                splicer.set_text(old, text)
            else:
                splicer.add_first(root, f"<{tag}>{escape(text)}</{tag}>")
        case DropBox(box=at):
            splicer.remove(objects[at])
        case DropRepeatedFields(box=at, tags=tags):
            shape = objects[at].child("bndbox") or _required(objects[at], "robndbox")
            for tag in tags:
                parent = shape if tag in CORNERS else objects[at]
                for repeat in [child for child in parent.children if child.tag == tag][1:]:
                    splicer.remove(repeat)
        case SetLabel(box=at, label=label):
            node = next(
                child for child in objects[at].children if child.tag == "name" and child.text
            )
            splicer.set_text(node, label, keep_padding=False)
        case SetField(box=at, tag=tag, text=text):
            if old := objects[at].child(tag):
                splicer.set_text(old, text)
            else:
                splicer.add_after(_required(objects[at], "name"), f"<{tag}>{text}</{tag}>")
        case SetBox(box=at, corners=corners):
            whole_numbers = any(edit.rule == "coordinate-fractional" for edit in edits)
            _set_box(splicer, _required(objects[at], "bndbox"), corners, whole_numbers)


def _set_box(splicer: Splicer, bndbox: Node, corners: Corners, whole_numbers: bool) -> None:
    fields = [_required(bndbox, tag) for tag in CORNERS]
    old = [node.text.strip() for node in fields]
    for index, value in enumerate(corners):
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
        if (node := size.child(tag)) and node.text.strip() != number(value):
            splicer.set_text(node, number(value))


def _objects(splicer: Splicer) -> list[Node]:
    return [node for node in splicer.nodes if node.tag == "object"]


def _required(parent: Node, tag: str) -> Node:
    node = parent.child(tag)
    assert node is not None, f"the reader saw <{tag}>"
    return node
