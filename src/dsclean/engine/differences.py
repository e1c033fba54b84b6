"""How the cleaned copy differs from the source: files left out, and files rewritten."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean import limits, paths
from dsclean.engine.scan import Scan
from dsclean.formats.base import Changes, LeaveOut, Rewrite
from dsclean.model import Outcome

# path -> (rule, reason, record)
LeftOut = dict[str, tuple[str, str, str | None]]


def files_of_withheld_records(scan: Scan) -> LeftOut:
    found: LeftOut = {path: (*why, None) for path, why in scan.left_out.items()}
    for outcome in scan.outcomes.values():
        if outcome.quarantined and not outcome.masked:
            for path in filter(None, (outcome.image, *outcome.files)):
                if paths.is_within_root(path) and scan.source.tree.is_file(path):
                    found[path] = outcome.reasons[0][0], "its record is quarantined", outcome.id
    spare_kept_records(scan, found)
    return found


def spare_kept_records(scan: Scan, left_out: LeftOut) -> None:
    """Whatever else a file is, it stays if a record that is kept needs it."""
    for row in scan.ledger.rows() if left_out else ():
        own = scan.outcomes.get(row.key)
        if own is None or not own.quarantined or own.masked:
            for path in (row.image or "", *row.files):
                left_out.pop(path, None)


def rewrites(scan: Scan, left_out: LeftOut) -> Iterator[Rewrite]:
    """Adds to `left_out` the files that the format does not want in the copy."""
    source = scan.source
    by_path: dict[str, dict[int | str, Outcome]] = {}
    for outcome in scan.outcomes.values():
        by_path.setdefault(outcome.path, {})[outcome.at] = outcome
    recode = {p: e.value for p, own in scan.file_edits.items() for e in own if e.action == "recode"}
    changes = Changes(by_path, scan.file_edits, frozenset(left_out))
    for output in source.module.rewrite(source.tree, scan.plan, changes, source.settings):
        if isinstance(output, LeaveOut):
            left_out.setdefault(output.path, (output.rule, output.reason, None))
        elif output.path in recode:
            content = _as_utf8(b"".join(output.chunks), recode.pop(output.path))
            yield output._replace(chunks=[content])
        else:
            yield output
    for path, encoding in recode.items():
        if path not in left_out:
            content = source.tree.store.read(path, limits.TEXT_FILE_BYTES)
            yield Rewrite(path, [_as_utf8(content, encoding)])
    if left_out.keys() - changes.left_out:
        spare_kept_records(scan, left_out)


def _as_utf8(data: bytes, encoding: str) -> bytes:
    return data.decode(encoding).removeprefix("\ufeff").encode()
