"""What git knows of a change. Every command here only reads."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Sequence
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

from dsclean.errors import StorageError
from dsclean.formats.interface import batches

_PATHS_PER_COMMAND = 100  # Windows allows short command lines


class Repository(NamedTuple):
    top: str
    # pre-commit's --from-ref and --to-ref, as in a push or a pull request; else the staged change.
    refs: tuple[str, str] | None

    def deleted_files(self, meanwhile: Callable[[], object]) -> list[str]:
        """Absolute paths. The old name of a renamed file counts as deleted.

        git takes a while to read a large index, so `meanwhile` is called during that time.
        """
        change = ["...".join(self.refs)] if self.refs else ["--cached"]
        names = self._diff("--name-only", "--diff-filter=D", *change, "--", meanwhile=meanwhile)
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

    def _diff(self, *arguments: str, meanwhile: Callable[[], object] = bool) -> list[str]:
        output = _git(
            self.top, "diff", "--no-renames", "--no-ext-diff", "-z", *arguments, meanwhile=meanwhile
        )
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


def _git(
    folder: str, *arguments: str, send: bytes = b"", meanwhile: Callable[[], object] = bool
) -> bytes | None:
    # By default even `git diff` may refresh the index, which is a write.
    quiet = ["--no-optional-locks", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false"]
    try:
        process = Popen(
            ["git", *quiet, *arguments], cwd=folder, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
    except OSError:
        return None
    with process:
        meanwhile()
        output = process.communicate(send)[0]
    return output if process.returncode == 0 else None
