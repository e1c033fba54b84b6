"""dsclean trial"""

from __future__ import annotations

import argparse
import os
import sys

from dsclean.api.trial import trial
from dsclean.cli.show import show_report
from dsclean.errors import UsageError
from dsclean.output.summary import remark_lines, summary_line
from dsclean.text.wording import count
from dsclean.trials.sources import InFile

_OPTIONS = ("repeats", "timeout", "host_memory", "jobs", "box_format", "ignore")


def run(arguments: argparse.Namespace) -> int:
    path, _, function = arguments.target.rpartition(":")
    if not path.endswith(".py") or not function.isidentifier():
        raise UsageError(
            f"expected FILE.py:FUNCTION, such as train.py:make_dataset, not {arguments.target}"
        )
    if not os.path.isfile(path):
        raise UsageError(f"{path} is not a file; check the path")
    options = {key: value for key in _OPTIONS if (value := getattr(arguments, key)) is not None}
    report = trial(InFile(path, function, arguments.boxes), progress=sys.stderr.isatty(), **options)
    closing = [*remark_lines(report, show_all=arguments.all), summary_line(report, "Trial")]
    if report.quarantined:
        samples = count(len(report.quarantined), "sample")
        closing.append(
            f"Next: correct the loader or the data, or skip {samples}. In --output-format json, "
            "a finding's record is its index."
        )
    show_report(report, arguments, report.root, closing)
    return 0 if report.ok else 1
