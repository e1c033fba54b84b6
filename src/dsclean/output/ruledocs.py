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
    for_formats = "".join(f", {s} for {name}" for name, s in rule.by_format.items())
    yield f"Default: {rule.severity}{for_formats}. Remedy at error level: {remedy}."
    if rule.options:
        options = (
            f"`{key.replace('_', '-')} = {json.dumps(value)}`"
            for key, value in rule.options.items()
        )
        yield f"Settings under `[rules.{rule.name}]`: {', '.join(options)}."
    if rule.causes:
        yield from ("", "Causes, which can be set or ignored one by one:", "")
    for cause in rule.causes:
        remedy_words = "no remedy" if cause in rule.refuses else rule.remedy_by_cause.get(cause)
        differences = ", ".join(filter(None, (rule.by_cause.get(cause), remedy_words)))
        default = f" ({differences})" if differences else ""
        yield f"- `{cause.public_name}`{default}: {cause.meaning}"
