"""Finds the classes and splits of which `clean` would remove the most, or all."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dsclean.model.edits import DropBox
from dsclean.model.outcomes import Decisions, Outcome
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, is_training, needed_for_training
from dsclean.report import Loss
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.empty_splits import Backgrounds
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


def splits_with_no_record(sizes: Mapping[Splits, int], outcomes: Iterable[Outcome]) -> list[str]:
    """Return the splits that would lose every record."""
    left: Counter[str] = Counter()
    for splits, number in sizes.items():
        left.update(dict.fromkeys(splits, number))
    for outcome in outcomes:
        left.subtract(s for s in outcome.record.splits if outcome.rule_that_removes_from([s]))
    return sorted(split for split, number in left.items() if number <= 0)


def emptied_splits(decisions: Decisions, collector: Collector, needed: Sequence[str]) -> list[str]:
    """Return the splits that `clean` would leave useless, though the trainer needs them."""
    emptied = _emptied_training_splits(decisions, collector)
    if needed and not emptied:
        lost = splits_with_no_record(collector.splits, decisions.outcomes.values())
        return [split for split in lost if split in needed]
    return emptied


def _emptied_training_splits(decisions: Decisions, collector: Collector) -> list[str]:
    """Return the training splits that would lose every record, or every record with a box."""
    outcomes = decisions.outcomes
    training = {split for splits in collector.splits for split in splits if is_training(split)}
    in_doubt = {
        split
        for outcome in outcomes.values()
        for split in training.intersection(outcome.record.splits)
        if outcome.rule_that_removes_from([split])
        or any(isinstance(edit, DropBox) for edit in outcome.edits)
    }
    keep_a_record, lose_a_box, lose_labels = set[str](), set[str](), set[str]()
    sizes, backgrounds = Counter[str](), collector.tallies[Backgrounds].by_split
    for record in collector.records() if in_doubt else ():
        outcome = outcomes.get(record.key)
        for split in in_doubt.intersection(record.splits):
            sizes[split] += 1
            if outcome and outcome.rule_that_removes_from([split]):
                if record.labels or record.lost_labels:
                    lose_a_box.add(split)
            elif record.labels:
                in_doubt.remove(split)
            else:
                keep_a_record.add(split)
                if record.lost_labels:
                    lose_labels.add(split)
        if not in_doubt:
            break
    emptied = in_doubt - (keep_a_record - lose_a_box)
    # These keep only backgrounds, since their boxes are dropped or cannot be read. Beside a split
    # that has boxes, that would be an error in the copy.
    bare = {s for s in in_doubt if s in lose_labels or 0 < backgrounds[s] < sizes[s]}
    if bare and any(record.labels for record in collector.records()):
        emptied |= bare
    return needed_for_training(emptied, training - emptied)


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
