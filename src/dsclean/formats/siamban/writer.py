"""Takes frames out of an index, and with them the tracks and videos that they leave empty."""

from __future__ import annotations

import codecs
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from dsclean.errors import CleanRefusedError
from dsclean.formats import jsonspans
from dsclean.formats.base import Changes, LeaveOut, Plan, Rewrite
from dsclean.formats.siamban.outline import Node, Outline, as_piece_text, outline_of
from dsclean.formats.siamban.pieces import (
    BACKSLASH,
    VIDEO_START,
    Index,
    Piece,
    pieces_of,
    videos_in,
)
from dsclean.formats.siamban.reader import MEND, SLASHES, is_frame
from dsclean.model import Edit, Outcome
from dsclean.settings import Settings
from dsclean.storage import Store, Tree

_NOUNS = ("video", "track")


def rewrite(
    tree: Tree, plan: Plan, changes: Changes, settings: Settings
) -> Iterator[Rewrite | LeaveOut]:
    for index in plan.state:
        outcomes = changes.records.get(index.path, {})
        actions = {edit.action for edit in changes.files.get(index.path, ())} & {MEND, SLASHES}
        if outcomes or actions:
            editor = _Editor(index, outcomes, actions, sorted(map(int, outcomes)))
            text = _without_last_comma(editor.pieces(tree.store))
            yield Rewrite(index.path, _encoded(text, index), editor.edits)


@dataclass(slots=True)
class _Editor:
    index: Index
    outcomes: Mapping[int | str, Outcome]
    actions: set[str]  # on the whole file, for which every video is parsed
    offsets: list[int]
    edits: list[Edit] = field(default_factory=list)
    has_frames: bool = False

    def pieces(self, store: Store) -> Iterator[bytes]:
        for whole in pieces_of(store, self.index):
            for piece in videos_in(whole) if self._touches(whole) else [whole]:
                if self._touches(piece):
                    yield self._edited(piece)
                else:
                    self.has_frames = self.has_frames or bool(VIDEO_START.search(piece.text))
                    yield piece.text
        if not self.has_frames:
            raise CleanRefusedError(
                f"nothing was written, because no frame of {self.index.path} would be left, and "
                "an empty index makes the loader loop for ever; cut its crops again, move it out "
                "of the dataset, or clean another split alone with --split"
            )

    def _touches(self, piece: Piece) -> bool:
        at = bisect_left(self.offsets, piece.offset)
        following = self.offsets[at : at + 1]
        return bool(self.actions) or any(own < piece.offset + len(piece.text) for own in following)

    def _edited(self, piece: Piece) -> bytes:
        outline = outline_of(piece)
        data, renames = outline.data, list[jsonspans.Patch]()
        for video in outline.videos if SLASHES in self.actions else ():
            key = data[video.key_start : video.start].replace(BACKSLASH, b"/")
            renames.append(jsonspans.Patch(video.key_start, video.start, key))
        gone, frames, _ = self._prune(outline, outline.videos, (), renames)
        self.has_frames = self.has_frames or frames > 0
        removals = jsonspans.removals(data, [jsonspans.Span(n.key_start, n.end) for n in gone])
        text = as_piece_text(b"".join(jsonspans.splice(data, [*removals, *renames])), piece)
        if piece.last and piece.offset and text.startswith(b"}"):
            # The space before the closing brace went with the last video.
            end = outline.videos[-1].end if outline.videos else 1
            return data[end:]
        return text

    def _prune(
        self,
        outline: Outline,
        nodes: list[Node],
        above: tuple[str, ...],
        renames: list[jsonspans.Patch],
    ) -> tuple[list[Node], int, str]:
        """The nodes to remove, the number of frames that stay, and a rule that removed one."""
        gone, frames, cause = [], 0, ""
        for node in nodes:
            outcome = self.outcomes.get(node.key_start + outline.shift)
            if outcome and outcome.quarantined:
                gone.append(node)
                cause = outcome.reasons[0][0]
            elif node.children is None:
                frames += len(above) == len(_NOUNS) and is_frame(node.key)
                renames += (
                    [_renamed(outline, node, e.value) for e in outcome.edits] if outcome else []
                )
            else:
                names, logged = (*above, node.key), len(self.edits)
                inner, left, rule = self._prune(outline, node.children, names, renames)
                frames, cause = frames + left, rule or cause
                if rule and not left:
                    inner = [node]
                    self.edits[logged:] = [
                        Edit(f"drop-{_NOUNS[len(above)]}", old="/".join(names), rule=rule)
                    ]
                gone += inner
        return gone, frames, cause


def _renamed(outline: Outline, frame: Node, key: str) -> jsonspans.Patch:
    closing_quote = outline.data.rindex(b'"', frame.key_start, frame.start)
    return jsonspans.Patch(frame.key_start + 1, closing_quote, key.encode())


def _without_last_comma(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A piece ends in the comma before the next video, which may turn out not to come."""
    held = b""
    for piece in filter(None, pieces):
        if not piece.lstrip().startswith(b"}"):
            yield held
        body = piece.rstrip()
        body = body[:-1] if body.endswith(b",") else piece
        held = piece[len(body) :]
        yield body
    yield held


def _encoded(pieces: Iterable[bytes], index: Index) -> Iterator[bytes]:
    yield index.bom
    try:
        yield from codecs.iterencode(codecs.iterdecode(pieces, "utf-8"), index.encoding)
    except UnicodeDecodeError:
        raise CleanRefusedError(
            f"nothing was written, because what would be left of {index.path} is not UTF-8 and its "
            "encoding cannot be told; pass --encoding"
        ) from None
