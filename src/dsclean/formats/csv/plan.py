"""Finds the tables to read, their label lists, and the entries that several tables share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial

from dsclean.formats.csv.columns import NEEDED, SIZE
from dsclean.formats.csv.edits import EDITS
from dsclean.formats.csv.locate import tables_of_image
from dsclean.formats.csv.read import Entry, Source, read
from dsclean.formats.csv.recognise import all_tables, is_table
from dsclean.formats.csv.spelling import table_faults
from dsclean.formats.csv.table import Table, open_table
from dsclean.formats.csv.write import Repeats, write
from dsclean.formats.interface import Plan, Unit, batches, unit_size
from dsclean.formats.shared.file_faults import is_checked
from dsclean.formats.shared.find_root import files_without_aliases
from dsclean.formats.shared.label_choice import Choice, Classes, choose_label_list
from dsclean.formats.shared.label_maps import class_tables_in, read_label_list
from dsclean.model.labels import LabelList
from dsclean.model.records import Key
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths

_SAMPLED_IMAGES = 200


def plan(tree: Tree, settings: Settings, focus: frozenset[str] | None) -> Plan:
    opened = {path: open_table(tree, path, settings) for path in _files(tree, focus)}
    tables = [table for table, _ in opened.values() if table]
    faults = [fault for _, own in opened.values() for fault in own]
    faults += [fault for table in tables for fault in table_faults(tree, table)]
    repeats = _repeats(tables)
    choices = {table.path: _label_list(tree, table, settings) for table in tables}
    lists: dict[str | None, LabelList | None] = {None: None}
    for path in dict.fromkeys(choice.path for choice in choices.values() if choice.path):
        lists[path], own = read_label_list(tree.store, path, settings)
        faults += own
    records = sum(len(table.entries) for table in tables) - len(repeats)

    def units() -> Iterator[Unit[tuple[Source, list[Entry]]]]:
        for table in tables:
            labels = lists[choices[table.path].path]
            source = Source(table.path, table.layout, table.width, table.marks, labels)
            for batch in batches(_entries(table, repeats), unit_size(records, settings)):
                yield Unit(read, (source, batch))

    # A file that could not be read may list any image.
    is_complete = focus is None and all(table and table.entries for table, _ in opened.values())
    images = (path for table in tables for path in table.images.paths.values())
    return Plan(
        units=units,
        write=partial(write, tree, settings, tables, repeats),
        edits=EDITS,
        records=records,
        faults=[fault for fault in faults if is_checked(splits_of(fault.path or ""), settings)],
        image_folders=sorted(set(map(paths.parent, images))) if is_complete else (),
        skipped=list(dict.fromkeys(c.notice for c in choices.values() if c.notice)),
    )


def _files(tree: Tree, focus: frozenset[str] | None) -> list[str]:
    if focus is None:
        return files_without_aliases(tree, all_tables(tree))
    found = {path for path in focus if is_table(tree, path)}
    for image in {paths.parent(path): path for path in focus if paths.is_image(path)}.values():
        found.update(tables_of_image(tree, image))
    return sorted(found)


def _entries(table: Table, repeats: Repeats) -> Iterator[Entry]:
    for name, lines in table.entries.items():
        if (table.path, lines[0]) not in repeats:
            written = name if isinstance(name, str) else ""
            rows = [(line, table.row(line)) for line in lines]
            yield Entry(written, table.images.paths.get(written), rows)


def _repeats(tables: list[Table]) -> Repeats:
    """Find the entries that only repeat one in another table: the same image, with the same rows.

    A table of the whole set repeats those of its splits, and a copy of a table repeats it all.
    """
    firsts: dict[str, list[tuple[Table, list[int]]]] = {}
    repeats: dict[Key, Key] = {}
    for table in sorted(tables, key=lambda table: not splits_of(table.path)) if tables[1:] else ():
        for name, image in table.images.paths.items():
            lines, others = table.entries[name], firsts.setdefault(image, [])
            for other, theirs in others:
                is_part = other is not table and splits_of(table.path) in (
                    (),
                    splits_of(other.path),
                )
                if is_part and _content(table, lines) == _content(other, theirs):
                    repeats[table.path, lines[0]] = other.path, theirs[0]
                    break
            else:
                others.append((table, lines))
    return repeats


def _content(table: Table, lines: list[int]) -> list[list[str | None]]:
    rows = (table.layout.values(table.row(line)) for line in lines)
    return [[row.get(name) for name in (*NEEDED[1:], *SIZE, "split")] for row in rows]


def _label_list(tree: Tree, table: Table, settings: Settings) -> Choice:
    def sample() -> Classes:
        entries = next(batches(table.entries.values(), _SAMPLED_IMAGES), [])
        rows = (table.layout.values(table.row(line)) for lines in entries for line in lines)
        return Counter((row["class"], None) for row in rows if row.get("class"))

    folders = paths.ancestors(table.path)[:2]
    if named := settings.labels or next(class_tables_in(tree, folders), None):
        return Choice(named)
    return choose_label_list(tree, folders, settings, sample)
