"""Opens the path that the user gave, as one dataset or as several."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from dsclean.errors import UsageError
from dsclean.formats.registry import FORMATS, Format, candidates, is_absorbed
from dsclean.model.exclusions import globs_from
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.scanning.scope import find_scope, label_list_of
from dsclean.storage import Store, Tree, is_url, open_store, paths
from dsclean.text.wording import count, some

if TYPE_CHECKING:
    from dsclean.scanning.discover import Found


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """A dataset that has been found, but not yet read."""

    tree: Tree  # it may hide what belongs to other datasets
    format: Format
    settings: Settings
    focus: frozenset[str] | None = None  # the files that the run is about, if not all
    home: str = ""  # its top folder, if the same format has other datasets under the root
    is_first: bool = True  # of those under the root; it reports what belongs to none of them


class Opened(NamedTuple):
    """All that was found at the user's path. Every dataset has that path as its root."""

    tree: Tree  # with nothing hidden
    sources: list[Source]  # a dataset comes after those that it may have been made from
    originals: Sequence[Source] = ()  # not asked for, and read only to compare the sources with
    skipped: Sequence[str] = ()
    searched: Tree | None = None  # what was searched for datasets, if that was all formats


def open_datasets(location: str, settings: Settings, *, divide: bool = True) -> Opened:
    """Unless `divide`, all data of one format is one dataset."""
    store = open_store(location)
    kind = store.kind("") if location else None
    if kind is None:
        raise UsageError(
            f"{location} does not exist; give a dataset's folder or an annotation file"
        )
    if kind != "folder":
        source = _open_file(store, location, settings)
        return Opened(source.tree, [source])
    from dsclean.scanning.discover import discover

    tree = Tree(store)
    found = discover(tree, settings, divide=divide)
    if not found.datasets:
        raise UsageError(_why_no_dataset(found.tree, location))
    has_yolo = any(own.format.name == "yolo" for own in found.datasets)

    def source_of(own: Found, settings: Settings) -> Source:
        if has_yolo and own.format.name != "yolo":
            settings = replace(settings, shift_class_ids=0)
        source = make_source(own.tree, own.format.name, settings)
        return replace(source, home=own.home, is_first=own is found.datasets[0])

    # These settings are about the dataset that the user asked for.
    plain = replace(
        settings,
        image_root=None,
        labels=None,
        split=None,
        trainer_config=None,
        baseline=None,
        decisions=None,
        shift_class_ids=0,
    )
    return Opened(
        tree,
        [source_of(own, settings) for own in found.datasets],
        [source_of(own, plain) for own in found.originals],
        found.skipped,
        None if settings.format or settings.trainer_config else found.tree,
    )


def open_one(location: str, settings: Settings, prefer: Collection[str] = ()) -> Opened:
    """Open exactly one dataset. Among several formats, take the one that is in `prefer`."""
    opened = open_datasets(location, settings, divide=False)
    main = [source for source in opened.sources if not source.format.is_companion]
    wanted = [s for s in opened.sources if s.format.name in (prefer or settings.loaders)]
    for fitting in (main, [source for source in main if source in wanted]):
        if len(fitting) == 1 < len(opened.sources):
            return open_datasets(
                location, replace(settings, format=fitting[0].format.name), divide=False
            )
    if len(opened.sources) > 1:
        listed = ", ".join(f"{s.format.name} ({s.format.detect(s.tree)})" for s in opened.sources)
        raise UsageError(f"{location} holds several formats: {listed}; choose one with --format")
    return opened


def _open_file(store: Store, location: str, settings: Settings) -> Source:
    from dsclean.formats.unread import unread_kind

    top, path = store.from_top()
    above = Tree(top)
    found = {
        n: own for n, m in candidates(settings.format).items() if (own := m.locate(above, path))
    }
    found = {name: own for name, own in found.items() if not is_absorbed(above, path, name, found)}
    if not found or paths.is_image(path):
        if unread := unread_kind(top, path):
            raise UsageError(f"dsclean does not read {unread._replace(path=location)}")
        wanted = f"a {settings.format}" if settings.format else "a known kind of"
        raise UsageError(
            f"{location} is not {wanted} annotation file; give the dataset's folder instead"
        )
    if len(found) > 1:
        raise UsageError(f"{location} could be {' or '.join(found)}; choose with --format")
    name, (root, whole) = found.popitem()
    focus = None if whole else frozenset({paths.relative(path, root)})
    return make_source(Tree(top.at(root)), name, settings, focus)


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
        scope=settings.scope._replace(excluded=globs_from(tree.store.real(""), settings.exclude)),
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


def _why_no_dataset(tree: Tree, location: str) -> str:
    from dsclean.formats.unread import find_unread

    if tree.unreadable:
        folder, reason = next(iter(tree.unreadable.items()))
        return f"cannot list {paths.join(location, folder)}: {reason}; check its permissions"
    if unread := find_unread(tree):
        kinds = ". ".join(f"It holds {kind}" for kind in unread)
        return f"found no dataset that dsclean reads in {location}. {kinds}"
    way_out = "give the folder that holds the annotations"
    if named := [path for path in tree.with_suffix(".json", ".csv") if role(paths.stem(path))]:
        way_out = f"the content of {some(named, 2)} is in none of these formats"
    elif images := sum(1 for _ in tree.with_suffix(*paths.IMAGE_TYPES)):
        way_out = f"nothing labels its {count(images, 'image')}, so {way_out}"
    return f"found no dataset in {location} (looked for {', '.join(FORMATS)}); {way_out}"
