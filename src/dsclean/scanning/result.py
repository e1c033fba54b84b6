"""The result of a scan. Code outside this package reads it, and cannot change it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from dsclean.formats.interface import Plan
from dsclean.model.choices import Choices
from dsclean.model.findings import Evidence
from dsclean.model.outcomes import Decisions, Outcome
from dsclean.model.records import Key, Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits
from dsclean.report import Report
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.collector import Collector
from dsclean.scanning.open import Source
from dsclean.scanning.policy import Policy
from dsclean.scanning.unit import Job, Unchecked, read_records
from dsclean.storage import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """The report, and all that lies behind it."""

    source: Source
    plan: Plan
    policy: Policy
    report: Report
    evidence: tuple[Evidence, ...]  # in the order of `report.findings`
    decisions: Decisions
    advice: Mapping[str, str]  # the report's notices that come from rules, by rule
    splits: Mapping[Splits, int]  # how many records are in each combination of splits
    unchecked: Mapping[Unchecked, int]  # images that were not decoded
    _job: Job
    _collector: Collector
    choices: Choices = Choices()  # noqa: RUF009  (immutable) the user's decisions

    @property
    def outcomes(self) -> Mapping[Key, Outcome]:
        return self.decisions.outcomes

    @property
    def side_files(self) -> Collection[str]:
        """The lists, configs and tables that hold no records. Empty if only some files are read."""
        return self._collector.side_files

    @property
    def folders(self) -> Collection[str]:
        """The folders that hold the records' annotations and images."""
        collector, known = self._collector, self.source.format
        owned = self.plan.image_folders if known.owns_image_folders else ()
        return {*collector.annotation_folders, *collector.folders_of_images, *owned}

    def records(self) -> Iterator[RecordFacts]:
        """Yield the facts about every record, in reading order."""
        return self._collector.records()

    def reread(self, units: Iterable[int] | None = None) -> Iterator[Record]:
        """Yield the records of these units, or of all units, as they are in the source."""
        return read_records(self._job, self.plan, units)

    def close(self) -> None:
        """Delete the temporary file that `records` reads."""
        self._collector.close()


@dataclass(frozen=True, eq=False, repr=False)
class Scans:
    """The scans of all datasets under one root."""

    tree: Tree  # with nothing hidden
    each: tuple[Scan, ...]  # without the datasets that could not be read; `report` names those
    report: Report

    @property
    def settings(self) -> Settings:
        """Only for the settings that all datasets share, such as `link` and `image_root`."""
        return self.each[0].source.settings

    @property
    def focus(self) -> frozenset[str] | None:
        """The files that the run is about, if not all. There is then only one dataset."""
        return self.each[0].source.focus

    def outcomes(self) -> Iterator[Outcome]:
        return (outcome for scan in self.each for outcome in scan.outcomes.values())
