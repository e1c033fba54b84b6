"""The hidden folder in which `fix` keeps its logs, and what it needs to undo its runs.

A run's folder is renamed as the run goes on, so its name always gives its state:

    scratch    The dataset does not depend on it. It is being filled, or being removed.
    pending    The dataset may be half changed. Its journal says how to go back.
    run-0001   The run has finished. To be undone, it becomes `pending` again.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from dsclean.errors import CleanRefusedError
from dsclean.storage import paths
from dsclean.storage.long_paths import system_path
from dsclean.storage.tree import Tree
from dsclean.text.shell import command

NAME = ".dsclean"
SCRATCH = "scratch"
PENDING = "pending"
_RUN = "run-"


def place(root: str, *names: str) -> str:
    return system_path(os.path.join(root, NAME, *names))


def finished_runs(root: str) -> list[str]:
    """Return the names of the runs that can be undone, oldest first."""
    names = os.listdir(place(root)) if os.path.isdir(place(root)) else []
    runs = (name for name in names if name.startswith(_RUN) and name[len(_RUN) :].isdecimal())
    return sorted(runs, key=_number)


def next_run(root: str) -> str:
    return f"{_RUN}{max(map(_number, finished_runs(root)), default=0) + 1:04d}"


def is_pending(root: str) -> bool:
    return os.path.isdir(place(root, PENDING))


def pending_roots(tree: Tree) -> Iterator[str]:
    return filter(is_pending, () if tree.store.remote else roots_near(tree))


def pending_notices(tree: Tree) -> Iterator[str]:
    for root in pending_roots(tree):
        yield (
            f"A fix of {root} is pending, so its files may be half changed. If it is no longer "
            f"running, run that fix again, or take it back: {undo_command(root)}"
        )


def unfinished(root: str) -> CleanRefusedError:
    return CleanRefusedError(
        f"a fix of {root} has not finished; if it is no longer running, first take it back with: "
        f"{undo_command(root)}"
    )


def undo_command(root: str) -> str:
    return command("dsclean", "fix", f"./{root}" if root.startswith("-") else root, "--undo")


def roots_near(tree: Tree) -> Iterator[str]:
    """Yield each folder with a hidden folder whose runs may have changed this local dataset.

    Those are the root, the folders above it, and the folders in it that the tree has listed.
    """
    inside = (paths.parent(path) for path in tree.passed_over if paths.name(path) == NAME)
    folders = [*roots_above(tree.store.root), *map(tree.store.real, inside)]
    yield from dict.fromkeys(map(os.path.normpath, folders))


def roots_above(path: str) -> Iterator[str]:
    """Yield the folders that have a hidden folder, from `path` itself upwards."""
    folder, below = os.path.realpath(path), ""
    while folder != below:
        if os.path.isdir(place(folder)):
            yield folder
        folder, below = os.path.dirname(folder), folder


def _number(run: str) -> int:
    return int(run[len(_RUN) :])
