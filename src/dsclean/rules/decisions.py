"""Findings that come from the user's own decisions. `scanning.overrule` makes them."""

from dsclean.rules.registry import declare

USER_QUARANTINE = "user-quarantine"
DECISION_UNMATCHED = "decision-unmatched"

declare(
    USER_QUARANTINE,
    "error",
    "quarantine",
    """A record that you chose to quarantine, and that is still in the dataset.

    It comes from the file that `--decisions` names, and no other setting changes it. To take the
    decision back, choose again in the picture report, or delete its line.
    """,
)
declare(
    DECISION_UNMATCHED,
    "warning",
    "",
    """A decision that is not applied, mostly because its record has changed since.

    The record is treated as if you had decided nothing. Decide again in a new picture report,
    which saves the file without the old decision, or delete its line.
    """,
)


def because_of(rule: str) -> str:
    """Complete "… is quarantined"."""
    return ", as you chose" if rule == USER_QUARANTINE else f" for {rule}"
