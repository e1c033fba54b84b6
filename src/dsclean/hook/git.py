"""Asks git what a change does, and what the files held before it. Nothing here writes."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from dsclean.errors import StorageError
from dsclean.formats.interface import batches
from dsclean.storage.git import DIFF, git, git_line, pre_commit_refs
from dsclean.text.patterns import pattern

_PATHS_PER_COMMAND = 100  # Windows allows only short command lines
_POINTER_BYTES = 1024  # Git LFS allows no longer pointer
_LFS_POINTER = pattern(rb"version https://git-lfs\S+\r?\noid sha256:([0-9a-f]{64})\s")


class Change(NamedTuple):
    """How one file differs from an earlier commit."""

    status: str  # A for added, D for deleted, and any other letter for modified
    old_blob: str
    new_blob: str
    was_regular: bool  # False for a link or a submodule


Changes = dict[str, Change]  # by absolute path


class Repository:
    """The change is the range of commits that pre-commit names, or else what is staged."""

    def __init__(self, top: str, merge_head: str, meanwhile: Callable[[], object]) -> None:
        """git takes a while to read a large index, so `meanwhile` is called during that time."""
        self.top, self._refs = top, pre_commit_refs()
        change = "...".join(self._refs) if self._refs else "--cached"
        self.changes = self._changes(change, "--", meanwhile=meanwhile)
        # The commits that are being merged, each with the files that differ from it.
        self.merged: dict[str, Changes] = {}
        if not self._refs:
            for commit in _merged_commits(merge_head):
                self.merged[commit] = self._changes("--cached", commit, "--")

    @cached_property
    def base(self) -> str:
        """The commit that `changes` compares with, or "" before the first commit."""
        if self._refs:
            return git_line(self.top, "merge-base", *self._refs)
        return git_line(self.top, "rev-parse", "--verify", "HEAD")

    @cached_property
    def unstaged(self) -> set[str]:
        """The files that were edited again after they were staged."""
        if os.environ.get("PRE_COMMIT") and not self._refs:
            return set()  # pre-commit stashes such edits
        # Unlike --name-only, --numstat leaves out files that were touched and not changed.
        rows = self._diff("--numstat", "--diff-filter=M")
        return {self._absolute(row.split("\t", 2)[2]) for row in rows}

    def deleted_files(self) -> list[str]:
        """Return absolute paths. The old name of a renamed file counts as deleted."""
        return [path for path, change in self.changes.items() if change.status == "D"]

    def holds(self, file: str) -> bool:
        return file.startswith(os.path.join(self.top, ""))

    def changes_on_disk(self, commit: str, files: Iterable[str]) -> Changes:
        """Compare these files with a commit. A file that was only touched may be listed too."""
        changes: Changes = {}
        names = (os.path.relpath(file, self.top).replace(os.sep, "/") for file in files)
        for batch in batches(names, _PATHS_PER_COMMAND):
            changes |= self._changes("--diff-filter=M", commit, "--", *batch)
        return changes

    def blobs(self, names: Collection[str]) -> dict[str, bytes]:
        """Return the content of these blobs, by their names."""
        if not names:
            return {}
        request = "".join(f"{name}\n" for name in names).encode()
        answers = io.BytesIO(git(self.top, "cat-file", "--batch", send=request) or b"")
        found = {}
        for name in names:
            if (header := answers.readline().split())[1:2] == [b"blob"]:
                found[name] = answers.read(int(header[2]))
                answers.read(1)
        return found

    def sizes(self, names: Collection[str]) -> dict[str, int]:
        """Return the size of these blobs in bytes, by their names."""
        if not names:
            return {}
        request = "".join(f"{name}\n" for name in names).encode()
        answers = git(self.top, "cat-file", "--batch-check", send=request) or b""
        rows = map(bytes.split, answers.splitlines())
        return {row[0].decode(): int(row[2]) for row in rows if row[1:2] == [b"blob"]}

    def lfs_files(self, sizes: Mapping[str, int]) -> dict[str, str]:
        """For each of these blobs that is a Git LFS pointer, return where its file would be."""
        small = self.blobs([name for name, size in sizes.items() if size <= _POINTER_BYTES])
        return {name: path for name, blob in small.items() if (path := self._lfs_file(blob))}

    def real_content(self, blob: bytes) -> bytes | None:
        """Return the file that a Git LFS pointer stands for, or any other blob as it is.

        Nothing is downloaded, so the result is None if this clone does not have the file.
        """
        if (path := self._lfs_file(blob)) is None:
            return blob
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
        return None

    def _lfs_file(self, blob: bytes) -> str | None:
        """Git LFS names each file after the SHA-256 of its content."""
        if (pointer := _LFS_POINTER.match(blob)) is None:
            return None
        name = pointer[1].decode()
        return os.path.join(self._lfs_folder, "objects", name[:2], name[2:4], name)

    @cached_property
    def _lfs_folder(self) -> str:
        shared = git_line(self.top, "rev-parse", "--git-common-dir")
        return os.path.join(self.top, shared, git_line(self.top, "config", "lfs.storage") or "lfs")

    def _changes(self, *arguments: str, meanwhile: Callable[[], object] = bool) -> Changes:
        fields = self._diff("--raw", "--no-abbrev", *arguments, meanwhile=meanwhile)
        changes = {}
        for facts, name in zip(fields[::2], fields[1::2], strict=True):
            old_mode, _, old, new, status = facts.split()
            changes[self._absolute(name)] = Change(status, old, new, old_mode.startswith(":100"))
        return changes

    def _diff(self, *arguments: str, meanwhile: Callable[[], object] = bool) -> list[str]:
        output = git(self.top, *DIFF, "-z", *arguments, meanwhile=meanwhile)
        if output is None:
            what = " and ".join(self._refs) if self._refs else "the staged files"
            raise StorageError(f"git could not compare {what}; in CI, fetch the full history")
        return [os.fsdecode(name) for name in output.split(b"\0") if name]

    def _absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.top, name))


def open_repository(meanwhile: Callable[[], object]) -> Repository | None:
    """Return the repository of the working directory, if there is one and git is installed."""
    output = git(os.getcwd(), "rev-parse", "--git-path", "MERGE_HEAD", "--show-cdup")
    if output is None:
        return None
    merge_head, _, up = os.fsdecode(output).partition("\n")
    return Repository(os.path.abspath(up.strip()), merge_head, meanwhile)


def _merged_commits(merge_head: str) -> list[str]:
    with suppress(OSError), open(merge_head, encoding="ascii") as file:
        return file.read().split()
    # git runs the pre-merge-commit hook before it writes MERGE_HEAD, but it sets these variables.
    matches = (re.fullmatch(r"GITHEAD_([0-9a-f]{40,64})", name, re.I) for name in os.environ)
    return [match[1] for match in matches if match]
