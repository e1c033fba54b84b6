"""The input and the result of an inquiry, which looks for the records behind a crash."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from dsclean.model.loaders import Loader
from dsclean.model.records import Key
from dsclean.model.settings import RuleSetting, Settings
from dsclean.scanning.result import Scan
from dsclean.why.crash import Crash
from dsclean.why.signatures import Signature


class ExtraSettings(NamedTuple):
    """Settings on top of the user's: for a scan, or as options of the fixing command."""

    errors: Sequence[str] = ()
    options: Mapping[str, Mapping[str, Any]] = {}  # by rule, in kebab case
    budgets: Mapping[str, int] = {}  # host_memory, gpu_memory
    images: str | None = None  # default: as much as the crash needs
    convert_images: bool = False

    def applied_to(self, settings: Settings) -> Settings:
        rules = dict(settings.rules)
        for name in self.errors:
            rules[name] = rules.get(name, RuleSetting())._replace(severity="error")
        for name, options in self.options.items():
            own = rules.get(name, RuleSetting())
            added = {key.replace("-", "_"): value for key, value in options.items()}
            rules[name] = own._replace(options={**own.options, **added})
        budgets: dict[str, Any] = dict(self.budgets)
        convert_images = settings.convert_images or self.convert_images
        return replace(settings, rules=rules, convert_images=convert_images, **budgets)

    def words(self) -> Iterator[str]:
        for name in self.errors:
            yield from ("--error", name)
        for name, options in self.options.items():
            for key, value in options.items():
                yield from ("--set", f"{name}.{key}={json.dumps(value, ensure_ascii=False)}")
        for key, size in self.budgets.items():
            written = f"{size >> 30}G" if size % 2**30 == 0 else f"{size >> 20}M"
            yield from (f"--{key.replace('_', '-')}", written)
        if self.images:
            yield from ("--images", self.images)
        if self.convert_images:
            yield "--convert-images"


class Suspect(NamedTuple):
    """A record and the evidence against it. Without an id, it is a file or the dataset."""

    id: str | None
    key: Key | None
    path: str | None
    line: int | None
    reason: str
    rule: str  # the one that makes `clean` deal with it
    switch: str = ""  # the cause to give to --error, if the rule's name would not turn it on

    def __str__(self) -> str:
        place = (self.path or "dataset") + (f":{self.line}" if self.line else "")
        named = f" ({self.id})" if self.id not in (None, self.path) else ""
        return f"{place}{named}: {self.reason}"


@dataclass(slots=True)
class Blame:
    suspects: list[Suspect] = field(default_factory=list)  # the most likely comes first
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    budgets: Mapping[str, int] = field(default_factory=dict)
    ruled_out: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    environment: str = ""  # says why, if the inquiry showed that the data is not the cause
    # Says why, if the data is sound but the trainer's config does not fit it.
    setup: str = ""
    means: str = ""  # what the crash means, if the inquiry knows better than a signature

    @property
    def is_found(self) -> bool:
        return bool(self.suspects or self.environment or self.setup)


class Case(NamedTuple):
    crash: Crash
    settings: Settings  # the user's, with the trainer that the log shows
    format: str
    loader: Loader | None  # that trainer's, if it is known
    scan: Callable[[ExtraSettings], Scan]  # open until the explanation is complete

    @property
    def signature(self) -> Signature:
        """For the inquiries that a signature asks for."""
        assert self.crash.signature
        return self.crash.signature


def budget_below(size: int) -> int:
    """Return a memory budget in whole MiB or GiB that is just below `size`."""
    unit = 2**30 if size > 2**33 else 2**20
    return max((size - 1) // unit * unit, 2**20)
