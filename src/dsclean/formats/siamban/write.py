"""Takes frames out of an index, and with them the tracks and videos that they leave empty."""

from __future__ import annotations

import codecs
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import Changes, Output, Rewrite
from dsclean.formats.shared import json_spans
from dsclean.formats.siamban.chunks import (
    BACKSLASH,
    VIDEO_START,
    Chunk,
    Index,
    chunks_of,
    videos_in,
)
from dsclean.formats.siamban.edits import DropDamage, DropTrack, DropVideo, ForwardSlashes, SetKey
from dsclean.formats.siamban.outline import Node, Outline, as_chunk_text, outline_of
from dsclean.formats.siamban.read import is_frame
from dsclean.model.edits import Edit
from dsclean.model.outcomes import Outcome
from dsclean.storage import Store

# The edit that reports an emptied node, by the node's depth.
_DROPS = (DropVideo, DropTrack)


def write(store: Store, indexes: Sequence[Index], changes: Changes) -> Iterator[Output]:
    for index in indexes:
        outcomes, edits = changes.records.get(index.path, {}), changes.files.get(index.path, ())
        damage = {edit.offset: edit for edit in edits if isinstance(edit, DropDamage)}
        slashes = next((edit for edit in edits if isinstance(edit, ForwardSlashes)), None)
        if outcomes or damage or slashes:
            editor = _Editor(
                index, outcomes, damage, slashes, sorted([*map(int, outcomes), *damage])
            )
            text = _require_utf8(_without_last_comma(editor.chunks(store)), index)
            yield Rewrite(index.path, text, editor.edits, index.encoding)


@dataclass(slots=True)
class _Editor:
    index: Index
    outcomes: Mapping[int | str, Outcome]
    damage: Mapping[int, DropDamage]  # by the offset of the video
    slashes: ForwardSlashes | None  # for this, every video is parsed
    offsets: list[int]  # of all that changes
    edits: list[Edit] = field(default_factory=list)
    has_frames: bool = False

    def chunks(self, store: Store) -> Iterator[bytes]:
        for whole in chunks_of(store, self.index):
            for chunk in videos_in(whole) if self._touches(whole) else [whole]:
                if self._touches(chunk):
                    yield self._edited(chunk)
                else:
                    self.has_frames = self.has_frames or bool(VIDEO_START.search(chunk.text))
                    yield chunk.text
        if not self.has_frames:
            raise CleanRefusedError(
                f"nothing was written, because no frame of {self.index.path} would be left, and "
                "an empty index makes the loader loop for ever; cut its crops again, move it out "
                "of the dataset, or clean another split alone with --split"
            )

    def _touches(self, chunk: Chunk) -> bool:
        at = bisect_left(self.offsets, chunk.offset)
        following = self.offsets[at : at + 1]
        return bool(self.slashes) or any(own < chunk.offset + len(chunk.text) for own in following)

    def _edited(self, chunk: Chunk) -> bytes:
        outline = outline_of(chunk)
        data, renames = outline.data, list[json_spans.Patch]()
        if outline.damage:  # an edited video loses its damage, even if that finding is ignored
            unasked = DropDamage(
                chunk.offset, rule=outline.damage.error.cause.rule, line=chunk.line
            )
            self.edits.append(self.damage.get(chunk.offset, unasked))
        for video in outline.videos:
            if self.slashes and BACKSLASH in (key := data[video.key_start : video.start]):
                renames.append(
                    json_spans.Patch(video.key_start, video.start, key.replace(BACKSLASH, b"/"))
                )
                self.edits.append(self.slashes)
        gone, frames, _ = self._prune(outline, outline.videos, (), renames)
        self.has_frames = self.has_frames or frames > 0
        removals = json_spans.removals(data, [json_spans.Span(n.key_start, n.end) for n in gone])
        text = as_chunk_text(b"".join(json_spans.splice(data, [*removals, *renames])), chunk)
        if chunk.last and chunk.offset and text.startswith(b"}"):
            # The space before the closing brace went with the last video.
            end = outline.videos[-1].end if outline.videos else 1
            return data[end:]
        return text

    def _prune(
        self,
        outline: Outline,
        nodes: list[Node],
        above: tuple[str, ...],
        renames: list[json_spans.Patch],
    ) -> tuple[list[Node], int, str]:
        """Return the nodes to remove, the number of frames left, and a rule that removed one."""
        gone, frames, cause = [], 0, ""
        for node in nodes:
            outcome = self.outcomes.get(node.key_start + outline.shift)
            if outcome and outcome.quarantined:
                gone.append(node)
                cause = outcome.rule
            elif node.children is None:
                frames += len(above) == len(_DROPS) and is_frame(node.key)
                if outcome is None:
                    continue
                for edit in outcome.edits:
                    if isinstance(edit, SetKey):
                        renames.append(_renamed(outline, node, edit.key))
                        self.edits.append(edit)
            else:
                names, logged = (*above, node.key), len(self.edits)
                inner, left, rule = self._prune(outline, node.children, names, renames)
                frames, cause = frames + left, rule or cause
                if rule and not left:
                    inner = [node]
                    self.edits[logged:] = [_DROPS[len(above)](old="/".join(names), rule=rule)]
                gone += inner
        return gone, frames, cause


def _renamed(outline: Outline, frame: Node, key: str) -> json_spans.Patch:
    closing_quote = outline.data.rindex(b'"', frame.key_start, frame.start)
    return json_spans.Patch(frame.key_start + 1, closing_quote, key.encode())


def _without_last_comma(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the chunks, but drop the comma at the end of one if no video follows it."""
    held = b""
    for chunk in filter(None, chunks):
        if not chunk.lstrip().startswith(b"}"):
            yield held
        body = chunk.rstrip()
        body = body[:-1] if body.endswith(b",") else chunk
        held = chunk[len(body) :]
        yield body
    yield held


def _require_utf8(chunks: Iterable[bytes], index: Index) -> Iterator[bytes]:
    try:
        yield from map(str.encode, codecs.iterdecode(chunks, "utf-8"))
    except UnicodeDecodeError:
        raise CleanRefusedError(
            f"nothing was written, because what would be left of {index.path} is not UTF-8 and its "
            "encoding cannot be detected; pass --encoding"
        ) from None
