"""The same picture in two images whose bytes differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dsclean.model.causes import Cause
from dsclean.model.edits import Unlist
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Key
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, is_evaluation, leaking_pairs, role
from dsclean.rules.dataset import Dataset, DatasetFault, LookAlike, RecordFacts
from dsclean.rules.registry import Stage, off_for, rule
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, percent, short, some

WITHIN_SPLIT_RULES = ("image-similar", "labels-disagree")
LOOK_ALIKE_RULES = ("similar-leak", *WITHIN_SPLIT_RULES)

_TRACKING = off_for("siamban", "mot", "sot")
_MOST_RELATED = 100
# What tools for augmentation put in the names of their copies. Roboflow adds ".rf." and a hash.
_AUGMENTED = pattern(
    r"(?i)\.rf\.[0-9a-f]+$|(?<![a-z])(aug(ment(ed|ation)?)?|[hv]?flip(ped)?|mirror(ed)?|rot(ated?)?"
    r"|blur(red)?|bright(ness)?|noise)(?![a-z])"
)


def _shares_advice(rulings: Sequence[Ruling], _: Settings) -> str:
    leaked = rulings[0].fault.values["shares"]
    noun = "sequence" if rulings[0].fault.cause is Cause.SEQUENCE_IN_BOTH else "image"
    shares = ", ".join(
        f"{percent(part, whole)} of {split} ({part:,} of {count(whole, noun)})"
        for split, part, whole in leaked
    )
    advice = f"The training data also shows {shares}, so scores there are too good."
    if any(2 * part > whole for _, part, whole in leaked):
        advice += (
            " With so much in common, leaving out copies is not enough: split the set again by "
            "recording, so that each video or photo session is in one split only."
        )
    return advice


@rule(
    "similar-leak",
    "warning",
    "repair quarantine",
    Stage.DATASET,
    order=1,
    never_quarantines=[Cause.PICTURE_IN_FOLD],
    adviser=_shares_advice,
)
def similar_leak(dataset: Dataset) -> Iterator[DatasetFault]:
    """The same picture in training and in evaluation data, though the bytes differ.

    It may be recompressed, resized, padded, mirrored, turned, cropped or recoloured, or be the next
    frame of a video: see [look-alike images](look-alikes.md). Scores are then too good. The summary
    says how much of each evaluation split leaks. The training record or sequence is quarantined.
    Evaluation data never changes, so a record that also serves in evaluation, as in folds, only
    loses its training lines.
    """
    leaking = leaking_pairs({split for splits in dataset.splits for split in splits})
    seen: dict[str, set[Key | str]] = {}
    by_record: dict[Key | str, list[LookAlike]] = {}
    for pair in dataset.look_alikes():
        if pair.leaks:
            for split in _leaked_into(leaking, pair):
                seen.setdefault(split, set()).add(_whole(pair.other))
            if pair.record.identity != pair.other.identity:  # split-leak reports the others
                by_record.setdefault(_whole(pair.record), []).append(pair)
    sizes = _split_sizes(dataset, by_sequence=any(isinstance(own, str) for own in by_record))
    leaked = tuple((split, len(seen[split]), sizes[split]) for split in sorted(seen))
    for pairs in by_record.values():
        fault = _leak(leaking, pairs)
        fault.values["shares"] = leaked
        yield DatasetFault(fault, pairs[0].record)


def _whole(record: RecordFacts) -> Key | str:
    """Return what stands or falls together: a frame's sequence, or else the record."""
    return record.key if record.sequence is None else record.sequence


def _leaked_into(leaking: frozenset[tuple[str, str]], pair: LookAlike) -> list[str]:
    return [b for b in pair.other.splits if any((a, b) in leaking for a in pair.record.splits)]


def _split_sizes(dataset: Dataset, *, by_sequence: bool) -> Counter[str]:
    memberships = dataset.splits
    if by_sequence:
        memberships = Counter({r.sequence: r.splits for r in dataset.records()}.values())
    sizes = Counter[str]()
    for splits, number in memberships.items():
        sizes.update(dict.fromkeys(splits, number))
    return sizes


def _leak(leaking: frozenset[tuple[str, str]], pairs: list[LookAlike]) -> Fault:
    record, other, likeness, _ = pairs[0]
    targets = {split for pair in pairs for split in _leaked_into(leaking, pair)}
    sources = sorted(a for a in record.splits if any((a, b) in leaking for b in targets))
    source, target = _split_name(tuple(sources)), _leaked_into(leaking, pairs[0])[0]
    related = tuple(dict.fromkeys(pair.other.id for pair in pairs))
    how = f" ({', '.join(likeness.changes)})" if likeness.changes else ""
    message = f"this {source} image looks the same as {other.id} in {target}{how}"
    if record.sequence is not None:
        message = (
            f"this {source} sequence shows the same video as one in {target}: {record.id} looks "
            f"the same as {other.id}{how}"
        )
    elif len(related) > 1:
        message += f", and as {some(related[1:], 2)}"
    fault = Fault(message, Cause.PICTURE_IN_BOTH, related=related[:_MOST_RELATED])
    fault.values["related_keys"] = tuple(dict.fromkeys(p.other.key for p in pairs))[:_MOST_RELATED]
    if record.sequence is not None:
        fault.cause = Cause.SEQUENCE_IN_BOTH
    if any(map(is_evaluation, record.splits)):
        fault.cause, fault.edit = Cause.PICTURE_IN_FOLD, Unlist(tuple(sources))
        fault.does = f"takes it out of {some(sources)}"
    return fault


def _split_name(splits: Splits) -> str:
    return min(splits, key=lambda split: role(split) == "trainval", default="")


@rule("image-similar", "note", "quarantine", Stage.DATASET, order=3, by_format=_TRACKING)
def image_similar(dataset: Dataset) -> Iterator[DatasetFault]:
    """The same picture in several images whose bytes differ, and which do not leak.

    They are in one split, or in two such as val and test. Each group gets one note. Training
    copies that are named as augmented, such as Roboflow's, get none. As an error, it keeps one
    record of the group. Off for tracking formats, where each frame is like the next.
    """
    pairs = (
        pair
        for pair in dataset.look_alikes()
        if not (pair.leaks or pair.record.identity == pair.other.identity or _is_augmented(pair))
    )
    quarantined = dataset.quarantined()
    for group in _groups(pairs):
        keeper = next((record for record in group if record.key not in quarantined), group[0])
        spare = [record for record in group if record is not keeper and record.selected]
        if spare:
            rest = [keeper, *(r for r in group if r is not keeper and r is not spare[0])]
            others = [record.id for record in rest]
            fault = Fault(f"the image looks the same as that of {some(others)}", weight=len(group))
            fault.related, fault.does = tuple(others[:_MOST_RELATED]), f"keeps only {keeper.id}"
            fault.values["related_keys"] = tuple(record.key for record in rest[:_MOST_RELATED])
            yield DatasetFault(fault, spare[0], spare)


def _is_augmented(pair: LookAlike) -> bool:
    """Whether these are training copies that somebody made on purpose, as their names say."""
    records = pair.record, pair.other
    if any(is_evaluation(split) for record in records for split in record.splits):
        return False
    one, other = (paths.stem(record.image or record.id) for record in records)
    if ".rf." in one and ".rf." in other:  # every image of such a set has the mark
        return _AUGMENTED.sub("", one) == _AUGMENTED.sub("", other)
    return bool(_AUGMENTED.search(one) or _AUGMENTED.search(other))


def _groups(pairs: Iterable[LookAlike]) -> Iterator[list[RecordFacts]]:
    """Yield the records that pairs connect, each group sorted by id."""
    groups: dict[Key, list[RecordFacts]] = {}
    for pair in pairs:
        ends = (groups.setdefault(r.key, [r]) for r in (pair.record, pair.other))
        small, large = sorted(ends, key=len)
        if small is not large:
            large += small
            groups.update(dict.fromkeys((record.key for record in small), large))
    for group in {id(group): group for group in groups.values()}.values():
        yield sorted(group, key=lambda record: record.id)


@rule("labels-disagree", "warning", "quarantine", Stage.DATASET, order=2, by_format=_TRACKING)
def labels_disagree(dataset: Dataset) -> Iterator[DatasetFault]:
    """The same picture is labelled differently in two records.

    The boxes of one are laid on the other, through any crop, mirror or turn. Then a box has no
    partner, or its partner has another class. That often points to missing labels. Boxes that are
    only drawn a little differently agree, and a box that a crop cuts is not expected. The finding
    is on the training record, or else on the one that lacks more boxes. Off for tracking formats.
    """
    quarantined, said = dataset.quarantined(), set()
    for record, other, likeness, leaks in dataset.look_alikes():
        if not leaks and _labels_rank(other, likeness.only_second) < _labels_rank(
            record, likeness.only_first
        ):
            record, other, likeness = other, record, likeness.swapped()
        if not likeness.labels_disagree or not record.selected or record.key in said:
            continue
        if record.key in quarantined and not leaks:
            continue
        said.add(record.key)
        differences = []
        if likeness.only_second:
            differences.append(f"only that one has {_boxes(likeness.only_second)}")
        if likeness.only_first:
            differences.append(f"only this one has {_boxes(likeness.only_first)}")
        for here, there in list(dict.fromkeys(likeness.renamed))[:3]:
            differences.append(f"{short(here, 40)} here is {short(there, 40)} there")
        message = f"{other.id} shows the same picture, but {', and '.join(differences)}"
        weight = len(likeness.only_first + likeness.only_second) + len(likeness.renamed)
        fault = Fault(message, related=(other.id,), weight=weight)
        fault.values["related_keys"] = (other.key,)
        yield DatasetFault(fault, record)


def _labels_rank(record: RecordFacts, extra: Sequence[str]) -> tuple[bool, bool, int, str]:
    """Of two records, the one that ranks lower gets the finding."""
    return not record.selected, any(map(is_evaluation, record.splits)), len(extra), record.id


def _boxes(labels: Sequence[str]) -> str:
    return some(
        f"{count(number, 'box')} of class {short(label, 40)}"
        if label[:1].isdigit()
        else count(number, f"{short(label, 40)} box".strip())
        for label, number in Counter(labels).most_common()
    )
