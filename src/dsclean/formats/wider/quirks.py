"""What only the loaders of one dialect mind: the choice of dialect, places, and small spaces."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.wider.chunks import Chunk, Index
from dsclean.formats.wider.grammar import name_in, starts_entry
from dsclean.model.causes import Cause
from dsclean.model.edits import Respell
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import is_training, splits_of
from dsclean.storage import Store
from dsclean.text.encodings import count_line_ends
from dsclean.text.patterns import pattern

_VALUE = r"[-+.\de]++"
_NO_LANDMARKS = " -1" * 16  # five landmarks of three values, and the score
_ABSOLUTE = "absolute-path"


class _Quirk(NamedTuple):
    has: str  # completes "the file has …"
    does: str  # empty if there is no repair
    # Returns a position in the first such line. The text starts with a line feed.
    search: Callable[[str], int | None]
    cause: Cause = Cause.ROW_SYNTAX


def _finder(regex: str) -> Callable[[str], int | None]:
    compiled = pattern(regex)

    def search(text: str) -> int | None:
        match = compiled.search(text)
        return match.end() if match else None

    return search


def _rows_of(width: int) -> Callable[[str], int | None]:
    return _finder(rf"\n[ \t]*+(?:{_VALUE}[ \t]++){{{width - 1}}}{_VALUE}[ \t\r]*+(?=\n|\Z)")


_INDENT = _Quirk(
    "lines that start with a space",
    "removes the spaces",
    _finder(r"\n (?=[^\r\n]{6})"),  # loaders skip short lines, such as a count
)
_QUIRKS = {
    "official": {
        "official-indent": _INDENT,
        "official-space-after-path": _Quirk(
            "paths that end in a space",
            "removes the spaces",
            _finder(r"\.[A-Za-z]{3,4}\t*+ [ \t]*+(?![^\r\n])"),
        ),
    },
    "headed": {
        "headed-indent": _INDENT,
        "headed-gap": _Quirk(
            'headers that do not have one space after "#"',
            "writes one space",
            _finder(r"\n#(?! \S)(?=[ \t]*+\S)"),
        ),
        "headed-blank-end": _Quirk(
            "a blank line at its start or end",
            "removes blank lines",
            _finder(r"\A\n[ \t]*+(?=\r?\n)|\n(?:[ \t\r]*+(?=\n\s*+\Z)|[ \t]++\Z)"),
        ),
        "landmarks": _Quirk(
            "rows with no landmarks",
            "adds -1, which means absent",
            _rows_of(4),
            Cause.FIELD_ABSENT,
        ),
        "landmarks-after-five": _Quirk(
            "rows of five values, with no landmarks; write the 20 values of RetinaFace's rows",
            "",
            _rows_of(5),
            Cause.FIELD_ABSENT,
        ),
    },
}


class RowQuirks:
    """Finds the first line with each quirk, in the chunks of one file."""

    def __init__(self, index: Index) -> None:
        self._index, self._quirks = index, _QUIRKS.get(index.reader, {})
        self._lines: dict[str, int] = {}

    def see(self, chunk: Chunk) -> None:
        text = "\n" + chunk.text
        for variant, quirk in self._quirks.items():
            if variant not in self._lines and (at := quirk.search(text)) is not None:
                self._lines[variant] = chunk.line - 1 + count_line_ends(text[:at])

    def faults(self) -> Iterator[Fault]:
        for variant, line in self._lines.items():
            has, does, _, cause = self._quirks[variant]
            edit = Respell(cause, variant, old=has) if does else None
            path = self._index.path
            yield Fault(f"the file has {has}", cause, line, path, None, edit, does, variant=variant)


def without_quirk(line: str, variant: str, index: Index) -> str:
    written, end = line.strip(), line[len(line.rstrip("\r\n")) :]
    if not written:
        return "" if variant.endswith(("-indent", "-blank-end")) else line
    if variant.endswith("-indent"):
        return line.lstrip()
    if not starts_entry(written, index.dialect):
        is_short = variant == "landmarks" and len(written.split()) == 4
        return line.rstrip() + _NO_LANDMARKS + end if is_short else line
    name = name_in(written, index.dialect)
    if variant.endswith(_ABSOLUTE) and name.replace("\\", "/").startswith(index.prefix):
        return line.replace(name, name[len(index.prefix) :], 1)
    if variant == "headed-gap" and written.startswith("#"):
        return f"# {name}{end}"
    return line.rstrip() + end if variant == "official-space-after-path" else line


def layout_faults(store: Store, indexes: Sequence[Index], settings: Settings) -> Iterator[Fault]:
    """A dataset may hold several dialects, and then each loader is given the file that it reads."""
    checked = [index for index in indexes if is_checked(splits_of(index.path), settings)]
    annotated = [index for index in checked if index.dialect.kind != "list"]
    training = [index for index in annotated if any(map(is_training, splits_of(index.path)))]
    kinds = {index.dialect.kind for index in training or annotated}
    what = "training" if training else "annotation"
    for variant, own, words in (
        ("no-official", {"counted", "uncounted"}, "the official dialect: a path, a count and rows"),
        ("no-headed", {"headed"}, 'RetinaFace\'s dialect: "# path", and rows with landmarks'),
    ):
        if kinds and kinds.isdisjoint(own):
            message = f"no {what} file is in {words}; get or write one in that dialect"
            yield Fault(
                message,
                Cause.DIALECT_NOT_READ,
                path=(training or annotated)[0].path,
                variant=variant,
            )
    headed = [index for index in annotated if index.reader == "headed"]
    if headed and settings.image_root is None and not any(map(_is_usual_label_file, headed)):
        message = "the file is not a label.txt with its images in images/ beside it; move them"
        yield Fault(message, Cause.LAYOUT_NOT_READ, path=headed[0].path, variant="label-file")
    for index in annotated:
        if _has_foreign_paths(store, index):
            variant = f"{index.reader}-{_ABSOLUTE}"
            yield Fault(
                f"the image names start with {index.prefix}, which does not lead to the images",
                Cause.ROW_SYNTAX,
                path=index.path,
                edit=Respell(Cause.ROW_SYNTAX, variant, old=index.prefix, new=""),
                does="makes them relative",
                variant=variant,
            )


def _is_usual_label_file(index: Index) -> bool:
    return index.path.replace("label.txt", "images") == index.images


def _has_foreign_paths(store: Store, index: Index) -> bool:
    if index.reader == "headed":
        return len(index.prefix) > 1  # its loaders put the folder before any name
    here = store.real(index.images).replace("\\", "/").rstrip("/") + "/"
    return index.reader == "official" and index.prefix not in ("", here)
