"""What git knows of a change. Every command here only reads."""

from __future__ import annotations

import io
import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from dsclean.errors import StorageError
from dsclean.formats.base import batches

_PATHS_PER_COMMAND = 100  # Windows allows short command lines


class Repository(NamedTuple):
    top: str
    # pre-commit's --from-ref and --to-ref, as in a push or a pull request; else the staged change.
    refs: tuple[str, str] | None

    def deleted_files(self) -> list[str]:
        """Absolute paths. The old name of a renamed file counts as deleted."""
        change = ["...".join(self.refs)] if self.refs else ["--cached"]
        names = self._diff("--name-only", "--diff-filter=D", *change, "--")
        return [os.path.normpath(os.path.join(self.top, name)) for name in names]

    def earlier_versions(self, files: Sequence[str]) -> dict[str, bytes]:
        """What these absolute paths held before the change. New and unchanged ones are left out."""
        inside = [f for f in files if f.startswith(os.path.join(self.top, "")) and "\n" not in f]
        names = {os.path.relpath(file, self.top).replace(os.sep, "/"): file for file in inside}
        asking = ["merge-base", *self.refs] if self.refs else ["rev-parse", "--verify", "HEAD"]
        base = os.fsdecode(_git(self.top, *asking) or b"").strip() if names else ""
        if not base:  # the first commit
            return {}
        # Unlike --name-only, --numstat leaves out files that were touched and not changed.
        differing = [
            counts_and_name.split("\t", 2)[2]
            for batch in batches(names, _PATHS_PER_COMMAND)
            for counts_and_name in self._diff("--numstat", "--diff-filter=MD", base, "--", *batch)
        ]
        requests = b"".join(os.fsencode(f"{base}:{name}\n") for name in differing)
        answers = io.BytesIO(_git(self.top, "cat-file", "--batch", send=requests) or b"")
        versions = {}
        for name in differing:
            if (header := answers.readline().split())[1:2] == [b"blob"]:
                versions[names[name]] = answers.read(int(header[2]) + 1)[:-1]
        return versions

    def _diff(self, *arguments: str) -> list[str]:
        output = _git(self.top, "diff", "--no-renames", "--no-ext-diff", "-z", *arguments)
        if output is None:
            what = " and ".join(self.refs) if self.refs else "the staged files"
            raise StorageError(f"git could not compare {what}; in CI, fetch the full history")
        return [os.fsdecode(name) for name in output.split(b"\0") if name]


def open_repository() -> Repository | None:
    """The repository of the working directory, if there is one and git is installed."""
    up = _git(os.getcwd(), "rev-parse", "--show-cdup")
    if up is None:
        return None
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    return Repository(
        os.path.abspath(os.fsdecode(up).strip()), (start, end) if start and end else None
    )


def _git(folder: str, *arguments: str, send: bytes = b"") -> bytes | None:
    # By default even `git diff` may refresh the index, which is a write.
    quiet = ["--no-optional-locks", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false"]
    try:
        done = subprocess.run(
            ["git", *quiet, *arguments], cwd=folder, input=send, capture_output=True
        )
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None
