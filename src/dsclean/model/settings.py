"""Settings, once read and checked. `config` makes them from files and arguments."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from dsclean.limits import GIB
from dsclean.model.causes import Cause
from dsclean.model.loaders import Loader
from dsclean.model.scope import Scope
from dsclean.model.trainer_config import TrainerConfig


class RuleSetting(NamedTuple):
    """What a trainer profile or the user said about one rule, or about one cause."""

    severity: str | None = None
    remedy: str | None = None
    options: Mapping[str, Any] = {}


class Exemption(NamedTuple):
    """Rules or causes (all, if none is named) that do not apply to some files or records."""

    rules: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    records: frozenset[str] = frozenset()

    def covers(self, names: Collection[str], record: str | None, *files: str | None) -> bool:
        """`names` are a fault's rule and cause."""
        if self.rules and not any(name in self.rules for name in names):
            return False
        return record in self.records or any(
            fnmatchcase(file, pattern) or file.startswith(pattern.rstrip("/") + "/")
            for file in files
            if file
            for pattern in self.paths
        )


@dataclass(frozen=True)
class Settings:
    format: str | None = None
    # By the time a format sees it: relative to the dataset's root if inside it, else absolute.
    image_root: str | None = None
    labels: str | None = None  # likewise
    split: str | None = None
    exclude: Collection[str] = ()  # as the user wrote them; see `Scope.excluded`
    images: str = "full"
    encoding: str | None = None
    trainer: str | None = None
    loaders: Mapping[str, Loader] = field(default_factory=dict)  # the trainer's, by format
    loader: Loader | None = None  # the one for the dataset's format, once that is known
    trainer_config: TrainerConfig | None = None  # if `trainer` is the trainer's own config
    scope: Scope = field(default_factory=Scope)  # what that config names, once the dataset is known
    convert_images: bool = False
    host_memory: int = 32 * GIB
    gpu_memory: int = 8 * GIB
    strict: bool = False
    baseline: str | None = None
    decisions: str | None = None
    chosen_repairs: frozenset[str] = frozenset()  # rules; only while a decided record is checked
    max_quarantine: float = 0.5
    max_quarantine_given: bool = False  # by an argument or by the settings file
    link: bool = False
    jobs: int | None = None
    cache: bool = True
    scheduler: str | None = None
    rules: Mapping[str, RuleSetting] = field(default_factory=dict)  # by rule or cause
    chosen: frozenset[str] = frozenset()  # rules and causes whose severity the user set
    exempt: tuple[Exemption, ...] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    drop_labels: Collection[str] = ()
    shift_class_ids: int = 0
    tfrecord_features: Mapping[str, str] = field(default_factory=dict)
    tfrecord_box_order: str | None = None

    @property
    def has_task(self) -> bool:
        """Whether the trainer's config needs more than boxes."""
        return bool(self.trainer_config and self.trainer_config.task)

    def turns_on(self, rule: str) -> bool:
        """For a rule that is off by default, whose faults a reader need not look for."""
        return self.rules.get(rule, RuleSetting()).severity not in (None, "off")

    def asks_for(self, cause: Cause, variant: str = "") -> bool:
        """For a cause that is off by default: whether it gets a finding in this run.

        If not, the first fault in a record is enough for the verdict on each trainer.
        """
        if cause.public_name in self.chosen or self.turns_on(cause.public_name):
            return self.turns_on(cause.public_name)
        return self.loader is not None and self.loader.fails_on(cause, variant)
