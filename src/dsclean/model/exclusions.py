"""The patterns of `--exclude`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import lru_cache

from dsclean.storage import paths

# Patterns for whole paths from the root, in which `*` also matches a slash.
Globs = tuple[str, ...]


def globs_from(root: str, patterns: Iterable[str]) -> Globs:
    """Turn the user's patterns into globs. `root` is the absolute path of the scanned folder.

    A pattern matches at any depth, unless it starts with ./ or /. It may also start above the
    root, as a path does that the shell has completed.
    """
    globs, above = [], root.replace("\\", "/").rstrip("/")
    for written in patterns:
        pattern = written.replace("\\", "/").rstrip("/")
        own = pattern.removeprefix("./").removeprefix("**/").removesuffix("/**")
        globs.append(own.lstrip("/"))
        if not pattern.startswith("./") and not paths.is_absolute(pattern):
            globs.append(f"*/{own}")
        for start in paths.ancestors(own):
            if start and (above == start or above.endswith(f"/{start}")):
                globs.append(own[len(start) + 1 :])
    return tuple(globs)


def is_excluded(path: str | None, globs: Globs) -> bool:
    """Whether a glob matches the path, or a folder that it is in."""
    return bool(globs and path and _matcher(globs).match(path))


@lru_cache(maxsize=64)
def _matcher(globs: Globs) -> re.Pattern[str]:
    return re.compile("|".join(translate(glob + inside) for glob in globs for inside in ("", "/*")))
