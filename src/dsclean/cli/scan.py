"""dsclean scan"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial

from dsclean.api.scan import scan
from dsclean.cli.parser import settings_of
from dsclean.cli.show import repeat_command, show_report
from dsclean.config.load import load_settings
from dsclean.output.commands import step_before_clean, suggested_out
from dsclean.output.summary import summary_lines
from dsclean.output.text import cleaning_words
from dsclean.output.verdicts import short_verdict_lines, verdict_lines
from dsclean.report import Report, loss_above, share_needed
from dsclean.text.wording import printable


def run(arguments: argparse.Namespace) -> int:
    report = scan(
        arguments.path,
        quarantine=arguments.quarantine,
        html=arguments.html,
        progress=sys.stderr.isatty(),
        **settings_of(arguments),
    )
    arguments.path = arguments.path or report.root
    show_report(report, arguments, report.root, _closing(report, arguments))
    return 2 if report.failures else 0 if report.ok else 1


def _closing(report: Report, arguments: argparse.Namespace) -> Iterator[str]:
    def command(*more: str) -> str:
        return repeat_command("scan", arguments.path, arguments, *more)

    def verdicts(own: Report) -> Iterator[str]:
        if not report.datasets:
            return verdict_lines(own.trainers, partial(command, "--trainer"))
        path = os.path.join(arguments.path, own.contents.home if own.contents else "")
        more = ["--format", own.format or ""]
        alone = repeat_command(
            "scan", path.rstrip("/") or "/", arguments, *more, without=["format"]
        )
        return short_verdict_lines(own.trainers, alone)

    yield from summary_lines(report, show_all=arguments.all, more=verdicts)
    if arguments.html:
        yield printable(f"Picture report: {arguments.html}")
    yield from _next_step(report, arguments)


def _next_step(report: Report, arguments: argparse.Namespace) -> Iterator[str]:
    each = report.datasets or (report,)
    for own in each:
        if step := step_before_clean(own):
            yield printable(
                f"Next, for {own.title}: {step}" if report.datasets else f"Next: {step}"
            )
            return
    if report.errors:
        share, more = load_settings(arguments.path, settings_of(arguments)).max_quarantine, []
        opening = "Next"
        if loss := next(filter(None, (loss_above(own, share) for own in each)), None):
            yield printable(
                f"clean refuses, because {loss}: more than --max-quarantine {share:g} allows. "
                "Look for one cause behind these errors first."
            )
            opening = "If that loss is right, lift this guard"
            more = ["--max-quarantine", f"{max(map(share_needed, each)):g}"]
        line = repeat_command(
            "clean", arguments.path, arguments, "--out", suggested_out(arguments.path), *more
        )
        in_place = "" if "://" in arguments.path else " (dsclean fix does that in place)"
        yield f"{opening}, to {cleaning_words(report)}{in_place}: {line}"
    elif report.warnings:
        is_harmless = all(_stops_nothing(own, arguments) for own in each)
        opening = "Nothing here stops training. " if is_harmless else ""
        yield f"{opening}To read about a warning: dsclean rules {report.warnings[0].rule}"


def _stops_nothing(report: Report, arguments: argparse.Namespace) -> bool:
    """Whether that is known of the given trainer, or else of all trainers of the format."""
    if report.trainers:
        return all(own.verdict not in ("stops", "unknown") for own in report.trainers)
    settings = load_settings(arguments.path, settings_of(arguments))
    is_known = not settings.trainer or report.format in settings.loaders
    is_lowered = any(settings.rules[name].severity != "error" for name in settings.chosen)
    return is_known and not is_lowered and not settings.exempt and not settings.decisions
