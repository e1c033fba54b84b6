"""Keeps captions, panoptic and results files from pointing at images that the copy lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from dsclean.formats.coco.document import Entries, name_of, read_content
from dsclean.formats.coco.edits import DropAnnotation, DropImage, NumberImages
from dsclean.formats.coco.files import Files, Index
from dsclean.formats.coco.ids import Id, described, is_id, spelled
from dsclean.formats.coco.image_folders import splits_of_file
from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.json_spans import Span
from dsclean.formats.shared.text_files import sniff
from dsclean.model.edits import Edit
from dsclean.model.faults import Fault
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation, role
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern

_RESULTS = pattern(r'\s*\[\s*\{.*"(image_id|category_id|caption)"\s*:', re.DOTALL)
_FEW = 200  # JSON files in a folder; more are one for each image


def images_left_out(tree: Tree, changes: Changes) -> dict[str, str]:
    """Return the images that the copy does not have, each with the rule that removed it."""
    found = dict.fromkeys(filter(paths.is_image, changes.left_out), "image-unlisted")
    for outcome in changes.outcomes():
        image = outcome.record.image
        if outcome.quarantined and image and (image in found or not tree.is_file(image)):
            found[image] = outcome.rule
    return found


def follow(
    tree: Tree,
    index: Index,
    data: bytes,
    left_out: Mapping[str, str],
    outcomes: Mapping[int | str, Outcome],
) -> tuple[list[Span], list[Edit], list[LeaveOut]]:
    """For a file without boxes, return the entries to drop, their log, and the masks to drop."""
    document = index.document
    images, annotations = document.images, document.annotations
    gone, log, masks = [], list[Edit](), []
    rules: dict[Id, str] = {}
    for at, image in enumerate(images.values(data)):
        name = name_of(image)
        reasons = outcomes[at].reasons if at in outcomes else ()
        if (
            rule := reasons[0].rule
            if reasons
            else name and left_out.get(index.image_folders.image(name))
        ):
            gone.append(images.span(at))
            if not reasons:
                log.append(DropImage(old=name, rule=rule, line=images.lines[at]))
            if is_id(image.get("id")):
                rules[image["id"]] = rule
    if not rules:
        return gone, log, []
    for at, entry in enumerate(annotations.values(data)):
        if is_id(entry.get("image_id")) and (rule := rules.get(entry["image_id"])):
            gone.append(annotations.span(at))
            log.append(_dropped(annotations, data, at, rule))
            # Panoptic masks are in a folder named like their file.
            folder = document.path[: -len(".json")]
            mask = paths.resolve(folder, str(entry.get("file_name")))
            if paths.is_under(mask, folder) and tree.is_file(mask):
                reason = f"the mask of image {spelled(entry['image_id'])}, which is left out"
                masks.append(LeaveOut(mask, rule, reason))
    return gone, log, masks


def _dropped(entries: Entries, data: bytes, at: int, rule: str) -> Edit:
    old = described(entries.text(data, at))
    return DropAnnotation(old=old, rule=rule, line=entries.lines[at])


def rewrite_results(
    tree: Tree, files: Files, changes: Changes, settings: Settings
) -> Iterator[Output]:
    """Drop the results for removed images, because pycocotools refuses a file that has them."""
    if not (found := list(_results_files(tree))):
        return
    if any(isinstance(edit, NumberImages) for own in changes.files.values() for edit in own):
        yield from (LeaveOut(path, STALE, "results with the old image ids") for path in found)
        return
    known = [_ids(files, index, changes) for index in files.indexes if index.links]
    if not any(gone for _, _, gone in known):
        return
    for path in found:
        content, results = read_content(tree.store, path, settings), Entries()
        if isinstance(content, Fault):
            continue
        data = content.data
        try:
            results.collect(data, json_spans.root(data), json_spans.Lines(data))
        except json_spans.JsonError:
            continue
        ids = [i if is_id(i := entry.get("image_id")) else None for entry in results.values(data)]
        used = set(ids)
        # Splits reuse ids, so the file is for those that have all of its images and fit its name.
        owners = [(split, gone) for split, own, gone in known if used <= own]
        named = role("".join(splits_of_file(path)))
        owners = (
            [owner for owner in owners if named and role(owner[0]) == named]
            or [owner for owner in owners if is_evaluation(owner[0])]
            or owners
        )
        if len({frozenset(used & gone.keys()) for _, gone in owners}) > 1:
            yield LeaveOut(path, STALE, "results that may be for images which are left out")
        elif owners and not used.isdisjoint(gone := owners[0][1]):
            rules = {at: gone[id_] for at, id_ in enumerate(ids) if id_ in gone}
            patches = json_spans.removals(data, map(results.span, rules))
            log = [_dropped(results, data, at, rule) for at, rule in rules.items()]
            yield Rewrite(path, json_spans.splice(data, patches), log, content.encoding)


def _results_files(tree: Tree) -> Iterator[str]:
    for folder in tree.walk():
        if ".json" in tree.suffixes(folder):
            found = [path for path in tree.paths_in(folder) if paths.suffix(path) == ".json"]
            if len(found) <= _FEW:
                yield from (p for p in found if _RESULTS.match(sniff(tree.store, p, 1 << 15)))


def _ids(files: Files, index: Index, changes: Changes) -> tuple[str, set[Id], dict[Id, str]]:
    """Return a file's split, its image ids, and the ids that are removed, each with its rule."""
    document = index.document
    outcomes = changes.records.get(document.path, {})
    own: set[Id] = set()
    gone: dict[Id, str] = {}
    for at, image in enumerate(document.images.values(files.content(index).data)):
        if is_id(image.get("id")):
            own.add(image["id"])
            if at in outcomes and outcomes[at].quarantined:
                gone[image["id"]] = outcomes[at].rule
    return "".join(splits_of_file(document.path)), own, gone
