"""Label lists: a name a line, CVAT's labelmap.txt, and TensorFlow's .pbtxt."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator

from dsclean import limits
from dsclean.formats.shared.text_files import read_text, sniff
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.settings import Settings
from dsclean.storage import Store, Tree, paths
from dsclean.text.encodings import split_lines
from dsclean.text.wording import quoted

LIST_NAMES = ("label_list.txt", "labelmap.txt", "classes.txt", "class_names.txt")

_CVAT_LINE = re.compile(r"(.*?):[\d, ]*:[^:]*:[^:]*")
_NUMBERED_LINE = re.compile(r"(\d{1,9})[\s:,]+(\S.*)")
# A quote that is not closed takes the rest of its line with it, so that it is searched only once.
_TOKEN = re.compile(
    r"""[\s,;]+|#[^\r\n]*|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]+|[^"'])|(["']).*"""
)
_STARTS_WITH_ITEM = re.compile(r"(?:\s|#[^\r\n]*+)*+item\b")


class _MalformedError(Exception):
    def __init__(
        self, message: str, line: int | None, cause: Cause = Cause.LABEL_MAP_MALFORMED
    ) -> None:
        self.message, self.line, self.cause = message, line, cause


def is_label_list(store: Store, path: str) -> bool:
    if paths.suffix(path) == ".pbtxt":  # graphs are saved as .pbtxt too
        return "label" in paths.name(path).lower() or bool(
            _STARTS_WITH_ITEM.match(sniff(store, path))
        )
    return paths.name(path).lower() in LIST_NAMES


def find_label_list(tree: Tree, folders: Iterable[str]) -> str | None:
    """The list in the first of `folders` that has one."""
    for folder in folders:
        seen = tree.peek(folder).files
        names = [*LIST_NAMES, *(name for name in seen if paths.suffix(name) in (".txt", ".pbtxt"))]
        for path in (paths.join(folder, name) for name in names):
            if is_label_list(tree.store, path) and tree.is_file(path):
                return path
    return None


def read_label_list(
    store: Store, path: str, settings: Settings
) -> tuple[LabelList | None, list[Fault]]:
    """No list comes back if it is malformed, since every label would then look unknown."""
    file = read_text(store, path, settings, limits.CONFIG_BYTES)
    if not file.readable or not file.decoded.known:
        return None, file.faults
    faults = list(file.faults)
    try:
        if paths.suffix(path) == ".pbtxt" or re.match(r"\s*item\s*+:?\s*{", file.decoded.text):
            ids = _pbtxt_ids(file.decoded.text)
        else:
            ids = _line_ids(file.lines, path, faults)
        if not ids:
            raise _MalformedError("the file names no label", None, Cause.LABEL_LIST_EMPTY)
    except _MalformedError as error:
        return None, [*faults, Fault(error.message, error.cause, error.line, path)]
    return LabelList(path, ids), faults


def _line_ids(lines: list[str], path: str, faults: list[Fault]) -> dict[str, int]:
    entries = [(n, line.strip()) for n, line in enumerate(lines, 1) if line.strip()]
    entries = [(n, line) for n, line in entries if not line.startswith("# ")]
    if all(_CVAT_LINE.fullmatch(line) for _, line in entries):
        entries = [(n, line.rsplit(":", 3)[0]) for n, line in entries]
    ids: dict[str, int] = {}
    for index, (line_number, label) in enumerate(entries):
        if label in ids:
            message = f"{quoted(label)} is listed twice, so it has two ids"
            faults.append(
                Fault(
                    message, Cause.LABEL_NAME_TWICE, line_number, path, values={"written": (label,)}
                )
            )
        ids.setdefault(label, index)
    numbered = [match for _, label in entries if (match := _NUMBERED_LINE.fullmatch(label))]
    if len(numbered) == len(entries):  # "1 person" may also be the label itself, so keep both
        ids |= {match[2]: int(match[1]) for match in numbered}
    return ids


def _pbtxt_ids(content: str) -> dict[str, int]:
    ids: dict[str, int] = {}
    taken: dict[int, str] = {}
    for line, fields in _pbtxt_items(content):
        names = [_unquote(fields[key]) for key in ("name", "display_name") if key in fields]
        if not names or not re.fullmatch(r"\d{1,18}", fields.get("id", "")):
            raise _MalformedError("the item needs a name and a whole number as its id", line)
        number = int(fields["id"])
        if number in taken:
            message = f"id {number} is given to {quoted(taken[number])} and to {quoted(names[0])}"
            raise _MalformedError(message, line, Cause.LABEL_ID_TWICE)
        taken[number] = names[0]
        for name in names:
            ids.setdefault(name.strip(), number)
    return ids


def _pbtxt_items(content: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each top-level item's line and plain fields. Nested blocks are skipped."""
    tokens = (
        (number, match[1] or match[2])
        for number, line in enumerate(split_lines(content), 1)
        for match in _TOKEN.finditer(line)
        if match.lastindex and match[1] != ":"
    )
    depth, start, key = 0, 0, None
    fields: dict[str, str] = {}
    for line, token in tokens:
        if token in "{<[" and key is not None:
            depth, key = depth + 1, None
            if depth == 1:
                start, fields = line, {}
        elif token in "}>]" and depth and (key is None or depth > 1):
            depth, key = depth - 1, None
            if depth == 0:
                yield start, fields
        elif key is None and (
            token == "item" or (depth == 1 and token.isidentifier()) or depth > 1
        ):
            key = token
        elif key is not None and depth:
            if (
                depth == 1
                and key in ("name", "display_name")
                and not (len(token) > 1 and token[0] in "\"'")
            ):
                raise _MalformedError(
                    f"the {key} {quoted(token)} needs straight quotes around it", line
                )
            fields |= {key: token} if depth == 1 else {}
            key = None
        else:
            raise _MalformedError(
                f"{quoted(token)} is out of place; expected item {{ id name }}", line
            )
    if depth or key:
        raise _MalformedError("the last item is not closed", start or None)


def _unquote(token: str) -> str:
    """Protobuf writes text that is not ASCII as octal escapes of its UTF-8."""
    inner = token[1:-1]
    if not re.search(r"\\[0-3][0-7]{2}|\\x[0-9a-fA-F]{2}", inner):
        return re.sub(r"\\(.)", r"\1", inner)
    escapes = re.compile(rb"\\([0-3][0-7]{2}|x[0-9a-fA-F]{2}|.)")

    def byte(match: re.Match[bytes]) -> bytes:
        escaped = match[1]
        return (
            codecs.decode(match[0], "unicode_escape").encode("latin-1") if escaped[1:] else escaped
        )

    return escapes.sub(byte, inner.encode()).decode(errors="replace")
