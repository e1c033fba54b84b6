"""dsclean stats"""

from __future__ import annotations

import argparse
import sys

from dsclean.api.stats import stats
from dsclean.cli.parser import settings_of
from dsclean.cli.show import emit, emit_json
from dsclean.output.stats_text import stats_lines
from dsclean.text.wording import printable


def run(arguments: argparse.Namespace) -> int:
    result = stats(arguments.path, progress=sys.stderr.isatty(), **settings_of(arguments))
    if arguments.output_format == "json":
        emit_json(result.to_dict())
    else:
        emit(stats_lines(result, show_all=arguments.all))
    for failure in result.failures:
        print(f"dsclean: {printable(failure)}", file=sys.stderr)
    return 2 if result.failures else 0
