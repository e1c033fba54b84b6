"""Calls dsclean, in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import dsclean
from dsclean.cli import main

OPTIONS = {"jobs": 0, "cache": False}


class Verdict(NamedTuple):
    errors: frozenset[tuple[str, str | None]]  # each rule with its record
    warnings: frozenset[tuple[str, str | None]] = frozenset()

    def __str__(self) -> str:
        parts = [
            f"{severity} {', '.join(sorted({rule for rule, _ in found}))}"
            for severity, found in (("error", self.errors), ("warning", self.warnings))
            if found
        ]
        return "; ".join(parts) or "no error or warning"


def scan(dataset: Path, trainer: str | None) -> Verdict:
    try:
        report = dsclean.scan(dataset, trainer=trainer, **OPTIONS)
    except dsclean.UsageError as error:
        # The command exits with 2, which stops a pipeline as an error does.
        return Verdict(frozenset({(f"exit 2 ({error})", None)}))
    return Verdict(
        frozenset((finding.rule, finding.record) for finding in report.errors),
        frozenset((finding.rule, finding.record) for finding in report.warnings),
    )


def clean(dataset: Path, out: Path, trainer: str, **options: object) -> dsclean.Report | str:
    """Return the report, or the reason why `clean` wrote no copy."""
    try:
        return dsclean.clean(dataset, out, trainer=trainer, **OPTIONS, **options)
    except (dsclean.CleanRefusedError, dsclean.UsageError) as error:
        return str(error)


def why(log: Path, dataset: Path) -> dict:
    """Return the JSON of `dsclean why`, which must find the trainer by itself."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        main(
            ["why", str(log), str(dataset), "--output-format", "json", "--jobs", "0", "--no-cache"]
        )
    if not out.getvalue():
        raise RuntimeError(f"why gave no answer: {err.getvalue()}")
    return json.loads(out.getvalue())
