"""Rules: pure functions by topic, each with its name, defaults and documentation beside it."""

from dsclean.rules import (  # noqa: F401  (importing a module registers its rules)
    annotations,
    box_conflicts,
    boxes,
    class_lists,
    config_mismatch,
    conventions,
    decisions,
    duplicates,
    filters,
    image_types,
    images,
    labels,
    layout,
    loaders,
    look_alikes,
    lost_parts,
    memory,
    sizes,
    sources,
    stale_lists,
    text_encodings,
    tracking,
    untrained_classes,
    wrong_scale,
)
from dsclean.rules.registry import RULES, Rule

__all__ = ["RULES", "Rule"]
