"""Calls dsclean, in this process."""

from pathlib import Path
from typing import NamedTuple

import dsclean
from dsclean.trainers import built_in_profiles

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


def profile(trainer: str) -> str | None:
    """Return the trainer's name, or None while dsclean has no profile of that name."""
    return trainer if any(known.name == trainer for known in built_in_profiles()) else None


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


def clean(dataset: Path, out: Path, trainer: str | None, **options: object) -> dsclean.Report | str:
    """Return the report, or the reason why `clean` wrote no copy."""
    try:
        return dsclean.clean(dataset, out, trainer=trainer, **OPTIONS, **options)
    except (dsclean.CleanRefusedError, dsclean.UsageError) as error:
        return str(error)
