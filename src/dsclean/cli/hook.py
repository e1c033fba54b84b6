"""dsclean hook"""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from itertools import takewhile

from dsclean.cli.parser import settings_of
from dsclean.cli.show import show_report
from dsclean.hook import check_changes
from dsclean.output.summary import remark_lines, summary_line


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
    report = check_changes(arguments.files, settings_of(arguments))
    closing = [summary_line(report, "Changed records")]
    if not report.records and not report.findings:
        # pre-commit shows the output on every commit, so say nothing there.
        closing = [] if os.environ.get("PRE_COMMIT") else ["No record of a dataset is touched."]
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
    return 0 if report.ok else 1
