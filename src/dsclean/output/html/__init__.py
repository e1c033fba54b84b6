"""The picture report: one page that needs nothing else, and can reach nothing else.

templates/page.html is the page. Its summary and charts are plain HTML, so a mail program's preview
shows them. The scripts in assets/ fill its galleries from the data that `contents` packs.
"""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files

from markupsafe import Markup

from dsclean.images.thumbnail import LONGEST_SIDE
from dsclean.output.commands import Run
from dsclean.output.html import overview
from dsclean.output.html.charts import charts
from dsclean.output.html.contents import select_contents
from dsclean.output.html.items import ASSURED_PER_RULE
from dsclean.output.html.markup import templates
from dsclean.output.html.next_steps import next_steps
from dsclean.output.html.packing import as_json
from dsclean.output.html.privacy import dataset_name, redactor
from dsclean.scanning.result import Scans
from dsclean.version import __version__

# They become one script, so each may use what those before it define.
_SCRIPTS = (
    "data",
    "decisions",
    "outcomes",
    "search",
    "labels",
    "picture",
    "cards",
    "viewer",
    "page",
)
_STYLES = ("page", "cards", "picture", "narrow")
_MOST_SPLITS = 50


def render_page(result: Scans, run: Run) -> bytes:
    """Return one page for all datasets of the run."""
    scans, report = result.each, result.report
    source = scans[0].source
    redact, name, settings = redactor(source), dataset_name(source), source.settings
    contents, steps = select_contents(scans, redact), next_steps(run, report, settings)
    style, script = _assets(_STYLES, "css"), _assets(_SCRIPTS, "js")
    datasets = [redact(scan.report.title) for scan in scans]
    splits = sorted({split for scan in scans for own in scan.splits for split in own})
    facts = {
        "name": name,
        "datasets": datasets,
        "evaluation": overview.evaluation_changes(scans, redact),
        "cleaned": bool(run.out),
        "file": steps.file,
        "notesPictured": ASSURED_PER_RULE,
        "thumbnailSide": LONGEST_SIDE,
    }
    page = templates().get_template("page.html")
    return page.render(
        **facts,
        facts=Markup(as_json(facts)),
        version=__version__,
        trainer=redact(settings.trainer or ""),
        read_images=settings.images != "none",
        report=report,
        parts=overview.dataset_lines(report, redact),
        verdict=overview.verdict(report, scans, bool(run.out), redact),
        steps=steps._replace(refused=redact(steps.refused)),
        sections=overview.rule_sections(report.findings, scans[0]),
        splits=list(map(redact, splits[:_MOST_SPLITS])),
        contents=contents,
        tables=Markup(contents.tables),
        pictures=Markup(contents.pictures),
        charts=list(map(charts, contents.statistics)),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
    ).encode()


def _assets(names: tuple[str, ...], suffix: str) -> Markup:
    # Reading as text turns CRLF into LF, as a browser does before it checks the hash.
    folder = files(__name__).joinpath("assets")
    return Markup("".join(folder.joinpath(f"{n}.{suffix}").read_text("utf-8") for n in names))


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
