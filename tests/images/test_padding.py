"""Padding before a JPEG's markers is accepted, and hides no damage."""

import random
import re

import pytest
from generate.scenes import encode
from PIL import Image

from dsclean.images.integrity import check_integrity

MARKER = re.compile(rb"\xff[\xd0-\xd7\xd9]")
# The pixel data of a picture with no colour often ends in a zero byte of its own.
GREY = Image.frombytes("L", (96, 480), random.Random(0).randbytes(96 * 480)).convert("RGB")
JPEG = encode(GREY, restart_marker_rows=1, subsampling=0)
PADDINGS = {
    "two zeros": lambda at: bytes(2),
    "many zeros": lambda at: bytes(70),
    "varying zeros": lambda at: bytes(at % 13),
    "fill": lambda at: b"\xff" * 3,
    "zeros and fill": lambda at: bytes(5) + b"\xff" * 2,
}


def padded(data, padding):
    start = data.index(b"\xff\xda")
    return data[:start] + MARKER.sub(lambda m: padding(m.start()) + m[0], data[start:])


def is_blamed(data):
    return check_integrity(data, "jpeg", False).trouble is not None


@pytest.mark.parametrize("padding", PADDINGS)
def test_padding_is_accepted_and_lost_bytes_are_not(padding):
    assert re.search(rb"[^\xff]\0\xff[\xd0-\xd7]", JPEG)
    assert not is_blamed(padded(JPEG, PADDINGS[padding]))
    at = list(MARKER.finditer(JPEG))[9].start()
    assert is_blamed(padded(JPEG[: at - 300] + JPEG[at:], PADDINGS[padding]))


@pytest.mark.parametrize("padding", [lambda at: b"", *PADDINGS.values()])
def test_zeros_that_overwrite_pixel_data_are_damage(padding):
    for marker in list(MARKER.finditer(JPEG))[5::6]:
        at = marker.start()
        assert is_blamed(padded(JPEG[: at - 400] + bytes(400) + JPEG[at:], padding))


def test_other_bytes_before_markers_are_damage():
    assert is_blamed(padded(JPEG, lambda at: b"left over data"))


def test_zeros_in_the_place_of_the_last_scans_are_damage():
    data = encode(GREY, progressive=True, restart_marker_rows=1)
    assert not is_blamed(padded(data, PADDINGS["many zeros"]))
    at = data.rindex(b"\xff\xc4")
    assert is_blamed(data[:at] + bytes(len(data) - at - 2) + data[-2:])
