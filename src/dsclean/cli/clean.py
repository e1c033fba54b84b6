"""dsclean clean"""

from __future__ import annotations

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator

from dsclean.api.clean import clean
from dsclean.cli.parser import settings_of
from dsclean.cli.show import repeat_command, show_report
from dsclean.output.summary import summary_lines
from dsclean.output.text import cleaned_words
from dsclean.report import Report
from dsclean.storage import paths
from dsclean.text.wording import printable


def run(arguments: argparse.Namespace) -> int:
    if threading.current_thread() is threading.main_thread():
        # A batch system's polite stop is handled like Ctrl-C, which removes the half-made copy.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    report = clean(
        arguments.path,
        arguments.out,
        html=arguments.html,
        progress=sys.stderr.isatty(),
        **settings_of(arguments),
    )
    arguments.path = arguments.path or report.root
    show_report(report, arguments, report.root, _closing(report, arguments))
    return 0


def _closing(report: Report, arguments: argparse.Namespace) -> Iterator[str]:
    out = arguments.out
    if arguments.html:
        yield printable(f"Picture report: {arguments.html}")
    yield from summary_lines(report, show_all=arguments.all)
    yield printable(
        f"Wrote {out}: {cleaned_words(report)}. Details are in its {paths.QUARANTINE_FILE} and "
        f"{paths.CHANGES_FILE}."
    )
    if os.path.isdir(arguments.path) and not arguments.image_root:
        check = repeat_command("scan", out, arguments, without=["shift_class_ids"])
        yield f"Next: train on the copy, or check it with: {check}"
