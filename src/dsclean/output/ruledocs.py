"""The rules' documentation, for `dsclean rules` and for docs/rules.md."""

from __future__ import annotations

import json
from collections.abc import Iterator

from dsclean.rules import RULES, Rule


def rule_table() -> Iterator[str]:
    for name, rule in sorted(RULES.items()):
        yield f"{name:<22} {rule.severity:<8} {rule.summary}"


def explain(rule: Rule) -> Iterator[str]:
    yield rule.doc
    yield ""
    others = f" (or {', '.join(rule.remedies[1:])})" if rule.remedies[1:] else ""
    remedy = rule.remedies[0] + others if rule.remedies else "none, so `clean` refuses"
    yield f"Default: {rule.severity}. Remedy at error level: {remedy}."
    if rule.options:
        options = (
            f"`{key.replace('_', '-')} = {json.dumps(value)}`"
            for key, value in rule.options.items()
        )
        yield f"Settings under `[rules.{rule.name}]`: {', '.join(options)}."
