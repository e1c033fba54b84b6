"""Columns and values that are valid in gt.txt, but that some loaders lack or refuse."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.formats.mot.edits import AddColumns, SortByTrack
from dsclean.formats.mot.rows import CLASS, FLAG, TRACK, is_flagged
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.rows import fields_of, to_number, with_fields
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit
from dsclean.model.faults import Fault
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, short

USUAL_WIDTH, MOT15_WIDTH = 9, 10
_LAST_CLASS = 13  # of the MOT benchmarks
_LAST_TRACK = 1e9  # a table with a place for each number up to this takes 8 GB

# Nine values, with a positive track, and class 1 or else flag 0 with a class of the benchmarks.
_USUAL_ROWS = pattern(
    r"(?:\d++,[1-9]\d{0,7}+(?:,[-.\d]++){4},(?:1,1|0,1[0-3]|0,[1-9]),[-.\d]++(?:\r?\n|\Z))++"
)

Rows = dict[int, list[str]]  # the values of each line


class Neighbours(NamedTuple):
    """What the other sequences of the dataset say about a file that has no classes."""

    have_classes: bool = False  # so the benchmark is not MOT15
    have_one_class: bool = False  # it is proven that no object has a class other than 1


def readable_rows(lines: Sequence[str], width: int) -> Rows:
    numbered = enumerate(map(fields_of, lines), 1)
    return {line: values for line, values in numbered if len(values) == width >= FLAG}


def telling_rows(lines: Sequence[str], width: int) -> Rows:
    """Like `readable_rows`, but leave out rows in which the checks here can find nothing."""
    if not _USUAL_ROWS.fullmatch("".join(lines)):
        return readable_rows(lines, width)
    # Only the number of rows and their order can still be wrong.
    wanted, seen, last = {1, min(2, len(lines))}, set(), ""
    for line, text in enumerate(lines, 1):
        if (track := text.split(",", 2)[TRACK]) != last:
            wanted.add(line)
            if track in seen:
                break
            seen.add(last := track)
    return {line: fields_of(lines[line - 1]) for line in sorted(wanted)}


def lacks_classes(rows: Rows) -> bool:
    """MOT15 has x, y, z in place of the class, and other files have -1 or nothing."""
    return all(
        len(values) <= CLASS or len(values) == MOT15_WIDTH or to_number(values[CLASS]) == -1
        for values in rows.values()
    )


def classes_in_use(rows: Rows) -> set[float]:
    if lacks_classes(rows):
        return set()
    pairs = {(values[FLAG], values[CLASS]) for values in rows.values()}
    return {to_number(kind) for flag, kind in pairs if to_number(flag) != 0}


def column_faults(rows: Rows, path: str, neighbours: Neighbours) -> Iterator[Fault]:
    """Yield the faults of the file as a whole."""
    if not rows:
        return
    line, first = next(iter(rows.items()))
    width = len(first)
    if lacks_classes(rows) and (fault := _class_fault(rows, width, neighbours)):
        fault.line, fault.path = line, path
        yield fault
    if width < USUAL_WIDTH:
        message = f"the rows have {width} values, and so no visibility"
        fault = Fault(message, Cause.FIELD_ABSENT, line, path, variant="visibility")
        if width > CLASS or _is_class_certain(rows, neighbours):
            fault.edit = AddColumns(USUAL_WIDTH, old=f"{width} values", new="visibility -1")
            fault.does = "adds -1, which means unknown"
        yield fault
    elif width > MOT15_WIDTH:
        message = f"the rows have {width} values, where the benchmarks have 9 or 10"
        yield Fault(message, Cause.ROW_SYNTAX, line, path, variant="extra-columns")
    if len(rows) == 1:
        yield Fault("the file has only one row", Cause.ROW_SYNTAX, line, path, variant="one-row")
    if width != MOT15_WIDTH and (fault := _order_fault(rows, path)):
        yield fault


def _class_fault(rows: Rows, width: int, neighbours: Neighbours) -> Fault | None:
    fault = Fault("the rows have no class", Cause.FIELD_ABSENT, variant="class")
    if width == MOT15_WIDTH:
        kinds = {values[CLASS] for values in rows.values()}
        if not neighbours.have_classes or all(to_number(kind) == 1 for kind in kinds):
            return None
        fault.message = "the rows end in x, y, z as in MOT15, but other sequences have classes"
        fault.variant = "class-beside-mot17"
    elif width > CLASS:
        fault.message, fault.variant = "the class of every row is -1", "class-is-minus-one"
    if _is_class_certain(rows, neighbours):
        fault.edit = AddColumns(CLASS + 1, old="no class", new="class 1")
        fault.does = "writes class 1, as the dataset has no other class"
    return fault


def _is_class_certain(rows: Rows, neighbours: Neighbours) -> bool:
    """A row with flag 0 could be of any class, and a seventh value other than 1 may be a class."""
    ends = {tuple(values[FLAG : CLASS + 1]) for values in rows.values()}
    return neighbours.have_one_class and all(
        tuple(map(to_number, end)) in ((), (1,), (1, -1)) for end in ends
    )


def _order_fault(rows: Rows, path: str) -> Fault | None:
    seen, last = set(), None
    for line, values in rows.items():
        if values[TRACK] != last:
            if (last := values[TRACK]) in seen and to_number(last) >= 0:
                return Fault(
                    f"the rows are not grouped by track: track {short(last)} comes again here",
                    Cause.TRACKS_NOT_GROUPED,
                    line,
                    path,
                    edit=SortByTrack(),
                    does="sorts the rows by track",
                )
            seen.add(last)
    return None


def refused_values(rows: Rows, has_classes: bool) -> Iterator[Fault]:
    """Yield a fault, with its line, for each value that some loaders stop on or misread."""
    tracks: _Tracks | None = None  # most files never need it
    usual: set[tuple[str, ...]] = set()  # these repeat a lot, so each is checked only once
    for line, values in rows.items():
        if (written := (values[TRACK], *values[FLAG : CLASS + 1])) in usual:
            continue
        track = to_number(values[TRACK])
        flag = to_number(values[FLAG]) if len(values) > FLAG else 1
        kind = to_number(values[CLASS]) if has_classes else 1
        if 0 < track < _LAST_TRACK and (
            flag == kind == 1 or (not flag and 1 <= kind <= _LAST_CLASS)
        ):
            usual.add(written)
            continue
        if not 1 <= kind < _LAST_CLASS + 1:
            why = f"has the class {short(values[CLASS])}, where the benchmarks have 1 to 13"
            yield _refused(line, values, "class" if flag else "flagged-class", why)
        elif flag and int(kind) != 1:
            yield _refused(line, values, "other-class", "is in use, but its class is not 1")
        if 0 < abs(flag) < 1:
            yield _refused(line, values, "flag", "has a flag that becomes 0 as a whole number")
        if flag and track >= _LAST_TRACK:
            yield _refused(line, values, "track", "has a very large track number")
        elif track < 0 or (track == 0 and not flag):  # `track-twice` reports the others
            tracks = tracks or _Tracks(rows)
            if tracks.is_shared(line, values):
                yield _refused(line, values, "track", "shares its track with a row of its frame")
            elif flag:
                variant = "negative-track" if tracks.has_a_place(values) else "track"
                yield _refused(line, values, variant, "has a negative track")


class _Tracks:
    """The tracks of each frame. Used as an index, a negative one counts from the highest."""

    def __init__(self, rows: Rows) -> None:
        self._first_lines: dict[tuple[float, float], int] = {}
        self._in_use: set[tuple[float, float]] = set()
        for line, values in rows.items():
            place = self._place(values)
            if not is_flagged(values):
                if place not in self._in_use:
                    self._first_lines[place] = line
                self._in_use.add(place)
            self._first_lines.setdefault(place, line)
        self._highest = max((t for _, t in self._in_use if t < _LAST_TRACK), default=0)

    @staticmethod
    def _place(values: list[str]) -> tuple[float, float]:
        return to_number(values[0]), to_number(values[TRACK])

    def is_shared(self, line: int, values: list[str]) -> bool:
        """Whether another row has the better right to this track: it is in use, or comes first."""
        return self._first_lines.get(self._place(values), line) != line

    def has_a_place(self, values: list[str]) -> bool:
        frame, track = self._place(values)
        index = self._highest + 1 + track
        return index >= 0 and (frame, index) not in self._in_use


def _refused(line: int, values: list[str], variant: str, why: str) -> Fault:
    message = f"{quoted(','.join(values))} {why}"
    return Fault(message, Cause.FIELD_VALUE_REFUSED, line, variant=variant)


def may_be_refused(lines: Sequence[str], width: int) -> bool:
    """Test some of a file's frames alone, to see if the whole file has to be read for them."""
    has_classes = width > CLASS and width != MOT15_WIDTH
    return any(refused_values(telling_rows(lines, width), has_classes))


def summed_up(faults: Sequence[Fault], path: str) -> Fault:
    """Return one fault for all rows that have the same variant."""
    first = faults[0]
    more = f", like {count(len(faults) - 1, 'more row')}" if faults[1:] else ""
    return Fault(first.message + more, first.cause, first.line, path, variant=first.variant)


def add_columns(editor: LineEditor, edit: AddColumns) -> None:
    for number, line in enumerate(editor.lines, 1):
        values = fields_of(line)
        if len(values) < FLAG:
            continue
        if edit.width == CLASS + 1 and len(values) > CLASS and to_number(values[CLASS]) == -1:
            line = with_fields(line, {CLASS: "1"})
        if added := ("1", "1", "-1")[len(values) - FLAG : edit.width - FLAG]:
            separator = next((own for own in ";,\t" if own in line.strip()), " ")
            line = with_fields(line, {len(values) - 1: separator.join((values[-1], *added))})
        editor.set(number, line, edit)


def sort_by_track(editor: LineEditor, edit: Edit) -> None:
    """The rows of a track keep their order, and each line keeps its line end."""
    places = [n for n, line in enumerate(editor.lines, 1) if len(fields_of(line)) > TRACK]
    rows = [editor[n].rstrip("\r\n") for n in places]
    ordered = sorted(rows, key=lambda row: to_number(fields_of(row)[TRACK]))
    for place, old, new in zip(places, rows, ordered, strict=True):
        editor.set(place, new + editor[place][len(old) :], edit)
