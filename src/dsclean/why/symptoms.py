"""Which errors a fault can raise. A fault that cannot raise the log's error is not its cause."""

from __future__ import annotations

import re

from dsclean.model.causes import Cause
from dsclean.model.findings import Evidence
from dsclean.rules import RULES
from dsclean.rules.registry import Stage
from dsclean.why.crash import Crash
from dsclean.why.tracebacks import Place

# Rules whose faults make a loader ask for a file that is not there.
PATH_RULES = frozenset(
    {"image-missing", "annotation-missing", "path-outside", "filename-mismatch", "name-unsafe"}
    | {"dataset-layout", "list-problem", "annotation-dialect", "annotation-encoding"}
    | {"count-mismatch", "placeholder-row", "key-malformed"}
)
_IMAGE_PATHS = (Cause.FOREIGN_PATH, Cause.BACKSLASH, Cause.BYTE_ORDER_MARK, Cause.LIST_SYNTAX)
# Each is looked for in the error messages, and in the function and the line that failed.
_NO_PIXELS = (
    r"'(?:NoneType|bytes)' object has no attribute '(?:shape|astype|copy|size)"
    r"|not None|-dimensional|image"
)
_BAD_BOX = (
    r"box|coord|anno|target|label|[xy]_?m(?:in|ax)|nan|\binf"
    r"|range exceeds|invalid numeric|unsupported operand|unpack|convert"
)
_NO_FIELD = r"'NoneType'|\.find\(|\bint\(|invalid literal|not supported between|KeyError|IndexError"


def can_raise(evidence: Evidence, crash: Crash) -> bool:
    trace, rule = crash.trace, evidence.finding.rule
    cause = evidence.kind.cause if evidence.kind else None
    stage, key = RULES[rule].stage, crash.literals.key

    def shows(signs: str) -> bool:
        return bool(re.search(signs, f"{trace.failing_code} {trace.text[-1500:]}", re.IGNORECASE))

    if crash.literals.absent_files and not trace.is_about_image:
        return rule in PATH_RULES
    if trace.is_about_image:
        leads_to_image = rule in PATH_RULES - {"annotation-dialect", "annotation-encoding"}
        return stage is Stage.IMAGE or leads_to_image or cause in _IMAGE_PATHS
    if stage is Stage.IMAGE:
        return trace.place is Place.SAMPLE and shows(_NO_PIXELS)
    if rule == "field-missing" and evidence.kind and cause is not Cause.FIELD_VALUE_REFUSED:
        return _names_the_field(evidence.kind.variant, crash) if key or trace.frames else False
    if rule == "field-missing":
        is_named = any(shows(re.escape(name)) for name in evidence.values.get("fields", ()))
        return is_named or shows(_NO_FIELD) or trace.place is Place.EVALUATION
    if stage in (Stage.BOXES, Stage.ROUNDING) or rule == "record-empty":
        return shows(_BAD_BOX) or trace.place is Place.EVALUATION
    return True


def _names_the_field(field: str, crash: Crash) -> bool:
    """A field that is absent gives a KeyError with its name, or None where an element should be."""
    trace, key = crash.trace, crash.literals.key
    if key is not None:
        return key in field or field in key.lower()
    if asked := re.findall(r"""find\(['"](\w+)""", trace.failing_code):
        return field in asked
    # Where the trainer wraps the error in one of its own, nothing more can be told.
    is_plain = re.match(
        r"(?:Type|Value|Attribute|Runtime)Error", trace.errors[0] if trace.errors else ""
    )
    return not is_plain or bool(re.search(r"'NoneType' object|not 'NoneType'", trace.text))
