"""Prints the output of all commands."""

from __future__ import annotations

import argparse
import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dsclean.cli.parser import settings_of
from dsclean.errors import StorageError
from dsclean.output.commands import command_with
from dsclean.report import Report
from dsclean.text.wording import printable


def emit(lines: Iterable[str]) -> None:
    """Print the lines. A pipe that closes early, as with `head`, does not change the exit code."""
    with _printing():
        for line in lines:
            print(line)


def emit_bytes(chunks: Iterable[bytes]) -> None:
    """Print exactly these bytes, whatever the encoding and the line ends of stdout are."""
    with _printing():
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.writelines(chunks)
        else:  # the caller has put a text stream in its place
            sys.stdout.writelines(chunk.decode(errors="surrogateescape") for chunk in chunks)


@contextmanager
def _printing() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # or the last flush fails too
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
            raise StorageError(f"could not write the report: {error.strerror}") from error


def emit_json(document: object) -> None:
    import json

    emit([json.dumps(document, indent=2)])


def show_report(
    report: Report, arguments: argparse.Namespace, root: str, closing: Iterable[str]
) -> None:
    """Print the report. `root` is the dataset's folder, and `closing` ends the text output."""
    if arguments.output_format != "text":
        for failure in report.failures:
            print(f"dsclean: {printable(failure)}", file=sys.stderr)
    if arguments.output_format == "json":
        from dsclean.output.json_report import json_lines

        emit(json_lines(report))
    elif arguments.output_format == "github":
        from dsclean.output.github import annotation_lines

        emit(annotation_lines(report, _in_repository(root)))
    else:
        from dsclean.output.text import finding_lines

        colour = (
            sys.stdout.isatty()
            and not os.environ.get("NO_COLOR")
            and (os.name != "nt" or "WT_SESSION" in os.environ)
        )
        for own in report.datasets or (report,):
            if own._repeated and report.datasets and not arguments.all:
                new = [
                    f for f in own.findings if f.severity == "error" or f.rule not in own._repeated
                ]
                own = replace(own, findings=new)
            emit(finding_lines(own, show_all=arguments.all, colour=colour))
        emit(closing)


def repeat_command(
    name: str, path: str, arguments: argparse.Namespace, *more: str, without: Iterable[str] = ()
) -> str:
    """Return the command to run next, with the options of this run that still apply."""
    return command_with(name, path, settings_of(arguments), *more, without=without)


def _in_repository(root: str) -> str:
    if "://" in root:
        return root
    try:
        found = os.path.relpath(root, os.environ.get("GITHUB_WORKSPACE", "."))
    except ValueError:  # another drive
        found = root
    return "" if found == "." else found.replace(os.sep, "/")
