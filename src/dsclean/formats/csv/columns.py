"""Works out from a table's first rows whether it holds boxes, and in which columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

from dsclean.formats.shared.cells import SEPARATORS, cell_number, cells_of
from dsclean.storage import paths

CORNERS = ("xmin", "ymin", "xmax", "ymax")
SIZE = ("width", "height")
NEEDED = ("filename", "class", *CORNERS)
_TENSORFLOW = ("filename", *SIZE, "class", *CORNERS)
_RETINANET = ("filename", *CORNERS, "class")
# Other names of each column, the best first, without capitals, spaces or punctuation.
_SPELLINGS = {
    "filename": "imagepath imgpath filepath path imagename imgname imagefilename imagefile "
    "imagenames file image img frame imageid name",
    "class": "classname label labelname classlabel category categoryname classes labels "
    "objectclass object celltype name type classid",
    "xmin": "x1 minx left xtl bboxxmin",
    "ymin": "y1 miny top ytl bboxymin",
    "xmax": "x2 maxx right xbr bboxxmax",
    "ymax": "y2 maxy bottom ybr bboxymax",
    "width": "imagewidth imgwidth imagew imgw",
    "height": "imageheight imgheight imageh imgh",
    "split": "subset set",
    "score": "scores confidence conf prob probability detectionscore detectionscores",
}
_MOST_TITLE_ROWS = 12


class Layout(NamedTuple):
    separator: str
    columns: dict[str, int]  # the position of each, by TensorFlow's name for it
    header: int = 0  # its line, or 0 if there is none

    def plain_row(self, width: int) -> re.Pattern[str]:
        """Match a sound row with no quotes and only whole numbers, which is far quicker to read.

        `width` is the number of cells in the header, or 0. The groups are named after the columns.
        """
        text, names = f'[^{self.separator}"\r\n]', {at: n for n, at in self.columns.items()}
        forms = {"filename": rf"(?!\s){text}+{paths.IMAGE_ENDING}", "class": rf"(?!\s){text}++"}
        forms |= dict.fromkeys((*CORNERS, *SIZE), "[0-9]++")
        cells = (
            f"(?P<{names[at]}>{forms.get(names[at], text + '*+')})" if at in names else f"{text}*+"
            for at in range(width or len(names))
        )
        return re.compile(re.escape(self.separator).join(cells) + r"[\r\n]*+")

    def values(self, row: str) -> dict[str, str]:
        """Return the row's value in each column that it reaches. Only a class keeps its spaces."""
        cells = cells_of(row, self.separator)
        return {
            name: cells[at] if name == "class" else cells[at].strip()
            for name, at in self.columns.items()
            if at < len(cells)
        }


def named_columns(cells: Sequence[str]) -> dict[str, int]:
    """Return the columns that a header names."""
    plain = [re.sub(r"\(.*\)|[\W_]", "", cell[:80].lower()) for cell in cells]
    found: dict[str, int] = {}
    for name, others in _SPELLINGS.items():
        places = (plain.index(word) for word in (name, *others.split()) if word in plain)
        if (at := next((at for at in places if at not in found.values()), None)) is not None:
            found[name] = at
    if not found.keys() >= set(SIZE):
        found = {name: at for name, at in found.items() if name not in SIZE}
    return found


def headers(lines: Sequence[str]) -> Iterator[Layout]:
    """Yield the first rows that name some corners of a box."""
    for number, line in enumerate(lines[:_MOST_TITLE_ROWS], 1):
        for separator in filter(line.__contains__, SEPARATORS):
            columns = named_columns(cells_of(line, separator))
            if len(columns.keys() & CORNERS) >= 2:
                yield Layout(separator, columns, number)


def layout_of(lines: Sequence[str]) -> Layout | None:
    """Return None for any other table, such as predictions or boxes in fractions of the image."""
    if layout := next(headers(lines), None):
        columns = layout.columns.keys()
        if "score" in columns or not columns >= set(NEEDED):
            return None
        rows = lines[layout.header :]
        names = {cell.strip().lower() for cell in cells_of(lines[layout.header - 1], layout[0])}
        if names >= set(_TENSORFLOW):
            return layout
        return _with_image_size(layout, rows) if _holds_boxes(layout, rows) else None
    for separator in SEPARATORS:
        for order in (_RETINANET, _TENSORFLOW):
            layout = Layout(separator, {name: at for at, name in enumerate(order)})
            if _holds_boxes(layout, lines) and not _has_scores(layout, lines):
                return layout
    return None


def _corners(row: dict[str, str]) -> list[float]:
    """Either meaning of 1,234 will do here."""
    return [cell_number(row.get(name, ""), ",") for name in CORNERS]


def _holds_boxes(layout: Layout, lines: Sequence[str]) -> bool:
    """Whether most rows name an image, and have either a box in pixels or empty cells."""
    rows = [layout.values(line) for line in lines if line.strip(f'{layout.separator}" \r\n')]
    named = [r for r in rows if len(r) == len(layout.columns) and paths.is_image(r["filename"])]
    boxes = [_corners(row) for row in named if any(row[name] for name in CORNERS)]
    # A header is evidence enough to read boxes that are inverted or empty.
    sound = [
        box
        for box in boxes
        if isfinite(sum(box)) and (layout.header or (box[0] < box[2] and box[1] < box[3]))
    ]
    in_pixels = not boxes or any(max(box) > 1 for box in sound)
    return 2 * len(named) >= len(rows) > 0 and 2 * len(sound) >= len(boxes) and in_pixels


def _has_scores(layout: Layout, lines: Sequence[str]) -> bool:
    """Whether most rows have a fraction outside their box, or a number before their class."""
    corners, at_class = {layout.columns[name] for name in CORNERS}, layout.columns["class"]

    def is_scored(cells: list[str]) -> bool:
        others = (cell_number(cell) for at, cell in enumerate(cells) if at not in corners)
        first, second, *_ = *cells[at_class:], "", ""
        return any(v % 1 > 0 for v in others) or (cell_number(first) == 1 and second[:1].isalpha())

    rows = [cells_of(line, layout.separator) for line in lines if line.strip()]
    return 2 * sum(map(is_scored, rows)) >= len(rows)


def _with_image_size(layout: Layout, lines: Sequence[str]) -> Layout:
    """Leave out `width` and `height` if they are those of the box, and not of the image."""
    rows = [layout.values(line) for line in lines]
    widths = [(cell_number(row.get("width", "")), _corners(row)) for row in rows]
    if 2 * sum(abs(box[2] - box[0] - width) <= 1 for width, box in widths) <= len(rows):
        return layout
    return layout._replace(columns={n: at for n, at in layout.columns.items() if n not in SIZE})
