"""Runs git commands that only read."""

from __future__ import annotations

import os
from collections.abc import Callable
from subprocess import DEVNULL, PIPE, Popen

# By default even `git diff` may refresh the index, which is a write.
_READ_ONLY = ("--no-optional-locks", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false")
DIFF = ("diff", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")


def git(
    folder: str,
    *arguments: str,
    send: bytes = b"",
    meanwhile: Callable[[], object] = bool,
    offline: bool = False,
) -> bytes | None:
    """Return the command's output, or None if it fails or git is not installed.

    `meanwhile` is called while git runs. With `offline`, a partial clone fetches nothing.
    """
    try:
        process = Popen(
            ["git", *_READ_ONLY, *arguments],
            cwd=folder,
            env={**os.environ, "GIT_ALLOW_PROTOCOL": ""} if offline else None,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
        )
    except OSError:
        return None
    with process:
        meanwhile()
        output = process.communicate(send)[0]
    return output if process.returncode == 0 else None


def git_line(folder: str, *arguments: str, offline: bool = False) -> str:
    """Return the one line that the command prints, or "" if it fails."""
    return os.fsdecode(git(folder, *arguments, offline=offline) or b"").strip()


def pre_commit_refs() -> tuple[str, str] | None:
    """Return pre-commit's --from-ref and --to-ref, which it also sets for a push."""
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    return (start, end) if start and end else None
