"""Writes the cleaned copy's files, and the account of what differs from the source."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from dsclean import limits, paths
from dsclean.engine import journal
from dsclean.engine.copier import copy_files
from dsclean.engine.differences import files_of_withheld_records, rewrites
from dsclean.engine.scan import Scan
from dsclean.engine.target import Target
from dsclean.model import Outcome
from dsclean.output.progress import progress_bar
from dsclean.wording import command, count, some


def write_copy(scan: Scan, stage: str, progress: bool) -> list[str]:
    """Returns what the user should be told."""
    tree, target = scan.source.tree, Target(scan, stage)
    left_out, written = files_of_withheld_records(scan), set()
    log = [*_record_edits(scan.outcomes.values())]
    log += [journal.edit_line(path, e) for path, own in scan.file_edits.items() for e in own]
    for path, chunks, edits in rewrites(scan, left_out):
        if target.make_room_for(path):
            target.write(path, chunks)
            written.add(path)
            log += [journal.edit_line(path, edit) for edit in edits]
    for path, (rule, _, _) in list(left_out.items()):
        # A cache in someone else's folder is no reason to copy that folder in.
        if (rule == "stale" and target.link_above(path)) or not target.make_room_for(path):
            del left_out[path]

    untouched = (
        (p, target.place(p)) for p in target.files() if p not in written and p not in left_out
    )
    total = len(target.alone) or sum(len(tree.names(folder)) for folder in tree.walk())
    with progress_bar(progress, total, "Writing", "files") as advance:
        forbidden, not_linked = copy_files(
            tree.store, untouched, scan.source.settings.link, advance
        )
    left_out |= dict.fromkeys(forbidden, ("file-unreadable", "no permission to read it", None))
    if not target.alone:
        for path, to in target.make_links().items():
            left_out[path] = "path-outside", f"a link to {to}, which could not be made again", None
        target.remove_emptied_folders(left_out)
        for path, why in tree.passed_over.items():
            if paths.is_within_root(path) and not target.link_above(path):
                left_out[path] = "not-data", why, None
        log += [journal.left_out_line(path, *why) for path, why in sorted(left_out.items())]
    _write_log(scan, stage, paths.QUARANTINE_FILE, journal.quarantine_lines(scan.outcomes.values()))
    _write_log(scan, stage, paths.CHANGES_FILE, log)
    outward = sum(map(paths.is_absolute, target.links.values()))
    notices = list(_notices(scan, outward, not_linked, len(forbidden)))
    if stale := sorted(path for path, why in left_out.items() if why[0] == "stale"):
        notices.append(f"Left out as stale, to be made again from the copy: {some(stale)}.")
    return notices


def _record_edits(outcomes: Iterable[Outcome]) -> Iterator[bytes]:
    for outcome in outcomes:
        for edit in () if outcome.quarantined else outcome.edits:
            if edit.action != "unlist":  # the format lists each line that went
                yield journal.edit_line(outcome.path, edit, outcome.id)


def _write_log(scan: Scan, stage: str, name: str, lines: Iterable[bytes]) -> None:
    """After the lines of an earlier cleaning, if the source is itself a cleaned copy."""
    store = scan.source.tree.store
    earlier = b""
    if store.kind(name) == "file" and paths.is_under(store.real(name), store.real("")):
        earlier = store.read(name, limits.TEXT_FILE_BYTES)
    with open(os.path.join(stage, name), "xb") as file:
        file.write(earlier if earlier[-1:] in (b"", b"\n") else earlier + b"\n")
        file.writelines(lines)


def _notices(scan: Scan, links: int, not_linked: int, forbidden: int) -> Iterator[str]:
    source, image_root = scan.source, scan.source.settings.image_root
    outside = image_root is not None and paths.is_absolute(image_root)
    if source.focus or outside:
        row = next((row for row in scan.ledger.rows() if row.image), None)
        if row and row.image:
            folder = row.image.removesuffix(row.image_name)
            root = source.tree.store.real(folder if image_root is None else image_root)
            yield f"Only annotations were written. Use them with {command('--image-root', root)}"
    elif source.settings.link:
        if not_linked:
            yield (
                f"{count(not_linked, 'image')} could not be hard-linked there, and had to be "
                "copied."
            )
        else:
            yield "Images are hard links: a tool that rewrites one in place changes the source too."
    if links:
        yield (
            f"Kept {count(links, 'link')} to files outside the dataset as links, without copying "
            "their targets."
        )
    if forbidden:
        yield (
            f"Left out {count(forbidden, 'file')} that could not be read; see {paths.CHANGES_FILE}."
        )
