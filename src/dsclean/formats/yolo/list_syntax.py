"""Finds the lines of a list that dsclean can follow, but that a trainer cannot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dsclean.formats.shared.list_syntax import OddLines
from dsclean.formats.shared.text_files import TextFile
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.config_paths import may_exist
from dsclean.formats.yolo.edits import CorrectPaths, TrimLines, UseLineFeeds
from dsclean.formats.yolo.lists import Entry, is_comment
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, quoted

# Each completes "3 lines with …".
_PATH_WORDS = {
    "backslash": "backslashes, which only Windows follows",
    "no-dot": "no ./ in front, which trainers open from the working directory",
    "wrong-folder": "a ./ path that does not start from the list's own folder",
    "other-machine": "a path that does not exist on this machine",
}


def list_syntax_faults(
    tree: Tree, path: str, file: TextFile, entries: Sequence[Entry], owners: Sequence[Config]
) -> Iterator[Fault]:
    """`owners` are the configs that name the list."""
    if not file.readable:
        return
    yield from _path_faults(tree, path, entries, any(owner.is_yaml for owner in owners))
    yield from _space_faults(path, file, len(entries))
    for fault in _line_faults(path, file):
        if not all(owner.is_yaml for owner in owners):  # the list is known to be for darknet
            fault.cause = Cause.DARKNET_LIST_SYNTAX
            fault.message += ", and the original darknet takes that for a part of a path"
        yield fault


def _path_faults(
    tree: Tree, path: str, entries: Sequence[Entry], is_for_yaml: bool
) -> Iterator[Fault]:
    by_head: dict[str, str] = {}
    by_variant: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.head not in by_head:
            by_head[entry.head] = _variant(tree, paths.parent(path), entry, is_for_yaml)
        if variant := by_head[entry.head]:
            by_variant.setdefault(variant, []).append(entry)
    for variant, own in by_variant.items():
        message = (
            f"the list has {count(len(own), 'line')} with {_PATH_WORDS[variant]}, such as "
            f"{quoted(own[0].head + own[0].name)}"
        )
        yield Fault(
            message,
            Cause.LIST_SYNTAX,
            own[0].line,
            path,
            edit=CorrectPaths(frozenset(entry.line for entry in own)),
            does="writes paths that lead to the images",
            values={"all_records": len(own) == len(entries)},
            variant=variant,
        )


def _variant(tree: Tree, home: str, entry: Entry, is_for_yaml: bool) -> str:
    """Darknet's relative paths are meant for a working directory, which is not known."""
    head = entry.head
    if not paths.is_within_root(entry.folder) or not tree.is_folder(entry.folder):
        return ""  # the images are missing, which has its own finding
    if paths.is_absolute(head) and not may_exist(tree, head):
        return "other-machine"
    if "\\" in head:
        return "backslash"
    if not is_for_yaml or paths.is_absolute(head):
        return ""
    if not head.startswith("./"):
        return "no-dot"
    return "" if tree.store.kind(paths.resolve(home, head)) else "wrong-folder"


def _space_faults(path: str, file: TextFile, names: int) -> Iterator[Fault]:
    lines = [
        number
        for number, line in enumerate(file.lines, 1)
        if (name := line.strip()) and name != line.rstrip("\r\n")
    ]
    if not lines:
        return
    # Loaders in Python strip the file as a whole, so its two ends do not matter to them.
    inner = sum(line != line.strip() != "" for line in file.decoded.text.strip().splitlines())
    old = file.lines[lines[0] - 1].rstrip("\r\n")
    yield Fault(
        f"the list has {count(len(lines), 'line')} with spaces around the path",
        Cause.LIST_SYNTAX,
        lines[0],
        path,
        edit=TrimLines(old=old, new=old.strip()),
        does="removes the spaces",
        values={"all_records": inner >= names},
        variant="spaces" if inner else "spaces-at-ends",
    )


def _line_faults(path: str, file: TextFile) -> Iterator[Fault]:
    odd = OddLines(path, file)
    odd.add_blank_lines("blank")
    if "#" in file.decoded.text:
        for number, line in enumerate(file.lines, 1):
            if is_comment(line.strip()):
                odd.add(number, "comment", "comment", "")
    yield from odd.faults()
    if "\r" in file.decoded.text:
        yield Fault(
            "the list has a carriage return at the end of its lines, as on Windows",
            Cause.LIST_SYNTAX,
            next(number for number, line in enumerate(file.lines, 1) if "\r" in line),
            path,
            edit=UseLineFeeds(old="CRLF" if "\r\n" in file.decoded.text else "CR", new="LF"),
            does="removes it",
            variant="crlf",
        )
