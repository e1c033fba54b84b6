"""Remakes docs/report.png from the VOC sample. Needs Playwright, and Chromium on PATH."""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

import dsclean

ROOT = Path(__file__).parent.parent
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=_OFFLINE) as browser,
    ):
        yield browser


def take_screenshot(report: Path) -> bytes:
    """The top of the page, and the gallery of one rule."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 800})
        page.goto(report.as_uri())
        page.select_option("[name=rule]", "box-overhang")
        page.wait_for_selector("#box-overhang .label")
        bottom = page.evaluate(
            "document.getElementById('box-overhang').getBoundingClientRect().bottom + scrollY"
        )
        clip = {"x": 0, "y": 0, "width": 1100, "height": bottom + 20}
        return page.screenshot(full_page=True, clip=clip)


if __name__ == "__main__":
    if not find_chromium():
        sys.exit("found no Chromium on PATH")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.html"
        with chdir(ROOT / "sample_data"):
            dsclean.scan("voc", html=report, jobs=0)
        picture = Image.open(io.BytesIO(take_screenshot(report))).convert("RGB")
    # A palette makes the file a third of the size.
    small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, 2, dither=Image.Dither.NONE)
    small.save(ROOT / "docs" / "report.png", optimize=True)
