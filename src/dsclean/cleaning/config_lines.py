"""The lines of a trainer's config that the user must change, so that it reads the copy."""

from __future__ import annotations

import os
from collections.abc import Iterator

from dsclean.model.trainer_config import Value
from dsclean.scanning.open import Source
from dsclean.storage import paths


def config_notices(source: Source, out: str) -> Iterator[str]:
    """`out` is the copy's absolute folder."""
    config, out = source.settings.trainer_config, out.replace(os.sep, "/")
    if config is None or source.focus:
        return
    changes: dict[tuple[str, int, str], list[str]] = {}
    copied: dict[str, None] = {}
    for value, place in _new_values(source):
        if own := _copied_file(source, value.file):
            copied[paths.join(out, own)] = None
            continue
        # A config may add a name to a folder with +, so a closing slash stays.
        new = paths.join(out, place) + "/" * value.value.endswith(("/", "\\"))
        changes.setdefault((value.file, value.line or 0, new), []).append(value.key)
    for path in copied:
        yield f"To train on the copy, give the trainer {path}."
    if changes:
        yield "To train on the copy, set these keys. dsclean does not edit a config:"
    for (file, line, new), keys in sorted(changes.items()):
        yield f'  {file}{f":{line}" if line else ""}: {" and ".join(dict.fromkeys(keys))} = "{new}"'
    if not changes and not copied:
        yield f"To train on the copy, point the data paths of {config.file} at {out}."


def _new_values(source: Source) -> Iterator[tuple[Value[str], str]]:
    """Yield each key with its place in the dataset. A root key stands for the paths below it."""
    found = {
        path: places[0]
        if len(places) == 1
        else paths.join(paths.parent(places[0]), paths.name(path.written))
        for path, places in source.settings.scope.places.items()
        if places and paths.is_within_root(places[0])
    }
    starts: dict[Value[str] | None, set[str | None]] = {}
    for path, place in found.items():
        tail = paths.resolve("", path.own.value)
        fits = not tail or place == tail or place.endswith("/" + tail)
        starts.setdefault(path.root, set()).add(
            place.removesuffix(tail).rstrip("/") if fits else None
        )
    for path in source.settings.scope.places.keys() - found.keys():
        if path.own.value:  # it is not in the copy, so its root must stay
            starts.setdefault(path.root, set()).add(None)
    for path, place in found.items():
        start, *others = starts[path.root]
        yield (
            (path.root, start)
            if path.root and start is not None and not others
            else (path.own, place)
        )


def _copied_file(source: Source, file: str) -> str | None:
    """A data.yaml or a .data inside a YOLO dataset is copied with paths that lead to the copy."""
    root, path = source.tree.store.real(""), os.path.realpath(file).replace(os.sep, "/")
    is_copied = source.format.name == "yolo" and paths.is_under(path, root)
    return path[len(root) + 1 :] if is_copied else None
