"""Seeded random damage to annotation text and image bytes."""

import random
import re

WORDS = [b"", b"-1", b"0", b"1e9", b"0.5", b"nan", b"null", b"x", b"\xe9", b"\xc3\xa9"]
CHARACTERS = b" \t\n\r\0,.:;-+#\"'<>&{}[]\\0e\xff"


def damage_text(data: bytes, rng: random.Random) -> bytes:
    at = rng.randrange(len(data))
    match rng.choice(["word", "word", "number", "number", "insert", "delete", "repeat-line"]):
        case "insert":
            return data[:at] + bytes([rng.choice(CHARACTERS)]) + data[at:]
        case "delete":
            return data[:at] + data[at + 1 :]
        case "repeat-line":
            lines = data.splitlines(keepends=True)
            index = rng.randrange(len(lines))
            return b"".join(lines[: index + 1] + lines[index:])
        case kind:
            numbers = list(re.finditer(rb"\d[\d.]*", data)) if kind == "number" else []
            word = rng.choice(numbers or list(re.finditer(rb"\w+", data)))
            return data[: word.start()] + rng.choice(WORDS) + data[word.end() :]


def damage_image(data: bytes, rng: random.Random) -> bytes:
    # Half of the damage goes to the header, which is a small part of the file.
    at = rng.randrange(rng.choice([min(640, len(data)), len(data)]))
    length = rng.choice([1, 4, 64])
    match rng.choice(["flip", "zero", "delete", "insert", "cut"]):
        case "flip":
            return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
        case "zero":
            return data[:at] + bytes(length) + data[at + length :]
        case "delete":
            return data[:at] + data[at + length :]
        case "insert":
            return data[:at] + rng.randbytes(length) + data[at:]
        case _:
            return data[:at]
