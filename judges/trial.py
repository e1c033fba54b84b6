"""Judges one fault: the loader on the source, the scan, and the loader on the cleaned copy."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from judges import product
from judges.faults import NO_FAULT, Fault
from judges.faults.files import write
from judges.outcome import Outcome, outcome_of
from judges.product import Verdict
from judges.runner import Runner

COLOUR = re.compile(r"\x1b\[\d+m")


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def fail(self, name: str, text: str) -> None:
        line = f"{name}: {text}"
        self.failures.append("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))


def load(runner: Runner, dataset: Path) -> dict:
    """Run the loader, and keep what it printed, with its traceback, beside the dataset."""
    answer = runner.load(dataset)
    dataset.with_suffix(".log").write_text(answer["log"])
    if "stopped" in answer:
        answer["last_line"] = COLOUR.sub("", answer["last_line"]).replace(f"{dataset}/", "")
    return answer


def load_copy(runner: Runner, copy: Path, source: Path) -> dict:
    """Hide the source meanwhile, so that a path which still leads there cannot work."""
    hidden = source.rename(source.with_suffix(".hidden"))
    try:
        return load(runner, copy)
    finally:
        hidden.rename(source)


def contents(folder: Path) -> dict[Path, bytes]:
    """Return the files of a dataset, without the logs that `clean` adds."""
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {path: (folder / path).read_bytes() for path in files if path.suffix != ".jsonl"}


def judge_fault(
    fault: Fault, name: str, trainer: str | None, runner: Runner, folder: Path, tally: Tally
) -> None:
    source = folder / "source"
    write(fault.files, source)
    answer = load(runner, source)
    outcome = outcome_of(answer, fault.images)
    verdict = product.scan(source, trainer)
    (folder / "result.txt").write_text(f"loader: {outcome}\nscan: {verdict}\n", errors="replace")
    tally.counts["faults"] += 1
    if fault.name == NO_FAULT and (any(outcome) or any(verdict)):
        # Such a finding would count for every fault, and hide what scan misses.
        tally.fail(name, f"NOISE: the loader {outcome}; scan gave {verdict}")
    if failure := judge_verdict(fault, outcome, verdict, source, tally.counts):
        tally.fail(name, f"{failure}: the loader {outcome}; scan gave {verdict}")

    ways = {"copy": {}}
    if fault.in_image:
        ways["converted-copy"] = {"convert_images": True}
    known, known_answer = contents(source), answer
    for way, options in ways.items():
        report = product.clean(source, folder / way, trainer, **options)
        if isinstance(report, str):
            tally.counts["refusals"] += 1
            (folder / f"{way}.refused").write_text(report, errors="replace")
            continue
        # Most copies equal what was just loaded, and loading takes most of the time.
        files = contents(folder / way)
        if files != known or any(bytes(source) in data for data in files.values()):
            known, known_answer = files, load_copy(runner, folder / way, source)
        kept = fault.images - max(len(report.quarantined), fault.unlisted)
        after = outcome_of(known_answer, kept)
        tally.counts["copies stopped"] += bool(after.stopped)
        if failure := judge_copy(fault, after, verdict):
            tally.fail(name, f"{failure}: on the {way} the loader {after}; scan gave {verdict}")


def judge_verdict(
    fault: Fault, outcome: Outcome, verdict: Verdict, source: Path, counts: Counter[str]
) -> str | None:
    """Count the fault, and return the kind of failure if scan disagrees with the loader."""
    if outcome.stopped:
        kind, failure, agrees = "stopped", "MISSED STOP", bool(verdict.errors)
    elif outcome.lost_images or (any(outcome) and fault.boxes_known):
        kind, failure, agrees = "silent", "MISSED LOSS", any(verdict)
    elif any(outcome):
        return None
    else:
        kind, failure = "sound", "FALSE ERROR"
        agrees = not verdict.errors or verdict.errors <= product.scan(source, None).errors
    counts[kind] += 1
    counts[f"{kind} agreed"] += agrees
    return None if agrees else failure


def judge_copy(fault: Fault, after: Outcome, verdict: Verdict) -> str | None:
    if after.stopped:
        return "COPY STOPS"
    # An object without a box is no failure here: dropping a broken box is a repair.
    if verdict.errors and (after.lost_images or (after.wrong_boxes and fault.boxes_known)):
        return "COPY WRONG"
    return None
