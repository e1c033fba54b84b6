"""Scans the datasets under one root, so that each is checked against those before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Key
from dsclean.report import Report
from dsclean.rules.decisions import because_of
from dsclean.rules.sources import SOURCE_DIFFERS
from dsclean.scanning.collector import Collector
from dsclean.scanning.open import Source
from dsclean.scanning.outcomes import quarantined_keys
from dsclean.scanning.policy import Policy
from dsclean.scanning.result import Scan
from dsclean.scanning.run import SKIPPED_IMAGES, Comparison
from dsclean.scanning.source_check import Compared, compare_with_sources
from dsclean.scanning.twins import Reread

# A report stands for a dataset that could not be read, and None for one with nothing to check.
Result = Scan | Report | None
ScanOne = Callable[[Source, Comparison], Result]

_IMAGES_ELSEWHERE = "Its images are not here, so only its annotations were checked."
_NO_IMAGE = {Cause.IMAGES_NOT_FOUND.public_name, Cause.IMAGE_ABSENT.public_name}


def scan_in_step(
    sources: Sequence[Source], originals: Sequence[Source], scan_one: ScanOne
) -> list[Result]:
    """Return the results of the `sources`. `originals` are read only to compare them with.

    Two things show only when all datasets are read, and then they are scanned once more: that a
    dataset's images live on in another one, and that an image must go which others use.
    """
    everything = [*originals, *sources]
    first = _Round(scan_one, everything, len(originals), {})
    bare = {at for at in range(len(everything)) if first.has_images_elsewhere(at)}
    doomed = _images_that_must_go(first.scans)
    if not bare and not doomed:
        return first.results[len(originals) :]
    for at in bare:
        own = everything[at]
        everything[at] = replace(own, settings=replace(own.settings, images="none"))
    results = _Round(scan_one, everything, len(originals), doomed).results
    for at in bare:
        if isinstance(scan := results[at], Scan):
            usual = SKIPPED_IMAGES["none"]
            skipped = [_IMAGES_ELSEWHERE if s == usual else s for s in scan.report.skipped]
            results[at] = replace(scan, report=replace(scan.report, skipped=skipped))
    return results[len(originals) :]


class _Round:
    """One scan of each dataset, in order."""

    def __init__(
        self,
        scan_one: ScanOne,
        sources: Sequence[Source],
        unasked: int,
        doomed: Mapping[str, Outcome],
    ) -> None:
        """The first `unasked` datasets are not cleaned. `doomed` is by the path of an image."""
        self.results: list[Result] = []
        self.scans: list[Scan] = []  # of the datasets that are cleaned
        self._all: list[Scan] = []
        self._related: list[tuple[Scan, Scan]] = []
        self._doomed = doomed
        for at, source in enumerate(sources):
            self._compared, self._is_asked = Compared(), at >= unasked
            result = scan_one(source, self._compare)
            if isinstance(result, Scan):
                repeated = tuple(_repeated_warnings(result, self._compared.agreeing))
                result = replace(result, report=replace(result.report, _repeated=repeated))
                self._related += [(result, other) for other in self._compared.sources]
                self._all.append(result)
                if self._is_asked:
                    self.scans.append(result)
            self.results.append(result)

    def has_images_elsewhere(self, at: int) -> bool:
        """Whether a dataset has no images, and is another form of one that has them."""
        scan = self.results[at]
        if not isinstance(scan, Scan) or not _lacks_all_images(scan):
            return False
        others = [a if b is scan else b for a, b in self._related if scan in (a, b)]
        if scan.source.format.is_companion:
            others = [other for other in self._all if other is not scan]
        return any(not _lacks_all_images(other) for other in others)

    def _compare(
        self, source: Source, collector: Collector, policy: Policy, reread: Reread
    ) -> list[str]:
        if self._is_asked:
            _drop_repeated_file_faults(collector.rulings, self.scans)
            if not source.format.lists_images:
                # Datasets can share a folder of images. What another one labels is not unlisted.
                collector.claim(r.image for scan in self.scans for r in scan.records() if r.image)
        earlier = [s for s in self._all if s.source.format.generation < source.format.generation]
        if earlier and policy.is_needed(policy.rules[SOURCE_DIFFERS]):
            self._compared = compare_with_sources(
                source, collector, policy, reread, earlier, self.scans
            )
        if self._doomed and not source.format.lists_images:
            collector.rulings += list(_follow_images(collector, self._doomed))
        return self._compared.notices


def _lacks_all_images(scan: Scan) -> bool:
    is_blamed = any(finding.cause in _NO_IMAGE for finding in scan.report.errors)
    return is_blamed and not any(record.size for record in scan.records())


def _drop_repeated_file_faults(rulings: list[Ruling], earlier: Iterable[Scan]) -> None:
    """Datasets can share a file, such as a label map. The first one reports its faults."""
    reported = {
        (each.kind.cause, each.finding.path, each.finding.line, each.problem)
        for scan in earlier
        for each in scan.evidence
        if each.kind and each.key is None and each.finding.severity != "error"
    }
    rulings[:] = [
        ruling
        for ruling in rulings
        if ruling.record
        or ruling.severity == "error"
        or (ruling.fault.cause, ruling.fault.path, ruling.fault.line, ruling.fault.message)
        not in reported
    ]


def _repeated_warnings(scan: Scan, agreeing: Mapping[Key, Scan]) -> Iterator[str]:
    """Yield the rules whose warnings here only repeat those on the records' sources."""
    by_rule: dict[str, Counter[Scan | None]] = {}
    for each in scan.evidence if agreeing else ():
        if each.finding.severity == "warning":
            by_rule.setdefault(each.finding.rule, Counter())[agreeing.get(each.key or ("", 0))] += 1
    for rule, sources in by_rule.items():
        if all(
            source and number <= sum(f.rule == rule for f in source.report.warnings)
            for source, number in sources.items()
        ):
            yield rule


def _images_that_must_go(scans: Collection[Scan]) -> dict[str, Outcome]:
    """Return the images that would become backgrounds, because another dataset keeps them."""
    doomed = {
        outcome.record.image: outcome
        for scan in scans
        if scan.source.format.lists_images
        for outcome in scan.outcomes.values()
        if outcome.quarantined and outcome.record.image
    }
    kept = set()
    for scan in scans if doomed else ():
        for record in () if scan.source.format.lists_images else scan.records():
            outcome = scan.outcomes.get(record.key)
            if record.size and not (outcome and outcome.quarantined):
                kept.add(record.image)
    return {image: outcome for image, outcome in doomed.items() if image in kept}


def _follow_images(collector: Collector, doomed: Mapping[str, Outcome]) -> Iterator[Ruling]:
    """No setting turns these off, or the copy would teach that labelled objects are background."""
    gone = quarantined_keys(collector.rulings)
    for record in collector.records():
        if (outcome := doomed.get(record.image or "")) and record.key not in gone:
            message = (
                f"{outcome.record.path} is quarantined{because_of(outcome.rule)}, and "
                f"{record.image} must go with it, or a trainer takes that image for a background"
            )
            fault = Fault(message, Cause.IMAGE_SHARED, record.line, record.path)
            yield Ruling(fault, SOURCE_DIFFERS, "error", "quarantine", record=record.ref)
