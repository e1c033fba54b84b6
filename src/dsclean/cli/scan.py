"""dsclean scan"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from functools import partial

from dsclean.api.scan import scan
from dsclean.cli.parser import settings_of
from dsclean.cli.show import repeat_command, show_report, suggested_out
from dsclean.config.load import load_settings
from dsclean.formats.registry import FORMATS
from dsclean.output.text import cleaning_words, summary_line
from dsclean.output.verdicts import verdict_lines
from dsclean.report import Report, emptied_split, loss_above, share_needed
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
    return 0 if report.ok else 1


def _closing(report: Report, arguments: argparse.Namespace) -> Iterator[str]:
    if arguments.html:
        yield printable(f"Picture report: {arguments.html}")
    yield from map(printable, verdict_lines(report.trainers, partial(_with_trainer, arguments)))
    yield summary_line(report, FORMATS[report.format or ""].title)
    if any(finding.rule == "config-mismatch" for finding in report.errors):
        yield "Next: correct the trainer's config as config-mismatch says, and scan again."
    elif any(finding.remedy is None for finding in report.errors):
        stuck = dict.fromkeys(f.rule for f in report.errors if f.remedy is None)
        yield (
            f"Next: deal with {', '.join(stuck)}, for which clean has no safe remedy, and scan "
            "again."
        )
    elif report._way_out:
        yield printable(f"Next: {report._way_out}.")
    elif report.errors and len(report.quarantined) >= report.records:
        yield (
            "Next: clean would quarantine every record, so look for one cause behind these errors."
        )
    elif emptied := emptied_split(report):
        yield printable(f"Next: correct these errors yourself. clean refuses, because {emptied}.")
    elif report.errors:
        share, more = load_settings(arguments.path, settings_of(arguments)).max_quarantine, []
        opening = "Next"
        if loss := loss_above(report, share):
            yield printable(
                f"clean refuses, because {loss}: more than --max-quarantine {share:g} allows. "
                "Look for one cause behind these errors first."
            )
            opening = "If that loss is right, lift this guard"
            more = ["--max-quarantine", f"{share_needed(report):g}"]
        line = repeat_command(
            "clean", arguments.path, arguments, "--out", suggested_out(arguments.path), *more
        )
        yield f"{opening}, to {cleaning_words(report)}: {line}"
    elif report.warnings:
        opening = "Nothing here stops training. " if _stops_nothing(report, arguments) else ""
        yield f"{opening}To read about a warning: dsclean rules {report.warnings[0].rule}"


def _with_trainer(arguments: argparse.Namespace, trainer: str) -> str:
    return repeat_command("scan", arguments.path, arguments, "--trainer", trainer)


def _stops_nothing(report: Report, arguments: argparse.Namespace) -> bool:
    """Whether that is known of the given trainer, or else of all trainers of the format."""
    if report.trainers:
        return all(own.verdict not in ("stops", "unknown") for own in report.trainers)
    settings = load_settings(arguments.path, settings_of(arguments))
    is_known = not settings.trainer or report.format in settings.loaders
    is_lowered = any(settings.rules[name].severity != "error" for name in settings.chosen)
    return is_known and not is_lowered and not settings.exempt and not settings.decisions
