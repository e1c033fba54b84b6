"""What is fuzzed, and what must hold for any input."""

import contextlib
import gzip
import io
import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

from generate import scenes

import dsclean
from dsclean.formats.shared import json_spans
from dsclean.formats.tfrecord.framing import framed
from dsclean.images import header, jpeg, kinds, png
from dsclean.text.encodings import decode, from_utf8, split_lines
from dsclean.why.crash import find_crash

SAMPLES = Path(__file__).parent.parent / "sample_data"
OPTIONS = {"jobs": 0, "cache": False, "images": "header"}


class Dataset:
    """The input replaces one file of a tiny dataset. Its first byte says which."""

    def __init__(self, name, *patterns, extra=None):
        self.name, self.patterns, self.extra = name, patterns, extra or {}

    def prepare(self, folder):
        generator = import_module(f"generate.{self.name}")
        self.root, self.out = folder / "dataset", folder / "out"
        chosen = [scenes.scene(n, "train" if n < 2 else "val", objects=2) for n in range(3)]
        chosen[0].boxes += [("kite", 90, 9, 30, 70), ("ball", 5, 5, 5, 9)]  # a repair and a drop
        generator.write(self.root, chosen)
        for name, content in self.extra.items():
            scenes.save(self.root / name, content)
        self.files = [min(self.root.glob(pattern)) for pattern in self.patterns]
        for index, (pattern, file) in enumerate(zip(self.patterns, self.files, strict=True)):
            for source in [file, *sorted((SAMPLES / self.name).glob(pattern))]:
                yield bytes([index]) + self.seed(source.read_bytes())

    def seed(self, content):
        return content

    def content(self, data):
        return data

    def __call__(self, data):
        file = self.files[int.from_bytes(data[:1]) % len(self.files)]
        original = file.read_bytes()
        file.write_bytes(self.content(data[1:]))
        try:
            self.check()
        finally:
            file.write_bytes(original)
            shutil.rmtree(self.out, ignore_errors=True)

    def check(self):
        try:
            dsclean.clean(self.root, self.out, max_quarantine=1, **OPTIONS)  # it scans first
        except (dsclean.UsageError, dsclean.CleanRefusedError):
            assert not self.out.exists(), "a refusal left a copy"
            return
        errors = [f for f in dsclean.scan(self.out, **OPTIONS).findings if f.severity == "error"]
        assert not errors, f"{errors[0].rule} in the copy: {errors[0]}"


class Examples(Dataset):
    """The input is one Example. It gets right checksums, or nothing would reach the parser."""

    def seed(self, content):
        return content[12 : 12 + int.from_bytes(content[:8], "little")]

    def content(self, data):
        return b"".join(framed(data))


class Frames(Dataset):
    """The input is a whole shard, plain or compressed."""

    def prepare(self, folder):
        shard = next(super().prepare(folder))
        return [shard, shard[:1] + gzip.compress(shard[1:])]


class Function:
    def __init__(self, check, seeds):
        self.check, self.seeds = check, seeds

    def prepare(self, folder):
        return self.seeds()

    def __call__(self, data):
        self.check(data)


def check_text(data):
    decoded = decode(data)
    assert b"".join(from_utf8([decoded.text.encode()], decoded.saved_as)) == data, (
        "decoding loses bytes"
    )
    assert "".join(split_lines(decoded.text)) == decoded.text, "splitting loses text"


def text_seeds():
    words = "café\r\n行人\r汽车\n"
    return [words.encode(name, "ignore") for name in ("utf-8-sig", "utf-16-le", "gbk", "cp1252")]


def check_image(data):
    verify = {"jpeg": jpeg.verify_jpeg, "png": png.verify_png}.get(kinds.kind_of(data))
    with contextlib.suppress(kinds.DamagedImageError):
        facts = header.read_header(data)
        if verify and facts.width * facts.height < 1 << 20:
            verify(data)


def image_seeds():
    image = scenes.scene(0, size=(24, 16), objects=0).image
    others = [scenes.resaved(image, kind) for kind in ("PNG", "GIF", "BMP", "WEBP", "PPM")]
    return [scenes.with_orientation(image, 6), scenes.resaved(image, progressive=True), *others]


def check_json(data):
    """The walker takes what Python's json takes, and no more."""
    try:
        json_spans.require_end(data, json_spans.value_end(data, json_spans.skip_space(data)))
        taken = True
    except json_spans.JsonError:
        taken = False
    if data.isascii() and data.count(b"[") + data.count(b"{") < 100:
        try:
            json.loads(data.decode(), parse_int=str)
        except ValueError:
            assert not taken, "bad JSON is taken"
        else:
            assert taken, "good JSON is refused"


def json_seeds():
    return [rb'{"a": [1, -2.5e3, NaN, "\u00e9\n"], "b": {}}', *_read("siamban/val.json")]


def check_log(data):
    sys.stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)))
    with contextlib.suppress(dsclean.UsageError):
        find_crash("-")


def log_seeds():
    log = (
        b"\x1b[32mepoch 1\x1b[0m 3it/s\rTraceback (most recent call last):\n"
        b"OSError: image file is truncated (3 bytes not processed) a/0001.jpg\nKeyError: 'dgo'\n"
        b"RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
        b"train: WARNING a/1.jpg: ignoring corrupt image/label: negative label values [-0.1]\n"
    )
    return [log, gzip.compress(log), log.decode().encode("utf-16")]


def _read(pattern):
    return [path.read_bytes() for path in sorted(SAMPLES.glob(pattern))]


TARGETS = {
    "voc-xml": Dataset("voc", "Annotations/*.xml"),
    "voc-lists": Dataset(
        "voc",
        "ImageSets/Main/train.txt",
        "trainval.txt",
        "label_list.txt",
        extra={
            "trainval.txt": "JPEGImages/0000.jpg Annotations/0000.xml\n",
            "label_list.txt": "ball\ncrate\nkite\n",
        },
    ),
    "label-map": Dataset(
        "tfrecord", "*.pbtxt", extra={"label_map.pbtxt": _read("tfrecord/*.pbtxt")[0]}
    ),
    "text": Function(check_text, text_seeds),
    "images": Function(check_image, image_seeds),
    "wider": Dataset("wider", "*/*train_bbx_gt.txt"),
    "tfrecord-frames": Frames("tfrecord", "train.record"),
    "tfrecord-examples": Examples("tfrecord", "train.record"),
    "siamban": Dataset("siamban", "train.json"),
    "json_spans": Function(check_json, json_seeds),
    "coco": Dataset("coco", "annotations/*train.json"),
    "yolo": Dataset(
        "yolo",
        "labels/train/*.txt",
        "data.yaml",
        "train.txt",
        extra={
            "data.yaml": "train: train.txt\nval: [images/val]\nnc: 3\nnames: [ball, crate, kite]\n",
            "train.txt": "./images/train/0000.jpg\n./images/train/0001.jpg\n",
        },
    ),
    "mot": Dataset("mot", "train/*/gt/gt.txt", "train/*/seqinfo.ini"),
    "sot": Dataset("sot", "train/*/groundtruth.txt", "train/*/absence.label", "train/list.txt"),
    "csv": Dataset(
        "csv",
        "annotations/train_labels.csv",
        "annotations/classes.csv",
        extra={"annotations/classes.csv": "ball,0\ncrate,1\nkite,2\n"},
    ),
    "why": Function(check_log, log_seeds),
}
