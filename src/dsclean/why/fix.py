"""Finds the options with which `clean` deals with the blamed records, and tests them."""

from __future__ import annotations

from collections import Counter
from itertools import islice
from typing import NamedTuple

from dsclean.output.text import cleaning_words
from dsclean.report import loss_above, refusal, share_needed
from dsclean.scanning.result import Scan
from dsclean.why.case import Blame, Case, ExtraSettings

_WRONG_FOLDER = ("images-not-found", "crops-misplaced", "crop-folders-empty")


class Fix(NamedTuple):
    words: tuple[str, ...] = ()  # options of `clean`
    effect: str = ""  # such as "repair 2 records and quarantine 1"
    obstacle: str = ""  # why there is no command
    lifted_guard: str = ""  # the loss that `clean` would refuse without the command's options


def plan_fix(case: Case, blame: Blame, first: Scan) -> Fix | None:
    """Return None if the records are valid for dsclean, so that no rule can act on them."""
    rules = {suspect.rule for suspect in blame.suspects}
    if "" in rules:
        return None
    if any(f.cause in _WRONG_FOLDER for f in first.report.errors) and "dataset-layout" in rules:
        return Fix(obstacle="point the trainer, and dsclean, to the folder with the images.")
    bare = case.settings.images != "none" and _lacks_images(first)
    changes = ExtraSettings(
        options={name: options for name, options in blame.options.items() if name in rules},
        budgets=blame.budgets,
        images="none" if bare else None,
    )
    if "image-wrong-type" in rules and not bare and case.settings.images == "full":
        changes = changes._replace(images="full", convert_images=True)
    trial = case.scan(changes)
    if missed := _missed(blame, trial):
        changes = changes._replace(errors=missed)
        trial = case.scan(changes)
    if reason := refusal(trial.report, 1):
        if any(
            e.key is None and not e.finding.remedy and e.finding.rule in rules
            for e in trial.evidence
        ):
            return Fix(obstacle="correct the file named above, which clean cannot repair.")
        return Fix(obstacle=f"clean would refuse, because {reason}.")
    if _missed(blame, trial):
        return Fix(obstacle="edit the records named above, which clean cannot repair.")
    words = list(changes._replace(images="none" if bare else None).words())
    if loss := loss_above(trial.report, case.settings.max_quarantine):
        words += ["--max-quarantine", f"{share_needed(trial.report):g}"]
    # A clean that reads more of the images may find more, so the numbers would not hold.
    is_exact = bare or trial.source.settings.images == case.settings.images
    effect = cleaning_words(trial.report) if is_exact else "deal with this and any other error"
    if is_exact and trial.report.repaired + len(trial.report.quarantined) > len(blame.suspects):
        effect += " (for this and the other errors)"
    return Fix(tuple(words), effect, lifted_guard=loss or "")


def _missed(blame: Blame, trial: Scan) -> list[str]:
    """Return the rules or causes of the suspects that `clean` would leave as they are."""
    handled = {(e.key, e.finding.rule) for e in trial.evidence if e.finding.remedy}
    quarantined = {key for key, outcome in trial.outcomes.items() if outcome.quarantined}
    missed = (s for s in blame.suspects if (s.key, s.rule) not in handled)
    return list(dict.fromkeys(s.switch or s.rule for s in missed if s.key not in quarantined))


def _lacks_images(scan: Scan) -> bool:
    """Return whether `clean` would refuse because the images are absent. Opens no image."""
    if scan.source.settings.images != "none":
        return any(finding.rule == "dataset-layout" for finding in scan.report.errors)
    balance: Counter[tuple[str, ...]] = Counter()
    for facts in scan.records():
        if facts.image:
            balance[facts.splits] += 1 if scan.source.tree.is_file(facts.image) else -1
    if balance:
        return min(balance.values()) < 0
    return not any(record.image_data for record in islice(scan.reread(), 20))
