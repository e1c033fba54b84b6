"""Writes the cleaned copy's files and its logs."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.cleaning.changes import changed_files, files_of_quarantined_records
from dsclean.cleaning.image_files import unturned_notice
from dsclean.cleaning.logs import change_lines, quarantine_lines, write_log
from dsclean.cleaning.outdated_files import outdated_notices
from dsclean.cleaning.target import Target
from dsclean.cleaning.untouched_files import copy_files
from dsclean.formats.interface import STALE, LeaveOut
from dsclean.model.edits import Edit
from dsclean.scanning.result import Scans
from dsclean.storage import Tree, paths
from dsclean.text.shell import command
from dsclean.text.wording import count, some
from dsclean.workers.progress import progress_bar


def write_copy(scans: Scans, stage: str, out: str, progress: bool) -> list[str]:
    """Fill the folder `stage`, which will be renamed to `out`, and return notices for the user."""
    tree, target = scans.tree, Target(scans, stage)
    left_out, written = files_of_quarantined_records(scans), set()
    applied: list[tuple[str, Edit]] = []
    for file in changed_files(scans, left_out, out):
        if target.make_room_for(file.path, file.is_new):
            target.write(file.path, file.chunks, file.new_path)
            written.add(file.path)
            applied += [(file.path, edit) for edit in file.applied]
    for path, left in list(left_out.items()):
        # A cache in someone else's folder is no reason to copy that folder in.
        if (left.rule == STALE and target.link_above(path)) or not target.make_room_for(path):
            del left_out[path]
    untouched = (
        (p, target.place(p)) for p in target.files() if p not in written and p not in left_out
    )
    total = len(target.alone) or sum(len(tree.names(folder)) for folder in tree.walk())
    with progress_bar(progress, total, "Writing", "files") as advance:
        forbidden, not_linked = copy_files(tree.store, untouched, scans.settings.link, advance)
    left_out |= {p: LeaveOut(p, "file-unreadable", "no permission to read it") for p in forbidden}
    if not target.alone:
        _finish_folders(tree, target, left_out)
    write_log(tree.store, stage, paths.QUARANTINE_FILE, quarantine_lines(scans.outcomes()))
    changes = change_lines(scans, applied, () if target.alone else left_out.values())
    write_log(tree.store, stage, paths.CHANGES_FILE, changes)
    outward = sum(map(paths.is_absolute, target.links.values()))
    notices = list(_notices(scans, outward, not_linked, len(forbidden)))
    notices += filter(None, [unturned_notice(tree, applied)])
    if stale := sorted(path for path, left in left_out.items() if left.rule == STALE):
        notices.append(f"Left out as stale, to be made again from the copy: {some(stale)}.")
    return [*notices, *([] if target.alone else outdated_notices(scans, written, left_out))]


def _finish_folders(tree: Tree, target: Target, left_out: dict[str, LeaveOut]) -> None:
    """Make the links and remove emptied folders. Add to `left_out` all else that the copy lacks."""
    for path, to in target.make_links().items():
        left_out[path] = LeaveOut(
            path, "path-outside", f"a link to {to}, which could not be made again"
        )
    target.remove_emptied_folders(left_out)
    for path, why in tree.passed_over.items():
        if paths.is_within_root(path) and not target.link_above(path):
            left_out[path] = LeaveOut(path, "not-data", why)


def _notices(scans: Scans, links: int, not_linked: int, forbidden: int) -> Iterator[str]:
    scan = scans.each[0]
    source, image_root = scan.source, scans.settings.image_root
    outside = image_root is not None and paths.is_absolute(image_root)
    if source.focus or outside:
        record = next((record for record in scan.records() if record.image), None)
        if record and record.image:
            folder = record.image.removesuffix(record.image_name)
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
