"""Labels that are unknown, or that look like a misspelling of another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox, SetLabel
from dsclean.model.faults import Fault, Values
from dsclean.model.labels import LabelList
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.registry import Stage, rule
from dsclean.rules.spelling import Hints, misspellings
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.text.wording import count, quoted

_last_hints: tuple[LabelList, Hints] | None = None


@rule(
    "label-unknown",
    "error",
    "repair quarantine",
    Stage.LABELS,
    by_cause={Cause.LABEL_SPACES: "warning", Cause.BACKGROUND_ID: "off"},
    never_quarantines=[Cause.LABEL_RENAMED, Cause.LABEL_DROPPED],
)
def label_unknown(subject: Subject, *, refuse: tuple[str, ...] = ()) -> Iterator[Fault]:
    """A label that is not in the dataset's label list, or that your `rename` table replaces.

    With no list, any label is known except those in `refuse`.
    The repair is the `rename` table in the settings. `clean` refuses a rename that the format
    cannot store: WIDER FACE has no labels, and class numbers without names can only become other
    numbers. `drop-labels` drops the boxes of a class, and keeps its images as backgrounds.

    If missing labels are common, alone or together, the list is wrong rather than the records.
    That is one error, and `clean` refuses. So are class ids that are all off by one.
    """
    known, rename = subject.record.labels, subject.settings.rename
    dropped = subject.settings.drop_labels
    if known is None and not (rename or refuse or dropped):
        return
    usual = () if known is None or rename or refuse or dropped else known.ids
    for box in subject.boxes:
        label = box.label.strip()
        if label in usual and label == box.label:
            continue
        new = rename.get(box.label, rename.get(label))
        if label in dropped:
            message = f"{quoted(box.label)} is in drop-labels"
            yield Fault(
                message, Cause.LABEL_DROPPED, box=box, edit=DropBox(box.at), does="drops the box"
            )
        elif new is not None and new != box.label:
            yield _renamed(box, new, subject)
        elif box.label in refuse:
            message = f"{quoted(box.label)} is a label that the trainer does not know"
            yield Fault(message, Cause.LABEL_REFUSED, box=box, values={"written": (box.label,)})
        elif known is not None and label != box.label and label in known.ids:
            message = (
                f"{quoted(box.label)} has spaces around it, so loaders that do not strip them will "
                f"not find it in {known.path}"
            )
            edit = SetLabel(box.at, label, old=box.label, new=label)
            yield Fault(message, Cause.LABEL_SPACES, box=box, edit=edit, does="removes them")
        elif known is not None and label and label not in known.ids:
            hint = _hints_for(known).for_label(label)
            message = f"{quoted(box.label)} is not in {known.path}{hint}"
            values = Values(written=(box.label,), label_list=known)
            yield Fault(message, Cause.LABEL_NOT_LISTED, box=box, values=values)


def _hints_for(known: LabelList) -> Hints:
    """Reuse the hints for the last list. Each unit has its own copy of that list."""
    global _last_hints
    last = _last_hints
    is_same = last and (last[0] is known or list(last[0].ids) == list(known.ids))
    _last_hints = last = known, last[1] if last and is_same else Hints(known.ids)
    return last[1]


def _renamed(box: Box, new: str, subject: Subject) -> Fault:
    known, prefix = subject.record.labels, subject.record.number_prefix
    if known is not None and new not in known.ids:
        message = f"{quoted(box.label)} is renamed to {quoted(new)}, which is not in {known.path}"
        return Fault(
            message,
            Cause.RENAMED_TO_UNKNOWN,
            box=box,
            values=Values(written=(new,), label_list=known),
        )
    fault = Fault(f"{quoted(box.label)} is in your rename table", Cause.LABEL_RENAMED, box=box)
    if prefix is None or (new.startswith(prefix) and new[len(prefix) :].isdecimal()):
        fault.edit = SetLabel(box.at, new, old=box.label, new=new)
        fault.does = f"makes it {quoted(new)}"
    else:
        fault.does = (
            f"cannot write {quoted(new)}, because the file holds classes as numbers: rename to a "
            f"label such as {quoted(prefix + '1')}, or pass --labels"
        )
    return fault


@tally
class LabelUses(Tally):
    """Boxes by label."""

    # After drops and renames. A label that is missing from its list is in neither of these.
    listed: Counter[str]
    without_list: Counter[str]
    written: Counter[str]  # before them; kept only if there are labels to drop
    records: Counter[str]  # by the path of their list

    def add_all(self, subjects: list[Subject]) -> None:
        if subjects and subjects[0].settings.drop_labels:
            self.written.update(box.label for s in subjects for box in s.record.boxes)
        with_list = [(s.record.labels, s.boxes) for s in subjects if s.record.labels is not None]
        self.records.update([known.path for known, _ in with_list])
        self.listed.update(
            [b.label for own, boxes in with_list for b in boxes if b.label in own.ids]
        )
        self.without_list.update(
            [b.label for s in subjects if not s.record.labels for b in s.boxes]
        )


@rule("label-similar", "warning", "repair quarantine", Stage.DATASET, never_quarantines=[None])
def label_similar(dataset: Dataset, *, max_share: float = 0.05) -> Iterator[DatasetFault]:
    """A rare label that differs from a common one by letter case, spaces or a typo.

    Each spelling becomes a class of its own. A typo counts if it is used at most `max-share` as
    often as the common label. To correct it, add it to the `rename` table in the settings.
    """
    listed = dataset.tallies[LabelUses].listed
    uses = listed + dataset.tallies[LabelUses].without_list
    del uses[""]
    originals = {
        rare: common for rare, common in misspellings(uses, max_share) if rare not in listed
    }
    if not originals:
        return
    for record in filter(lambda record: record.selected, dataset.records()):
        for label in sorted(record.labels.keys() & originals.keys()):
            common = originals[label]
            message = (
                f"{quoted(label)} ({count(uses[label], 'box')}) looks like a misspelling of "
                f"{quoted(common)} ({count(uses[common], 'box')})"
            )
            does = "needs it in the rename table of dsclean.toml"
            fault = Fault(
                message, line=record.labels[label], does=does, values={"written": (label,)}
            )
            yield DatasetFault(fault, record)
