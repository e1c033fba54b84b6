"""Makes the same changes to pysot's test JSON as to the sequences that it lists."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from dsclean import limits
from dsclean.formats.interface import Changes, Rewrite
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.json_spans import Patch, Span
from dsclean.formats.shared.sequence_lists import quarantined_sequences
from dsclean.formats.shared.text_files import utf8_bom
from dsclean.formats.sot.edits import DropSequence, SetPaths
from dsclean.formats.sot.pysot_check import PysotFile, Video, image_names
from dsclean.model.boxes import Corners
from dsclean.model.edits import Edit, Mask, SetBox
from dsclean.model.outcomes import Outcome
from dsclean.storage import Store, paths
from dsclean.text.encodings import Encoding
from dsclean.text.wording import number


def rewrite_test_json(store: Store, file: PysotFile, changes: Changes) -> Iterator[Rewrite]:
    set_paths = next((e for e in changes.files.get(file.path, ()) if isinstance(e, SetPaths)), None)
    if not (file.videos and (changes.records or set_paths)):
        return
    data = store.read(file.path, limits.TEXT_FILE_BYTES)
    bom = utf8_bom(data)
    data = data[len(bom) :]
    quarantined, lines = quarantined_sequences(changes), json_spans.Lines(data)
    gone: list[Span] = []
    patches: list[Patch] = []
    log: list[Edit] = []
    for video in file.videos:
        line = lines.at(video.member.key_start)
        rules = [quarantined.get(sequence.annotation, "") for sequence in video.sequences]
        if rules and all(rules):
            gone.append(video.member.whole)
            log.append(DropSequence(old=video.member.key, rule=rules[0], line=line))
            continue
        if set_paths and video.moved_to is not None:
            patches += _path_patches(data, video, video.moved_to)
            log.append(set_paths)
        if len(video.sequences) == 1 and (
            own := changes.records.get(video.sequences[0].annotation)
        ):
            for edit, patch in _frame_patches(data, video, own):
                if json_spans.load(patch.new) != json_spans.load(data[patch.start : patch.end]):
                    patches.append(patch)
                    old, new = data[patch.start : patch.end].decode(errors="replace"), patch.new
                    log.append(replace(edit, old=old, new=new.decode(), line=lines.at(patch.start)))
    if patches := [*patches, *json_spans.removals(data, gone)]:
        yield Rewrite(file.path, json_spans.splice(data, patches), log, Encoding(bom=bom))


def _lists_of(data: bytes, video: Video) -> dict[str, Span]:
    """Return the position of each list in an entry, by its key."""
    if data[video.member.start] != ord("{"):
        return {}
    members = json_spans.members(data, video.member.start)
    return {m.key: Span(m.start, m.end) for m in members if data[m.start] == ord("[")}


def _path_patches(data: bytes, video: Video, folder: str) -> Iterator[Patch]:
    for start, end in json_spans.items(data, _lists_of(data, video)["img_names"].start):
        name = paths.divide(str(json_spans.load(data[start:end])))[1]
        yield Patch(start, end, json.dumps(paths.join(folder, name)).encode())


def _frame_patches(
    data: bytes, video: Video, outcomes: Mapping[int | str, Outcome]
) -> Iterator[tuple[Edit, Patch]]:
    """Yield a patch for each repaired box and each masked frame, with the edit that it follows."""
    lists = _lists_of(data, video)
    boxes, flags = (
        list(json_spans.items(data, lists[key].start)) if key in lists else []
        for key in ("gt_rect", "absent")
    )
    names = image_names(json_spans.load(data[video.member.start : video.member.end]))
    places = {paths.divide(name)[1]: place for place, name in enumerate(names)}
    frames = video.sequences[0].frames.names
    by_name = not places.keys().isdisjoint(frames.values())
    for at, outcome in outcomes.items():
        place = places.get(paths.name(outcome.record.image or "")) if by_name else int(at) - 1
        if place is None:
            continue
        if outcome.masked and place < len(flags):
            # Despite its name, pysot's "absent" is 1 for the frames that are evaluated.
            yield Mask(rule=outcome.rule, record=outcome.record.id), Patch(*flags[place], b"0")
        if repairs := [edit for edit in outcome.edits if isinstance(edit, SetBox)]:
            spans = boxes[place : place + 1]
            if place == 0 and "init_rect" in lists:
                spans.append(lists["init_rect"])
            for start, end in spans:
                is_polygon = data.count(b",", start, end) >= 7
                yield repairs[-1], Patch(start, end, _box_text(repairs[-1].corners, is_polygon))


def _box_text(corners: Corners, is_polygon: bool) -> bytes:
    x1, y1, x2, y2 = corners
    values = (x1, y1, x2, y1, x2, y2, x1, y2) if is_polygon else (x1, y1, x2 - x1, y2 - y1)
    return f"[{', '.join(map(number, values))}]".encode()
