"""Reads videos quickly, if they are written as gen_json.py writes them.

Each frame then has a key of six digits and four plain numbers, and nothing is given twice. One
pattern divides the text into frames, and the rest is done on whole lists.
"""

from __future__ import annotations

from itertools import accumulate, compress, repeat
from typing import NamedTuple

from dsclean.formats.siamban.chunks import Chunk
from dsclean.text.patterns import pattern

_SPACE = r"[ \t\r\n]*+"
# Not so long that the area of a box could overflow or round to 0.
_NUMBER = r"(-?+(?:[1-9][0-9]{0,20}+|0)(?:\.[0-9]{1,30}+)?+)"


def _spaced(*tokens: str) -> str:
    return _SPACE.join([*tokens, ""])


_FILE_START = pattern(_spaced("", r"\{"))
_BOX = _spaced(r"\[", _NUMBER, ",", _NUMBER, ",", _NUMBER, ",", _NUMBER, r"\]")
# The first group is the whole frame, with its comma unless it is the last of its track.
_FRAME_END = rf'(?:,{_SPACE}(?=")|(?=\}}))'
_FRAME = pattern("(" + _spaced('"([0-9]{6})"', ":") + _BOX + _FRAME_END + ")")
_TRACK = _spaced(r'"(\w++)"', ":", r"\{")
_VIDEO = _spaced(r'"([^"\\\x00-\x1f]++)"', ":", r"\{")
_FIRST_TRACK = pattern(_VIDEO + _TRACK)
_LATER_TRACK = pattern(
    _spaced(r"\}") + "(?:" + _spaced(r"\}", ",") + _VIDEO + "|" + _spaced(",") + ")" + _TRACK
)
_CHUNK_END = pattern(_spaced(r"\}", r"\}", ","))
_FILE_END = pattern(_spaced(r"\}", r"\}", r"\}"))


class Track(NamedTuple):
    video: str
    key: str
    frame_keys: list[str]


class UsualFrames(NamedTuple):
    tracks: list[Track]
    # These have an item for each frame of all the tracks.
    offsets: list[int]  # of the keys, in the file
    lines: list[int]
    texts: list[list[str]]  # a list each for x1, y1, x2 and y2


def usual_frames(chunk: Chunk) -> UsualFrames | None:
    """Return None unless all of the chunk is written in the usual way."""
    data = chunk.text
    if not data.isascii() or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    parts = _FRAME.split(data.decode())
    between, written, keys, *texts = (parts[group::7] for group in range(7))
    if not keys or not (_FILE_END if chunk.last else _CHUNK_END).fullmatch(between.pop()):
        return None
    if not (tracks := _tracks(between, keys, is_first=not chunk.offset)):
        return None
    # From one key to the next lie a frame, and the text that opens a track, if any.
    steps = list(map(str.__add__, ["", *written], between))
    offsets = list(accumulate(map(len, steps), initial=chunk.offset))
    lines = list(accumulate(map(str.count, steps, repeat("\n")), initial=chunk.line))
    return UsualFrames(tracks, offsets[1:], lines[1:], texts)


def _tracks(between: list[str], keys: list[str], *, is_first: bool) -> list[Track] | None:
    """`between` has the text before each frame. It is empty for all but the first of a track."""
    opening = _FILE_START.match(between[0]) if is_first else None
    if is_first and not opening:
        return None
    starts = [0, *compress(range(1, len(between)), between[1:])]
    tracks, video, taken = [], "", set[str]()
    for start, stop in zip(starts, [*starts[1:], None], strict=True):
        if start:
            found = _LATER_TRACK.fullmatch(between[start])
        else:
            found = _FIRST_TRACK.fullmatch(between[0], opening.end() if opening else 0)
        if found and found[1]:
            video, taken = found[1], set()
        own = keys[start:stop]
        if not found or found[2] in taken or len(set(own)) < len(own):
            return None
        taken.add(found[2])
        tracks.append(Track(video, found[2], own))
    return tracks
