"""Writes a decisions file without a browser."""

import json

from dsclean.config.load import load_settings
from dsclean.scanning.datasets import scan_location
from dsclean.scanning.marks import Marker, numbered


def entries_for(dataset, **options):
    """Every record's entry, without its decision, in reading order."""
    settings = load_settings(None, {"jobs": 0, **options})
    with scan_location(str(dataset), settings) as scan:
        marker, pairs = Marker(settings, ()), zip(scan.reread(), scan.records(), strict=True)
        marks = numbered({record.key: marker.mark(record, facts) for record, facts in pairs})
    return [
        {"file": mark.file, "record": mark.record, "digest": mark.digest}
        | ({"copy": mark.copy, "copies": mark.copies} if mark.copy else {})
        for mark in marks.values()
    ]


def save_decisions(path, entries):
    path.write_text(json.dumps({"schema_version": 1, "decisions": entries}), "utf-8")
    return path


def decide(dataset, decisions, **options):
    """`decisions` has a word or some fields for each record, by its id or its number."""
    entries = entries_for(dataset, **options)
    chosen = [
        (entries[at] if isinstance(at, int) else next(e for e in entries if e["record"] == at))
        | (fields if isinstance(fields, dict) else {"decision": fields})
        for at, fields in decisions.items()
    ]
    return save_decisions(dataset.parent / "decisions.json", chosen)
