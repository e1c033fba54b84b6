import io
import json

import numpy as np
import pytest
from generate.scenes import with_orientation
from PIL import Image, ImageOps, PngImagePlugin
from support import clean, contents, json_lines, scan, set_boxes

from dsclean.errors import CleanRefusedError, UsageError

IMAGE, XML = "JPEGImages/0001.jpg", "Annotations/0001.xml"


def saved(image, kind, **options):
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def two_frames(kind):
    return lambda image: saved(image, kind, save_all=True, append_images=[ImageOps.invert(image)])


def deep(kind, dtype, factor):
    def make(image):
        return saved(
            Image.fromarray((np.asarray(image.convert("L"), float) * factor).astype(dtype)), kind
        )

    return make


def with_large_text(image):
    info = PngImagePlugin.PngInfo()
    info.add_text("notes", "a" * 2_000_000, zip=True)
    return saved(image, "PNG", pnginfo=info)


def with_unknown_chunk(image):
    info = PngImagePlugin.PngInfo()
    info.add(b"AbCD", b"1234")
    return saved(image, "PNG", pnginfo=info)


# How the image is saved, a trainer that cannot use it, and one that can.
CASES = {
    "png": (lambda image: saved(image, "PNG"), "tf-object-detection", "paddledet"),
    "mpo": (two_frames("MPO"), "tf-object-detection", "torchvision"),
    "gif": (two_frames("GIF"), "paddledet", "mmdetection"),
    "webp": (two_frames("WEBP"), "paddledet", "mmdetection"),
    "float": (deep("TIFF", np.float32, 1 / 255), "mmdetection", "torchvision"),
    "16-bit": (deep("PNG", np.uint16, 257), "torchvision", "mmdetection"),
    "12-bit": (deep("PNG", np.uint16, 16), "mmdetection", None),
    "text": (with_large_text, "torchvision", "mmdetection"),
    "chunk": (with_unknown_chunk, "mmdetection", "torchvision"),
}


def causes(report):
    return {finding.cause for finding in report.findings} & {"type-not-decodable", "unusual-image"}


@pytest.mark.parametrize("case", CASES)
def test_an_image_is_converted_only_on_request_and_still_shows_the_same(voc, tmp_path, case):
    make, fails, copes = CASES[case]
    with Image.open(voc / IMAGE) as image:
        grey, data = np.asarray(image.convert("L"), float), make(image)
    (voc / IMAGE).write_bytes(data)
    assert causes(scan(voc, trainer=copes)) == set()
    report = clean(voc, tmp_path / "plain", trainer=fails)
    assert causes(report)
    assert any("--convert-images" in notice for notice in report.notices)
    assert contents(tmp_path / "plain").get(IMAGE) in (None, data)

    assert clean(voc, tmp_path / "out", trainer=fails, convert_images=True).quarantined == []
    with Image.open(tmp_path / "out" / IMAGE) as image:
        assert image.format == "JPEG"
        assert np.abs(np.asarray(image.convert("RGB").convert("L")) - grey).mean() < 3
    changes = json_lines(tmp_path / "out" / "changes.jsonl")
    assert [(change["action"], change["path"]) for change in changes] == [("convert-image", IMAGE)]
    assert causes(scan(tmp_path / "out", trainer=fails)) == set()
    assert (voc / IMAGE).read_bytes() == data


def test_with_no_trainer_an_image_gets_the_type_of_its_name(voc, tmp_path, cli):
    with Image.open(voc / IMAGE) as image:
        (voc / IMAGE).write_bytes(saved(image, "PNG"))
    assert cli("clean", voc, "--out", tmp_path / "out", "--convert-images", "--jobs", 0)[0] == 0
    assert (tmp_path / "out" / IMAGE).read_bytes().startswith(b"\xff\xd8")


def test_conversion_needs_the_images(voc):
    with pytest.raises(UsageError, match="drop --images"):
        scan(voc, convert_images=True, images="header")


def rotate(voc, box, size):
    data = with_orientation((voc / IMAGE).read_bytes(), 6)
    (voc / IMAGE).write_bytes(data)
    set_boxes(voc, 1, ("ball", *box), size=size)
    return data


@pytest.mark.parametrize("size", [(320, 240), (240, 320)])
def test_a_tag_that_contradicts_the_boxes_is_reset(voc, tmp_path, size):
    before = rotate(voc, (200, 20, 310, 90), size)
    assert clean(voc, tmp_path / "out", trainer="detectron2").quarantined == []
    after = (tmp_path / "out" / IMAGE).read_bytes()
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 1
    with Image.open(tmp_path / "out" / IMAGE) as image:
        assert ImageOps.exif_transpose(image).size == (320, 240)
    assert scan(tmp_path / "out", trainer="detectron2").findings == []


def test_a_tag_is_not_reset_on_the_word_of_the_declared_size(voc, tmp_path):
    rotate(voc, (20, 20, 90, 90), (320, 240))
    assert clean(voc, tmp_path / "out", trainer="detectron2").quarantined == [XML]
    assert scan(voc, trainer="torchvision").errors == []


def test_pixels_are_turned_for_a_loader_that_ignores_the_tag(voc, tmp_path):
    rotate(voc, (20, 200, 90, 310), (240, 320))
    assert scan(voc, trainer="mmdetection", convert_images=True).errors == []
    clean(voc, tmp_path / "out", trainer="torchvision", convert_images=True)
    with Image.open(tmp_path / "out" / IMAGE) as image:
        assert (image.size, image.getexif().get(0x0112)) == ((240, 320), None)


@pytest.mark.parametrize("shade", [0, 255])
def test_a_drawing_on_a_transparent_image_stays_visible(voc, tmp_path, shade):
    image = Image.new("RGBA", (320, 240), (shade, shade, shade, 0))
    image.paste((shade, shade, shade, 255), (20, 20, 90, 90))
    (voc / IMAGE).write_bytes(saved(image, "PNG"))
    clean(voc, tmp_path / "out", convert_images=True)
    with Image.open(tmp_path / "out" / IMAGE) as copy:
        assert (copy.getpixel((50, 50))[0], copy.getpixel((200, 200))[0]) == (shade, 255 - shade)


def test_a_mask_that_was_not_turned_is_named(voc, tmp_path):
    rotate(voc, (20, 200, 90, 310), (240, 320))
    (voc / "SegmentationClass").mkdir()
    Image.new("L", (320, 240)).save(voc / "SegmentationClass/0001.png")
    report = clean(voc, tmp_path / "out", trainer="torchvision", convert_images=True)
    assert any("SegmentationClass/0001.png" in notice for notice in report.notices)


def test_an_image_is_not_turned_for_one_of_two_records(make, tmp_path):
    path = next(make("coco").rglob("*train*.json"))
    image = path.parents[1] / "train/0000.jpg"
    image.write_bytes(with_orientation(image.read_bytes(), 6))
    content = json.loads(path.read_text())
    content["images"].append({"id": 9, "file_name": "0000.jpg", "width": 240, "height": 320})
    path.write_text(json.dumps(content))
    with pytest.raises(CleanRefusedError, match="its own copy"):
        clean(path.parents[1], tmp_path / "out", trainer="torchvision", convert_images=True)
