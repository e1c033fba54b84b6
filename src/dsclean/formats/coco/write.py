"""Splices edits into the JSON, and takes quarantined images out of it with their annotations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from dsclean.formats.coco import entries, related_files
from dsclean.formats.coco.document import Entries, fields_of, name_of
from dsclean.formats.coco.edits import (
    DropAnnotation,
    DropEntries,
    FillField,
    NestPolygon,
    NumberCategories,
    NumberIds,
    NumberImages,
    NumberTracks,
    OrderCategories,
    SetId,
    SetPaths,
    Unquote,
)
from dsclean.formats.coco.files import Files, Index
from dsclean.formats.coco.id_types import is_track_number
from dsclean.formats.coco.ids import Id, as_integer, described, spelled
from dsclean.formats.coco.optional_fields import filled
from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.json_spans import Patch, Span
from dsclean.model.edits import BoxEdit, DropBox, Edit, SetBox, SetLabel, SetPath, SetSize
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths


@dataclass(slots=True)
class _Draft:
    """One file's changes. An entry is edited as a whole, so that edits can build on each other."""

    index: Index
    data: bytes
    texts: dict[Span, bytes] = field(default_factory=dict)
    gone: set[Span] = field(default_factory=set)
    log: list[Edit] = field(default_factory=list)
    renamed: dict[str, Id] = field(default_factory=dict)  # categories under their new names

    def text(self, span: Span) -> bytes:
        return self.texts.get(span) or self.data[span.start : span.end]

    def set_value(self, span: Span, key: str, value: object) -> None:
        self.texts[span] = entries.set_value(self.text(span), key, value)

    def patches(self) -> list[Patch]:
        edited = [Patch(*span, text) for span, text in self.texts.items() if span not in self.gone]
        return [*edited, *json_spans.removals(self.data, self.gone)]


def write(tree: Tree, settings: Settings, files: Files, changes: Changes) -> Iterator[Output]:
    left_out = related_files.images_left_out(tree, changes)
    edited = False
    for index in files.indexes:
        path = index.document.path
        outcomes, file_edits = changes.records.get(path, {}), changes.files.get(path, ())
        follows = bool(left_out or outcomes) and index.document.kind != "instances"
        heads = _heads_to_rewrite(index, file_edits, files.whole and not changes.in_place)
        if not (outcomes or file_edits or heads or follows):
            continue
        content = files.content(index)
        draft = _Draft(index, content.data)
        for edit in file_edits:
            _edit_file(draft, edit)
        for at, outcome in outcomes.items():
            _edit_record(draft, int(at), outcome)
        for edit in file_edits:  # last, because a record's edit may set these ids too
            if isinstance(edit, NumberImages):
                _number_images(draft, edit)
            elif isinstance(edit, NumberCategories):
                _number_categories(draft, edit)
            elif isinstance(edit, OrderCategories):
                _order_categories(draft, edit)
        if follows:
            gone, log, masks = related_files.follow(tree, index, content.data, left_out, outcomes)
            draft.gone.update(gone)
            draft.log += log
            yield from masks
        if _make_names_portable(draft, heads):
            draft.log += [edit for edit in file_edits if isinstance(edit, SetPaths)]
        if patches := draft.patches():
            edited = True
            yield Rewrite(path, json_spans.splice(draft.data, patches), draft.log, content.encoding)
    if edited and files.whole:
        yield from related_files.rewrite_results(tree, files, changes, settings)
        for path in tree.with_suffix(".cache"):
            yield LeaveOut(path, STALE, "a trainer's cache of annotations that changed")


def _edit_file(draft: _Draft, edit: Edit) -> None:
    document = draft.index.document
    match edit:
        case DropEntries(positions=positions):
            array: Entries = getattr(document, edit.array)
            draft.gone.update(map(array.span, positions))
            draft.log.append(edit)
            if len(positions) > 1:  # the edit itself only sums them up
                for at in positions:
                    old = described(array.text(draft.data, at))
                    draft.log.append(DropAnnotation(old=old, rule=edit.rule, line=array.lines[at]))
        case FillField(key=key):
            for span in map(document.annotations.span, edit.positions):
                if draft.text(span).startswith(b"{"):
                    draft.texts[span] = filled(draft.text(span), key)
            draft.log.append(edit)
        case NumberTracks():
            _number_tracks(draft, edit)
        case NumberIds():
            array = document.annotations
            draft.log.append(edit)
            for new, at in enumerate(edit.positions, edit.first):
                old, line = array.value(draft.data, at)["id"], array.lines[at]
                draft.set_value(array.span(at), "id", new)
                draft.log.append(
                    SetId(at, "id", new, old=old, new=str(new), rule=edit.rule, line=line)
                )


def _number_images(draft: _Draft, edit: NumberImages) -> None:
    """An id such as "12" keeps its number if that is free. The log has each old and new id."""
    document, links = draft.index.document, draft.index.links
    assert links is not None
    ids = [image.get("id") for image in document.images.values(draft.data)]
    taken = {id_ for id_ in ids if type(id_) is int}
    numbers = [number for number in map(as_integer, ids) if number is not None]
    free = count(max(numbers, default=0) + 1)
    draft.log.append(edit)
    for at in links.odd_image_ids:
        if (image := document.images.span(at)) in draft.gone:
            continue
        new = as_integer(ids[at])
        if new is None or new in taken:
            new = next(free)
        taken.add(new)
        draft.set_value(image, "id", new)
        for span in map(document.annotations.span, links.annotations_of(at)):
            draft.set_value(span, "image_id", new)
        line = document.images.lines[at]
        old = str(ids[at])
        draft.log.append(SetId(at, "id", new, old=old, new=str(new), rule=edit.rule, line=line))


def _number_categories(draft: _Draft, edit: NumberCategories) -> None:
    document = draft.index.document
    for array, key in ((document.categories, "id"), (document.annotations, "category_id")):
        for span in map(array.span, range(len(array))):
            old = fields_of(draft.text(span)).get(key)
            if type(old) is not int and (new := as_integer(old)) is not None:
                draft.set_value(span, key, new)
    draft.log.append(edit)


def _order_categories(draft: _Draft, edit: OrderCategories) -> None:
    array = draft.index.document.categories
    places = {id_: place for place, id_ in enumerate(edit.ids)}

    def place(text: bytes) -> int:
        return places.get(as_integer(fields_of(text).get("id")), len(places))

    spans = [span for span in map(array.span, range(len(array))) if span not in draft.gone]
    draft.texts.update(zip(spans, sorted(map(draft.text, spans), key=place), strict=True))
    draft.log.append(edit)


def _number_tracks(draft: _Draft, edit: NumberTracks) -> None:
    """The log has each old and new id. A null becomes -1, which loaders read as no track."""
    array = draft.index.document.annotations
    ids = (fields.get("track_id") for fields in array.values(draft.data))
    numbers = (int(i) if isinstance(i, str) else as_integer(i) for i in ids if is_track_number(i))
    free, new_ids = count(max(0, max(filter(None, numbers), default=0)) + 1), dict[str, int]()
    draft.log.append(edit)
    for at in edit.positions:
        old = array.value(draft.data, at)["track_id"]
        if (key := repr(old)) not in new_ids:
            new = new_ids[key] = -1 if old is None else next(free)
            logged = SetId(at, "track_id", new, old=spelled(old), new=str(new))
            draft.log.append(replace(logged, rule=edit.rule, line=array.lines[at]))
        draft.set_value(array.span(at), "track_id", new_ids[key])


def _edit_record(draft: _Draft, at: int, outcome: Outcome) -> None:
    document, links = draft.index.document, draft.index.links
    assert links is not None
    image = document.images.span(at)
    if outcome.quarantined:
        draft.gone.add(image)
        draft.gone.update(map(document.annotations.span, links.annotations_of(at)))
        return
    for edit in outcome.edits:
        if _apply(draft, image, edit):
            draft.log.append(edit)


def _apply(draft: _Draft, image: Span, edit: Edit) -> bool:
    """Apply an edit to an image or to one of its annotations. Return whether anything changed."""
    at = (
        edit.box
        if isinstance(edit, BoxEdit)
        else edit.annotation
        if isinstance(edit, Unquote)
        else None
    )
    span = image if at is None else draft.index.document.annotations.span(at)
    old = new = draft.text(span)
    match edit:
        case DropBox():
            draft.gone.add(span)
            return True
        case SetLabel():  # this may change the category in place of the annotation
            _set_label(draft, span, edit.label)
            return True
        case SetId():
            new = entries.set_value(old, edit.key, edit.value)
        case SetBox():
            new = entries.set_box(old, edit.corners)
        case SetSize():
            new = entries.set_size(old, *edit.size)
        case NestPolygon():
            new = entries.nest_polygon(old)
        case Unquote():
            new = entries.unquote(old, *(("width", "height") if at is None else ("bbox",)))
    draft.texts[span] = new
    return new != old


def _set_label(draft: _Draft, annotation: Span, label: str) -> None:
    """Move the annotation to the category of that name. If there is none, rename its category."""
    document, links = draft.index.document, draft.index.links
    assert links is not None
    own = fields_of(draft.text(annotation))["category_id"]
    # The last of that name, since the first may be Roboflow's unused root.
    named = [c.id for c in links.categories.values() if c.name == label]
    target = named[-1] if named else draft.renamed.get(label)
    if target is None:
        draft.renamed[label] = own
        for at, category in enumerate(document.categories.values(draft.data)):
            if category.get("id") == own:
                draft.set_value(document.categories.span(at), "name", label)
                old, line = str(category.get("name")), document.categories.lines[at]
                draft.log.append(
                    SetLabel(at, label, old=old, new=label, rule="label-unknown", line=line)
                )
    elif target != own:
        draft.set_value(annotation, "category_id", target)


def _heads_to_rewrite(index: Index, edits: Sequence[Edit], is_copied: bool) -> Mapping[str, str]:
    """Return the folder parts of names that must change, each with the rule for the change."""
    image_folders = index.image_folders
    if any(isinstance(edit, SetPaths) for edit in edits):
        return {
            h: "annotation-dialect"
            for h in image_folders.folders
            if h in image_folders.moved or "\\" in h
        }
    if not is_copied or paths.is_absolute(image_folders.base):
        return {}  # the images are not copied, so the names still lead to the only ones
    leaving = (h for h in image_folders.moved if paths.is_absolute(h) or h.startswith(".."))
    return dict.fromkeys(leaving, "path-absolute")


def _make_names_portable(draft: _Draft, heads: Mapping[str, str]) -> bool:
    """Return whether any name changed."""
    if not heads:
        return False
    logged = len(draft.log)
    images, image_folders = draft.index.document.images, draft.index.image_folders
    for at, image in enumerate(images.values(draft.data)):
        name, span = name_of(image), images.span(at)
        if not name or "file_name" not in image or span in draft.gone:
            continue
        if (rule := heads.get(paths.divide(name)[0])) and (new := image_folders.portable(name)):
            draft.set_value(span, "file_name", new)
            draft.log.append(SetPath(old=name, new=new, rule=rule, line=images.lines[at]))
    return len(draft.log) > logged
