"""Follows the paths in data.yaml and obj.data, which mostly come from another machine."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.shared.foreign_paths import inside_dataset
from dsclean.formats.yolo.folders import usual_labels
from dsclean.model.splits import role
from dsclean.storage import Tree, paths


def find_place(tree: Tree, folder: str, base: str, written: str) -> str | None:
    """Return the file or folder that `written` means, in a config in `folder` with `path: base`."""
    options = list(dict.fromkeys(_options(tree, folder, base, written)))
    found = next((option for option in options if tree.store.kind(option)), None)
    if found is not None:
        return found
    # The labels may be here without their images.
    return next((option for option in options if tree.is_folder(usual_labels(option))), None)


def may_exist(tree: Tree, absolute: str) -> bool:
    """A remote dataset may be mounted anywhere on the machine that trains, under its own name."""
    if tree.store.remote:
        return paths.name(tree.store.real("")) in paths.parts(absolute)
    return bool(tree.store.kind(absolute.replace("\\", "/")))


def _options(tree: Tree, folder: str, base: str, written: str) -> Iterator[str]:
    written, base = written.replace("\\", "/"), base.replace("\\", "/")
    absolute = paths.is_absolute(written)
    whole = written if absolute else paths.join(base, written)
    if (exact := inside_dataset(tree, folder, whole)) is not None:
        yield exact
    parts, own = paths.parts(whole), paths.parts(written)
    # The first folders are dropped one by one, but never the one that names the split.
    split_part = max(
        (i for i, part in enumerate(parts) if role(part) and i >= len(parts) - 2),
        default=len(parts) - 1,
    )
    last = len(parts) - len(own) if base and not absolute else split_part
    for start in range(max(0, len(parts) - 16), last + 1):
        tail = parts[start:]
        # Many datasets have `images/train`, so it is looked for only near the config.
        sure = not base or absolute or len(tail) > len(own)
        for above in [folder, *paths.ancestors(folder)[: None if sure else 1]]:
            if not paths.is_absolute(option := paths.join(above, *tail)):
                yield option
