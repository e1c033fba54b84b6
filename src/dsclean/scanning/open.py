"""Opens the path that the user gave as a dataset of a known format."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from dsclean.errors import UsageError
from dsclean.formats.registry import FORMATS, Format, candidates
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.scanning.scope import find_scope, label_list_of
from dsclean.storage import Store, Tree, is_url, open_store, paths
from dsclean.text.wording import some

_ARCHIVES = (".zip", ".tar", ".tgz", ".rar", ".7z")


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """A dataset that has been found, but not yet read."""

    tree: Tree
    format: Format
    settings: Settings
    focus: frozenset[str] | None = None  # the files that the run is about, if not all
    skipped: Sequence[str] = ()


def open_source(location: str, settings: Settings) -> Source:
    store = open_store(location)
    kind = store.kind("") if location else None
    if kind is None:
        raise UsageError(
            f"{location} does not exist; give a dataset's folder or an annotation file"
        )
    if kind == "folder":
        tree = Tree(store)
        name, passed_over = _detect(tree, location, settings)
        skipped = [
            f"Raw {other} data lies beside the crops, unchecked: pass --format {other} for it."
            for other in passed_over
        ]
        return replace(make_source(tree, name, settings), skipped=skipped)
    top, path = store.from_top()
    above = Tree(top)
    found = {
        n: own for n, m in candidates(settings.format).items() if (own := m.locate(above, path))
    }
    found = {name: own for name, own in found.items() if not is_absorbed(above, path, name, found)}
    if not found or paths.is_image(path):
        way_out = (
            "unpack it first"
            if paths.suffix(path) in _ARCHIVES
            else "give the dataset's folder instead"
        )
        wanted = f"a {settings.format}" if settings.format else "a known kind of"
        raise UsageError(f"{location} is not {wanted} annotation file; {way_out}")
    if len(found) > 1:
        raise UsageError(f"{location} could be {' or '.join(found)}; choose with --format")
    name, (root, whole) = found.popitem()
    focus = None if whole else frozenset({paths.relative(path, root)})
    return make_source(Tree(top.at(root)), name, settings, focus)


def is_absorbed(tree: Tree, path: str, name: str, rivals: Iterable[str]) -> bool:
    """Whether format `name`'s file at `path` is only raw material for a rival's dataset."""
    return any(FORMATS[rival].absorbs(tree, path) for rival in rivals if rival != name)


def make_source(
    tree: Tree, name: str, settings: Settings, focus: frozenset[str] | None = None
) -> Source:
    if settings.shift_class_ids and name != "yolo":
        raise UsageError(
            f"--shift-class-ids is for YOLO, but this dataset is {FORMATS[name].title}"
        )
    if settings.trainer_config:
        scope = find_scope(tree, settings.trainer_config, name, whole=focus is None)
        if settings.shift_class_ids:  # all splits must change alike
            scope = scope._replace(narrows=False)
        listed = label_list_of(scope)
        labels = tree.store.real(listed) if listed and tree.store.kind(listed) == "file" else None
        settings = replace(settings, scope=scope, labels=settings.labels or labels)
    settings = replace(
        settings,
        image_root=_within(tree.store, settings.image_root, "folder", "--image-root"),
        labels=_within(tree.store, settings.labels, "file", "--labels"),
        loader=settings.loaders.get(name),
    )
    return Source(tree, FORMATS[name], settings, focus)


def _within(store: Store, path: str | None, kind: str, option: str) -> str | None:
    """Check a path, and make it relative to the dataset's root if it is inside the dataset."""
    if path is None:
        return None
    if is_url(path) != store.remote:
        raise UsageError(f"{option} must be in the same storage as the dataset, not {path}")
    if store.kind(path) != kind:
        raise UsageError(f"{option} {path} is not a {kind}; check the path")
    given = path.replace("\\", "/").rstrip("/"), store.root.replace("\\", "/").rstrip("/")
    for inner, root in (given, (store.real(path), store.real(""))):
        if paths.is_under(inner, root):
            return inner[len(root) + 1 :]
    return given[0]


def _detect(tree: Tree, location: str, settings: Settings) -> tuple[str, list[str]]:
    """Return the format's name, and the names of those that it absorbs."""
    if settings.format:
        return settings.format, []
    wanted = settings.trainer_config and settings.trainer_config.format
    if wanted and FORMATS[wanted.value].detect(tree):
        return wanted.value, []
    seen = {
        name: path for name, module in candidates(None).items() if (path := module.detect(tree))
    }
    found = {name: path for name, path in seen.items() if not is_absorbed(tree, path, name, seen)}
    if len(found) == 1:
        return next(iter(found)), [name for name in seen if name not in found]
    if found:
        listed = ", ".join(f"{name} ({path})" for name, path in found.items())
        raise UsageError(f"{location} holds several formats: {listed}; choose one with --format")
    if tree.unreadable:
        folder, reason = next(iter(tree.unreadable.items()))
        raise UsageError(
            f"cannot list {paths.join(location, folder)}: {reason}; check its permissions"
        )
    way_out = "give the folder that holds the annotations"
    if archives := list(tree.with_suffix(*_ARCHIVES)):
        way_out = f"unpack {some(archives, 1)} first"
    elif named := [path for path in tree.with_suffix(".json", ".csv") if role(paths.stem(path))]:
        way_out = f"the content of {some(named, 2)} is in none of these formats"
    raise UsageError(f"found no dataset in {location} (looked for {', '.join(FORMATS)}); {way_out}")
