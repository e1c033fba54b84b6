"""Finds the classes and splits of which `clean` would remove the most."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from dsclean.model.edits import DropBox
from dsclean.model.outcomes import Decisions, Outcome
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits
from dsclean.report import Loss
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.collector import Collector

_LEAST_RECORDS = 10  # a smaller class or split is not guarded


def heavy_losses(decisions: Decisions, collector: Collector, settings: Settings) -> Iterator[Loss]:
    """Yield each class and split that would lose over half of its records, the worst first."""
    if 2 * len(decisions.outcomes) <= _LEAST_RECORDS:
        return
    totals: Counter[tuple[str, str]] = Counter()
    lost: Counter[tuple[str, str]] = Counter()
    rules: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    # Most records have no outcome, and share their splits and labels with many others.
    untouched: Counter[tuple[Splits, tuple[str, ...]]] = Counter()
    for record in collector.records():
        if (outcome := decisions.outcomes.get(record.key)) is None:
            untouched[record.splits, tuple(record.labels)] += 1
            continue
        for group in _groups(record.splits, [*record.labels, *record.lost_labels]):
            totals[group] += 1
            if rule := _rule_that_removes(group, record, outcome):
                lost[group] += 1
                rules[group][rule] += 1
    for (splits, labels), number in untouched.items():
        totals.update(dict.fromkeys(_groups(splits, labels), number))
    for group in sorted(lost, key=lambda group: (-lost[group] / totals[group], group)):
        kind, name = group
        was_asked = kind == "class" and name in settings.drop_labels
        if totals[group] >= _LEAST_RECORDS and 2 * lost[group] > totals[group] and not was_asked:
            yield Loss(kind, name, lost[group], totals[group], rules[group].most_common(1)[0][0])


def _groups(splits: Splits, labels: Iterable[str]) -> list[tuple[str, str]]:
    classes = {label.strip() for label in labels} - {""}
    return [*(("split", split) for split in splits), *(("class", name) for name in classes)]


def _rule_that_removes(group: tuple[str, str], record: RecordFacts, outcome: Outcome) -> str | None:
    kind, name = group
    if kind == "split" or outcome.quarantined:
        return outcome.rule_that_removes_from([name])
    if any(label.strip() == name for label in record.labels):
        return None
    return next((edit.rule for edit in outcome.edits if isinstance(edit, DropBox)), None)
