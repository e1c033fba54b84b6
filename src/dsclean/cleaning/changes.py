"""Works out how the cleaned data differs from the source: files left out, and files changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import xxhash

from dsclean import limits
from dsclean.cleaning.image_files import edited_images
from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import Changes, LeaveOut, Rewrite
from dsclean.model.edits import IMAGE_EDITS, Edit, Recode
from dsclean.model.outcomes import Outcome
from dsclean.scanning.result import Scan, Scans
from dsclean.storage import paths
from dsclean.text.encodings import Encoding, from_utf8


class ChangedFile(NamedTuple):
    """A file's new content."""

    path: str
    chunks: Iterable[bytes]  # exactly as they are to be stored
    applied: list[Edit]  # complete only after `chunks` has been read
    is_new: bool = False  # the source has no such file, but it has the folder
    new_path: str | None = None  # if the file gets another name


def files_of_quarantined_records(scans: Scans) -> dict[str, LeaveOut]:
    found = {
        path: LeaveOut(path, *why)
        for scan in scans.each
        for path, why in scan.decisions.left_out.items()
    }
    for outcome in scans.outcomes():
        record = outcome.record
        if outcome.quarantined and not outcome.masked:
            for path in filter(None, (record.image, *record.files)):
                if paths.is_within_root(path) and scans.tree.is_file(path):
                    why = LeaveOut(path, outcome.rule, "its record is quarantined", record.id)
                    found.setdefault(path, why)
    _keep_files_of_kept_records(scans, found)
    return found


def changed_files(
    scans: Scans, left_out: dict[str, LeaveOut], out: str | None
) -> Iterator[ChangedFile]:
    """Yield each file that changes, once. Add to `left_out` the files that formats leave out.

    `out` is the absolute folder of the copy, or None if the source itself is changed. Read a
    file's chunks before you ask for the next file.
    """
    digests: dict[str, xxhash.xxh3_128] = {}
    known = set(left_out)
    for scan in scans.each:
        for file in _rewrites(scan, left_out, out):
            chunks, digest = from_utf8(file.chunks, file.encoding), xxhash.xxh3_128()
            if file.path not in digests:
                digests[file.path] = digest
                chunks = _digested(chunks, digest)
                yield ChangedFile(file.path, chunks, file.applied, file.is_new, file.new_path)
                continue
            for _ in _digested(chunks, digest):
                pass
            if digest.digest() != digests[file.path].digest():
                raise CleanRefusedError(
                    f"nothing was written, because two datasets share {file.path}, and each needs "
                    "other changes in it; clean one at a time, with --format or --exclude"
                )
    if left_out.keys() - known:
        _keep_files_of_kept_records(scans, left_out)
    for image in edited_images(scans):
        yield ChangedFile(image.path, [image.data], image.applied, new_path=image.new_path)


def _digested(chunks: Iterable[bytes], digest: xxhash.xxh3_128) -> Iterator[bytes]:
    for chunk in chunks:
        digest.update(chunk)
        yield chunk


def _rewrites(scan: Scan, left_out: dict[str, LeaveOut], out: str | None) -> Iterator[Rewrite]:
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
    folder = out or scan.source.tree.store.real("")
    file_edits, is_error = scan.decisions.file_edits, scan.policy.is_error
    changes = Changes(by_path, file_edits, frozenset(left_out), folder, is_error, out is None)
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


def planned_edits(scan: Scan) -> Iterator[tuple[str, Edit]]:
    """Yield each edit that the scan asks for, with the path of its file."""
    for outcome in scan.outcomes.values():
        yield from ((outcome.record.path, edit) for edit in outcome.edits)
    for path, edits in scan.decisions.file_edits.items():
        yield from ((path, edit) for edit in edits)


def _keep_files_of_kept_records(scans: Scans, left_out: dict[str, LeaveOut]) -> None:
    """A file stays if any record that is kept needs it, in any dataset."""
    for scan in scans.each if left_out else ():
        for record in scan.records():
            own = scan.outcomes.get(record.key)
            if own is None or not own.quarantined or own.masked:
                for path in (record.image or "", *record.files):
                    left_out.pop(path, None)
