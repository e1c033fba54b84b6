"""Collects the results of a trial, and words them as a report."""

from __future__ import annotations

import linecache
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from dsclean.limits import GIB, MIB
from dsclean.model.causes import Cause
from dsclean.model.findings import SEVERITY_ORDER, Finding
from dsclean.report import TRIAL_FORMAT, Report
from dsclean.rules.memory_models import gibibytes
from dsclean.text.wording import count, short, some
from dsclean.trials.attempts import Attempt, Crash, Frame, Plan, Ready, Result
from dsclean.trials.crashes import failing_frame, is_library, without_library_folder

_MOST_INVERTED = 0.1  # of the samples


class _Group(NamedTuple):
    """Findings that probably have one cause."""

    cause: str
    kind: str = ""
    frame: Frame | None = None


@dataclass
class _Failure:
    """The first failure of a sample within a group."""

    attempt: Attempt
    files: tuple[str, ...]
    problem: Crash | Finding
    times: int = 0


class Tally:
    def __init__(self, plan: Plan, ready: Ready) -> None:
        self._plan, self._ready = plan, ready
        self._groups: dict[_Group, dict[int, _Failure]] = {}
        self._tries: Counter[int] = Counter()
        self._boxes = 0
        self._saw_sample = self._saw_boxes = False
        self._none: set[int] = set()
        self._without_format: set[int] = set()
        self._failing_as_corners: dict[int, _Failure] = {}
        self._unreadable: dict[int, str] = {}

    def add(self, attempt: Attempt, result: Result) -> None:
        sample, problems = attempt.sample, dict[_Group, Crash | Finding]()
        self._tries[sample] += 1
        if result.is_none:
            self._none.add(sample)
        crash = result.crash
        self._saw_sample |= crash is None
        if crash and not {crash.cause.rule, crash.cause.public_name} & {*self._plan.ignore}:
            group = _Group(crash.cause.public_name, crash.kind, failing_frame(crash.frames))
            problems[group] = crash
        if boxes := result.boxes:
            self._saw_boxes = True
            if attempt.repeat == 0:
                self._boxes += boxes.count
            if boxes.unreadable:
                self._unreadable.setdefault(sample, boxes.unreadable)
            if not boxes.has_format:
                self._without_format.add(sample)
            if boxes.as_corners and not boxes.findings:
                first = _Failure(attempt, result.files, boxes.as_corners[0])
                self._failing_as_corners.setdefault(sample, first).times += 1
            for finding in boxes.findings:
                problems.setdefault(_Group(finding.cause or finding.rule), finding)
        for group, problem in problems.items():
            failures = self._groups.setdefault(group, {})
            failures.setdefault(sample, _Failure(attempt, result.files, problem)).times += 1

    def _are_corners(self) -> bool:
        """Whether the boxes with no format are xyxy. Read as corners, many sizes look inverted."""
        problems = [failure.problem for failure in self._failing_as_corners.values()]
        inverted = sum(isinstance(own, Finding) and own.rule == "box-inverted" for own in problems)
        samples = len(self._without_format)
        return inverted <= _MOST_INVERTED * samples and len(problems) < samples

    def report(self, killed_once: Collection[Attempt]) -> Report:
        if self._are_corners():
            for sample, failure in self._failing_as_corners.items():
                assert isinstance(failure.problem, Finding)
                group = _Group(failure.problem.cause or failure.problem.rule)
                self._groups.setdefault(group, {}).setdefault(sample, failure)
        groups = {
            group: [self._finding(failures[sample]) for sample in sorted(failures)]
            for group, failures in self._groups.items()
        }
        groups = dict(sorted(groups.items(), key=_worst_first))
        findings = [finding for own in groups.values() for finding in own]
        errors = [finding for finding in findings if finding.severity == "error"]
        return Report(
            TRIAL_FORMAT,
            findings,
            sorted({finding.record or "" for finding in errors}, key=int),
            self._ready.samples,
            self._boxes,
            skipped=list(self._skipped()),
            notices=list(self._notices(groups, killed_once)),
            root=os.getcwd(),
            _failing=errors,
        )

    def _finding(self, failure: _Failure) -> Finding:
        attempt, problem = failure.attempt, failure.problem
        files = tuple(map(_shown_path, failure.files))
        sample = f"sample {attempt.sample}" + (f" ({', '.join(files)})" if files else "")
        tries = self._tries[attempt.sample]
        often = f", {failure.times} of {tries} tries" if tries > 1 else ""
        if isinstance(problem, Crash):
            finding = self._crash_finding(problem, sample)
        else:
            finding = replace(problem, message=f"in {sample}, {problem.message}")
        return replace(
            finding,
            record=str(attempt.sample),
            message=f"{finding.message} (seed {attempt.seed}{often})",
            remedy="quarantine" if finding.severity == "error" else None,
            seed=attempt.seed,
            files=files,
        )

    def _crash_finding(self, crash: Crash, sample: str) -> Finding:
        error = f"{crash.kind}: {crash.detail}".removesuffix(": ").rstrip(".")
        what = {
            Cause.SAMPLE_RAISED: f"raised {error}",
            Cause.SAMPLE_OUT_OF_MEMORY: f"ran out of memory{self._cap_words()}: {error}",
            Cause.SAMPLE_HUNG: f"did not load within {self._plan.timeout:g} s",
            Cause.WORKER_DIED: f"ended its worker, which {crash.kind}, {crash.detail}",
        }[crash.cause].removesuffix(", ")
        path = line = None
        if frame := failing_frame(crash.frames):
            path, line = _shown_path(frame.path), frame.line
            # Only this process has the source of a notebook's cells.
            if code := linecache.getline(*frame).strip():
                what += f"; at `{short(code)}`"
            if (inner := crash.frames[0]) != frame:
                what += f"; inside {_place(inner)}"
        cause = crash.cause
        message = f"{sample} {what}"
        finding = Finding(cause.rule, "error", None, path, line, message, cause=cause.public_name)
        has_raised = cause in (Cause.SAMPLE_RAISED, Cause.SAMPLE_OUT_OF_MEMORY)
        return replace(finding, exception=crash.kind if has_raised else None)

    def _cap_words(self) -> str:
        size = self._plan.host_memory
        written = gibibytes(size) if size >= GIB else f"{size / MIB:.0f} MiB"
        return f" under a cap of {written}" if self._ready.is_capped else ""

    def _skipped(self) -> Iterator[str]:
        if not self._ready.is_capped:
            yield (
                "This system does not enforce the memory cap, so a giant allocation is found only "
                "if the system refuses it or kills the worker."
            )
        if self._unreadable:
            first = min(self._unreadable)
            yield (
                f"The boxes of {_samples(self._unreadable)} were not checked: "
                f"{self._unreadable[first]}. Give a function that returns them, as boxes= or "
                "--boxes."
            )
        if self._without_format and not self._are_corners():
            failing = self._failing_as_corners
            hint = f" If it is xyxy, {_samples(failing)} would fail." if failing else ""
            yield (
                "The boxes were checked only for what is wrong in every format. Give their format "
                f"as box_format= or --box-format.{hint}"
            )
        if self._saw_sample and not self._saw_boxes:
            yield (
                "No boxes were found in the samples, so none were checked. Give a function that "
                "returns them, as boxes= or --boxes."
            )

    def _notices(
        self, groups: dict[_Group, list[Finding]], killed_once: Collection[Attempt]
    ) -> Iterator[str]:
        for group, findings in groups.items():
            if group.kind:
                place = f" at {_place(group.frame)}" if group.frame else ""
                samples = _samples(int(finding.record or 0) for finding in findings)
                yield f"{group.cause} ({group.kind}){place}: {samples}."
        if groups:
            yield (
                f"To repeat a finding, run: {'; '.join(f'{f}(seed)' for f in self._ready.seeders)}"
                "; dataset[index]"
            )
        if self._failing_as_corners and self._are_corners():
            yield (
                "The boxes were taken as xyxy, because nearly all fit that. If they have another "
                "format, give it as box_format= or --box-format."
            )
        if self._none:
            yield f"The dataset returned None for {_samples(self._none)}."
        if killed_once:
            yield (
                f"A worker was killed on {_samples({one.sample for one in killed_once})}, but not "
                "on a second try. This machine may be short of memory, so use fewer jobs."
            )


def _worst_first(item: tuple[_Group, list[Finding]]) -> tuple[object, ...]:
    """Crashes come first, and the largest group first within a rule."""
    group, findings = item
    first = findings[0]
    severity = SEVERITY_ORDER.index(first.severity)
    return severity, not group.kind, first.rule, -len(findings), int(first.record or 0), str(group)


def _samples(indices: Iterable[int]) -> str:
    ordered = sorted(indices)
    return f"{count(len(ordered), 'sample')} ({some(map(str, ordered), 5)})"


def _place(frame: Frame) -> str:
    shorten = without_library_folder if is_library(frame.path) else _shown_path
    return f"{shorten(frame.path)}:{frame.line}"


def _shown_path(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")
