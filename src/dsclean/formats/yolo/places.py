"""Paths in data.yaml and obj.data, which are mostly another machine's."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean import paths
from dsclean.formats.yolo.layout import usual_labels
from dsclean.splits import role
from dsclean.storage import Tree


def find_place(tree: Tree, folder: str, base: str, written: str) -> str | None:
    """The file or folder that a config in `folder` means by `written`, under its `path: base`."""
    options = list(dict.fromkeys(_options(tree, folder, base, written)))
    found = next((option for option in options if tree.store.kind(option)), None)
    if found is not None:
        return found
    # The labels may be here without their images.
    return next((option for option in options if tree.is_folder(usual_labels(option))), None)


def _options(tree: Tree, folder: str, base: str, written: str) -> Iterator[str]:
    written, base = written.replace("\\", "/"), base.replace("\\", "/")
    absolute = paths.is_absolute(written)
    whole = written if absolute else paths.join(base, written)
    if (exact := within(tree, folder, whole)) is not None:
        yield exact
    parts, own = ([p for p in t.split("/") if p not in ("", ".", "..")] for t in (whole, written))
    # Leading folders are dropped in turn, but never the one that tells the splits apart.
    telling = max(
        (i for i, part in enumerate(parts) if role(part) and i >= len(parts) - 2),
        default=len(parts) - 1,
    )
    last = len(parts) - len(own) if base and not absolute else telling
    for start in range(max(0, len(parts) - 16), last + 1):
        tail = parts[start:]
        # `images/train` alone says too little to look far above the config for it.
        sure = not base or absolute or len(tail) > len(own)
        for above in [folder, *paths.ancestors(folder)[: None if sure else 1]]:
            if not paths.is_absolute(option := paths.join(above, *tail)):
                yield option


def within(tree: Tree, folder: str, written: str) -> str | None:
    """Where a path leads when taken at its word, if that is inside the dataset."""
    path = written if paths.is_absolute(written) else paths.resolve(folder, written)
    if paths.is_within_root(path):
        return path
    if "\0" in path or tree.store.remote:
        return None
    real, root = tree.store.real(path), tree.store.real("")
    return real[len(root) + 1 :] if paths.is_under(real, root) else None


def leads_to_source(tree: Tree, written: str, found: str) -> bool:
    """Whether a path names the dataset's own folder, and so in a copy would lead back here."""
    plain = paths.resolve("", written)
    if paths.is_absolute(written) or paths.climbs_out(plain):
        return True
    return len(plain) > len(found) and paths.join(tree.store.real(""), found).endswith(f"/{plain}")
