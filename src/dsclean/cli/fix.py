"""dsclean fix"""

from __future__ import annotations

import argparse
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dsclean.api.fix import fix_dataset
from dsclean.api.options import as_location, find_dataset
from dsclean.cleaning.in_place.run import Fixed, undo_location
from dsclean.cli.parser import settings_of
from dsclean.cli.show import emit, emit_bytes, repeat_command, show_report
from dsclean.errors import UsageError
from dsclean.output.summary import summary_lines
from dsclean.output.text import cleaned_words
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
        fixed = _show_diff(arguments.path, options, progress)
    else:
        fixed = fix_dataset(arguments.path, options, None, None, progress)
    arguments.path = arguments.path or fixed.report.root
    if arguments.diff:
        print(*map(printable, _after_diff(fixed, arguments)), sep="\n", file=sys.stderr)
    else:
        show_report(fixed.report, arguments, fixed.report.root, _closing(fixed, arguments))
    return 0


def _show_diff(path: str | None, options: Mapping[str, Any], progress: bool) -> Fixed:
    """Print nothing before the whole patch is made, as half a patch would do harm in a pipe."""
    with tempfile.TemporaryFile() as patch:
        fixed = fix_dataset(path, options, patch, None, progress)
        patch.seek(0)
        if sys.stdout.isatty():
            emit(_for_a_terminal(patch))
        else:
            emit_bytes(patch)
    return fixed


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
    folder = os.path.join(path if os.path.isdir(path) else fixed.root, fix_folder.NAME)
    yield printable(
        f"Fixed {path}: {cleaned_words(report)}; {count(len(fixed.written), 'file')} edited, "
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
    share = arguments.max_quarantine
    more = [] if share is None else ["--max-quarantine", f"{share:g}"]
    yield (
        f"Nothing was changed. To edit {count(len(fixed.written), 'file')} and move "
        f"{len(fixed.moved):,}: " + repeat_command("fix", arguments.path, arguments, *more)
    )


def _for_a_terminal(patch: Iterable[bytes]) -> Iterator[str]:
    """Yield the lines without the data of binary patches, and without control characters."""
    is_data = False
    for written in patch:
        line = written.decode(errors="backslashreplace").removesuffix("\n")
        is_data = is_data and bool(line)
        if not is_data:
            yield "\t".join(map(printable, line.removesuffix("\r").split("\t")))
        is_data = is_data or line == "GIT binary patch"
