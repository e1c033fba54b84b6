"""Works out how the cleaned copy differs from the source: files left out, and files rewritten."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean import limits
from dsclean.formats.interface import Changes, LeaveOut, Rewrite
from dsclean.model.edits import IMAGE_EDITS, Edit, Recode
from dsclean.model.outcomes import Outcome
from dsclean.scanning.result import Scan
from dsclean.storage import paths
from dsclean.text.encodings import Encoding


def files_of_quarantined_records(scan: Scan) -> dict[str, LeaveOut]:
    found = {path: LeaveOut(path, *why) for path, why in scan.decisions.left_out.items()}
    for outcome in scan.outcomes.values():
        record = outcome.record
        if outcome.quarantined and not outcome.masked:
            for path in filter(None, (record.image, *record.files)):
                if paths.is_within_root(path) and scan.source.tree.is_file(path):
                    found[path] = LeaveOut(
                        path, outcome.rule, "its record is quarantined", record.id
                    )
    _keep_files_of_kept_records(scan, found)
    return found


def rewrites(scan: Scan, left_out: dict[str, LeaveOut], out: str) -> Iterator[Rewrite]:
    """Yield the files that change. Add to `left_out` the files that the format leaves out."""
    by_path: dict[str, dict[int | str, Outcome]] = {}
    # A writer gets an image edit only if it declares it. `image_files` makes the others.
    undeclared = IMAGE_EDITS - scan.plan.edits
    for outcome in scan.outcomes.values():
        edits = [edit for edit in outcome.edits if type(edit) not in undeclared]
        if edits or outcome.quarantined:
            own = by_path.setdefault(outcome.record.path, {})
            own[outcome.record.at] = outcome._replace(edits=tuple(edits))
    recodes: dict[str, list[Recode]] = {}
    for path, edit in planned_edits(scan):
        if isinstance(edit, Recode):
            recodes.setdefault(path, []).append(edit)
    changes = Changes(by_path, scan.decisions.file_edits, frozenset(left_out), out)
    for output in scan.plan.write(changes):
        if isinstance(output, LeaveOut):
            left_out.setdefault(output.path, output)
        elif output.path in recodes:
            output.applied.extend(recodes.pop(output.path))
            yield output._replace(encoding=Encoding())
        else:
            yield output
    for path, asked in recodes.items():
        if path not in left_out:
            data = scan.source.tree.store.read(path, limits.TEXT_FILE_BYTES)
            content = data.decode(asked[0].encoding).removeprefix("\ufeff").encode()
            yield Rewrite(path, [content], list(asked))
    if left_out.keys() - changes.left_out:
        _keep_files_of_kept_records(scan, left_out)


def planned_edits(scan: Scan) -> Iterator[tuple[str, Edit]]:
    """Yield each edit that the scan asks for, with the path of its file."""
    for outcome in scan.outcomes.values():
        yield from ((outcome.record.path, edit) for edit in outcome.edits)
    for path, edits in scan.decisions.file_edits.items():
        yield from ((path, edit) for edit in edits)


def _keep_files_of_kept_records(scan: Scan, left_out: dict[str, LeaveOut]) -> None:
    """A file stays if any record that is kept needs it."""
    if not left_out:
        return
    for record in scan.records():
        own = scan.outcomes.get(record.key)
        if own is None or not own.quarantined or own.masked:
            for path in (record.image or "", *record.files):
                left_out.pop(path, None)
