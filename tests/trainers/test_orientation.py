"""Orientation tags in other types than JPEG."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import clean, scan, set_boxes

import dsclean
from dsclean.images.header import read_header
from dsclean.images.orientation import without_orientation
from dsclean.images.thumbnail import thumbnail

IMAGE, XML = "JPEGImages/0001.jpg", "Annotations/0001.xml"
STORED, TURNED = (320, 240), (240, 320)
FITS_STORED, FITS_TURNED, FITS_BOTH = (200, 20, 310, 90), (20, 200, 90, 310), (20, 20, 90, 90)
PIXELS = Image.effect_mandelbrot(STORED, (-2, -1, 1, 0.5), 20).convert("RGB")


def tagged(kind, orientation=6, **options):
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    PIXELS.save(data, kind, exif=exif.tobytes(), lossless=True, **options)
    return data.getvalue()


def put(voc, data, box, size):
    (voc / IMAGE).write_bytes(data)
    set_boxes(voc, 1, ("ball", *box), size=size)


def upright(data):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def causes(findings):
    return [f.cause for f in findings if f.rule in ("image-rotated", "size-mismatch")]


@pytest.mark.parametrize("size", [STORED, TURNED])
@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_a_tag_that_contradicts_the_boxes_is_reset(voc, tmp_path, kind, size):
    data = tagged(kind)
    put(voc, data, FITS_STORED, size)
    assert clean(voc, tmp_path / "out", trainer="mmdetection").quarantined == []
    after = (tmp_path / "out" / IMAGE).read_bytes()
    assert len(after) == len(data)
    assert np.array_equal(upright(after), PIXELS)
    rescan = scan(tmp_path / "out", trainer="mmdetection")
    assert (rescan.errors, causes(rescan.findings)) == ([], [])


def test_a_big_tiff_has_an_orientation_too():
    data = tagged("TIFF", big_tiff=True)
    assert read_header(data).orientation == 6
    assert np.array_equal(upright(without_orientation(data)), PIXELS)


@pytest.mark.parametrize("trainer", [None, "torchvision", "mmdetection"])
def test_the_size_of_a_turned_tiff_is_not_swapped_without_proof(voc, tmp_path, trainer):
    put(voc, tagged("TIFF"), FITS_BOTH, STORED)
    report = clean(voc, tmp_path / "out", trainer=trainer)
    assert (causes(report.errors), report.quarantined) == (["tiff-turned"], [XML])


def test_it_is_swapped_if_the_boxes_fit_only_the_turned_tiff(voc, tmp_path):
    put(voc, tagged("TIFF"), FITS_TURNED, STORED)
    assert clean(voc, tmp_path / "out").quarantined == []
    assert "<width>240<" in (tmp_path / "out" / XML).read_text()
    assert causes(scan(tmp_path / "out").findings) == []


def test_a_tiff_whose_annotation_does_not_tell_gets_a_warning(voc):
    put(voc, tagged("TIFF", 3), FITS_BOTH, STORED)
    assert causes(scan(voc).warnings) == ["exif-orientation"]


def test_a_converted_tiff_is_turned_once(voc, tmp_path):
    put(voc, tagged("TIFF"), FITS_BOTH, TURNED)
    clean(voc, tmp_path / "out", convert_images=True)
    assert upright((tmp_path / "out" / IMAGE).read_bytes()).shape[:2] == TURNED[::-1]


@pytest.mark.parametrize("size", [STORED, TURNED])
def test_a_record_gives_a_tiff_in_the_frame_of_its_boxes(voc, size):
    put(voc, tagged("TIFF"), FITS_BOTH, size)
    records = dsclean.records(voc, jobs=0, ignore=["image-rotated"])
    assert [record.image().size for record in records if record.id == XML] == [size]


def test_a_thumbnail_shows_both_frames_of_a_tiff():
    small = thumbnail(tagged("TIFF"), 1e9)
    sizes = [Image.open(io.BytesIO(data)).size for data in (small.stored, small.turned)]
    assert sizes == [STORED, TURNED]


def test_an_old_opencv_does_not_turn_a_webp(voc, tmp_path):
    put(voc, tagged("WEBP"), FITS_STORED, STORED)
    assert scan(voc, trainer="paddledet").errors == []
    put(voc, tagged("WEBP"), FITS_TURNED, TURNED)
    clean(voc, tmp_path / "out", trainer="paddledet", convert_images=True)
    with Image.open(tmp_path / "out" / IMAGE) as image:
        assert image.size == TURNED
