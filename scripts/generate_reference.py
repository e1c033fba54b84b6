"""Writes the files that are made from the source: two pages of the docs, and two schemas."""

import json
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from dsclean.config.decisions import SCHEMA as DECISIONS_SCHEMA
from dsclean.config.fields import FIELDS
from dsclean.output.ruledocs import explain
from dsclean.rules import RULES
from dsclean.text.schema import table
from dsclean.trainers import built_in_texts
from dsclean.trainers.brief import brief_json
from dsclean.why.signatures import Signature, load_signatures

ROOT = Path(__file__).parent.parent


def introduction(name: str) -> str:
    return (ROOT / "scripts/pages" / name).read_text("utf-8")


def crash_section(signature: Signature) -> str:
    def names(rules: Iterable[str]) -> str:
        return ", ".join(f"`{rule}`" for rule in rules)

    checks = []
    if looks_for := signature.looks_for or names(signature.rules):
        checks.append(f"Looks for {looks_for}.")
    if signature.setup:
        checks.append("If no record explains it, lists what the trainer's config must agree with.")
    if signature.rule_out:
        checks.append(f"Mentions, without blaming: {names(signature.rule_out)}.")
    # Without the backslashes, Markdown would take <difficult> for a tag and * for emphasis.
    sentences = " ".join([signature.means, *signature.for_trainer.values(), signature.advice])
    meaning = re.sub(r"([<*])", r"\\\1", sentences)
    paragraphs = [
        textwrap.fill(text, 100, break_on_hyphens=False)
        for text in (meaning, " ".join(checks))
        if text
    ]
    example = f"```text\n{signature.example}\n```"
    return "\n" + "\n\n".join([f"## {signature.title}", example, *paragraphs]) + "\n"


def generated() -> dict[str, str]:
    rules = [rule for _, rule in sorted(RULES.items())]
    rows = [f"| [`{r.name}`](#{r.name}) | {r.severity} | {r.summary} |\n" for r in rules]
    sections = ["\n".join(["", f"## {rule.name}", "", *explain(rule), ""]) for rule in rules]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "dsclean.toml, or [tool.dsclean] in pyproject.toml",
        **table(FIELDS),
    }
    decisions = {
        "$schema": schema["$schema"],
        "title": "The file that the picture report saves, and that --decisions reads",
        **DECISIONS_SCHEMA,
    }
    return {
        "docs/rules.md": "".join([introduction("rules.md"), *rows, *sections]),
        "docs/crashes.md": "".join(
            [introduction("crashes.md"), *map(crash_section, load_signatures())]
        ),
        "schemas/config.schema.json": json.dumps(schema, indent=2) + "\n",
        "schemas/decisions.schema.json": json.dumps(decisions, indent=2) + "\n",
        "src/dsclean/trainers/brief.json": brief_json(built_in_texts()),
    }


if __name__ == "__main__":
    for name, content in generated().items():
        (ROOT / name).write_bytes(content.encode())
