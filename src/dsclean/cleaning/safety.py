"""Keeps everything that dsclean writes away from everything that it reads."""

from __future__ import annotations

import os
from contextlib import suppress

from dsclean.errors import CleanRefusedError, UsageError
from dsclean.scanning.open import Opened
from dsclean.storage import paths
from dsclean.storage.long_paths import system_path, unlimited, without_prefix

_OUR_REPORTS = (".html", ".htm", ".jsonl")


def real_path(path: str) -> str:
    return without_prefix(os.path.realpath(system_path(path))).replace(os.sep, "/")


def is_inside(path: str, folder: str) -> bool:
    """Return whether `path` is in `folder`, also through a mount or in another letter case."""
    path = real_path(path)
    if paths.is_under(path, folder):
        return True
    for step in (path, *paths.ancestors(path)):
        with suppress(OSError):
            if step and os.path.samefile(system_path(step), system_path(folder)):
                return True
    return False


def require_folder_outside(opened: Opened, out: str) -> None:
    if inside := _source_part_holding(opened, out):
        raise CleanRefusedError(
            f"{out} is inside {inside}, which is never written to; choose another --out"
        )


def require_file_outside(opened: Opened, file: str) -> None:
    if inside := _source_part_holding(opened, file):
        raise UsageError(f"{file} is inside {inside}, which is never written to; put it elsewhere")
    place = unlimited(file)
    if os.path.isdir(place) or not os.path.isdir(os.path.dirname(os.path.abspath(place))):
        raise UsageError(f"cannot write {file}: name a file in a folder that exists")
    # A typing mistake could name a label list, a settings file or an annotation.
    if (
        os.path.isfile(place)
        and os.path.getsize(place)
        and paths.suffix(file) not in _OUR_REPORTS
        and not _is_list_of_ours(place)
    ):
        raise UsageError(
            f"{file} exists and is not an earlier report; name another file, or remove it"
        )


def _is_list_of_ours(file: str) -> bool:
    with open(file, "rb") as content:
        return content.read(11) == b'{"record": '


def _source_part_holding(opened: Opened, path: str) -> str | None:
    """Return the part of the source that holds `path`: its root, a link or the image root."""
    tree, store, source = opened.tree, opened.tree.store, opened.sources[0]
    if store.remote:
        return None
    parts = [] if source.settings.image_root is None else [source.settings.image_root]
    if source.focus:
        # A single file's root may be a home folder, so only its data folders are protected.
        parts += [*source.focus, *filter(None, map(paths.parent, source.focus))]
        parts += [folder for folder in tree.subfolders("") if tree.has_images(folder)]
    else:
        parts += ["", *filter(tree.is_link, tree.walk()[1:])]
    return next((real for real in map(store.real, parts) if is_inside(path, real)), None)
