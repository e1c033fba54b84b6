"""Matches pysot's test JSON, such as VOT2019.json, with the sequences, and checks its paths.

The file is {name: {"video_dir", "init_rect", "img_names", "gt_rect", …}}, and its paths start from
its own folder. pysot reads only this file, and never the annotation files that it was made from.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dsclean import limits
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.file_faults import is_checked, why_unusable
from dsclean.formats.shared.foreign_paths import inside_dataset
from dsclean.formats.shared.sequences import SequenceFiles
from dsclean.formats.shared.text_files import (
    encoding_fault,
    merge_fault,
    read_or_fault,
    read_text,
    utf8_bom,
)
from dsclean.formats.sot.detect import is_test_json
from dsclean.formats.sot.edits import SetPaths
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Tree, paths
from dsclean.text.encodings import Decoded
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, some

_TARGET = pattern(r"[-_.](\d)$")  # pysot's Jogging-2 is the sequence Jogging.2


class Video(NamedTuple):
    """An entry of the file."""

    member: json_spans.Member  # its position, which does not count a byte order mark
    sequences: list[SequenceFiles]  # several only if the file does not show which one it means
    lost: str | None = None  # its first image path that leads nowhere
    moved_to: str | None = None  # the folder that has all of these images, from the file's folder


class PysotFile(NamedTuple):
    path: str
    videos: list[Video]


def image_names(entry: Any) -> list[str]:
    names = entry.get("img_names") if isinstance(entry, dict) else None
    return list(map(str, names)) if isinstance(names, list) else []


def check_test_jsons(
    tree: Tree, sequences: Sequence[SequenceFiles], settings: Settings
) -> tuple[list[PysotFile], list[Fault]]:
    """Return the test files that can be read, and the faults of all test files."""
    files: list[PysotFile] = []
    faults: list[Fault] = []
    above = {f for s in sequences for f in paths.ancestors(s.folder or s.annotation)}
    for folder in sorted(above):
        for path in (path for path in tree.paths_in(folder) if is_test_json(tree, path)):
            videos: list[Video] = []
            own = list(_read(_Matcher(tree, folder, sequences, settings), path, videos))
            files.append(PysotFile(path, videos))
            if is_checked(splits_of(path), settings):
                faults += own
    return files, faults


def _read(matcher: _Matcher, path: str, videos: list[Video]) -> Iterator[Fault]:
    """Fill `videos`, and yield the file's faults."""
    data = read_or_fault(matcher.tree.store, path, limits.TEXT_FILE_BYTES)
    if isinstance(data, Fault):
        yield data
        return
    if bom := utf8_bom(data):
        yield encoding_fault(Decoded("", bom=bom), path)
        data = data[len(bom) :]
    try:
        start = json_spans.root(data)
        members = list(json_spans.members(data, start))
        end = members[-1].end if members else start + 1
        json_spans.require_end(data, json_spans.closed(data, end))
    except json_spans.JsonError as error:
        text = data.decode(errors="replace")
        why = why_unusable(text) or f"is not valid JSON ({error})"
        message = f"the file {why}, so pysot cannot load this benchmark; copy it again"
        yield merge_fault(text, path) or Fault(message, Cause.LIST_UNUSABLE, error.line, path)
        return
    videos += (matcher.video(m, json_spans.load(data[m.start : m.end])) for m in members)
    if lost := [video for video in videos if video.lost]:
        yield _paths_fault(path, lost, json_spans.Lines(data).at(lost[0].member.key_start))


def _paths_fault(path: str, lost: Sequence[Video], line: int) -> Fault:
    first = lost[0]
    message = (
        f"pysot cannot open the images of {count(len(lost), 'sequence')} "
        f"({some(video.member.key for video in lost)}): {quoted(first.lost)} does not exist"
    )
    if first.moved_to is not None:
        message += f", and the frames are in {first.moved_to or '.'}"
    fault = Fault(message, Cause.FOREIGN_PATH, line, path)
    if all(video.moved_to is not None for video in lost):
        new = paths.join(first.moved_to or "", paths.divide(first.lost or "")[1])
        fault.edit, fault.does = SetPaths(old=first.lost, new=new), "corrects the paths"
    return fault


class _Matcher:
    """Finds the sequences and the images of the entries of a file in `folder`."""

    def __init__(
        self, tree: Tree, folder: str, sequences: Sequence[SequenceFiles], settings: Settings
    ) -> None:
        self.tree, self._folder, self._settings = tree, folder, settings
        self._folders: dict[str, str | None] = {}
        self._by_folder: dict[str, list[SequenceFiles]] = {}
        self._by_name: dict[str, list[SequenceFiles]] = {}
        for sequence in sequences:
            if paths.is_under(sequence.annotation, folder):
                self._by_name.setdefault(sequence.name, []).append(sequence)
                for own in {sequence.folder or sequence.frames.folder, sequence.frames.folder}:
                    self._by_folder.setdefault(tree.store.real(own), []).append(sequence)

    def video(self, member: json_spans.Member, entry: Any) -> Video:
        names = image_names(entry)
        heads = [paths.divide(name)[0] for name in names[:1]]
        if isinstance(entry, dict) and isinstance(entry.get("video_dir"), str):
            heads.append(entry["video_dir"])
        video = Video(member, self._sequences(member.key, heads))
        if self._settings.images == "none" or self._settings.image_root is not None:
            return video
        lost = next((name for name in names if not self._exists(name)), None)
        if lost is None or any(self._lacks_frames(s, lost, len(names)) for s in video.sequences):
            return video
        files = {paths.divide(name)[1] for name in names}
        moves = {s.frames.folder for s in video.sequences if files <= {*s.frames.names.values()}}
        moved_to = moves.pop()[len(self._folder) :].lstrip("/") if len(moves) == 1 else None
        return video._replace(lost=lost, moved_to=moved_to)

    def _sequences(self, key: str, heads: Sequence[str]) -> list[SequenceFiles]:
        folders = (folder for folder in map(self._existing_folder, heads) if folder is not None)
        options = [self._by_folder.get(self.tree.store.real(folder), []) for folder in folders]
        options += (self._by_name.get(name, []) for name in (key, _TARGET.sub(r".\1", key)))
        found = next(filter(None, options), [])
        target = _TARGET.search(key)
        return [s for s in found if target and s.name.endswith(f".{target[1]}")] or found

    def _existing_folder(self, head: str) -> str | None:
        if head not in self._folders:
            folder = None if "\0" in head else inside_dataset(self.tree, self._folder, head)
            exists = folder is not None and self.tree.is_folder(folder)
            self._folders[head] = folder if exists else None
        return self._folders[head]

    def _exists(self, name: str) -> bool:
        head, file = paths.divide(name)
        folder = self._existing_folder(head)
        return folder is not None and self.tree.position(folder, file) is not None

    def _lacks_frames(self, sequence: SequenceFiles, lost: str, listed: int) -> bool:
        """Return True if the frames are really missing. The sequence's own check reports that."""
        frames = sequence.frames
        if not frames.names:
            return frames.expected
        if self._existing_folder(paths.divide(lost)[0]) != frames.folder:
            return False
        lines = read_text(self.tree.store, sequence.annotation, self._settings).lines
        return len(frames.names) < listed == sum(1 for line in lines if line.strip())
