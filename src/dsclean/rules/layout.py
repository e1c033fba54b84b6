"""Images that are all missing because dsclean, and so the trainer, looks in the wrong folder."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Key, RecordRef
from dsclean.model.splits import Splits, role
from dsclean.rules.by_split import Affected, affected_splits, total
from dsclean.rules.dataset import Dataset, DatasetFault, RecordFacts
from dsclean.rules.empty_splits import empty_training_splits
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.storage import paths
from dsclean.text.patterns import pattern
from dsclean.text.shell import command
from dsclean.text.wording import count, some

_LEAST_MISSING_IMAGES = 3
_LEAST_IMAGES_OF_A_PART = 10
_SAMPLES = 9  # of a split's missing images, which are looked for elsewhere
_MOST_SPLITS = 4  # whose images are looked for
_IMAGES = pattern("imag|img|jpe?g|photo|frames")
_ANNOTATIONS = pattern("anno|label|split")
_SYMPTOMS = ("image-missing", "path-outside")
_OR_SKIP_IMAGES = "or --images none to check the annotations alone"


@tally
class ImagePresence(Tally):
    looked_for: Counter[Splits]
    missing: Counter[Splits]

    def add_all(self, subjects: list[Subject]) -> None:
        probed = [(s.record.splits, s.image.trouble) for s in subjects if s.image is not None]
        self.looked_for.update([splits for splits, _ in probed])
        self.missing.update([splits for splits, why in probed if why and why.rule in _SYMPTOMS])


@rule(
    "dataset-layout",
    "error",
    "",
    Stage.DATASET,
    order=-2,
    by_cause={
        Cause.RECORD_LAYOUT: "off",
        Cause.SHARD_EMPTY: "warning",
        Cause.SPLIT_ABSENT: "warning",
        Cause.TEST_SPLIT_ABSENT: "note",
    },
)
def dataset_layout(dataset: Dataset, *, min_share: float = 0.9) -> Iterator[DatasetFault]:
    """Nearly all images are missing, there is nothing to train on, or a file is of the wrong kind.

    If `min-share` of the images or sequences of the set, of one split or of one folder of
    annotations are missing, the root is wrong rather than the records. Move the images, pass
    `--image-root`, or pass `--images none` to check the annotations alone.
    """
    yield from _images_not_found(dataset, min_share)
    yield from _sequences_not_found(dataset, min_share)
    yield from empty_training_splits(dataset)


def _images_not_found(dataset: Dataset, min_share: float) -> Iterator[DatasetFault]:
    images = dataset.tallies[ImagePresence]

    def nearly_all_missing(splits: Collection[Splits]) -> bool:
        least = max(_LEAST_MISSING_IMAGES, min_share * total(images.looked_for, splits))
        return total(images.missing, splits) >= least

    affected = affected_splits(images.looked_for, nearly_all_missing)
    affected = affected if affected.splits else _packed_splits(dataset, images)
    symptoms = affected.rulings_of(_SYMPTOMS, dataset.rulings)
    if keys := {r.record.key for r in symptoms if r.record and r.record.image}:
        numbers = total(images.missing, affected.splits), total(images.looked_for, affected.splits)
        message = f"{_missing_message(dataset, keys, *numbers, affected.where)}, {_OR_SKIP_IMAGES}"
        yield DatasetFault(Fault(message, Cause.IMAGES_NOT_FOUND), replaces=symptoms)
    else:
        yield from _images_of_a_part_not_found(dataset, min_share)


def _packed_splits(dataset: Dataset, images: ImagePresence) -> Affected:
    """Return the splits, however small, that have no image but have an archive."""
    bare = {own for own, number in images.missing.items() if number == images.looked_for[own]}
    archives = dataset.archives() if bare else ()
    examples = {r.splits: r for r in dataset.records() if r.splits in bare} if archives else {}
    packed = {splits for splits, record in examples.items() if _archives_of([record], archives)}
    names = sorted({name for splits in packed for name in splits})
    return Affected(packed, f" of {some(names)}" if names else "")


def _images_of_a_part_not_found(dataset: Dataset, min_share: float) -> Iterator[DatasetFault]:
    """Look at each index, and each folder of annotation files, as it may be a dataset by itself."""
    symptoms: dict[str, dict[Key, Ruling]] = {}
    for ruling in dataset.rulings:
        if (
            ruling.rule in _SYMPTOMS
            and (record := ruling.record)
            and record.image
            and not record.sequence
        ):
            symptoms.setdefault(_part_of(record), {})[record.key] = ruling
    symptoms = {part: own for part, own in symptoms.items() if len(own) >= _LEAST_IMAGES_OF_A_PART}
    if not symptoms:
        return
    sizes = Counter(
        _part_of(record) for record in dataset.records() if record.image and record.selected
    )
    lost = {part: own for part, own in symptoms.items() if len(own) >= min_share * sizes[part]}
    if rulings := {key: ruling for own in lost.values() for key, ruling in own.items()}:
        where = f" of {some(part or '.' for part in lost)}"
        message = _missing_message(
            dataset, rulings.keys(), len(rulings), sum(sizes[p] for p in lost), where
        )
        message += ", or --ignore images-not-found to quarantine these records"
        yield DatasetFault(Fault(message, Cause.IMAGES_NOT_FOUND), replaces=list(rulings.values()))


def _part_of(record: RecordRef | RecordFacts) -> str:
    has_own_file = record.path in record.files
    return paths.parent(record.path) if has_own_file else record.path


def _missing_message(
    dataset: Dataset, keys: Collection[Key], missing: int, images: int, where: str
) -> str:
    by_split: dict[Splits, list[RecordFacts]] = {}
    seen: Counter[Splits] = Counter()
    groups: dict[tuple[Splits, str], int] = {}  # how many more images are found than missing
    step = -(-len(keys) // _SAMPLES**2)  # so that few records are held
    for record in dataset.records():
        if record.image and record.selected:
            group, is_lost = (record.splits, _part_of(record)), record.key in keys
            groups[group] = groups.get(group, 0) + (-1 if is_lost else 1)
            seen[record.splits] += is_lost
            if is_lost and (seen[record.splits] <= _SAMPLES or seen[record.splits] % step == 0):
                by_split.setdefault(record.splits, []).append(record)
    samples = [own[:: -(-len(own) // _SAMPLES)] for own in by_split.values()][:_MOST_SPLITS]
    way_out = _way_out(dataset, samples, others_are_found=max(groups.values()) > 0)
    return (
        f"{missing:,} of the {count(images, 'image')}{where} are not there, such as "
        f"{samples[0][0].image}; {way_out}"
    )


def _way_out(
    dataset: Dataset, samples: Sequence[Sequence[RecordFacts]], *, others_are_found: bool
) -> str:
    """An image root applies to every split, so it is advised alone only if it serves them all."""
    everything = [sample for own in samples for sample in own]
    if not others_are_found and (root := dataset.find_image_root(everything)):
        return f"pass {command('--image-root', root.absolute)}"
    moves = [(own[0], root) for own in samples if (root := dataset.find_image_root(own))]
    if not moves and (packed := _archives_of([own[0] for own in samples], dataset.archives())):
        return f"unpack {some(packed)} first"
    if not moves and others_are_found:
        return "put them there, or pass --split with --image-root for that split"
    if not moves:
        return "pass --image-root with their folder"
    steps = (f"of {root.shown} to {record.image_folder or '.'}" for record, root in moves)
    way_out = f"move the contents {', and '.join(dict.fromkeys(steps))}"
    record, root = moves[0]
    if len(record.splits) == 1 and len(dataset.splits) > 1:
        options = command("--split", record.splits[0], "--image-root", root.absolute)
        return f"{way_out}, or pass {options} to check that split alone"
    return way_out


def _archives_of(records: Sequence[RecordFacts], archives: Sequence[str]) -> list[str]:
    """Return the archives that are named like the records' image folders, or else their splits."""
    folders = {part.lower() for r in records for part in paths.parts(paths.parent(r.image or ""))}
    roles = {role(split) for record in records for split in record.splits} - {None}
    stems = {path: paths.name(path).partition(".")[0].lower() for path in archives}
    return [path for path, stem in stems.items() if stem in folders] or [
        path
        for path, stem in stems.items()
        if (role(stem) in roles or (not role(stem) and _IMAGES.search(stem)))
        and not _ANNOTATIONS.search(stem)
    ]


def _sequences_not_found(dataset: Dataset, min_share: float) -> Iterator[DatasetFault]:
    """A reader reports a sequence with no frames once, so here sequences count, and not frames."""
    empty = [
        (r, r.record) for r in dataset.rulings if r.record and r.fault.cause is Cause.NO_FRAMES
    ]
    if not empty:
        return
    sequences = {r.sequence: r.splits for r in dataset.records() if r.sequence and r.selected}
    in_split, empty_in_split = Counter(sequences.values()), Counter(r.splits for _, r in empty)
    lost = [
        ruling
        for ruling, record in empty
        if empty_in_split[record.splits] >= min_share * in_split[record.splits]
    ]
    if lost:
        way_out = "pass --image-root with the folder that holds the sequences"
        if len(empty) < len(sequences):  # a root for these would lose the others
            way_out = "put the frames there, or pass --split with --image-root for that split"
        message = (
            f"found no frames for {count(len(lost), 'sequence')} of {len(sequences):,} (for "
            f"example, {lost[0].fault.message}); {way_out}, {_OR_SKIP_IMAGES}"
        )
        yield DatasetFault(
            Fault(message, Cause.IMAGES_NOT_FOUND, path=lost[0].fault.path),
            replaces=lost,
        )
