"""Valid JPEGs that the strict decoder takes only in another way, or not at all."""

import io

import numpy as np
import pytest
from generate.scenes import scene, truncated
from PIL import Image, features
from support import clean, rules_of, run_cli, scan
from support.images import jpeg_410, lossless_jpeg

pytestmark = pytest.mark.everywhere

IMAGE = "JPEGImages/0001.jpg"
PICTURE = Image.open(io.BytesIO(scene(1).image)).convert("RGB")
needs_lossless = pytest.mark.skipif(
    (features.version("libjpeg_turbo") or "") < "3", reason="libjpeg-turbo reads it since version 3"
)


def unchecked(report):
    return [notice for notice in report.skipped if "image" in notice]


def with_hole(data):
    return data[: len(data) // 2] + data[len(data) * 3 // 4 :]


@needs_lossless
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_lossless_jpeg_is_sound_and_its_damage_is_found(voc, mode):
    data = lossless_jpeg(PICTURE.convert(mode))
    assert np.array_equal(Image.open(io.BytesIO(data)), PICTURE.convert(mode))
    (voc / IMAGE).write_bytes(data)
    report = scan(voc)
    assert (rules_of(report), unchecked(report)) == ([], [])
    assert scan(voc, trainer="torchvision").ok
    assert scan(voc, trainer="mmdetection").ok == (mode == "RGB")
    for damage in (truncated, with_hole):
        (voc / IMAGE).write_bytes(damage(data))
        assert rules_of(scan(voc)) == ["image-corrupt"]


@needs_lossless
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_lossless_jpeg_is_compared_and_shown(voc, mode, tmp_path):
    """Both ask for a small picture, which would crash the decoder."""
    (voc / "JPEGImages/0002.jpg").write_bytes(lossless_jpeg(PICTURE.convert(mode)))
    (voc / "Annotations/0002.xml").write_text(
        (voc / "Annotations/0001.xml").read_text().replace("0001", "0002")
    )
    page = tmp_path / "report.html"
    done = run_cli("scan", voc, "--jobs", 0, "--trainer", "paddledet", "--html", page)
    assert (done.returncode, "lossless JPEG" in done.stdout) == (1, True)
    assert "Cannot be decoded" not in page.read_text("utf-8")
    assert "image-similar" in {finding.rule for finding in scan(voc).findings}


def test_the_header_alone_shows_a_lossless_jpeg(voc):
    (voc / IMAGE).write_bytes(lossless_jpeg(PICTURE))
    (error,) = scan(voc, trainer="paddledet", images="header").errors
    assert "lossless JPEG" in error.message


@needs_lossless
def test_a_lossless_jpeg_is_converted_for_a_loader_that_refuses_it(voc, tmp_path):
    (voc / IMAGE).write_bytes(lossless_jpeg(PICTURE))
    assert clean(voc, tmp_path / "out", trainer="paddledet", convert_images=True).quarantined == []
    assert scan(tmp_path / "out", trainer="paddledet").ok


@pytest.mark.parametrize("options", [{"bits": 12}, {"ycc": True}])
def test_a_jpeg_that_no_loader_reads_is_not_called_damaged(voc, options):
    data = lossless_jpeg(PICTURE, **options)
    with pytest.raises(OSError, match=r"cannot identify|broken data"):
        Image.open(io.BytesIO(data)).load()
    (voc / IMAGE).write_bytes(data)
    report = scan(voc)
    assert (rules_of(report), "not checked for damage" in unchecked(report)[0]) == (
        ["image-wrong-type"],
        True,
    )
    assert not report.ok
    (voc / IMAGE).write_bytes(truncated(data))
    assert rules_of(scan(voc)) == ["image-corrupt"]


def test_a_410_jpeg_is_reported_as_not_fully_checked(voc):
    data = jpeg_410(PICTURE)
    (voc / IMAGE).write_bytes(with_hole(data))
    for report in scan(voc), scan(voc):  # the second result comes from the cache
        (notice,) = unchecked(report)
        assert (rules_of(report), "not fully checked" in notice) == ([], True)
    (voc / IMAGE).write_bytes(truncated(data))
    assert rules_of(scan(voc)) == ["image-corrupt"]
