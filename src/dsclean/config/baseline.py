"""An earlier JSON report, whose findings no longer fail a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import UsageError
from dsclean.model.causes import Cause
from dsclean.model.findings import Evidence, Finding, FindingKey
from dsclean.rules.dataset import RecordFacts
from dsclean.storage.user_files import read_user_file

# A reader reports these once for an index, in place of a missing image for each of its records.
_NO_CROPS = {Cause.CROPS_MISPLACED.public_name, Cause.CROP_FOLDERS_EMPTY.public_name}
_NO_IMAGES = {Cause.IMAGES_NOT_FOUND.public_name, *_NO_CROPS}


class Entry(NamedTuple):
    """A finding in a baseline. Lines and messages shift too easily, so they are not kept."""

    rule: str
    record: str | None
    path: str | None
    related: frozenset[str]
    has_cause: bool  # False in a report from before causes existed


# The entries of each rule on each record or file.
Baseline = dict[FindingKey, list[Entry]]


def read_baseline(path: str) -> Baseline:
    import json

    content = read_user_file(path, limits.TEXT_FILE_BYTES)
    baseline: Baseline = {}
    try:
        for found in json.loads(content)["findings"]:
            rule, record = found["rule"], found["record"]
            file = found.get("path") if record else found["path"]
            related = frozenset(found.get("related") or ())
            entry = Entry(rule, record, file, related, found.get("cause", rule) != rule)
            baseline.setdefault((rule, record or file), []).append(entry)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(
            f"{path} is not a dsclean report; make one with: dsclean scan PATH --output-format json"
        ) from None
    return baseline


def new_findings(
    evidence: Sequence[Evidence], baseline: Baseline, records: Callable[[], Iterable[RecordFacts]]
) -> list[Finding]:
    """Return the findings that are left when each entry of the baseline has excused one.

    An entry goes to the finding with its own rule and record first. One that is left over can
    excuse the same fault where dsclean now reports it in another way.
    """
    left = Counter({key: len(entries) for key, entries in baseline.items()})

    def take(keys: Sequence[FindingKey]) -> bool:
        wanted = Counter(keys)
        if not wanted or any(left[key] < number for key, number in wanted.items()):
            return False
        left.subtract(wanted)
        return True

    unmatched = [
        each
        for each in evidence
        if not take([(each.finding.rule, each.finding.record or each.finding.path)])
    ]
    missing_images = {
        entry.path: key
        for key, entries in baseline.items()
        for entry in entries
        if entry.rule == "image-missing" and not entry.has_cause and isinstance(entry.path, str)
    }

    def other_forms(each: Evidence) -> Iterator[Sequence[FindingKey]]:
        """Yield each group of entries that together report the same fault."""
        finding = each.finding
        yield each.replaces
        group = {finding.record, *finding.related}
        for other in finding.related:
            key = finding.rule, other
            if left[key] and any(group <= {other, *entry.related} for entry in baseline[key]):
                yield [key]
        if finding.cause in _NO_CROPS:
            yield [("image-missing", one.id) for one in records() if one.path == finding.path]
        if finding.cause == Cause.LABEL_FILE_MISNAMED.public_name and (
            missing := missing_images.get(finding.path or "")
        ):
            yield [missing]  # the image that its wrong name led to

    # Before causes existed, one finding with no path stood for the images of all lists and indexes.
    had_no_images = any(not entry.has_cause for entry in baseline.get(("dataset-layout", None), ()))
    return [
        each.finding
        for each in unmatched
        if not (had_no_images and each.finding.cause in _NO_IMAGES)
        and not any(map(take, other_forms(each)))
    ]
