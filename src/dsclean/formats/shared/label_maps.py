"""Finds and reads label lists: one name on each line, CVAT's labelmap.txt, and .pbtxt maps."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from dsclean import limits
from dsclean.formats.shared.text_files import first_lines, no_content_fault, read_text, sniff
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.storage import Store, Tree, paths
from dsclean.text.encodings import LFS_POINTER
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted

if TYPE_CHECKING:
    from dsclean.formats.shared.pbtxt import Item

LIST_NAMES = ("label_list.txt", "labelmap.txt", "classes.txt", "class_names.txt", "labels.txt")

_NOT_DECODED = (Cause.UNKNOWN_ENCODING, Cause.FILE_BINARY)
_BYTE_ORDER_MARK = "\ufeff"
_CVAT_LINE = pattern(r"(.*?):[\d, ]*:[^:]*:[^:]*")
_NUMBERED_LINE = pattern(r"(\d{1,9})[\s:,]+(\S.*)")
_NAME_AND_ID = pattern(r'"?([^,;"]++)"?\s*[,;]\s*"?(\d{1,9})"?')
_NAME_OF_A_TABLE = pattern(r"(?i)[\w.-]*?(?:class|label.?map)[\w.-]*\.csv|labels\.csv")
_ITEM = pattern(r"^[ \t]*+item\s*+:?\s*+[{<\[]", re.MULTILINE)
_OTHER_MESSAGE = pattern(r"(?:\s|#[^\r\n]*+)*+(?!item)\w++\s*+[:{]")
_NAME_OF_A_MAP = pattern(r"map|classes|object.?detection", re.IGNORECASE)
_NAME_OF_A_GRAPH = pattern(r"graph|model|config|pipeline", re.IGNORECASE)
_BINARY = pattern(r"[\0-\x08\x0e-\x19]")
_WEB_PAGE = pattern(r"\s*+<(?:!doctype|html|head|body|\?xml)", re.IGNORECASE)
_JSON = pattern(r"""\s*+[\[{]\s*+(?:["'{]|\d++\s*+:)""")
_FILE_NAME = pattern(rf"(?:{paths.IMAGE_ENDING}|\.(?i:xml|txt|json))(?!\w)")
_NUMBER = pattern(r"[-+]?\.?\d[\d.e+-]*")
_SEPARATOR = pattern(r"[\s,;:]+")


class LabelFile(NamedTuple):
    labels: LabelList | None  # None if the file has a fault that would make good labels look wrong
    faults: list[Fault]
    items: Sequence[Item] = ()  # of a label map; a plain list has none


def is_label_list(store: Store, path: str) -> bool:
    """Return whether the file is meant as a label list, even if it is damaged or deleted."""
    name = paths.name(path).lower()
    if paths.suffix(path) == ".pbtxt":
        return "label" in name or _is_label_map(name, sniff(store, path))
    if name == "labels.txt":  # files of annotations have this name too
        return not _holds_other_data(first_lines(store, path, 50))
    return name in LIST_NAMES


def has_items(store: Store, path: str) -> bool:
    """Return whether the file starts like a label map, whatever its extension is."""
    return bool(_ITEM.search(sniff(store, path)))


def _is_label_map(name: str, head: str) -> bool:
    """Graphs and configs are saved as .pbtxt too."""
    if _ITEM.search(head) or head.lstrip().startswith("item"):
        return True
    if _OTHER_MESSAGE.match(head) or _NAME_OF_A_GRAPH.search(name):
        return False
    return bool(_NAME_OF_A_MAP.search(name) or head.startswith("\0") or _WEB_PAGE.match(head))


def _holds_other_data(lines: list[str]) -> bool:
    """Return whether the lines are boxes, paths, one label for each image, JSON or a table."""
    text = "\n".join(lines)
    if not lines or _BINARY.search(text) or _WEB_PAGE.match(text) or "<<<<<<<" in text:
        return False  # a damaged list, which must be reported
    if _JSON.match(text) or (len(lines) == 1 and "," in text):
        return True
    rows = [_SEPARATOR.split(line) for line in lines if not _CVAT_LINE.fullmatch(line)]
    with_data = sum(
        sum(bool(_NUMBER.fullmatch(value)) for value in row) >= 3
        or any(_FILE_NAME.search(value) or value.count("/") > 2 for value in row)
        for row in rows
    )
    names = [tuple(row[1:] if row[1:] and row[0].isdecimal() else row) for row in rows]
    repeats = len(names) - len(set(names))
    ends_in_id = all(row[1:] and row[-1].isdecimal() for row in rows)
    is_table = ends_in_id and len({tuple(row[:-1]) for row in rows}) == len(lines)
    return with_data * 2 >= len(lines) or repeats * 2 > len(lines) or is_table


def label_lists_in(tree: Tree, folders: Iterable[str]) -> Iterator[str]:
    """Yield the label lists in `folders`, in the order of the folders and then of `LIST_NAMES`."""
    for folder in folders:
        seen = tree.peek(folder).files
        names = [*LIST_NAMES, *(name for name in seen if paths.suffix(name) in (".txt", ".pbtxt"))]
        for path in (paths.join(folder, name) for name in dict.fromkeys(names)):
            may_be = paths.name(path).lower() in LIST_NAMES or paths.suffix(path) == ".pbtxt"
            if may_be and tree.is_file(path) and is_label_list(tree.store, path):
                yield path


def class_tables_in(tree: Tree, folders: Iterable[str]) -> Iterator[str]:
    """Yield RetinaNet's classes files, which have a name and an id of its own in each row."""
    for folder in folders:
        names = dict.fromkeys(["classes.csv", *tree.peek(folder).files])
        for path in (
            paths.join(folder, name) for name in filter(_NAME_OF_A_TABLE.fullmatch, names)
        ):
            rows = [_NAME_AND_ID.fullmatch(line) for line in first_lines(tree.store, path, 50)]
            ids = {int(row[2]) for row in rows if row and not paths.is_image(row[1])}
            if rows and len(ids) == len(rows) and min(ids) <= 1:
                yield path


def find_label_list(tree: Tree, folders: Iterable[str]) -> str | None:
    """Return the list in the first of `folders` that has one."""
    return next(label_lists_in(tree, folders), None)


def read_label_list(
    store: Store, path: str, settings: Settings
) -> tuple[LabelList | None, list[Fault]]:
    """Return the list and its faults. A faulty list is None, so that it blames no record."""
    return read_label_file(store, path, settings)[:2]


def read_label_file(store: Store, path: str, settings: Settings) -> LabelFile:
    file = read_text(store, path, settings, limits.CONFIG_BYTES)
    text = file.decoded.text
    is_map = paths.suffix(path) == ".pbtxt" or bool(_ITEM.search(text))
    if fault := _wrong_content_fault(text, is_map, path):
        return LabelFile(None, [fault])
    if not file.readable or any(fault.cause in _NOT_DECODED for fault in file.faults):
        return LabelFile(None, file.faults)
    faults = list(file.faults)
    items: Sequence[Item] = ()
    if is_map:
        from dsclean.formats.shared.pbtxt import read_items

        if isinstance(parsed := read_items(text, path), Fault):
            return LabelFile(None, [*faults, parsed])
        items, ids = parsed, _item_ids(parsed, path, faults)
        if any(fault.cause is Cause.LABEL_NAME_TWICE for fault in faults):
            return LabelFile(None, faults, items)
    else:
        ids = _line_ids(file.lines, path, faults)
    if not ids:
        faults.append(Fault("the file names no label", Cause.LABEL_LIST_EMPTY, path=path))
    return LabelFile(LabelList(path, ids) if ids else None, faults, items)


def _wrong_content_fault(text: str, is_map: bool, path: str) -> Fault | None:
    if text.startswith(LFS_POINTER.decode()):
        return no_content_fault(LFS_POINTER, path)
    if _BINARY.search(text):
        what = "binary data" if text.strip("\0") else "only zero bytes"
    elif _WEB_PAGE.match(text):
        what = "a web page or XML"
    elif not is_map and _JSON.match(text):
        what = "JSON or Python data"
    else:
        return None
    message = f"the file holds {what}, not a list of labels; replace it, or pass --labels"
    return Fault(message, Cause.LABEL_MAP_MALFORMED, path=path)


def _line_ids(lines: list[str], path: str, faults: list[Fault]) -> dict[str, int]:
    if marked := [n for n, line in enumerate(lines, 1) if _BYTE_ORDER_MARK in line]:
        message = "the line has a byte order mark, which loaders read as part of a label; delete it"
        faults.append(Fault(message, Cause.LABEL_BYTE_ORDER_MARK, marked[0], path))
    stripped = (line.replace(_BYTE_ORDER_MARK, "").strip(" \x1a").strip() for line in lines)
    entries = [(n, line) for n, line in enumerate(stripped, 1) if line and line[:2] != "# "]
    if all(_CVAT_LINE.fullmatch(line) for _, line in entries):
        entries = [(n, line.rsplit(":", 3)[0]) for n, line in entries]
    given: dict[str, int] = {}
    pairs = [(n, pair) for n, line in entries if (pair := _NAME_AND_ID.fullmatch(line))]
    if pairs and paths.suffix(path) == ".csv":
        entries, given = [(n, pair[1]) for n, pair in pairs], {p[1]: int(p[2]) for _, p in pairs}
    ids: dict[str, int] = {}
    if entries and entries[0][1] == "__ignore__":  # labelme counts from the line after this one
        ids[entries.pop(0)[1]] = 0
    for index, (line_number, label) in enumerate(entries):
        if label in ids:
            message = f"{quoted(label)} is listed twice, so it has two ids"
            faults.append(_name_twice_fault(message, label, line_number, path))
        ids.setdefault(label, given.get(label, index))
    numbered = [match for _, label in entries if (match := _NUMBERED_LINE.fullmatch(label))]
    if len(numbered) == len(entries):  # "1 person" may also be the label itself, so keep both
        ids |= {match[2]: int(match[1]) for match in numbered}
    return ids


def _item_ids(items: Sequence[Item], path: str, faults: list[Fault]) -> dict[str, int]:
    """Return the id of each name and display name. TensorFlow looks a class up by both."""
    ids: dict[str, int] = {}
    by_name: dict[str, int] = {}
    for item in items:
        if item.name and by_name.setdefault(item.name, item.id) != item.id:
            message = (
                f"{quoted(item.name)} has id {by_name[item.name]} and id {item.id}, and TensorFlow "
                "keeps only the last; labels are not checked until the map is corrected"
            )
            faults.append(_name_twice_fault(message, item.name, item.line, path))
        if item.id == 0 and "background" not in item.written:
            message = (
                f"{quoted(names_of(item)[0])} has id 0, which TensorFlow keeps for a class named "
                "background; count the classes from 1, here and in any records that hold class ids"
            )
            faults.append(Fault(message, Cause.LABEL_ID_RESERVED, item.line, path))
        ids |= dict.fromkeys(names_of(item), item.id)
    return ids


def names_of(item: Item) -> list[str]:
    """Return the item's name and display name. An item that has neither is known by its id."""
    return [name for name in (item.name, item.display_name) if name] or [str(item.id)]


def _name_twice_fault(message: str, name: str, line: int, path: str) -> Fault:
    return Fault(message, Cause.LABEL_NAME_TWICE, line, path, values={"written": (name,)})
