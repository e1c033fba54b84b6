"""Targets that call one parser, with the input as bytes or as a user's file."""

import contextlib
import gzip
import io
import json
import sys

from generate import scenes
from PIL import Image
from run import ROOT
from support.configs import CONFIGS
from support.images import ORIENTED, exif, jpeg_410, lossless_jpeg

import dsclean
from dsclean.cleaning.in_place.journal import Run, read_journal
from dsclean.config.baseline import read_baseline
from dsclean.config.decisions import read_decisions
from dsclean.config.load import load_settings
from dsclean.formats.shared import json_spans
from dsclean.images import header, kinds
from dsclean.images.edit import edited_image
from dsclean.images.integrity import check_integrity
from dsclean.images.orientation import without_orientation
from dsclean.images.thumbnail import thumbnail
from dsclean.model.edits import ConvertImage
from dsclean.model.images import EXIF, XMP
from dsclean.text.encodings import decode, from_utf8, split_lines
from dsclean.trainers import load_profile, profile_for
from dsclean.trainers.configs import read_trainer_config
from dsclean.why.crash import find_crash
from dsclean.why.explanation import from_the_log_alone

SAMPLES = ROOT / "sample_data"


class Function:
    def __init__(self, check, seeds):
        self.check, self.seeds = check, seeds

    def prepare(self, folder):
        return self.seeds()

    def __call__(self, data):
        self.check(data)


class UserFile:
    """The input is a file that `read` must either accept or refuse with a message."""

    def __init__(self, name, read, *seeds, beside=None):
        self.name, self.read, self.seeds, self.beside = name, read, seeds, beside or {}

    def prepare(self, folder):
        self.file = folder / self.name
        for name, content in self.beside.items():
            scenes.save(folder / name, content)
        for seed in self.seeds:
            self.file.write_text(seed, "utf-8")
            self.read(str(self.file))  # a seed that is refused would test little
        return [seed.encode() for seed in self.seeds]

    def __call__(self, data):
        self.file.write_bytes(data)
        with contextlib.suppress(dsclean.UsageError, dsclean.CleanRefusedError):
            self.read(str(self.file))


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
    with contextlib.suppress(kinds.DamagedImageError):
        facts = header.read_header(data)
        if not facts.decodable or facts.width * facts.height > 1 << 16:
            return
        thumbnail(data, 1 << 16)
        if check_integrity(data, facts.kind, True, True).trouble:
            return
        if facts.orientation != 1 and facts.orientation_in in (EXIF, XMP):
            reset = without_orientation(data)
            assert len(reset) == len(data), "resetting the orientation changes the length"
            assert header.read_header(reset).orientation == 1, "orientation stays"
        edited_image(data, [ConvertImage("png", upright=bool(len(data) % 2))])


def image_seeds():
    image = scenes.scene(0, size=(32, 16), objects=0).image
    picture = Image.open(io.BytesIO(image)).convert("RGB")
    others = [scenes.resaved(image, kind) for kind in ("PNG", "GIF", "BMP", "WEBP", "PPM", "TIFF")]
    others += [scenes.resaved(image, kind, exif=exif()) for kind in ("PNG", "WEBP", "TIFF")]
    others += [make(picture) for make in ORIENTED.values()]
    others += [lossless_jpeg(picture), lossless_jpeg(picture.convert("L")), jpeg_410(picture)]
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
    return [rb'{"a": [1, -2.5e3, NaN, "\u00e9\n"], "b": {}}', *samples("siamban/val.json")]


def check_log(data):
    sys.stdin = io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)))
    with contextlib.suppress(dsclean.UsageError):
        from_the_log_alone(find_crash("-"))


def log_seeds():
    log = (
        b"\x1b[32mepoch 1\x1b[0m 3it/s\rTraceback (most recent call last):\n"
        b"OSError: image file is truncated (3 bytes not processed) a/0001.jpg\nKeyError: 'dgo'\n"
        b"RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
        b"train: WARNING a/1.jpg: ignoring corrupt image/label: negative label values [-0.1]\n"
    )
    return [log, gzip.compress(log), log.decode().encode("utf-16")]


def samples(pattern):
    return [path.read_bytes() for path in sorted(SAMPLES.glob(pattern))]


def config(suffix, *more, beside=None):
    def read(path):
        profile_for(read_trainer_config(path))

    texts = [text for _, name, text in CONFIGS.values() if name.endswith(suffix)]
    return UserFile(f"mine{suffix}", read, *texts, *more, beside=beside)


CONFIG_FILES = [
    config(
        ".py",
        "_base_ = ['base.py']\nn = len(_base_.classes) * 2 - 3\nroot = f'{_base_.root}x'\n"
        "model = dict(bbox_head={'_delete_': True, 'num_classes': n}, **{'a': [1, 2][0]})\n"
        "_base_.train_dataloader.dataset.update(ann_file='%s.json' % 'a')\n",
        beside={"base.py": CONFIGS["mmdetection"][2]},
    ),
    config(
        ".yml",
        "_BASE_: [base.yml]\nnum_classes: &n 4\nother: {<<: {a: *n}}\n",
        beside={"base.yml": CONFIGS["paddle"][2]},
    ),
    config(".yaml"),
    config(".config"),
    config(".cfg"),
    config(
        ".data",
        "classes = 3\ntrain = train.txt\nvalid = val.txt\nnames = obj.names\n",
        beside={"obj.names": "ball\ncrate\nkite\n"},
    ),
]

_SETTINGS = """\
trainer = "yolov5"
jobs = 2
images = "header"
encoding = "gbk"
max-quarantine = 0.1
exclude = ["old/*"]
[rules]
image-aspect = { severity = "off" }
image-too-small = { severity = "warning", min-side = 4 }
"""
_DECISION = {"file": "a.xml", "record": "a", "decision": "keep", "digest": "0" * 16}
_DECISION |= {"rules": ["box-inverted"], "copy": 1, "copies": 2, "note": "seen"}
_STEP = {"path": "a/b.xml", "name": "000001-b_xml", "old": "ab", "new": None, "link": None}


def _read_journal(path):
    folder = path.removesuffix("journal")
    read_journal(Run(folder, folder))


OWN_FILES = [
    UserFile("own.toml", lambda path: load_settings(None, {"config": path}), _SETTINGS),
    UserFile(
        "profile.toml",
        load_profile,
        (ROOT / "src/dsclean/trainers/profiles/ssd-pytorch.toml").read_text("utf-8"),
    ),
    UserFile(
        "decisions.json",
        read_decisions,
        json.dumps({"schema_version": 1, "decisions": [_DECISION]}, indent=1),
    ),
    UserFile(
        "baseline.json",
        read_baseline,
        json.dumps({"findings": [{"rule": "box-inverted", "path": "a.xml", "record": "a"}]}),
    ),
    UserFile(
        "journal",
        _read_journal,
        json.dumps({"version": 1, "steps": [_STEP], "folders": {"a": 493}}, indent=1),
    ),
]
