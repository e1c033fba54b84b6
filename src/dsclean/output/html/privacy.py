"""Hides where the dataset is on the user's machine, because the page may be shared."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache

from dsclean.scanning.open import Source
from dsclean.text.wording import printable, short

Redact = Callable[[str], str]
_LONGEST_TEXT = 1000


def dataset_name(source: Source) -> str:
    return short(_split(source.tree.store.root)[1] or "dataset")


def redactor(source: Source) -> Redact:
    """Return a function that makes text printable and short, and cuts paths to `…/name`."""
    store, settings = source.tree.store, source.settings
    known = [store.root, store.real(""), settings.image_root, settings.labels, settings.trainer]
    if config := settings.trainer_config:
        known += [own.file for own in config.classes.counts]
        known += [path.own.file for path in config.data_paths()]
    folders = {_split(path)[0] for path in known if path} | {os.path.expanduser("~")}
    absolute = [folder for folder in folders if re.match(r"[/\\].|\w+:[/\\]+[^/\\]", folder)]
    spellings = [
        r"[/\\]".join(map(re.escape, re.split(r"[/\\]", folder)))
        for folder in sorted(absolute, key=len, reverse=True)
    ]
    pattern = re.compile(rf"(?<![^\s\"'(=])(?:{'|'.join(spellings) or '(?!)'})(?=[/\\])")
    return lru_cache(4096)(lambda text: printable(short(pattern.sub("…", text), _LONGEST_TEXT)))


def _split(path: str) -> tuple[str, str]:
    folder, _, name = path.replace("\\", "/").rstrip("/").rpartition("/")
    return folder, name
