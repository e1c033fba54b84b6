"""dsclean why"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator

from dsclean.cli.parser import settings_of
from dsclean.cli.show import emit, emit_json, repeat_command
from dsclean.config.load import load_settings
from dsclean.errors import UsageError
from dsclean.model.settings import Settings
from dsclean.output.commands import suggested_out
from dsclean.output.text import SHOWN_PER_RULE
from dsclean.report import SCHEMA_VERSION
from dsclean.scanning.config_paths import dataset_of
from dsclean.text.shell import command
from dsclean.text.wording import count, printable, short
from dsclean.why.crash import Crash, find_crash
from dsclean.why.explain import explain
from dsclean.why.explanation import Explanation, from_the_log_alone
from dsclean.why.setup import fact_lines

_VERDICTS = {
    "data": "The cause is in the data.",
    "environment": "The cause is the environment, not the data.",
    "unknown": "The cause is unknown.",
}


def run(arguments: argparse.Namespace) -> int:
    def settings_for(trainer: str | None) -> Settings:
        return load_settings(arguments.path, {"trainer": trainer, **settings_of(arguments)})

    settings = settings_for(None)
    crash = find_crash(arguments.log, settings.encoding)
    if arguments.path is None and settings.trainer_config:
        arguments.path = dataset_of(settings.trainer_config)
    found, unreadable = from_the_log_alone(crash), None
    if arguments.path is not None:
        try:
            found = explain(crash, arguments.path, settings_for, progress=sys.stderr.isatty())
        except UsageError as error:
            if not os.path.exists(arguments.path):
                raise
            found.unchecked, found.wants_dataset = ["The dataset could not be read."], False
            unreadable = error
    fixing = _fixing_command(found, arguments)
    if arguments.output_format == "json":
        emit_json(_document(crash, found, fixing))
    else:
        emit(map(printable, _lines(crash, found, fixing, arguments)))
    if unreadable:
        raise unreadable
    return 0


def _fixing_command(found: Explanation, arguments: argparse.Namespace) -> str | None:
    if found.fix is None or found.fix.obstacle:
        return None
    words = found.fix.words
    # The user's own options are repeated, except where the fix needs another value.
    own = argparse.Namespace(**vars(arguments))
    own.ignore = [name for name in arguments.ignore or () if name not in words] or None
    own.trainer = arguments.trainer or found.trainer
    replaced = [
        key
        for key in ("host_memory", "gpu_memory", "images")
        if f"--{key.replace('_', '-')}" in words
    ]
    out = suggested_out(arguments.path)
    line = repeat_command("clean", arguments.path, own, "--out", out, without=replaced)
    return f"{line} {command(*words)}".rstrip()


def _document(crash: Crash, found: Explanation, fixing: str | None) -> dict[str, object]:
    obstacle = [found.fix.obstacle] if found.fix and found.fix.obstacle else []
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": found.verdict,
        "explanation": found.text,
        "records": found.records,
        "signature": crash.signature and crash.signature.name,
        "message": crash.quote,
        "trainer": found.trainer or next(iter(crash.trainers), None),
        "place": crash.trace.place.name.lower(),
        "setup": found.setup and found.setup._asdict(),
        "evidence": [
            {"record": s.id, "path": s.path, "line": s.line, "rule": s.rule, "reason": s.reason}
            for s in found.suspects
        ],
        "ruled_out": found.ruled_out,
        "unchecked": found.unchecked,
        "remarks": [*found.remarks, *obstacle, *_lifted_guard(found)],
        "passed_over": crash.passed_over,
        "advice": found.advice,
        "command": fixing,
    }


def _lines(
    crash: Crash, found: Explanation, fixing: str | None, arguments: argparse.Namespace
) -> Iterator[str]:
    if crash.quote:
        is_bare = (
            crash.quote.endswith("Error") and crash.trace.frames and crash.trace.frames[0].code
        )
        at = f" (at: {short(crash.trace.frames[0].code, 120)})" if is_bare else ""
        yield from (f"In the log: {crash.quote}{at}", "")
    opening = _VERDICTS[found.verdict]
    if found.setup:
        opening = "The cause is the set-up, not the data."
    elif found.verdict == "data" and not found.suspects:
        opening = "This message mostly comes from the data."
    elif found.verdict == "data" and crash.signature and crash.signature.kind == "vague":
        opening = "The cause may be in the data."
    yield f"{opening} {found.text}"
    if found.setup:
        yield from ("", "The trainer's config must agree with this:")
        lines = fact_lines(found.setup, ids_are_outputs=found.ids_are_outputs)
        yield from (f"  {line}" for line in lines)
    if found.suspects:
        yield ""
        if records := found.records:
            yield (
                f"{count(len(records), 'record')} can cause "
                f"it{', most likely first' * (len(records) > 1)}:"
            )
        shown = found.suspects if arguments.all else found.suspects[:SHOWN_PER_RULE]
        yield from (f"  {suspect}" for suspect in shown)
        if rest := len(found.suspects) - len(shown):
            yield f"  … and {rest:,} more (--all shows them)"
    if closing := [*_notes(crash, found), *_next_step(found, fixing, arguments)]:
        yield from ("", *closing)


def _notes(crash: Crash, found: Explanation) -> Iterator[str]:
    if found.ruled_out:
        yield f"Ruled out: {'; '.join(found.ruled_out)}."
    yield from (f"Not checked: {words[:1].lower()}{words[1:]}" for words in found.unchecked)
    yield from (f"Also in the log, but not the crash: {quote}" for quote in crash.passed_over[-3:])
    yield from found.remarks
    if found.advice:
        yield found.advice


def _lifted_guard(found: Explanation) -> Iterator[str]:
    if found.fix and found.fix.lifted_guard:
        yield (
            f"clean would refuse, because {found.fix.lifted_guard}. The command lifts this guard "
            "with --max-quarantine, so look at the records first."
        )


def _next_step(
    found: Explanation, fixing: str | None, arguments: argparse.Namespace
) -> Iterator[str]:
    if found.fix and fixing:
        yield from _lifted_guard(found)
        yield f"Next, to {found.fix.effect}: {fixing}"
    elif found.fix:
        yield f"Next: {found.fix.obstacle}"
    elif found.wants_dataset:
        aim = "name the records" if found.verdict == "data" else "check the data"
        log = (
            f"./{arguments.log}" if arguments.log[1:] and arguments.log[0] == "-" else arguments.log
        )
        yield f"Next, to {aim}, give the dataset too: {command('dsclean', 'why', log, 'PATH')}"
    elif found.verdict == "unknown" and arguments.path is None:
        yield "Next, to check the data all the same: dsclean scan PATH"
