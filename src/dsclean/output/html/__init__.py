"""The picture report: one page that needs nothing else, and can reach nothing else.

The summary and the charts are plain HTML, so a mail program's preview shows them. The galleries
are built by page.js and picture.js from the data that `contents` packs.
"""

from __future__ import annotations

import base64
import hashlib
from importlib.resources import files

from dsclean.output.html.charts import charts_section
from dsclean.output.html.contents import select_contents
from dsclean.output.html.galleries import galleries
from dsclean.output.html.markup import Html, tag
from dsclean.output.html.overview import rule_table, verdict
from dsclean.output.html.privacy import Redact, dataset_name, redactor
from dsclean.scanning.result import Scan
from dsclean.version import __version__


def render_page(scan: Scan, *, cleaned: bool) -> bytes:
    redact, name = redactor(scan.source), dataset_name(scan.source)
    contents = select_contents(scan, redact)
    style, script = _asset("page.css"), Html(_asset("picture.js") + _asset("page.js"))
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: dsclean report"),
        tag("link", rel="icon", href="data:,"),  # or a browser requests an icon
        tag("style", style),
    )
    sections, scripts = [verdict(scan, cleaned, redact)], []
    if scan.evidence:
        sections += [rule_table(scan), galleries(scan, contents, redact)]
        scripts = [
            tag("script", Html(contents.findings), type="text/plain", id="findings-data"),
            tag("script", Html(contents.pictures), type="application/json", id="pictures-data"),
            tag("script", script, type="module"),
        ]
    main = tag("main", *sections, charts_section(contents.statistics))
    footer = tag("footer", f"Made by dsclean {__version__}. Paths are relative to the dataset.")
    body = tag("body", _masthead(scan, name, redact), main, footer, *scripts)
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode()


def _masthead(scan: Scan, name: str, redact: Redact) -> Html:
    trainer = scan.source.settings.trainer
    about = scan.source.format.title + (f", for {redact(trainer)}" if trainer else "")
    links = [tag("a", "Findings", href="#findings")] if scan.evidence else []
    return tag(
        "header",
        tag("p", tag("b", name), " ", tag("span", about)),
        tag("nav", *links, tag("a", "Dataset at a glance", href="#glance")),
        id="masthead",
    )


def _asset(name: str) -> Html:
    # Reading as text turns CRLF into LF, as a browser does before it checks the hash.
    return Html(files(__name__).joinpath(name).read_text("utf-8"))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
