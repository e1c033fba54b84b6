"""Writes the cleaned copy's files, and the account of what differs from the source."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Iterable, Iterator

from dsclean import limits, paths
from dsclean.engine import journal
from dsclean.engine.copier import copy_files
from dsclean.engine.links import links_to_keep
from dsclean.engine.scan import Scan
from dsclean.formats.base import Changes, LeaveOut
from dsclean.model import Edit, Outcome
from dsclean.output.progress import progress_bar
from dsclean.wording import command, count

# path -> (rule, reason, record)
LeftOut = dict[str, tuple[str, str, str | None]]


def write_copy(scan: Scan, stage: str, progress: bool) -> list[str]:
    """Returns what the user should be told."""
    source, tree = scan.source, scan.source.tree
    alone = sorted({*source.focus, *scan.plan.companions}) if source.focus else None
    base = posixpath.commonpath([paths.parent(path) for path in alone]) if alone else ""
    links = {} if alone else links_to_keep(scan)

    def target(path: str) -> str:
        assert not paths.climbs_out(path) and not path.startswith("/")
        return f"{stage}/{path[len(base) :].lstrip('/')}"

    def behind_link(path: str) -> bool:
        return bool(links) and any(above in links for above in paths.ancestors(path))

    # Folders are made once, up front: if the stage is taken from us, no write may revive it.
    folders = (
        sorted({a for p in alone for a in paths.ancestors(p) if paths.is_under(a, base)})
        if alone
        else tree.walk()
    )
    for folder in folders:
        if folder != base and folder not in links and not behind_link(folder):
            os.mkdir(target(folder))

    left_out = _left_out(scan)
    log = [*_record_edits(scan.outcomes.values())]
    log += [journal.edit_line(path, e) for path, own in scan.file_edits.items() for e in own]
    written: set[str] = set()
    for path, chunks, edits in _rewrites(scan, left_out):
        if (path in alone if alone else tree.is_file(path)) and not behind_link(path):
            with open(target(path), "xb") as file:
                file.writelines(chunks)
            written.add(path)
            log += [journal.edit_line(path, edit) for edit in edits]

    def untouched() -> Iterator[tuple[str, str]]:
        for path in alone or tree.files():
            if not (path in written or path in left_out or path in links or behind_link(path)):
                yield path, target(path)

    total = len(alone) if alone else sum(len(tree.names(folder)) for folder in folders)
    with progress_bar(progress, total, "Writing", "files") as advance:
        forbidden, not_linked = copy_files(tree.store, untouched(), source.settings.link, advance)
    left_out |= dict.fromkeys(forbidden, ("file-unreadable", "no permission to read it", None))
    links = {path: to for path, to in links.items() if path not in written and path not in left_out}
    for path, to in list(links.items()):
        try:
            os.symlink(to, target(path), target_is_directory=tree.is_folder(path))
        except OSError:  # Windows, without the privilege
            left_out[path] = "path-outside", f"a link to {to}, which could not be made again", None
            del links[path]
    if not alone:
        passed = {
            p: why
            for p, why in tree.passed_over.items()
            if not (paths.is_absolute(p) or paths.climbs_out(p))
        }
        left_out |= {path: ("not-data", why, None) for path, why in passed.items()}
        log += [journal.left_out_line(path, *why) for path, why in sorted(left_out.items())]
        _remove_emptied_folders(left_out, stage)
    _write_log(scan, stage, paths.QUARANTINE_FILE, journal.quarantine_lines(scan.outcomes.values()))
    _write_log(scan, stage, paths.CHANGES_FILE, log)
    return list(
        _notices(scan, sum(map(paths.is_absolute, links.values())), not_linked, len(forbidden))
    )


def _left_out(scan: Scan) -> LeftOut:
    tree = scan.source.tree
    found: LeftOut = {path: (*why, None) for path, why in scan.left_out.items()}
    for outcome in scan.outcomes.values():
        if outcome.quarantined and not outcome.masked:
            why = outcome.reasons[0][0], "its record is quarantined", outcome.id
            files = filter(None, (outcome.image, *outcome.files))
            found |= {
                p: why
                for p in files
                if not (paths.is_absolute(p) or paths.climbs_out(p)) and tree.is_file(p)
            }
    for row in scan.ledger.rows() if found else ():
        own = scan.outcomes.get(row.key)
        if own is None or not own.quarantined or own.masked:  # a kept record may share a file
            for path in (row.image or "", *row.files):
                found.pop(path, None)
    return found


def _record_edits(outcomes: Iterable[Outcome]) -> Iterator[bytes]:
    for outcome in outcomes:
        for edit in () if outcome.quarantined else outcome.edits:
            if edit.action != "unlist":  # the format lists each line that went
                yield journal.edit_line(outcome.path, edit, outcome.id)


def _rewrites(
    scan: Scan, left_out: LeftOut
) -> Iterator[tuple[str, Iterable[bytes], Iterable[Edit]]]:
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
            yield (
                output.path,
                [_as_utf8(b"".join(output.chunks), recode.pop(output.path))],
                output.edits,
            )
        else:
            yield output
    for path, encoding in recode.items():
        if path not in left_out:
            yield (
                path,
                [_as_utf8(source.tree.store.read(path, limits.TEXT_FILE_BYTES), encoding)],
                (),
            )


def _as_utf8(data: bytes, encoding: str) -> bytes:
    return data.decode(encoding).removeprefix("\ufeff").encode()


def _remove_emptied_folders(left_out: LeftOut, stage: str) -> None:
    """Loaders take every folder for a sequence or a video, and trip on an empty one."""
    emptied = {
        a for path, why in left_out.items() if why[0] != "not-data" for a in paths.ancestors(path)
    }
    for folder in sorted(emptied - {""}, reverse=True):
        copy = os.path.join(stage, folder)
        if os.path.isdir(copy) and _holds_only_folders(copy):
            shutil.rmtree(copy)


def _holds_only_folders(path: str) -> bool:
    if os.path.islink(path) or not os.path.isdir(path):
        return False
    with os.scandir(path) as entries:
        return all(_holds_only_folders(entry.path) for entry in entries)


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
