"""Detects files that DVC tracks and that have not been fetched."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.storage import paths
from dsclean.storage.store import Store
from dsclean.storage.tree import Tree

_STUB_BYTES = 32 << 10


@dataclass(slots=True, eq=False, repr=False)
class _Known:
    """What has been read so far, so that each absent image costs little."""

    searched: set[str] = field(default_factory=set)  # folders
    outputs: dict[str, int] = field(default_factory=dict)  # path -> the fewest files that it holds
    lacks_files: dict[str, bool] = field(default_factory=dict)


_known: WeakKeyDictionary[Tree, _Known] = WeakKeyDictionary()


def is_waiting_in_dvc(tree: Tree, image: str) -> bool:
    """Return whether DVC tracks an absent image, or a folder above it that is not yet filled.

    A .dvc file can track it, and so can a pipeline that names it as an output.
    """
    known, folders = _known.setdefault(tree, _Known()), paths.ancestors(image)
    for folder in folders:
        if folder not in known.searched:
            known.searched.add(folder)
            places = [folder] if folder else _root_and_above(tree.store)
            for place in places:
                known.outputs |= _pipeline_outputs(tree.store, place)
    for folder in folders:
        if folder not in known.lacks_files:
            known.lacks_files[folder] = _lacks_files(tree, folder, known.outputs.get(folder))
        if known.lacks_files[folder]:
            return True
    base = image.removesuffix(paths.suffix(image))  # the extension may have been a guess
    names = [image, *(base + suffix for suffix in paths.IMAGE_TYPES)]
    if any(name in known.outputs for name in names) or tree.is_file(f"{image}.dvc"):
        return True
    has_stubs = ".dvc" in tree.suffixes(paths.parent(image))
    return has_stubs and any(tree.is_file(f"{name}.dvc") for name in names)


def _lacks_files(tree: Tree, folder: str, expected: int | None) -> bool:
    if folder and tree.is_file(f"{folder}.dvc"):
        stated = re.search(rb"nfiles: *(\d{1,18})", tree.store.head(f"{folder}.dvc", _STUB_BYTES))
        return stated is None or _count_files(tree, folder) < int(stated[1])
    return expected is not None and _count_files(tree, folder) < expected


def _count_files(tree: Tree, folder: str) -> int:
    inner = (f for f in tree.subfolders(folder) if not tree.is_link(f))
    return len(tree.names(folder)) + sum(_count_files(tree, f) for f in inner)


def _root_and_above(store: Store) -> Iterator[str]:
    """Yield the dataset's root, and the folders above it up to the top of its repository."""
    folder = ""
    for _ in range(1 if store.remote else store.real("").count("/") + 1):
        yield folder
        if any(store.kind(paths.join(folder, name)) for name in (".dvc", ".git")):
            return
        folder = paths.join(folder, "..")


def _pipeline_outputs(store: Store, folder: str) -> dict[str, int]:
    """Return the outputs of the pipeline in `folder`, each with the fewest files that it holds."""
    planned, locked = (_stages(store, paths.join(folder, n)) for n in ("dvc.yaml", "dvc.lock"))
    outputs = {}
    for name, stage in [*planned.items(), *locked.items()]:
        # Only dvc.yaml gives the working folder. dvc.lock calls the stages of a loop name@item.
        working = planned.get(name.partition("@")[0], {}).get("wdir", "")
        if not isinstance(stage.get("outs"), list) or not isinstance(working, str):
            continue
        root = "/" + store.real("").lstrip("/")
        for path, files in map(_output, stage["outs"]):
            if path:
                full = posixpath.join(root, folder, working, path.replace("\\", "/"))
                outputs[paths.relative(full[1:], root[1:])] = files
    return outputs


def _output(entry: object) -> tuple[str, int]:
    """Return the path and file count of `path`, `{path: options}` or `{"path": path, …}`."""
    if not isinstance(entry, dict):
        return entry if isinstance(entry, str) else "", 1
    path, files = entry.get("path", next(iter(entry), "")), entry.get("nfiles")
    return str(path) if isinstance(path, str | int) else "", files if isinstance(files, int) else 1


def _stages(store: Store, path: str) -> dict[str, dict[str, Any]]:
    """Return the stages of a pipeline file by name. A file that cannot be read has none."""
    if store.kind(path) != "file":
        return {}
    import yaml

    try:
        document = yaml.safe_load(store.read(path, limits.CONFIG_BYTES))
        stages = document.get("stages", document)  # DVC 1 wrote them at the top of dvc.lock
        return {
            str(name): {**stage.get("do", stage)}
            for name, stage in stages.items()
            if isinstance(stage, dict)
        }
    except (OSError, LimitError, yaml.YAMLError, RecursionError):
        return {}
    except (AttributeError, TypeError, ValueError, LookupError):  # it has another shape
        return {}
