"""Reports the splits that a config names and the dataset does not have."""

from __future__ import annotations

from collections.abc import Sequence

from dsclean.formats.yolo.config import Config, SplitSource
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import role
from dsclean.storage import Tree, paths
from dsclean.text.wording import some


def absent_split_faults(
    tree: Tree, config: Config, configs: Sequence[Config], settings: Settings
) -> list[Fault]:
    """Return a fault for each absent split, or only one if no trainer can start."""
    lost = [source for source in config.sources if source.found is None]
    faults = [_not_found(tree, config, source) for source in lost]
    others_only = [other for other in configs if other is not config]
    if not config.downloads and not _is_replaced(config, others_only):
        for source, fault in zip(lost, faults, strict=True):
            if source.split in config.needed.values():
                fault.variant = "yaml" if config.is_yaml else "darknet"
    if not lost or any(fault.cause is Cause.PATH_OUTSIDE for fault in faults):
        return faults
    trains = settings.split is None or role(settings.split) == "train"
    # A script often writes darknet's lists just before training, and YAML can have `download`.
    may_be_made_later = not config.is_yaml or config.downloads
    if not trains or may_be_made_later or _can_start(config) or _is_replaced(config, configs):
        return faults
    first = next((source for source in lost if role(source.split) == "train"), lost[0])
    fault = faults[lost.index(first)]
    others = dict.fromkeys(source.split for source in lost if source.split != first.split)
    fault.cause = Cause.TRAINING_SPLIT_ABSENT
    fault.message = f"no trainer can start: {fault.message}"
    if others:
        fault.message += f", and that of {some(others)}"
    return [fault]


def needed_splits(configs: Sequence[Config], settings: Settings) -> list[str]:
    """Return the splits, apart from training, whose absence would be an error in this run."""
    if len(configs) != 1 or not (config := configs[0]).is_yaml or config.downloads:
        return []
    present = {source.split for source in config.sources if source.found is not None}
    if len(present) == 1:
        return [split for split in present if role(split) != "train"]
    is_needed = settings.loader and settings.loader.fails_on(Cause.SPLIT_ABSENT, "yaml")
    return [config.needed["val"]] if is_needed and "val" in config.needed else []


def config_quirks(config: Config, configs: Sequence[Config]) -> list[Fault]:
    """What has no repair must not stop a user who trains with another config of the dataset."""
    has_rival = any(
        other is not config
        and other.is_yaml
        and _can_start(other)
        and all(fault.edit for fault in other.quirks)
        for other in configs
    )
    return [fault for fault in config.quirks if fault.edit or not has_rival]


def empty_val_fault(config: Config, key: str, place: str) -> Fault:
    message = f"{key} is {place}, which has no image, and training needs some to validate on"
    line = next(source.line for source in config.sources if source.split == key)
    return Fault(message, Cause.CONFIG_KEY, line, config.path, variant="val-empty")


def _can_start(config: Config) -> bool:
    """Trainers read `train`. CVAT's `Train` counts only if that key is absent."""
    training = [source for source in config.sources if source.split == "train"] or [
        source for source in config.sources if role(source.split) == "train"
    ]
    return bool(config.places) and all(source.found is not None for source in training)


def _is_replaced(config: Config, configs: Sequence[Config]) -> bool:
    """Whether another config trains on data in this config's folder, so that this one is old."""
    folder = paths.parent(config.path)
    return any(
        role(source.split) == "train" and paths.is_under(source.found or "", folder)
        for other in filter(_can_start, configs)
        for source in other.sources
    )


def _not_found(tree: Tree, config: Config, source: SplitSource) -> Fault:
    written = source.written
    whole = written if paths.is_absolute(written) else paths.join(config.base, written)
    target = whole if paths.is_absolute(whole) else paths.resolve(paths.parent(config.path), whole)
    if not tree.store.remote and tree.store.kind(target):
        message = (
            f"{source.split} is {whole}, which is outside the dataset and was not checked; "
            "scan the folder that holds both"
        )
        return Fault(
            message,
            Cause.PATH_OUTSIDE,
            source.line,
            config.path,
            values={"written": (source.split, written)},
        )
    message = f"{source.split} is {written}, which is not in the dataset"
    if other := tree.find_folder(target) or tree.find(target):
        message += f" ({paths.how_names_differ(target, other)})"
    # Exports name a test split whether or not they have one, and training never opens it.
    cause = Cause.TEST_SPLIT_ABSENT if role(source.split) == "test" else Cause.SPLIT_ABSENT
    return Fault(
        f"{message}; correct the path",
        cause,
        source.line,
        config.path,
        values={"written": (source.split, written)},
    )
