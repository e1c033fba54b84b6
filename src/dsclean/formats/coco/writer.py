"""Splices edits into the JSON, and takes quarantined images out of it with their annotations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dsclean import paths
from dsclean.formats import jsonspans
from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.coco import companions, entries
from dsclean.formats.coco.document import Entries, fields_of, name_of
from dsclean.formats.coco.links import Id, described
from dsclean.formats.coco.places import divide
from dsclean.formats.coco.planner import Files, Index
from dsclean.formats.jsonspans import Patch, Span
from dsclean.model import Edit, Outcome
from dsclean.settings import Settings
from dsclean.storage import Tree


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
        return [*edited, *jsonspans.removals(self.data, self.gone)]


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    files: Files = plan.state
    withheld = companions.withheld_images(tree, changes)
    edited = False
    for index in files.indexes:
        path = index.document.path
        outcomes, file_edits = changes.records.get(path, {}), changes.files.get(path, ())
        follows = bool(withheld or outcomes) and index.document.kind != "instances"
        heads = _heads_to_rewrite(index, file_edits, files.whole)
        if not (outcomes or file_edits or heads or follows):
            continue
        content = files.content(index)
        draft = _Draft(index, content.data)
        for edit in file_edits:
            _edit_file(draft, edit)
        for at, outcome in outcomes.items():
            _edit_record(draft, int(at), outcome)
        if follows:
            gone, log, masks = companions.follow(tree, index, content.data, withheld, outcomes)
            draft.gone.update(gone)
            draft.log += log
            yield from masks
        _make_names_portable(draft, heads)
        if patches := draft.patches():
            edited = True
            yield Rewrite(path, content.encoded(jsonspans.splice(draft.data, patches)), draft.log)
    if edited and files.whole:
        yield from companions.rewrite_results(tree, files, changes, settings)
        for path in tree.with_suffix(".cache"):
            yield LeaveOut(path, "stale", "a trainer's cache of annotations that changed")


def _edit_file(draft: _Draft, edit: Edit) -> None:
    document = draft.index.document
    if edit.action == "drop-entry":
        array: Entries = getattr(document, edit.value[0])
        positions = edit.value[1]
        draft.gone.update(map(array.span, positions))
        for at in positions if len(positions) > 1 else ():  # the finding's own line sums them up
            old = described(array.text(draft.data, at))
            draft.log.append(Edit("drop-annotation", old=old, rule=edit.rule, line=array.lines[at]))
    elif edit.action == "number-ids":
        array = document.annotations
        for new, at in enumerate(*edit.value):
            old = array.value(draft.data, at)["id"]
            draft.set_value(array.span(at), "id", new)
            draft.log.append(Edit("set-id", None, None, old, str(new), edit.rule, array.lines[at]))


def _edit_record(draft: _Draft, at: int, outcome: Outcome) -> None:
    document, links = draft.index.document, draft.index.links
    assert links is not None
    image = document.images.span(at)
    if outcome.quarantined:
        draft.gone.add(image)
        draft.gone.update(map(document.annotations.span, links.annotations_of(at)))
        return
    for edit in outcome.edits:
        span = image if edit.box is None else document.annotations.span(edit.box)
        if edit.action == "drop-box":
            draft.gone.add(span)
        elif edit.action == "set-label":
            _set_label(draft, span, edit.value)
        elif edit.action == "set-id":
            draft.set_value(span, *edit.value)
        else:
            draft.texts[span] = _edited(draft.text(span), edit)


def _edited(text: bytes, edit: Edit) -> bytes:
    if edit.action == "set-box":
        return entries.set_box(text, edit.value)
    if edit.action == "set-size":
        return entries.set_size(text, *edit.value)
    if edit.action == "nest-polygon":
        return entries.nest_polygon(text)
    # A record is in one split only, so there is never an `unlist`.
    assert edit.action == "unquote", edit.action
    return entries.unquote(text, *(("width", "height") if edit.box is None else ("bbox",)))


def _set_label(draft: _Draft, annotation: Span, label: str) -> None:
    """Moves the annotation to the category of that name; where there is none, renames its own."""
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
                draft.log.append(Edit("set-label", None, None, old, label, "label-unknown", line))
    elif target != own:
        draft.set_value(annotation, "category_id", target)


def _heads_to_rewrite(index: Index, edits: Sequence[Edit], whole: bool) -> Mapping[str, str]:
    """The folder parts of names that are to change, with the rule that each change is under."""
    places = index.places
    if any(edit.action == "set-paths" for edit in edits):
        return {h: "annotation-dialect" for h in places.folders if h in places.moved or "\\" in h}
    if not whole or paths.is_absolute(places.base):
        return {}  # the images are not copied, so the names still lead to the only ones
    leaving = (h for h in places.moved if paths.is_absolute(h) or h.startswith(".."))
    return dict.fromkeys(leaving, "path-absolute")


def _make_names_portable(draft: _Draft, heads: Mapping[str, str]) -> None:
    images, places = draft.index.document.images, draft.index.places
    for at, image in enumerate(images.values(draft.data) if heads else ()):
        name, span = name_of(image), images.span(at)
        if not name or "file_name" not in image or span in draft.gone:
            continue
        if (rule := heads.get(divide(name)[0])) and (new := places.portable(name)):
            draft.set_value(span, "file_name", new)
            draft.log.append(Edit("set-path", None, None, name, new, rule, images.lines[at]))
