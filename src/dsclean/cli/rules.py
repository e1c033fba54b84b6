"""dsclean rules"""

from __future__ import annotations

import argparse

from dsclean.cli.show import emit
from dsclean.errors import UsageError
from dsclean.model.causes import CAUSES
from dsclean.output.ruledocs import explain, rule_table
from dsclean.rules import RULES
from dsclean.text.wording import did_you_mean


def run(arguments: argparse.Namespace) -> int:
    name = arguments.name
    if name is None:
        emit([*rule_table(), "", "To read about one: dsclean rules NAME"])
    elif name in RULES or name in CAUSES:
        rule = RULES[CAUSES[name].rule if name in CAUSES else name]
        emit([rule.name, "", *explain(rule)])
    else:
        hint = did_you_mean(name, [*RULES, *CAUSES])
        raise UsageError(f"there is no rule or cause {name}{hint}; see: dsclean rules")
    return 0
