"""dsclean rules"""

from __future__ import annotations

import argparse

from dsclean.cli.show import emit
from dsclean.errors import UsageError
from dsclean.output.ruledocs import explain, rule_table
from dsclean.rules import RULES
from dsclean.wording import did_you_mean


def run(arguments: argparse.Namespace) -> int:
    name = arguments.name
    if name is None:
        emit([*rule_table(), "", "To read about one: dsclean rules NAME"])
    elif name in RULES:
        emit([name, "", *explain(RULES[name])])
    else:
        raise UsageError(f"there is no rule {name}{did_you_mean(name, RULES)}; see: dsclean rules")
    return 0
