"""Writes the files that are made from the source: docs/rules.md and the settings' schema."""

import json
from pathlib import Path

from dsclean.config.fields import FIELDS, table
from dsclean.output.ruledocs import explain
from dsclean.rules import RULES

ROOT = Path(__file__).parent.parent
INTRODUCTION = """\
# Rules

<!-- Made from the rules' source by `make reference`. Edit them there. -->

An **error** crashes training or teaches it something false. A **warning** deserves a look. A
**note** is counted. Rules that are **off** are for [trainer profiles](trainers.md) to turn on.

`clean` applies a remedy only at error level, so `--error RULE` is how you ask for one. Where a
repair is not safe, it quarantines the record. It refuses an error that has no remedy.

Dropping the box of a visible object would teach the model that the object is background. So by
default only a box with nothing in it is dropped, and a record that is left with no box is
quarantined. Records that were backgrounds from the start stay.

| Rule | Default | Finds |
|---|---|---|
"""


def generated() -> dict[str, str]:
    rules = [rule for _, rule in sorted(RULES.items())]
    rows = [f"| [`{r.name}`](#{r.name}) | {r.severity} | {r.summary} |\n" for r in rules]
    sections = ["\n".join(["", f"## {rule.name}", "", *explain(rule), ""]) for rule in rules]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "dsclean.toml, or [tool.dsclean] in pyproject.toml",
        **table(FIELDS),
    }
    return {
        "docs/rules.md": "".join([INTRODUCTION, *rows, *sections]),
        "schemas/config.schema.json": json.dumps(schema, indent=2) + "\n",
    }


if __name__ == "__main__":
    for name, content in generated().items():
        (ROOT / name).write_bytes(content.encode())
