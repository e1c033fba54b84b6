"""The list of what one run changes. It is on the disk before the first change is made."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from typing import NamedTuple

from dsclean.cleaning.in_place import disk
from dsclean.errors import CleanRefusedError
from dsclean.storage import paths
from dsclean.storage.long_paths import system_path

_FILE = "journal"
_VERSION = 1
# In place of a digest, for a file that is only moved. It may be one that we cannot read.
NOT_READ = "not read"


class Step(NamedTuple):
    """The change to one file. A renamed file takes two steps."""

    path: str  # from the root, with no link before its last part
    name: str  # with an ending, the name of its two contents in the run's folder
    old: str | None  # the content's digest, or None if there was no such file
    new: str | None  # likewise
    link: str | None = None  # where `path` led, if it was a symbolic link


class Journal(NamedTuple):
    steps: list[Step]  # in the order in which they are made
    folders: dict[str, int]  # that lose all their files and are removed, each with its permissions


class Run(NamedTuple):
    """The files of one run."""

    root: str
    folder: str

    def file(self, path: str) -> str:
        return system_path(os.path.normpath(os.path.join(self.root, path)))

    def kept(self, step: Step) -> str:
        return system_path(os.path.join(self.folder, f"{step.name}-old"))

    def staged(self, name: str) -> str:
        return system_path(os.path.join(self.folder, f"{name}-new"))

    def is_behind_link(self, path: str) -> bool:
        folder = os.path.dirname(self.file(path))
        return os.path.normcase(os.path.realpath(folder)) != os.path.normcase(folder)


def step_name(number: int, path: str) -> str:
    """Return a name that a person can recognise, and that no pattern such as *.* or *.jpg finds."""
    return f"{number:06d}-" + re.sub(r"[^\w-]", "_", paths.name(path))[-50:]


def twins(journal: Journal) -> set[str]:
    """Return the paths that Windows and macOS take for another path of this run."""
    folded = Counter(paths.fold(step.path) for step in journal.steps)
    return {step.path for step in journal.steps if folded[paths.fold(step.path)] > 1}


def write_journal(run: Run, journal: Journal) -> None:
    steps = [step._asdict() for step in journal.steps]
    text = json.dumps({"version": _VERSION, "steps": steps, "folders": journal.folders}, indent=1)
    disk.write_new(file := os.path.join(run.folder, _FILE), [text.encode()])
    disk.sync_file(file)


def read_journal(run: Run) -> Journal:
    """A dataset from elsewhere may bring its own journal, so no path in it is trusted."""
    file = os.path.join(run.folder, _FILE)
    try:
        with open(file, "rb") as content:
            found = json.load(content)
        if found["version"] != _VERSION:
            raise ValueError("another version of dsclean wrote it")
        journal = Journal(
            [Step(**step) for step in found["steps"]],
            {folder: int(mode) for folder, mode in found["folders"].items()},
        )
        names = [*journal.folders, *(own for s in journal.steps for own in (s.path, s.name))]
        if not all(map(_stays_inside, names)) or any("/" in step.name for step in journal.steps):
            raise ValueError("it names a file outside the dataset")
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise CleanRefusedError(
            f"nothing was changed, because {file} cannot be used: {error}. The files beside it "
            "that end in -old are the originals; move their folder away to go on without them"
        ) from None
    return journal


def _stays_inside(path: str) -> bool:
    parts = re.split(r"[/\\:]" if os.name == "nt" else "/", path)
    return not {"", ".", "..", ".git"}.intersection(map(str.lower, parts))
