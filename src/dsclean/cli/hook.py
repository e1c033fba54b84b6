"""dsclean hook"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from dsclean.cli.parser import settings_of
from dsclean.cli.show import show_report
from dsclean.errors import UsageError
from dsclean.hook import check_changes
from dsclean.output.summary import remark_lines, summary_line
from dsclean.storage.fix_folder import undo_command
from dsclean.text.wording import count, printable, some

if TYPE_CHECKING:
    from dsclean.hook.repairs import Repairs


def protect_file_names(words: Sequence[str]) -> list[str]:
    """Put ./ before each file name that starts with "-", so that it is not read as an option.

    pre-commit appends the names to the options, with no "--" between them.
    """
    options = list(takewhile(lambda word: word != "--", words))
    names = sum(1 for _ in takewhile(os.path.lexists, reversed(options[1:])))
    return [
        f"./{word}" if len(options) - names <= at < len(options) and word[:1] == "-" else word
        for at, word in enumerate(words)
    ]


def run(arguments: argparse.Namespace) -> int:
    repairs = _start_repairs(arguments) if arguments.fix else None
    report = check_changes(
        arguments.files, settings_of(arguments), repairs.make if repairs else None
    )
    if repairs:
        report.notices += repairs.notices
    closing = [summary_line(report, "Changed records")]
    if not report.records and not report.findings:
        # pre-commit shows the output on every commit, so say nothing there.
        closing = [] if os.environ.get("PRE_COMMIT") else ["No record of a dataset is touched."]
    elif repairs and repairs.files:
        closing += map(printable, _repair_lines(repairs))
        if arguments.output_format != "text":
            report.notices += _repair_lines(repairs)
    elif not report.ok:
        closing.append(
            "Correct these and commit again. To accept one, add an [[exempt]] entry to "
            "dsclean.toml."
        )
    if arguments.output_format == "github":
        named = {os.path.abspath(file) for file in arguments.files}
        report.findings.sort(key=lambda finding: os.path.abspath(finding.path or "") not in named)
    closing[:0] = remark_lines(report, show_all=arguments.all)
    show_report(report, arguments, report.root, closing)
    return 0 if report.ok and not (repairs and repairs.files) else 1


def _start_repairs(arguments: argparse.Namespace) -> Repairs:
    from dsclean.hook.repairs import Repairs

    if arguments.shift_class_ids:
        raise UsageError(
            "hook --fix would shift the class ids of a few records on every commit; shift all of "
            "them once with dsclean fix --shift-class-ids"
        )
    return Repairs()


def _repair_lines(repairs: Repairs) -> Iterator[str]:
    files = [_from_here(file) for file in repairs.files]
    yield f"Repaired {count(len(files), 'file')}: {some(files, 10)}."
    if repairs.errors_left:
        yield (
            f"Not repaired: {count(repairs.errors_left, 'error')}. The hook never quarantines, so "
            "correct those yourself, or run dsclean fix."
        )
    yield "Look at the changes with git diff, stage them, and commit again."
    for root in dict.fromkeys(repairs.roots):
        yield f"To take them back: {undo_command(_from_here(root))}"


def _from_here(path: str) -> str:
    with suppress(ValueError):  # another drive
        return os.path.relpath(path)
    return path
