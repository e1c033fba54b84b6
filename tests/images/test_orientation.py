"""An orientation in each place that can hold one, judged by the libraries that loaders use."""

import io
import struct

import numpy as np
import pytest
from generate.scenes import encode, scene
from PIL import Image, ImageOps, features
from support import clean, rules_of, scan, set_boxes
from support.images import ORIENTED, XMP, exif, with_xmp

import dsclean
from dsclean.images.orientation import without_orientation

pytestmark = pytest.mark.everywhere

IMAGE = "JPEGImages/0001.jpg"
PICTURE = Image.open(io.BytesIO(scene(1).image)).convert("RGB")
STORED, TURNED = (320, 240), (240, 320)
BOXES = {STORED: (200, 20, 310, 90), TURNED: (20, 200, 90, 310)}


def opened(data):
    return Image.open(io.BytesIO(data))


def with_opencv(data):
    cv2 = pytest.importorskip("cv2", minversion="4.12")
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR).shape[1::-1]


SIZE_SEEN_BY = {
    "torchvision": lambda data: opened(data).convert("RGB").size,
    "detectron2": lambda data: ImageOps.exif_transpose(opened(data)).size,
    "mmdetection": with_opencv,
}


@pytest.fixture(params=ORIENTED)
def data(request):
    if request.param.endswith("avif") and "avif" not in features.get_supported_modules():
        pytest.skip("this Pillow has no AVIF")
    made = ORIENTED[request.param](PICTURE)
    if SIZE_SEEN_BY["detectron2"](made) != TURNED:
        pytest.skip("this Pillow does not look there")
    return made


def place(voc, data, frame):
    (voc / IMAGE).write_bytes(data)
    set_boxes(voc, 1, ("ball", *BOXES[frame]), size=frame)


@pytest.mark.parametrize("frame", BOXES)
def test_boxes_in_either_frame_get_a_warning_and_stay(voc, data, frame):
    place(voc, data, frame)
    report = scan(voc)
    assert (set(rules_of(report)) - {"image-wrong-type"}, report.ok) == ({"image-rotated"}, True)
    (record,) = (record for record in dsclean.records(voc) if record.id.endswith("0001.xml"))
    assert record.image().size == frame


@pytest.mark.parametrize("frame", BOXES)
@pytest.mark.parametrize("trainer", SIZE_SEEN_BY)
def test_a_loader_is_blamed_only_if_it_sees_the_other_frame(voc, data, trainer, frame):
    place(voc, data, frame)
    findings = scan(voc, trainer=trainer).findings
    (message,) = [finding.message for finding in findings if finding.rule == "image-rotated"]
    assert ("misreads this" in message or "stops on this" in message) == (
        SIZE_SEEN_BY[trainer](data) != frame
    )


@pytest.mark.parametrize("frame", BOXES)
@pytest.mark.parametrize("trainer", SIZE_SEEN_BY)
def test_the_loader_sees_the_frame_of_the_boxes_in_the_copy(voc, data, trainer, frame, tmp_path):
    place(voc, data, frame)
    out = tmp_path / "out"
    if clean(voc, out, trainer=trainer, convert_images=True).quarantined:
        assert frame == STORED != SIZE_SEEN_BY[trainer](data)
        assert opened(data).format in ("PNG", "AVIF")  # where the tag cannot be reset
    else:
        assert SIZE_SEEN_BY[trainer]((out / IMAGE).read_bytes()) == frame
    assert scan(out, trainer=trainer).ok


def test_a_tag_in_exif_overrules_xmp(voc):
    data = with_xmp(encode(PICTURE, exif=exif(1)))
    place(voc, data, STORED)
    assert (SIZE_SEEN_BY["detectron2"](data), rules_of(scan(voc))) == (STORED, [])


def _tiff_with_an_old_xmp_first():
    return encode(PICTURE, "TIFF", tiffinfo={270: XMP.decode(), 700: XMP})


def _jpeg_with_the_tag_twice():
    entry = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    return encode(PICTURE, exif=b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entry * 2 + bytes(4))


@pytest.mark.parametrize("make_image", [_tiff_with_an_old_xmp_first, _jpeg_with_the_tag_twice])
def test_a_reset_reaches_every_copy_of_the_orientation(make_image):
    data = make_image()
    if opened(data).getexif().get(0x0112) is None:
        pytest.skip("this Pillow does not look there")
    assert opened(data).getexif()[0x0112] == 6
    assert opened(without_orientation(data)).getexif()[0x0112] == 1
