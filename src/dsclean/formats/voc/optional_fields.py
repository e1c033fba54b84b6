"""What Pascal VOC leaves open, but some loaders need: optional fields, and plain spellings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from dsclean.formats.shared.quirks import Quirks
from dsclean.formats.voc.edits import DropDeclaredEncoding, SetField, SetFilename, SetRootField
from dsclean.formats.voc.head import Field
from dsclean.formats.voc.xml import DECLARED_ENCODING, decode_xml
from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import RenameImage, SetSize
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.storage import paths
from dsclean.text.integers import int_accepts
from dsclean.text.wording import dimensions, quoted, short

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

OBJECT_FIELDS = ("pose", "truncated", "difficult")
OptionalFields = tuple[str | None, ...]  # their texts, in that order
_MEANS = {"": "0", "unspecified": "0", "false": "0", "no": "0", "true": "1", "yes": "1"}
_MEANS |= {"0.0": "0", "1.0": "1"}


def required_fields(settings: Settings) -> tuple[str, ...]:
    """Return the fields that the rule field-missing asks of each object."""
    if not settings.turns_on("field-missing"):
        return ()
    return tuple(settings.rules["field-missing"].options.get("fields", ("difficult",)))


def has_own_fields(settings: Settings) -> bool:
    """Whether the settings require a field that the quick tests do not look at."""
    return not set(required_fields(settings)) <= set(OBJECT_FIELDS)


def are_usable(pose: str | None, truncated: str | None, difficult: str | None) -> bool:
    """A quick test, which nearly every object of a set passes if any does."""
    return bool(pose) and truncated in ("0", "1") and difficult in ("0", "1")


def needs_full_reading(odd: Iterable[OptionalFields], quirks: Quirks) -> bool:
    """Whether objects with these optional fields have a fault that is to be reported."""
    required = required_fields(quirks.settings)
    for texts in odd:
        for name, cause in _unusable_fields(texts):
            if name in required or quirks.may_want(cause, name):
                return True
    return False


@lru_cache(maxsize=64)  # most files of a set lack the same fields
def _unusable_fields(texts: OptionalFields) -> list[tuple[str, Cause]]:
    named = zip(OBJECT_FIELDS, texts, strict=True)
    return [(name, cause) for name, text in named if (cause := _why_unusable(name, text))]


def _why_unusable(name: str, text: str | None) -> Cause | None:
    """`text` is None if the object has no such field."""
    if text is None or (name == "pose" and not text.strip()):
        return Cause.FIELD_ABSENT
    return None if name == "pose" or int_accepts(text) else Cause.FIELD_VALUE_REFUSED


def object_faults(element: Element, box: Box, quirks: Quirks) -> Iterator[Fault]:
    required = required_fields(quirks.settings)
    for name in dict.fromkeys((*required, *OBJECT_FIELDS)):
        old = next(((child.text or "").strip() for child in element if child.tag == name), None)
        cause = _why_unusable(name, old)
        if cause and (name in required or quirks.wants(cause, name)):
            cause = Cause.FIELD_MISSING if name in required else cause
            yield _object_fault(cause, name, old, box, element.sourceline)


def _object_fault(cause: Cause, name: str, old: str | None, box: Box, line: int | None) -> Fault:
    message = f"{short(box.label.strip())} has no <{name}>, which this trainer needs"
    fault = Fault(message, cause, line, box=box, variant=name)
    if old:
        fault.message = f"<{name}> is {short(old)}, where this trainer needs a number"
        fault.values["written"] = (old,)
    new = "Unspecified" if name == "pose" else _MEANS.get((old or "").lower())
    if new and name.isidentifier():
        fault.edit = SetField(box.at, name, new, old=old, new=f"<{name}>{new}</{name}>")
        fault.does = f"writes {new}"
    return fault


def file_faults(
    record: Record, fields: Mapping[str, Field], data: bytes, top_folder: str, quirks: Quirks
) -> Iterator[Fault]:
    """`fields` are the children of <annotation>, by tag. `top_folder` is the dataset's name."""
    if b"encoding" in data[:100] or b"\0" in data[:4]:
        yield from _declaration_faults(data, quirks)
    if record.size and not all(map(int_accepts, record.size.written)):
        yield from _size_faults(record, quirks)
    if (id_ := fields.get("id")) is not None and not int_accepts(id_.text):
        yield from _id_faults(id_, quirks)
    if record.image:
        name, filename = paths.name(record.image), fields.get("filename")
        if filename is None or filename.text != name:
            yield from _filename_faults(name, filename, quirks)
        if name.rpartition(".")[0] != paths.name(record.path)[: -len(".xml")]:
            yield from _other_name_faults(record, record.image, quirks)
        folder = fields.get("folder")
        if folder is None or not folder.text or "VOC20" in f"{top_folder}/{record.image}":
            yield from _folder_faults(top_folder, record.image, folder, quirks)


def _declaration_faults(data: bytes, quirks: Quirks) -> Iterator[Fault]:
    if quirks.wants(Cause.ENCODING_DECLARED):
        decoded = decode_xml(data, quirks.settings)
        if not decoded.guessed and (found := DECLARED_ENCODING.match(decoded.text)):
            edit = DropDeclaredEncoding(decoded.encoding, old=f"declared {found[2]}", new="UTF-8")
            message = f"the first line declares the encoding {short(found[2])}"
            does = "saves it as UTF-8, with no such declaration"
            yield Fault(message, Cause.ENCODING_DECLARED, 1, edit=edit, does=does)


def _size_faults(record: Record, quirks: Quirks) -> Iterator[Fault]:
    size = record.size
    if size and size.width > 0 and size.height > 0 and quirks.wants(Cause.SIZE_WITH_POINT):
        message = f"the size is written as {size.text}, which int() refuses"
        written = tuple(filter(None, size.written))
        fault = Fault(message, Cause.SIZE_WITH_POINT, size.line, values={"written": written})
        if size.width.is_integer() and size.height.is_integer():
            new = dimensions(size.width, size.height)
            fault.edit = SetSize((size.width, size.height), old=size.text, new=new)
            fault.does = f"writes {new}"
        yield fault


def _id_faults(element: Field, quirks: Quirks) -> Iterator[Fault]:
    if quirks.wants(Cause.FIELD_VALUE_REFUSED, "id"):
        old = (element.text or "").strip()
        yield Fault(
            f"<id> is {quoted(old)}, where this trainer needs a number",
            Cause.FIELD_VALUE_REFUSED,
            element.sourceline,
            edit=SetRootField("id", None, old=f"<id>{old}</id>"),
            does="removes it, so that the loader numbers the record",
            values={"written": (old,)},
            variant="id",
        )


def _filename_faults(image: str, element: Field | None, quirks: Quirks) -> Iterator[Fault]:
    written = element.text or "" if element is not None else ""
    if not image.isprintable():
        return
    if element is None or not written.strip():
        if quirks.wants(Cause.FIELD_ABSENT, "filename"):
            yield _root_field_fault("filename", element, image)
        return
    # Another name altogether is filename-mismatch.
    named = paths.name(written.strip().replace("\\", "/"))
    if named in (image, paths.stem(image)) and quirks.wants(Cause.FILENAME_INEXACT):
        yield Fault(
            f"<filename> says {quoted(written)}, but the image is {image}",
            Cause.FILENAME_INEXACT,
            element.sourceline,
            edit=SetFilename(image, old=written, new=image),
            does="corrects it",
            values={"written": (written,)},
        )


def _other_name_faults(record: Record, image: str, quirks: Quirks) -> Iterator[Fault]:
    name = paths.stem(record.path) + paths.extension(image)
    if name != paths.name(image) and quirks.wants(Cause.IMAGE_NAMED_OTHERWISE):
        new = paths.join(paths.parent(image), name)
        yield Fault(
            f"the image is {paths.name(image)}, but this trainer looks for the XML file's name",
            Cause.IMAGE_NAMED_OTHERWISE,
            edit=RenameImage(new, old=image, new=new),
            does=f"renames it to {name}",
        )


def _folder_faults(
    top_folder: str, image: str, element: Field | None, quirks: Quirks
) -> Iterator[Fault]:
    """In VOC, <folder> names the folder that holds JPEGImages."""
    written = element.text or "" if element is not None else ""
    if not (written or quirks.may_want(Cause.FIELD_ABSENT, "folder")):
        return
    # Only a dataset that is laid out like VOC itself shows which value is right.
    if written and not (image.startswith("JPEGImages/") or "/JPEGImages/" in image):
        return
    holder = paths.name(paths.parent(paths.parent(image))) or top_folder
    if not written:
        if quirks.wants(Cause.FIELD_ABSENT, "folder") and holder.isprintable():
            yield _root_field_fault("folder", element, holder or "VOC2007")
    elif (
        holder in ("VOC2007", "VOC2012")
        and written != holder
        and quirks.wants(Cause.FIELD_VALUE_REFUSED, "folder")
    ):
        fault = _root_field_fault("folder", element, holder)
        fault.message = f"<folder> says {quoted(written)}, but the images are in {holder}"
        fault.cause, fault.values["written"] = Cause.FIELD_VALUE_REFUSED, (written,)
        yield fault


def _root_field_fault(tag: str, element: Field | None, new: str) -> Fault:
    old = element.text if element is not None else None
    return Fault(
        f"the file has no <{tag}>, which this trainer needs",
        Cause.FIELD_ABSENT,
        element.sourceline if element is not None else None,
        edit=SetRootField(tag, new, old=old, new=f"<{tag}>{new}</{tag}>"),
        does=f"writes {new}",
        variant=tag,
    )
