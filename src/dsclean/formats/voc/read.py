"""Reads XML files into records.

Coordinates are kept as written. Some sets count from 1 to the width, and others from 0 to the
width - 1. Both fit within 0 to the width, and a file does not show which one it uses.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean import limits
from dsclean.formats.shared.quirks import Quirks
from dsclean.formats.shared.text_files import read_or_fault
from dsclean.formats.voc.edits import RenameXml, SetFilename
from dsclean.formats.voc.fast_path import split_off_objects
from dsclean.formats.voc.head import Field, Head, head_of, read_head
from dsclean.formats.voc.objects import read_objects
from dsclean.formats.voc.optional_fields import (
    are_usable,
    file_faults,
    has_own_fields,
    needs_full_reading,
)
from dsclean.formats.voc.xml import parse
from dsclean.model.boxes import BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits
from dsclean.storage import Store, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted, short

STYLE = BoxStyle()
# Roboflow adds 1 to every coordinate, so a box at the edge ends at the size + 1.
_ROBOFLOW_STYLE = STYLE._replace(slack=1.0)
_ROBOFLOW_NAME = pattern(r"\.rf\.[0-9A-Za-z]{16}")

# An XML file, the images that its list line or its stem suggests, and its splits.
Pair = tuple[str, Sequence[str], tuple[str, ...]]


class Absent(NamedTuple):
    """A listed record with no XML file."""

    xml: str
    image: str | None
    splits: Splits
    fault: Fault | None
    files: tuple[str, ...] = ()  # its XML file, if that has a wrong name


class Batch(NamedTuple):
    pairs: Sequence[Pair]
    image_folders: Sequence[str]
    labels: LabelList | None
    absent: Sequence[Absent] = ()
    deleted: Sequence[str] = ()  # images that a commit removes


def read(store: Store, work: Batch, settings: Settings) -> Iterator[Record]:
    quirks, quickly = Quirks(settings), not has_own_fields(settings)
    top_folder = paths.name(store.real(""))
    for xml, images, splits in work.pairs:
        record = Record(xml, xml, STYLE, splits=splits, labels=work.labels, files=(xml,))
        data = read_or_fault(store, xml, limits.RECORD_FILE_BYTES)
        root = head = None
        if isinstance(data, Fault):
            record.faults.append(data)
        elif not (quickly and (head := _read_quickly(data, record, quirks))):
            root = parse(data, xml, settings, record.faults)
        if root is not None and root.tag != "annotation":
            if not images:
                continue  # another kind of XML file among the annotations
            message = f"the root is <{short(root.tag)}>, where VOC has <annotation>"
            record.faults.append(Fault(message, Cause.XML_ROOT_WRONG, root.sourceline))
        elif root is not None:
            head = head_of(root)
        if not head or isinstance(data, Fault):
            record.complete, record.image = False, images[0] if images else None
        else:
            if _is_by_roboflow(xml, head):
                record.style = _ROBOFLOW_STYLE
            record.size = head.size
            _pair(store, record, images, work, head.fields.get("filename"))
            record.faults += file_faults(record, head.fields, data, top_folder, quirks)
            if not xml.endswith(".xml"):
                record.faults += _extension_faults(store, xml)
            if root is not None:
                read_objects(root, record, quirks)
        yield record
    for xml, image, splits, fault, files in work.absent:
        record = Record(xml, xml, STYLE, image=image, splits=splits, files=files, complete=False)
        if fault:
            record.faults.append(fault)
        yield record


def _extension_faults(store: Store, xml: str) -> Iterator[Fault]:
    new = xml[:-4] + ".xml"
    if store.kind(new) is None:  # otherwise loaders open that file
        yield Fault(
            f"the name ends in {xml[-4:]}, but this trainer adds .xml to each id",
            Cause.LAYOUT_NOT_READ,
            edit=RenameXml(new, old=xml, new=new),
            does=f"renames it to {paths.name(new)}",
            variant="xml-extension",
        )


def _is_by_roboflow(xml: str, head: Head) -> bool:
    """Detect the exporter by the names that it gives to files, or by its name in <source>."""
    if "roboflow" in (head.database or "").lower():
        return True
    filename = head.fields.get("filename")
    names = f"{xml.rpartition('/')[2]} {filename and filename.text}"
    return ".rf." in names and bool(_ROBOFLOW_NAME.search(names))


def _read_quickly(data: bytes, record: Record, quirks: Quirks) -> Head | None:
    """Give the record its boxes and return the rest, unless the file must be parsed in full."""
    if not (split := split_off_objects(data, quirks.settings.encoding)):
        return None
    odd = [texts for texts in split.optional_fields if not are_usable(*texts)]
    if odd and needs_full_reading(odd, quirks):
        return None
    if head := read_head(split.without_objects, quirks.settings):
        record.boxes, record.only_integers = split.boxes, split.only_integers
    return head


def _pair(
    store: Store,
    record: Record,
    images: Sequence[str],
    work: Batch,
    filename: Field | None,
) -> None:
    written = (filename.text or "").strip() if filename is not None else ""
    if images and written == paths.name(images[0]) and "\\" not in written:
        record.image = images[0]  # nearly every record
        return
    named = paths.name(written.replace("\\", "/"))
    if filename is None or not images:
        record.image = images[0] if images else _image_by_name(store, record.path, named, work)
        return
    record.image = next((image for image in images if paths.name(image) == named), images[0])
    actual = paths.name(record.image)
    if named and named != actual and named != paths.stem(actual):
        record.faults.append(
            Fault(
                f"<filename> says {quoted(written)}, but the image is {actual}",
                Cause.FILENAME_MISMATCH,
                filename.sourceline,
                edit=SetFilename(actual, old=written, new=actual) if actual.isprintable() else None,
                does="corrects it",
                values={"written": (written,)},
            )
        )


def _image_by_name(store: Store, xml: str, named: str, work: Batch) -> str:
    """Return the image that <filename> names, or else the path where the image should be."""
    stem, folders = paths.stem(named) if paths.is_image(named) else named, work.image_folders
    # A stale <filename> often names another record's image, which would hide that ours is gone.
    if named and store.kind(paths.join(paths.parent(xml), f"{stem}.xml")) is None:
        names = [named] if paths.is_image(named) else [named + s for s in paths.IMAGE_TYPES]
        for path in (paths.join(folder, name) for folder in folders for name in names):
            if store.kind(path) == "file" or path in work.deleted:
                return path
    folder = folders[0] if folders else paths.parent(xml)
    if not folders and paths.name(folder).lower() == "annotations":
        folder = paths.join(paths.parent(folder), "JPEGImages")
    suffix = named[len(stem) :] or ".jpg"
    return paths.join(folder, paths.stem(xml) + suffix)
