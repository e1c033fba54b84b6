"""dsclean hook"""

from __future__ import annotations

import argparse

from dsclean.cli.parser import settings_of
from dsclean.cli.show import show_report
from dsclean.hook import check_changes
from dsclean.output.text import summary_line


def run(arguments: argparse.Namespace) -> int:
    report = check_changes(arguments.files, settings_of(arguments))
    closing = [summary_line(report, "Changed records")]
    if not report.records and not report.findings:
        closing = ["No record of a dataset is touched."]
    elif not report.ok:
        closing.append(
            "Correct these and commit again. To accept one, add an [[exempt]] entry to "
            "dsclean.toml."
        )
    show_report(report, arguments, report.root, closing)
    return 0 if report.ok else 1
