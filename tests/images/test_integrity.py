"""Integrity checks: quiet on valid oddities, and loud on damage that Pillow lets through."""

import io
import random
import zlib

import pytest
from generate.scenes import encode, resaved, save, scene, truncated, with_header_size
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import rules_of, scan

from dsclean.images import integrity
from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError

pytestmark = pytest.mark.everywhere

NOISE = Image.frombytes("RGB", (320, 240), random.Random(0).randbytes(320 * 240 * 3))
JPEG, PNG = encode(NOISE), resaved(scene(1).image, "PNG")
KINDS = ["JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP"]


def trouble(data):
    try:
        return integrity.check_integrity(data, read_header(data).kind, False).detail
    except DamagedImageError as error:
        return str(error)


def with_odd_scan_fields(data):
    at = data.index(b"\xff\xda") + 11
    return data[:at] + b"\0\0\0" + data[at + 3 :]


QUIRKS = {
    "trailer": lambda data: data + b"camera notes",
    "stray bytes in the header": lambda data: data.replace(b"\xff\xdb", b"xyz\xff\xdb", 1),
    "unknown JFIF version": lambda data: data.replace(b"JFIF\0\x01", b"JFIF\0\x07", 1),
    "odd scan fields": with_odd_scan_fields,
    "zero padding": lambda data: data[:-2] + bytes(40) + data[-2:],
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_harmless_quirk_passes_and_hides_no_damage(quirk):
    data = QUIRKS[quirk](JPEG)
    assert trouble(data) == ""
    assert "truncated" in trouble(truncated(data))
    assert "damaged" in trouble(data[:9000] + data[12000:])


def test_damage_that_pillow_loads_in_silence():
    data = JPEG[:9000] + bytes(3000) + JPEG[12000:]
    Image.open(io.BytesIO(data)).load()
    assert "damaged mid-stream" in trouble(data)


@pytest.mark.parametrize("kind", KINDS)
def test_each_type_whole_and_truncated(kind):
    data = encode(NOISE, kind, quality=60) if kind in ("JPEG", "WEBP") else io.BytesIO()
    if not isinstance(data, bytes):
        NOISE.save(data, kind)
        data = data.getvalue()
    assert (read_header(data)[2:5], trouble(data)) == ((kind.lower(), 320, 240), "")
    assert trouble(truncated(data)) != ""


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "I;16"])
def test_png_modes(mode):
    assert trouble(encode(Image.new(mode, (33, 17)), "PNG")) == ""


def test_png_with_a_bad_checksum_or_too_few_rows():
    assert "checksum" in trouble(PNG[:500] + bytes([PNG[500] ^ 1]) + PNG[501:])
    header = PNG[12:20] + (241).to_bytes(4) + PNG[24:29]
    assert "less pixel data" in trouble(
        PNG[:12] + header + zlib.crc32(header).to_bytes(4) + PNG[33:]
    )


def test_a_huge_header_is_never_decoded(voc, monkeypatch):
    from dsclean.images import jpeg

    huge, decoded = with_header_size(JPEG, 47081, 47081), []
    save(voc / "JPEGImages/0001.jpg", huge)
    decode = jpeg._decode
    monkeypatch.setattr(jpeg, "_decode", lambda data, _: decoded.append(data) or decode(data))
    assert rules_of(scan(voc)) == ["image-too-large"]
    assert (len(decoded), huge in decoded) == (11, False)


def test_header_mode_reads_past_long_metadata(voc):
    comment = b"\xff\xfe\xff\xff" + bytes(0xFFFD)
    save(voc / "JPEGImages/0001.jpg", JPEG[:2] + comment * 2 + truncated(JPEG)[2:])
    assert (rules_of(scan(voc, images="header")), rules_of(scan(voc))) == ([], ["image-corrupt"])


@pytest.mark.parametrize(
    ("data", "words"), [(b"", "empty"), (b"<!DOCTYPE html>", "web page"), (bytes(99), "zero bytes")]
)
def test_what_is_no_image_is_named(data, words):
    assert words in trouble(data)


@given(st.sampled_from([JPEG, PNG]), st.floats(0, 0.999))
def test_every_truncation_is_caught(data, share):
    assert trouble(data[: int(len(data) * share)]) != ""


def test_png_with_an_unknown_filter():
    def png(last_filter):
        rows = zlib.compress((b"\0" + b"\xff" * 16) * 15 + bytes([last_filter]) + bytes(16))
        chunks = [b"IHDR" + bytes([0, 0, 0, 16] * 2 + [8, 0, 0, 0, 0]), b"IDAT" + rows, b"IEND"]
        return PNG[:8] + b"".join(
            (len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks
        )

    assert (trouble(png(4)), "filter" in trouble(png(9))) == ("", True)
