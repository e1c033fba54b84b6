"""Sums up the findings that have one cause, with their share of the dataset."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from dsclean.model.findings import Ruling
from dsclean.model.records import Key, RecordRef
from dsclean.model.splits import in_usual_order
from dsclean.report import CommonCause
from dsclean.scanning.collector import Collector
from dsclean.scanning.findings import cause_name, once_per_sequence
from dsclean.storage import Tree, paths
from dsclean.text.wording import count, percent, some

_MANY = 11  # records or files; so many are always summed up
_FEWEST = 3  # and so many are, if they are this share of the dataset or of a split
_LARGE_SHARE = 0.25
_MOST_FOLDERS = 5
# What the records or files of a rule or a cause have. For others, the examples say it.
_THEY_HAVE = {
    "image-absent": "no image",
    "image-corrupt": "a damaged image",
    "image-duplicate": "the image of another record",
    "image-not-fetched": "an image that was not fetched",
    "image-unlisted": "no annotation",
    "labels-disagree": "other labels than a copy of the same picture",
    "listed-but-absent": "a line in a list, but no annotation",
    "similar-leak": "a picture that is also in evaluation data",
    "size-invalid": "no usable size",
}


class _Sizes:
    """The sizes of the dataset and of its splits. They are counted only if they are needed."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self.records = collector.record_count

    @cached_property
    def splits(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        for splits, number in self._collector.splits.items():
            sizes.update(dict.fromkeys(splits, number))
        return sizes

    @cached_property
    def sequences(self) -> int:
        return len({r.sequence for r in self._collector.records() if r.selected} - {None})


def common_causes(
    rulings: Iterable[Ruling], collector: Collector, tree: Tree
) -> Iterator[CommonCause]:
    """Yield a sentence for each cause that has many errors or warnings, by severity and rule."""
    groups: dict[tuple[str, str, str], list[Ruling]] = {}
    for ruling in rulings:
        if ruling.severity != "note":
            groups.setdefault((ruling.severity, ruling.rule, cause_name(ruling)), []).append(ruling)
    sizes = _Sizes(collector)
    for key, own in sorted(groups.items()):
        findings = sum(1 for _ in once_per_sequence(own))
        if sentence := _sentence(own, findings, sizes, tree):
            yield CommonCause(*key, findings, sentence)


def _sentence(rulings: Sequence[Ruling], findings: int, sizes: _Sizes, tree: Tree) -> str | None:
    first = rulings[0]
    have = _THEY_HAVE.get(cause_name(first)) or _THEY_HAVE.get(first.rule) or "this fault"
    records = {r.key: r for own in rulings for r in own.group or filter(None, [own.record])}
    if "leaked" in first.fault.values:
        sentence, share = _leaks(rulings, sizes)
    elif findings < _FEWEST:
        return None
    elif records:
        sentence, share = _on_records(list(records.values()), have, sizes)
        if findings > len(records):
            sentence += f", {findings:,} times in all"
    else:
        sentence, share = _on_files({own.fault.path or "" for own in rulings}, have, sizes)
    if first.rule in ("image-missing", "annotation-missing") and (
        absent := _absent_folders(records.values(), tree)
    ):
        these = f"these {len(absent):,} folders are" if absent[1:] else "this folder is"
        return f"{sentence}; {these} absent: {some(absent, _MOST_FOLDERS)}"
    is_many = min(findings, len(records) or findings) >= _MANY
    return sentence if is_many or share >= _LARGE_SHARE else None


def _on_records(records: Sequence[RecordRef], have: str, sizes: _Sizes) -> tuple[str, float]:
    number, total, noun = len(records), sizes.records, "record"
    if all(record.sequence is not None for record in records):
        number, total, noun = len({r.sequence for r in records}), sizes.sequences, "sequence"
    elif all(paths.suffix(r.path) == ".xml" and r.path in r.files for r in records):
        noun = "XML file"
    total = max(total, number)  # under --split, a finding can be on a record of another split
    shares, share = f"{percent(number, total)} of {total:,}", number / total
    shared = set(records[0].splits).intersection(*{record.splits for record in records})
    split = min(in_usual_order(shared), key=sizes.splits.__getitem__, default=None)
    if split and noun != "sequence" and number >= _FEWEST and sizes.splits[split] < total:
        shares += f", and {percent(number, sizes.splits[split])} of {split}"
        share = number / sizes.splits[split]
    return f"{_they_have(number, noun)} {have} ({shares})", share if number >= _FEWEST else 0


def _on_files(files: Collection[str], have: str, sizes: _Sizes) -> tuple[str, float]:
    number, folders = len(files), sorted({paths.parent(path) or "." for path in files})
    if not all(map(paths.is_image, files)):
        return f"{_they_have(number, 'file')} {have}", 0
    total = number + sizes.records
    sentence = f"{_they_have(number, 'image')} {have} ({percent(number, total)} of {total:,})"
    return f"{sentence}, in {some(folders)}", number / total


def _they_have(number: int, noun: str) -> str:
    return f"{count(number, noun)} {'has' if number == 1 else 'have'}"


def _leaks(rulings: Iterable[Ruling], sizes: _Sizes) -> tuple[str, float]:
    """Count the evaluation records, since it is their share that makes a score too good."""
    leaked: dict[str, set[Key]] = {}
    trained: dict[str, set[str]] = {}
    # Many findings can share one long list.
    lists = {id(own): own for ruling in rulings if (own := ruling.fault.values.get("leaked"))}
    for training, evaluation, key in (leak for own in lists.values() for leak in own):
        leaked.setdefault(evaluation, set()).add(key)
        trained.setdefault(evaluation, set()).add(training)
    parts, share = [], 0.0
    for split in in_usual_order(leaked):
        number, size = len(leaked[split]), sizes.splits[split]
        where = in_usual_order(trained[split])[0]
        parts.append(f"{percent(number, size)} of {split} is in {where} ({number:,} of {size:,})")
        share = max(share, number / size if number > 1 else 0)
    return ", and ".join(parts), share


def _absent_folders(records: Iterable[RecordRef], tree: Tree) -> list[str]:
    """Return the topmost folders that should hold these records' images, and do not exist."""
    exists = cache(tree.is_folder)
    folders = {paths.parent(r.image) for r in records if r.image and paths.is_within_root(r.image)}
    absent = set()
    for folder in folders:
        if folder and not exists(folder):
            while (above := paths.parent(folder)) and not exists(above):
                folder = above
            absent.add(folder)
    return sorted(absent)
