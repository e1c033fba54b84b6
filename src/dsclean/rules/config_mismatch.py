"""Compares what a trainer's own config says with what the data has."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault, Values
from dsclean.model.findings import Ruling
from dsclean.model.scope import Scope
from dsclean.model.settings import Settings
from dsclean.model.trainer_config import DataPath, TrainerConfig
from dsclean.rules.config_classes import Mismatch, class_mismatches
from dsclean.rules.config_use import ConfigUse
from dsclean.rules.registry import declare
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, did_you_mean, quoted

declare(
    "config-mismatch",
    "error",
    "",
    """The trainer's config does not fit the data.

    Checked only if `--trainer` names the trainer's own config. The finding is on the line of the
    config, and gives the value to set. dsclean never edits a config. A value that cannot be worked
    out is reported as not checked.""",
    by_cause=dict.fromkeys(
        (
            Cause.CONFIG_CLASS_COUNT,
            Cause.CONFIG_CLASS_SUBSET,
            Cause.CONFIG_PATH_DOUBTFUL,
            Cause.CONFIG_TASK_PARTLY,
            Cause.CONFIG_BOX_CAP,
            Cause.CONFIG_BATCH,
        ),
        "warning",
    ),
)

_LABELS = {"masks": "a mask or polygon", "keypoints": "keypoints", "rotated": "rotated corners"}


def config_faults(
    tree: Tree,
    format_name: str,
    settings: Settings,
    use: ConfigUse,
    rulings: Sequence[Ruling],
    *,
    whole: bool,
) -> Iterator[Fault]:
    """Unless `whole`, only some records were read, so what the data lacks is not known."""
    config, scope = settings.trainer_config, settings.scope
    if config is None:
        return
    is_stale = any(ruling.fault.cause is Cause.LABEL_LIST_STALE for ruling in rulings)
    found = list(class_mismatches(config, scope, use, whole=whole, trusts_lists=not is_stale))
    training = {at for at, own in enumerate(scope.splits) if own.split.role == "train"}
    found += _cap_mismatches(config, use, training)
    if whole:
        found += _dataset_mismatches(config, format_name)
        found += _path_mismatches(tree, scope, use, settings)
        found += _task_mismatches(config, use, training)
        found += _batch_mismatches(config, scope, use, training)
    # A data.yaml inside the dataset is also checked by its format.
    errors = (ruling.fault for ruling in rulings if ruling.severity == "error")
    taken = {(fault.path, fault.line) for fault in errors if fault.line}
    for at, cause, message, written in dict.fromkeys(found):
        path = _shown(tree, at.file)
        if (path, at.line) not in taken:
            values = Values(fields=(at.key,), written=written)
            yield Fault(f"{at.key} {message}", cause, at.line, path, values=values)


def _shown(tree: Tree, file: str) -> str:
    root, path = tree.store.root.replace("\\", "/").rstrip("/"), file.replace(os.sep, "/")
    return path[len(root) + 1 :] if paths.is_under(path, root) else path


def _dataset_mismatches(config: TrainerConfig, format_name: str) -> Iterator[Mismatch]:
    if config.format and config.format.value != format_name:
        message = (
            f"reads {config.format.value} data, but this dataset is {format_name}; give the config "
            "a dataset of its kind"
        )
        yield Mismatch(config.format, Cause.CONFIG_FORMAT, message)
    for name in config.undefined:
        yield Mismatch(
            name,
            Cause.CONFIG_DATASET_UNDEFINED,
            f"names {quoted(name.value)}, for which neither the config nor the trainer's stock "
            f"defaults give ROOT and ANNO; set both under DATASET.{name.value}, or remove the name",
            (name.value,),
        )


def _path_mismatches(
    tree: Tree, scope: Scope, use: ConfigUse, settings: Settings
) -> Iterator[Mismatch]:
    if not any(own.is_found for own in scope.splits):
        return  # `unchecked_parts` says so
    for at, own in enumerate(scope.splits):
        split = own.split
        cause = (
            Cause.CONFIG_PATH_WRONG
            if scope.is_here and split.needed
            else Cause.CONFIG_PATH_DOUBTFUL
        )
        for path in filter(None, (split.annotations, split.label_list if scope.is_here else None)):
            if not scope.places[path] and path not in scope.outside:
                yield Mismatch(path.own, cause, _absent_words(tree, scope, path))
        folders = Counter({key[1]: n for key, n in use.image_folders.items() if key[0] == at})
        if not (split.images and own.is_found and scope.is_here) or settings.image_root:
            continue
        real = max(folders, key=folders.__getitem__, default="?")
        if own.images is None and settings.images != "none" and real == "?":
            yield Mismatch(split.images.own, cause, _absent_words(tree, scope, split.images))
        elif real != "?" and not any(_is_same(tree, f, own.images) for f in folders):
            state = "does not exist" if own.images is None else "does not have the images"
            yield Mismatch(
                split.images.own,
                cause,
                f"leads to {split.images.written or '.'}, which {state}; set it to "
                f'"{_to_write(tree, scope, split.images, real)}"',
            )


def _is_same(tree: Tree, folder: str, other: str | None) -> bool:
    return other is not None and tree.store.real(folder) == tree.store.real(other)


def _to_write(tree: Tree, scope: Scope, path: DataPath, place: str) -> str:
    """Return the value that leads to `place`: relative to the key of the root, if that is known."""
    for other, places in scope.places.items():
        tail = paths.resolve("", other.own.value)
        if path.root and other.root and other.root.value == path.root.value and places and tail:
            root = places[0].removesuffix(tail).rstrip("/")
            if places[0].endswith(tail) and not paths.is_absolute(place):
                return paths.relative(place, root)
    return tree.store.real(place)


def _absent_words(tree: Tree, scope: Scope, path: DataPath) -> str:
    written = path.written
    opening = f"{'is not set, so it ' * path.own.is_default}leads to {written}"
    way_out = "correct it"
    if path.own.key.endswith(".ANNO"):
        way_out = f"correct it, or remove {path.own.key.split('.')[1]} from DATASET.NAMES"
    if not scope.is_here:
        return (
            f"{opening}, which is not in this dataset, and so was not checked; if the trainer's "
            f"machine lacks it too, {way_out}"
        )
    folder = next(tail for tail in paths.tails(paths.parent(written)) if tree.store.kind(tail))
    listing = tree.peek(folder)
    close = did_you_mean(
        paths.name(written), {*listing.files, *listing.folders} - {paths.name(written)}
    )
    return f"{opening}, which does not exist{close}; {way_out}"


def _task_mismatches(
    config: TrainerConfig, use: ConfigUse, training: set[int]
) -> Iterator[Mismatch]:
    if (task := config.task) is None:
        return
    boxes, fit = (sum(use.shapes[at, kind] for at in training) for kind in ("", task.value))
    asks = f"asks for {_LABELS[task.value]} for each box"
    if boxes and not fit:
        yield Mismatch(
            task,
            Cause.CONFIG_TASK,
            f"{asks}, but the training data has only plain boxes; use a config for detection, or "
            "export the data with these labels",
        )
    elif fit < boxes:
        message = (
            f"{asks}, but {boxes - fit:,} of {count(boxes, 'training box')} have none; label them"
        )
        yield Mismatch(task, Cause.CONFIG_TASK_PARTLY, message)


def _cap_mismatches(
    config: TrainerConfig, use: ConfigUse, training: set[int]
) -> Iterator[Mismatch]:
    if (cap := config.max_boxes) is None:
        return
    counts = use.box_counts.items()
    over = [(boxes, n) for (at, boxes), n in counts if at in training and boxes > cap.value]
    if over:
        images, lost = sum(n for _, n in over), sum((boxes - cap.value) * n for boxes, n in over)
        yield Mismatch(
            cap,
            Cause.CONFIG_BOX_CAP,
            f"{'is not set, so it ' * cap.is_default}is {cap.value}, but "
            f"{count(images, 'training image')} {'has' if images == 1 else 'have'} more boxes, so "
            f"the trainer silently cuts off up to {count(lost, 'box')}; set it to {max(over)[0]}",
        )


def _batch_mismatches(
    config: TrainerConfig, scope: Scope, use: ConfigUse, training: set[int]
) -> Iterator[Mismatch]:
    batch, found = config.batch_size, [scope.splits[at].is_found for at in training]
    records = sum(use.records[at] for at in training)
    if batch and 0 < records < batch.value and (all(found) or not any(found)):
        has = f"is {batch.value}, but the training data has only {count(records, 'image')}"
        if config.drops_last_batch:
            message = f"{has}, and drop_last leaves no batch; set it to {records} or less"
            yield Mismatch(batch, Cause.CONFIG_NO_BATCH, message)
        else:
            yield Mismatch(batch, Cause.CONFIG_BATCH, f"{has}; set it to {records} or less")


def loses_boxes(rulings: Iterable[Ruling]) -> bool:
    """Whether the config keeps the trainer from boxes, beyond what its filters leave out."""
    harmless = (Cause.CONFIG_CLASS_COUNT, Cause.CONFIG_PATH_DOUBTFUL, Cause.CONFIG_BATCH)
    return any(r.rule == "config-mismatch" and r.fault.cause not in harmless for r in rulings)


def unchecked_parts(settings: Settings, *, whole: bool) -> Iterator[str]:
    """Yield the report's sentences on what was not compared with the config."""
    config, scope = settings.trainer_config, settings.scope
    if config is None or not whole:
        return
    yield from (f"Not checked in the config: {words}." for words in config.unchecked)
    for path in sorted(path.written for path in scope.outside):
        yield f"Not checked: {path} is outside this dataset; scan it by itself."
    named = [own.split.annotations for own in scope.splits if own.split.annotations]
    if config.splits and not scope.splits:
        yield "This is not the dataset of the config, so the two were not compared."
    if named and not any(own.is_found for own in scope.splits):
        yield (
            f"The config's paths, such as {named[0].written}, do not lead into this dataset, so "
            "they were not checked, and all of the dataset was compared with the config."
        )
