"""Inquiries that choose among the findings of a signature's rules, by the clues in the log."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf, isclose, isfinite
from typing import Any, NamedTuple

from dsclean.formats.shared.rows import to_number
from dsclean.model.boxes import Box, Size, values_of
from dsclean.model.findings import Evidence
from dsclean.model.loaders import Effect
from dsclean.model.records import Record
from dsclean.rules import RULES
from dsclean.rules.memory import is_trained_on
from dsclean.rules.registry import Stage
from dsclean.scanning.result import Scan
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted, some
from dsclean.why.case import Blame, Case, ExtraSettings, Suspect
from dsclean.why.crash import Crash
from dsclean.why.logged_paths import LoggedPaths

_NUMBER = pattern(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?")
_FRAME_HEADER = 12  # TensorFlow gives the payload's offset if the payload is damaged


class Lead(NamedTuple):
    """A finding, with its record as it is in the source."""

    evidence: Evidence
    record: Record | None = None
    real: Size | None = None

    @property
    def boxes(self) -> list[Box]:
        """The box that the finding is about, or else all boxes of the record."""
        boxes = self.record.boxes if self.record else []
        return [box for box in boxes if self.evidence.box in (None, box.at)]

    @property
    def frames(self) -> list[Size]:
        """Every size by which a loader may have divided the boxes."""
        if self.record is None or self.record.style.space == "source":
            return []
        if self.record.style.space == "normalised":
            return [(1, 1)]
        sizes = [self.real, self.record.size and (self.record.size.width, self.record.size.height)]
        if self.real and self.evidence.finding.rule == "image-rotated":
            sizes.append((self.real[1], self.real[0]))
        return [size for size in sizes if size and size[0] > 0 and size[1] > 0]


def suspect_of(evidence: Evidence) -> Suspect:
    found = evidence.finding
    reason = f"{found.rule}: {evidence.problem}"
    switch = evidence.kind.name if evidence.kind and evidence.kind.is_quirk else ""
    return Suspect(found.record, evidence.key, found.path, found.line, reason, found.rule, switch)


def by_findings(case: Case, could_cause: Callable[[Lead], bool] = lambda _: True) -> Blame:
    signature, crash = case.signature, case.crash
    options: dict[str, Mapping[str, Any]] = dict(signature.options)
    if fields := crash.all_of("field"):
        options["field-missing"] = {"fields": fields}
    scan = case.scan(ExtraSettings([*signature.rules, *signature.rule_out], options))
    blame = Blame(options=options)
    leads = _leads(case, scan)
    fitting = [lead for lead in leads if could_cause(lead) and _has_literal(lead, crash)]
    chosen = fitting
    if files := crash.all_of("file"):
        named = LoggedPaths(files, scan)
        chosen = [lead for lead in fitting if not lead.record or _place(lead, named) is not None]
        if not chosen and fitting:
            blame.remarks.append(f"Nothing explains it in {some(files)}, which the log names.")
    for fits in (_has_box, _has_value, _has_size, _has_line):
        # An augmentation may have changed the numbers, so keep all leads if none fits.
        chosen = [lead for lead in chosen if fits(lead, crash)] or chosen
    nearby = LoggedPaths([*files, *crash.files_nearby], scan)
    chosen.sort(key=lambda lead: _rank(lead, case, nearby))
    blame.suspects = [suspect_of(lead.evidence) for lead in chosen]
    _account_for_the_rest(case, scan, leads, blame)
    return blame


def by_range(case: Case) -> Blame:
    """Blame only the boxes that exceed the limit in the log."""
    limit = case.crash.clue("limit")

    def passes_limit(lead: Lead) -> bool:
        values, rule = list(_fractions(lead)), lead.evidence.finding.rule
        if rule == "dataset-convention":
            return True
        if limit is not None:
            return any(value > float(limit) for value in values)
        # A box past the top or left edge is outside, even if the image's size is not known.
        is_out = not values and rule in ("box-overhang", "box-outside")
        return is_out or any(not 0 <= value <= 1 for value in values)

    blame = by_findings(case, passes_limit)
    return blame if blame.suspects else _by_rounding(case) or blame


def _by_rounding(case: Case) -> Blame | None:
    """A box that passes the edge by a rounding error has no finding, but the log has its number."""
    logged = float(case.crash.clue("value") or 0.5)
    if not (1 < logged < 1.02 or -0.02 < logged < 0):
        return None
    slack, suspects = max(logged - 1, -logged) / 4, []
    for record in case.scan(ExtraSettings()).reread():
        if any(isclose(own, logged, abs_tol=slack) for own in _fractions_as_written(record)):
            reason = f"a box passes the edge by a rounding error, to {logged}"
            suspects.append(Suspect(record.id, record.key, record.path, record.line, reason, ""))
    return Blame(suspects) if suspects else None


def _fractions_as_written(record: Record) -> Iterator[float]:
    """Yield each corner as a share of the image. A reader removes rounding from `Box.corners`."""
    size = (record.size.width, record.size.height) if record.size else (0, 0)
    width, height = (1, 1) if record.style.space == "normalised" else size
    if not (width > 0 and height > 0):
        return
    for box in record.boxes:
        x1, y1, x2, y2 = box.corners
        if record.style.layout == "cxcywh" and box.shape == "box" and len(box.text) >= 4:
            x, y, across, down = (to_number(str(text)) for text in box.text[:4])
            x1, y1, x2, y2 = x - across / 2, y - down / 2, x + across / 2, y + down / 2
        yield from (x1 / width, y1 / height, x2 / width, y2 / height)


def by_offset(case: Case) -> Blame:
    offset = int(case.crash.clue("offset") or 0)

    def is_there(lead: Lead) -> bool:
        stated = lead.evidence.values.get("offset")
        return stated is not None and offset - stated in (0, _FRAME_HEADER)

    blame = by_findings(case, is_there)
    if not blame.suspects and offset == 0 and case.loader:
        # This trainer's reader has no setting for compression, so the shard must change.
        evidence = case.scan(ExtraSettings()).evidence
        packed_shards = [e for e in evidence if e.finding.cause == "shard-compressed"]
        blame.suspects = [suspect_of(each) for each in packed_shards]
    if not blame.suspects and offset == 0 and (packed := _compressed_shard(case)):
        blame.environment = (
            f"{packed[0]} is compressed, but the reader does not expect that: give it "
            f'compression_type="{packed[1]}".'
        )
    return blame


def _compressed_shard(case: Case) -> tuple[str, str] | None:
    scan = case.scan(ExtraSettings(case.signature.rules))
    shards = (
        {facts.path for facts in scan.records()} if scan.source.format.name == "tfrecord" else ()
    )
    for path in sorted(shards):
        head = scan.source.tree.store.head(path, 8)
        # A plain shard opens with a length, whose upper bytes are zero.
        if any(head[4:]) or head.startswith(b"\x1f\x8b\x08"):
            return path, "GZIP" if head.startswith(b"\x1f\x8b") else "ZLIB"
    return None


def _leads(case: Case, scan: Scan) -> list[Lead]:
    only, formats, own = case.signature.only, case.signature.formats, scan.source.format.name
    found = [
        each
        for each in scan.evidence
        if each.finding.rule in case.signature.rules
        and formats.get(each.finding.rule, own) == own
        and _meets(each, only.get(each.finding.rule, {}))
        and _reaches_the_crash(each, case)
    ]
    keys = {each.key for each in found if each.key}
    if not keys:
        return [Lead(each) for each in found]
    records = {}
    for record in scan.reread({each.unit for each in found if each.unit is not None}):
        if record.key in keys:
            record.image_data = None
            records[record.key] = record
    sizes = {facts.key: facts.size for facts in scan.records() if facts.key in keys}
    return [Lead(e, records.get(e.key), sizes.get(e.key)) if e.key else Lead(e) for e in found]


def _reaches_the_crash(evidence: Evidence, case: Case) -> bool:
    """A fault that this trainer filters out or copes with did not crash it."""
    if case.loader is None or evidence.kind is None or case.signature.kind == "warning":
        return True
    effect = case.loader.effect(evidence.kind)
    if effect is Effect.MISREADS:  # wrong boxes can fail later, but a JPEG's pixels cannot
        return evidence.finding.rule != "image-corrupt" or evidence.kind.variant != "jpeg"
    return effect in (None, Effect.STOPS)


def _meets(evidence: Evidence, conditions: Mapping[str, Sequence[object]]) -> bool:
    """Whether the cause, and each value that `conditions` names, is among those that it allows."""
    facts = {"cause": evidence.finding.cause, **evidence.values}
    for name, allowed in conditions.items():
        fact = facts.get(name)
        if not any(one in allowed for one in (fact if isinstance(fact, tuple) else [fact])):
            return False
    return True


def _place(lead: Lead, names: LoggedPaths) -> int | None:
    finding = lead.evidence.finding
    stale = lead.evidence.values["written"] if finding.rule == "filename-mismatch" else ()
    return names.place(finding.path, lead.record.image if lead.record else None, *stale)


def _rank(lead: Lead, case: Case, nearby: LoggedPaths) -> tuple[float, bool, int]:
    place = _place(lead, nearby)
    evaluated = lead.record is not None and not is_trained_on(lead.record)
    order = list(case.signature.rules).index(lead.evidence.finding.rule)
    return inf if place is None else place, evaluated, order


def _has_literal(lead: Lead, crash: Crash) -> bool:
    literal = (crash.clue("literal") or "").strip()
    if lead.evidence.box is not None and any(
        literal == str(t).strip() for b in lead.boxes for t in b.text
    ):
        return True
    return not literal or literal in lead.evidence.values.get("written", ())


def _fractions(lead: Lead) -> Iterator[float]:
    for box in lead.boxes:
        for width, height in lead.frames:
            corners = box.x1 / width, box.y1 / height, box.x2 / width, box.y2 / height
            yield from filter(isfinite, corners)
            if lead.record and lead.record.style.layout == "cxcywh":
                yield from filter(isfinite, values_of(corners, lead.record.style))


def _has_value(lead: Lead, crash: Crash) -> bool:
    values = [float(value) for value in crash.all_of("value")]
    return any(isclose(own, value, abs_tol=2e-4) for own in _fractions(lead) for value in values)


def _has_box(lead: Lead, crash: Crash) -> bool:
    """Return whether a box matches the logged one, also if normalised, resized or flipped."""
    logged = [float(number) for number in _NUMBER.findall(crash.clue("box") or "")][:4]
    if len(logged) != 4:
        return False
    for box in lead.boxes:
        scale = logged[3] / box.y2 if box.y2 else logged[2] / box.x2 if box.x2 else 1
        readings = [([value * scale for value in box.corners], 0.003)]
        for width, height in lead.frames:
            x1, y1, x2, y2 = box.x1 / width, box.y1 / height, box.x2 / width, box.y2 / height
            mirrored = [(width - box.x2) * scale, box.y1 * scale, (width - box.x1) * scale]
            readings += [([x1, y1, x2, y2], 0), ([*mirrored, box.y2 * scale], 0.003)]
        for own, slack in readings:
            pairs = zip(own, logged, strict=True)
            if all(isclose(a, b, rel_tol=slack, abs_tol=2e-4) for a, b in pairs):
                return True
    return False


def _has_size(lead: Lead, crash: Crash) -> bool:
    logged = [float(crash.clue(side) or 0) for side in ("width", "height")]
    return lead.real is not None and sorted(lead.real) == sorted(logged)


def _has_line(lead: Lead, crash: Crash) -> bool:
    return str(lead.evidence.finding.line) == crash.clue("line")


def _account_for_the_rest(case: Case, scan: Scan, leads: list[Lead], blame: Blame) -> None:
    blamed = {suspect.key for suspect in blame.suspects}
    if spared := {lead.evidence.key for lead in leads} - blamed:
        clues = [v for k, v in case.crash.clues[0].items() if k in ("offset", "literal", "value")]
        blame.remarks.append(
            f"Not blamed: {count(len(spared), 'record')} with such a fault, but not with the "
            f"details in the log{f' ({quoted(clues[0])})' if clues else ''}; dsclean scan "
            "lists faults."
        )
    found = {each.finding.rule for each in scan.evidence}
    blind = scan.source.settings.images == "none" or "dataset-layout" in found
    for name in [*case.signature.rules, *case.signature.rule_out]:
        needs_image = RULES[name].stage == Stage.IMAGE or name in (
            "size-mismatch",
            "dataset-layout",
        )
        if name not in found and not (blind and needs_image):
            blame.ruled_out.append(name)
        elif name in found and name in case.signature.rule_out:
            own = [each for each in scan.evidence if each.finding.rule == name]
            records = count(len({each.key for each in own}), "record")
            blame.remarks.append(
                f"Not ruled out, though the log does not point to it: {records} with {name}, "
                f"such as {own[0].finding.record or own[0].finding.path}."
            )
