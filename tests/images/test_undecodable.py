"""An image of a type that dsclean cannot decode is unchecked, and not corrupt."""

import io

import pytest
from generate.scenes import save, scene
from PIL import Image
from support import rules_of, scan

from dsclean.images import pillow

pytestmark = pytest.mark.everywhere


def box(name, content):
    return (len(content) + 8).to_bytes(4) + name + content


def container(brands):
    kind = box(b"ftyp", brands[:4] + bytes(4) + brands[4:])
    return kind + box(b"meta", bytes(40)) + box(b"mdat", b"pixels" * 99)


def raw_with_preview():
    stream = io.BytesIO()
    Image.new("RGB", (32, 24)).save(stream, "TIFF", tiffinfo={254: 1, 50706: b"\1\4\0\0"})
    return stream.getvalue()


FILES = {
    ".heic": container(b"heicmif1"),
    ".heif": container(b"mif1heix"),
    ".avif": container(b"mif1avif"),
    ".jxl": box(b"JXL ", b"\r\n\x87\n") + box(b"jxlc", b"\xff\x0a" + b"pixels" * 99),
    ".dng": raw_with_preview(),
}


@pytest.fixture
def put(voc, monkeypatch):
    """Replace one image, as if Pillow had no AVIF decoder."""
    monkeypatch.setattr(pillow, "_has_decoder", lambda kind: kind != "avif")

    def replace(suffix, data):
        (voc / "JPEGImages/0001.jpg").unlink()
        save(voc / f"JPEGImages/0001{suffix}", data)
        return scan(voc)

    return replace


@pytest.mark.parametrize("suffix", FILES)
def test_it_is_counted_as_unchecked(put, suffix):
    report = put(suffix, FILES[suffix])
    assert report.errors == []
    assert any(line.startswith("1 image: of a type that") for line in report.skipped)


@pytest.mark.parametrize("suffix", FILES)
def test_a_truncated_one_is_corrupt(put, suffix):
    assert [f.rule for f in put(suffix, FILES[suffix][:-100]).errors] == ["image-corrupt"]


@pytest.mark.parametrize("data", [container(b"isommp41"), b"junk" * 99, scene(1).image[:900]])
def test_a_video_or_junk_is_corrupt(put, data):
    assert [f.rule for f in put(".heic", data).errors] == ["image-corrupt"]


def test_heic_under_another_name_is_a_warning(put):
    assert rules_of(put(".jpg", FILES[".heic"])) == ["image-wrong-type"]
