"""The summary at the end of a scan: for each dataset, what was read and how it fared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from dsclean.report import Contents, Report, counts_line
from dsclean.text.wording import class_name, count, printable, some

_MOST_LABELS = 12
_MOST_SPLITS = 8


def summary_lines(
    report: Report, *, show_all: bool, more: Callable[[Report], Iterable[str]] = lambda _: ()
) -> Iterator[str]:
    """`more` gives the lines that stand just before a dataset's counts."""
    for own in report.datasets or (report,):
        if own.failure:
            where = (
                "".join(f" ({path})" for path in own.contents.annotations) if own.contents else ""
            )
            yield printable(f"{own.title}{where} could not be read: {own.failure}")
        else:
            yield from map(
                printable, _contents_lines(own.contents, show_all) if own.contents else ()
            )
            yield from remark_lines(own, show_all=show_all)
            if own._repeated and report.datasets and not show_all:
                yield f"Not listed, as its source has the same warnings: {some(own._repeated, 9)}."
            yield from map(printable, more(own))
            yield printable(summary_line(own, own.title))
        if report.datasets:
            yield ""
    if report.datasets:
        said = {f"{own.title}: {line}" for own in report.datasets for line in _remarks(own)}
        yield from (printable(line) for line in _remarks(report) if line not in said)
        unread = f" {count(len(report.failures), 'dataset')} could not be read."
        yield summary_line(report, report.title) + unread * bool(report.failures)


def remark_lines(report: Report, *, show_all: bool) -> Iterator[str]:
    """Yield the notes that were not listed, the checks that could not run, and the notices."""
    notes = Counter(finding.rule for finding in report.findings if finding.severity == "note")
    if notes and not show_all:
        yield f"Notes: {', '.join(f'{number:,} {rule}' for rule, number in notes.items())}."
    yield from map(printable, _remarks(report))


def summary_line(report: Report, title: str) -> str:
    return f"{title}: {counts_line(report)}."


def _remarks(report: Report) -> list[str]:
    return [*report.skipped, *report.notices]


def _contents_lines(contents: Contents, show_all: bool) -> Iterator[str]:
    places = ", ".join(contents.annotations)
    if contents.images and contents.images == contents.annotations:
        places += ", with the images beside the annotations"
    elif contents.images:
        places += f", with the images in {', '.join(contents.images)}"
    if places:
        yield f"Read:   {places}"
    if any(contents.splits):
        sizes = [f"{split or 'in no split'} {size:,}" for split, size in contents.splits.items()]
        yield f"Splits: {some(sizes, len(sizes) if show_all else _MOST_SPLITS)}"
    elif contents.splits:
        yield "Splits: none"
    if labels := [class_name(label) for label in contents.labels if label]:
        lists = f" (listed in {some(contents.label_lists, 2)})" if contents.label_lists else ""
        yield f"Labels: {some(labels, len(labels) if show_all else _MOST_LABELS)}{lists}"
