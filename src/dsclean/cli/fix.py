"""dsclean fix"""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator

from dsclean.api.fix import fix_dataset
from dsclean.api.options import as_location, find_dataset
from dsclean.cleaning.in_place.run import Fixed, undo_location
from dsclean.cli.parser import settings_of
from dsclean.cli.show import emit, repeat_command, show_report
from dsclean.errors import UsageError
from dsclean.output.summary import summary_lines
from dsclean.storage import fix_folder, paths
from dsclean.text.wording import count, printable


def run(arguments: argparse.Namespace) -> int:
    if threading.current_thread() is threading.main_thread():
        # A batch system's polite stop is handled like Ctrl-C, which takes the changes back.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if (arguments.undo or arguments.diff) and arguments.output_format != "text":
        raise UsageError("--diff and --undo print only text, so drop --output-format")
    if arguments.undo:
        emit(map(printable, _undo(arguments)))
        return 0
    options, progress = settings_of(arguments), sys.stderr.isatty()
    if arguments.diff:
        patch = io.BytesIO() if sys.stdout.isatty() else sys.stdout.buffer
        fixed = fix_dataset(arguments.path, options, patch, None, progress)
        if isinstance(patch, io.BytesIO) and sys.stdout.isatty():
            emit(_for_a_terminal(patch.getvalue()))
        sys.stdout.flush()
        arguments.path = arguments.path or fixed.report.root
        print(*map(printable, _after_diff(fixed, arguments)), sep="\n", file=sys.stderr)
        return 0
    fixed = fix_dataset(arguments.path, options, None, None, progress)
    arguments.path = arguments.path or fixed.report.root
    show_report(fixed.report, arguments, fixed.report.root, _closing(fixed, arguments))
    return 0


def _undo(arguments: argparse.Namespace) -> Iterator[str]:
    path = arguments.path or find_dataset(None, settings_of(arguments))[0]
    undone = undo_location(as_location(path))
    if os.path.isdir(path) and not os.path.samefile(path, undone.root):
        path = undone.root
    files = count(len(undone.files), "file")
    if undone.was_finished:
        yield f"Took back the last fix of {path}: {files} restored."
    else:
        yield f"Took back a run on {path} that was stopped: {files} restored."
    if undone.runs_left:
        yield f"{count(undone.runs_left, 'earlier fix')} can still be undone."


def _closing(fixed: Fixed, arguments: argparse.Namespace) -> Iterator[str]:
    report, path = fixed.report, arguments.path
    yield from summary_lines(report, show_all=arguments.all)
    if not fixed.written and not fixed.moved:
        yield "Nothing to fix: no file was changed."
        return
    quarantined = len(report.quarantined)
    folder = os.path.join(path if os.path.isdir(path) else fixed.root, fix_folder.NAME)
    yield printable(
        f"Fixed {path}: {count(report.records - quarantined, 'record')} kept ({report.repaired:,} "
        f"repaired), {quarantined:,} quarantined; {count(len(fixed.written), 'file')} edited, "
        f"{len(fixed.moved):,} moved."
    )
    yield printable(
        f"The originals are in {folder}, beside {paths.QUARANTINE_FILE} and {paths.CHANGES_FILE}."
    )
    yield f"To take this back: {fix_folder.undo_command(os.path.dirname(folder))}"


def _after_diff(fixed: Fixed, arguments: argparse.Namespace) -> Iterator[str]:
    report = fixed.report
    yield from (*report.skipped, *report.notices)
    if not fixed.written and not fixed.moved:
        yield "Nothing to fix."
        return
    more = [] if arguments.max_quarantine is None else [f"{arguments.max_quarantine:g}"]
    yield (
        f"Nothing was changed. To edit {count(len(fixed.written), 'file')} and move "
        f"{len(fixed.moved):,}: "
        + repeat_command("fix", arguments.path, arguments, *(more and ["--max-quarantine", *more]))
    )


def _for_a_terminal(patch: bytes) -> Iterator[str]:
    """Yield the lines without the data of binary patches, and without control characters."""
    is_data = False
    for line in patch.decode(errors="backslashreplace").split("\n")[:-1]:
        is_data = is_data and bool(line)
        if not is_data:
            yield "\t".join(map(printable, line.removesuffix("\r").split("\t")))
        is_data = is_data or line == "GIT binary patch"
