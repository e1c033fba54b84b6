"""Rebuilds the files as they were before a change. A merge has several earlier states."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import NamedTuple

from dsclean.formats.tfrecord.detect import has_shard_name
from dsclean.hook.git import Changes, Repository
from dsclean.storage import paths
from dsclean.storage.overlay import Overlay

# Text files that may describe many records. Edited images, XML files and shards are checked whole.
_INDEXES = (
    ".txt",
    ".json",
    ".yaml",
    ".yml",
    ".pbtxt",
    ".data",
    ".names",
    ".ini",
    ".label",
    ".csv",
    ".tsv",
    ".train",
    ".val",
    ".test",
    ".half",
)


class Earlier(NamedTuple):
    """The files in one parent commit. All paths are absolute."""

    overlay: Overlay
    compared: set[str]  # files whose records are checked only if they differ from this state
    old_names: dict[str, str]  # of the renamed files, by their new names
    deleted_indexes: list[str]
    not_fetched: set[str]  # indexes whose earlier version Git LFS has not fetched
    shrunk: set[str]  # deleted indexes and lists, and shards that are deleted or smaller


def is_index(path: str) -> bool:
    return paths.suffix(path) in _INDEXES


def earlier_states(repository: Repository, files: Collection[str]) -> list[Earlier]:
    """Return the state in each parent commit, or nothing if no file needs a comparison."""
    files = set(filter(repository.holds, files))
    may_be_renamed = {"A", "D"} <= {change.status for change in repository.changes.values()}
    changed = files & repository.changes.keys()
    needed = (
        any(map(is_index, files))
        or any(has_shard_name(file) and repository.changes[file].was_regular for file in changed)
        or (files and (may_be_renamed or repository.merged))
    )
    if not needed or not repository.base:
        return []
    parents = {repository.base: repository.changes, **repository.merged}
    states = []
    for commit, changes in parents.items():
        unstaged = [file for file in files if is_index(file) and file not in changes]
        state = _state(repository, changes, repository.changes_on_disk(commit, unstaged))
        if repository.merged:
            # A file that equals the one in this parent comes from it, and is no new work.
            different = {file for own in parents.values() for file in own}
            state.compared.update(different - changes.keys() - repository.unstaged)
        states.append(state)
    return states


def _state(repository: Repository, staged: Changes, on_disk: Changes) -> Earlier:
    changes = on_disk | staged
    added = {path for path, change in changes.items() if change.status == "A"}
    deleted = {path for path, change in changes.items() if change.status == "D"}
    old_names = _old_names(changes, added, deleted)
    moved = {
        old: new
        for new, old in old_names.items()
        if changes[old].old_blob == changes[new].new_blob and new not in repository.unstaged
    }
    wanted = {
        path: change.old_blob
        for path, change in changes.items()
        if change.was_regular and path not in moved and _needs_content(path, path in deleted)
    }
    blobs = repository.blobs(set(wanted.values()))
    contents, not_fetched = {}, set()
    for path, name in wanted.items():
        content = repository.real_content(blobs[name]) if name in blobs else None
        if path not in staged and name in blobs and _file_holds(path, blobs[name], content):
            continue  # it was only touched
        if content is not None:
            contents[path] = content
        elif name in blobs:
            not_fetched.add(path)
    not_fetched |= {new for new, old in old_names.items() if old in not_fetched}
    deleted_indexes = sorted(filter(is_index, deleted & contents.keys()))
    # A new index may hold the records of a deleted one, even if git sees no likeness.
    suffixes = set(map(paths.suffix, deleted_indexes))
    hidden = {*moved.values(), *(path for path in added if paths.suffix(path) in suffixes)}
    compared = hidden | (contents.keys() - deleted)
    # Of a deleted image, it only matters that it was there.
    contents |= {path: b"" for path in deleted - moved.keys() if paths.is_image(path)}
    shards, lfs_shards = _shrunk_shards(repository, changes, moved)
    overlay = Overlay(contents | shards, moved | lfs_shards, _moved_folders(old_names), hidden)
    shrunk = {*deleted_indexes} - {*old_names.values()} | shards.keys() | lfs_shards.keys()
    return Earlier(overlay, compared, old_names, deleted_indexes, not_fetched, shrunk)


def _shrunk_shards(
    repository: Repository, changes: Changes, moved: Collection[str]
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return the earlier version of each deleted or smaller shard: its bytes, or its file in LFS.

    Shards are large, so one that did not shrink is not read, and one in Git LFS stays on the disk.
    """
    names = {
        path: change.old_blob
        for path, change in changes.items()
        if change.was_regular and path not in moved and has_shard_name(path)
        if not is_index(path) and not paths.is_image(path)
    }
    sizes = repository.sizes(set(names.values()))
    lfs_files = repository.lfs_files(sizes)
    in_git, in_lfs = {}, {}
    for path, name in names.items():
        size = 0 if changes[path].status == "D" else _size(path)
        if name in lfs_files:
            if size < _size(lfs_files[name]):
                in_lfs[path] = lfs_files[name]
        elif size < sizes.get(name, 0):
            in_git[path] = name
    blobs = repository.blobs(set(in_git.values()))
    return {path: blobs[name] for path, name in in_git.items() if name in blobs}, in_lfs


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def _needs_content(path: str, is_deleted: bool) -> bool:
    return is_index(path) or (is_deleted and paths.suffix(path) == ".xml")


def _file_holds(path: str, *contents: bytes | None) -> bool:
    """Return whether the file has one of these contents. git may have converted its line ends."""
    try:
        size = os.path.getsize(path)
        possible = [
            content
            for content in contents
            if content is not None and size in (len(content), len(content) + content.count(b"\n"))
        ]
        if not possible:
            return False
        with open(path, "rb") as file:
            present = file.read()
    except OSError:
        return False
    return present in possible or present.replace(b"\r\n", b"\n") in possible


def _old_names(changes: Changes, added: set[str], deleted: set[str]) -> dict[str, str]:
    """Pair added files with deleted ones. Return the old name of each, by its new name.

    git's own detection misses an edited file that is stored in Git LFS or written on one line.
    """

    def blob(path: str) -> str:
        return changes[path].new_blob if path in added else changes[path].old_blob

    keys: list[Callable[[str], Hashable]] = [
        lambda path: (blob(path), os.path.basename(path)),
        blob,
        os.path.basename,
        lambda path: (os.path.dirname(path), paths.suffix(path)) if is_index(path) else path,
    ]
    found: dict[str, str] = {}
    for key in keys:
        waiting: dict[Hashable, list[str]] = {}
        for old in sorted(deleted.difference(found.values()), reverse=True):
            waiting.setdefault(key(old), []).append(old)
        for new in sorted(added - found.keys()):
            if candidates := waiting.get(key(new)):
                found[new] = candidates.pop()
    return found


def _moved_folders(old_names: dict[str, str]) -> dict[str, str]:
    """Return the folders that renamed files left, each with the one that they went to."""
    found = {}
    pairs = {(os.path.dirname(old), os.path.dirname(new)) for new, old in old_names.items()}
    for old, new in sorted(pairs):
        while old != new:
            found[old] = new
            if os.path.basename(old) != os.path.basename(new):
                break
            old, new = os.path.dirname(old), os.path.dirname(new)
            if os.path.commonpath([old, new]) in (old, new):
                break  # a folder does not move into itself
    return found
