"""Chooses the findings and pictures that fit in the page, and packs them for page.js."""

from __future__ import annotations

import base64
import json
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from dsclean.model.findings import SEVERITY_ORDER, Evidence
from dsclean.model.records import Key
from dsclean.output.html.exhibits import Images, companions, gather, image_paths, lone_image
from dsclean.output.html.panels import Panel, fate, image_panel, panels_for
from dsclean.output.html.privacy import Redact
from dsclean.scanning.result import Scan
from dsclean.scanning.statistics import Statistics

MOST_FINDINGS = 100_000
MOST_PICTURES = 600
ASSURED_PER_RULE = 12  # this is also the most that a rule of notes gets
# With the summary and the statistics, which are bounded by their rows, these stay under 15 MB.
PICTURE_BYTES = 9_500_000
LIST_BYTES = 4_000_000
_LIST_BYTES_UNPACKED = 40_000_000  # what the browser has to parse
_MOST_SPLITS = 20


class Contents(NamedTuple):
    statistics: Statistics
    findings: str  # JSON, deflated, in base64
    pictures: str  # JSON
    listed: Counter[str]  # by rule
    unpictured: int  # findings on a record or an image whose picture was left out


def select_contents(scan: Scan, redact: Redact) -> Contents:
    evidence = scan.evidence
    ranks = list(_ranks(evidence))
    order = sorted(range(len(evidence)), key=lambda i: _priority(evidence[i], ranks[i]))
    drawable = [i for i in order if evidence[i].key or lone_image(evidence[i])]
    chosen = [
        index
        for index in drawable
        if evidence[index].finding.severity != "note" or ranks[index] < ASSURED_PER_RULE
    ][:MOST_PICTURES]

    images = Images(scan)
    groups = companions(scan, [evidence[index] for index in chosen])
    wanted = {key for index in chosen if (key := evidence[index].key)}
    statistics, exhibits = gather(scan, images, wanted.union(*groups.values()))
    album = _Album(redact)
    for index in chosen:
        one, panels = evidence[index], []
        if path := lone_image(one):
            panels = [image_panel(images.of_file(path))]
        elif one.key in exhibits:
            others = [
                exhibits[k] for k in groups.get((one.key, one.finding.rule), ()) if k in exhibits
            ]
            panels = panels_for(scan, one, exhibits[one.key], others)
        if not album.add(index, panels):
            break

    packed, listed = _pack_findings(scan, order[:MOST_FINDINGS], redact)
    return Contents(
        statistics,
        packed,
        _json({"images": list(album.images), "panels": album.panels}),
        Counter(evidence[index].finding.rule for index in listed),
        len(drawable) - len(album.panels),
    )


def _ranks(evidence: Sequence[Evidence]) -> Iterator[int]:
    """Yield each finding's rank within its rule. The worst has rank 0."""
    seen: Counter[str] = Counter()
    for one in evidence:
        yield seen[one.finding.rule]
        seen[one.finding.rule] += 1


def _priority(evidence: Evidence, rank: int) -> tuple[int, int]:
    """Return a sort key: the worst few of each rule, then errors, warnings and notes.

    Within each of these groups, the rules take turns.
    """
    tier = SEVERITY_ORDER.index(evidence.finding.severity)
    return -1 if rank < ASSURED_PER_RULE else tier, rank


class _Album:
    """Holds each distinct image once, however many findings show it."""

    def __init__(self, redact: Redact) -> None:
        self.images: dict[str, int] = {}
        self.panels: dict[int, list[dict[str, Any]]] = {}  # by finding
        self._redact = redact
        self._room = PICTURE_BYTES

    def add(self, finding: int, panels: list[Panel]) -> bool:
        """Add a finding's panels. If there is no room, add nothing and return False."""
        images, described = dict(self.images), []
        for panel in panels:
            text = base64.b64encode(panel.image).decode()
            described.append(
                {
                    "frame": panel.frame,
                    "image": images.setdefault(text, len(images)) if text else None,
                    "placeholder": panel.placeholder,
                    "title": self._redact(panel.title),
                    "caption": self._redact(panel.caption),
                    "boxes": panel.boxes,
                    "declared": panel.declared,
                }
            )
        cost = len(_json([finding, described, list(images)[len(self.images) :]]))
        if cost > self._room:
            return False
        self._room -= cost
        self.images, self.panels[finding] = images, described
        return True


def _pack_findings(scan: Scan, order: list[int], redact: Redact) -> tuple[str, list[int]]:
    """Pack as many findings from the start of `order` as fit, in the order of the report."""
    rows, size, images = {}, 0, image_paths(scan)
    for index in order:
        row = _json(_row(scan, index, images, redact))
        if (size := size + len(row)) > _LIST_BYTES_UNPACKED:
            break
        rows[index] = row
    order = list(rows)
    while True:
        text = f"[{','.join(rows[index] for index in sorted(order))}]"
        packed = base64.b64encode(zlib.compress(text.encode())).decode()
        if len(packed) <= LIST_BYTES:
            return packed, order
        order = order[: int(len(order) * 0.95 * LIST_BYTES / len(packed))]


def _row(scan: Scan, index: int, images: dict[Key, str], redact: Redact) -> list[Any]:
    """Return a finding's values, in the order in which page.js unpacks them."""
    evidence = scan.evidence[index]
    finding = evidence.finding
    return [
        index,
        finding.rule,
        finding.severity,
        redact(finding.record or ""),
        redact(finding.path or ""),
        finding.line,
        redact(finding.message),
        [redact(split) for split in evidence.splits[:_MOST_SPLITS]],
        fate(scan.outcomes.get(evidence.key)) if evidence.key else "",
        [redact(name) for name in finding.related[:100]],
        redact(images.get(evidence.key, "")) if evidence.key else "",
    ]


def _json(value: object) -> str:
    """Return ASCII JSON with no "<", so that it cannot end the script element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
