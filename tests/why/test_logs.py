"""Finding the crash in logs as they really come."""

import gzip
import io
import json
import re
import tracemalloc

import pytest
from support import validate

from dsclean.rules import RULES
from dsclean.why import logs
from dsclean.why.crash import find_crash
from dsclean.why.explain import INQUIRIES
from dsclean.why.signatures import load_signatures

SIGNATURES = load_signatures()
EACH = pytest.mark.parametrize("signature", SIGNATURES, ids=lambda signature: signature.name)
PROGRESS = "".join(f"iter: {n}, loss_rpn_bbox: 0.{n}, batch size 8\n" for n in range(40))
CROP = (
    "MemoryError: Unable to allocate 8.94 GiB for an array with shape (20000, 20000, 3) and data "
    "type float64\n"
)
OOM = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
NOISE = "Corrupt JPEG data: 3 extraneous bytes before marker 0xd9\n"


@pytest.fixture
def crash(tmp_path):
    def find(content):
        (tmp_path / "log").write_bytes(content.encode() if isinstance(content, str) else content)
        return find_crash(str(tmp_path / "log"))

    return find


def name_of(found):
    return found.signature and found.signature.name


@EACH
def test_an_example_is_recognised_however_it_was_saved(crash, signature):
    log = PROGRESS + signature.example + "\n"
    coloured = re.sub(r"(\S+)", "\x1b[1;31m\\1\x1b[0m", log)
    variants = {
        "alone": signature.example,
        "after progress": log,
        "CRLF": log.replace("\n", "\r\n"),
        "coloured": coloured,
        "run together": log.replace("\n", " "),
        "UTF-16": log.encode("utf-16"),
        "UTF-16 with no mark": log.encode("utf-16-be"),
        "UTF-16 appended": PROGRESS.encode() + signature.example.encode("utf-16"),
        "GBK": ("训练中断\n" + log).encode("gbk"),
        "gzip": gzip.compress(log.encode()),
    }
    found = {how: name_of(crash(content)) for how, content in variants.items()}
    assert found == dict.fromkeys(variants, signature.name)


@EACH
def test_an_entry_names_only_what_exists(signature):
    assert {*signature.rules, *signature.rule_out} <= RULES.keys()
    assert {*signature.only, *signature.formats, *signature.options} <= {*signature.rules}
    assert {*signature.follows} <= {each.name for each in SIGNATURES}
    assert signature.inquiry in INQUIRIES
    assert signature.kind in ("crash", "vague", "warning")
    assert signature.images in ("none", "header", "full")


@EACH
def test_the_log_alone_gives_a_verdict_and_no_record(cli, tmp_path, signature):
    (tmp_path / "log").write_text(signature.example, "utf-8")
    code, out, _ = cli("why", tmp_path / "log", "--output-format", "json")
    document = json.loads(out)
    validate(document, "why")
    assert (code, document["verdict"], document["records"]) == (0, signature.verdict, [])


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (NOISE + PROGRESS + CROP + NOISE, "crop-allocation"),
        (CROP + PROGRESS + OOM, "out-of-memory"),
        (OOM + PROGRESS + CROP, "crop-allocation"),
        (CROP + "Exception: the reader stopped\n", "crop-allocation"),
        (CROP + PROGRESS + "ChildFailedError: train.py FAILED\n", "crop-allocation"),
        (CROP + PROGRESS + "ModuleNotFoundError: No module named 'x'\n", "code-or-versions"),
        (NOISE + "TypeError: forward() takes 2 arguments\n", None),
        ("ImportError: no apex\n" + PROGRESS + NOISE, "jpeg-damaged"),
        ("Input to reshape is a tensor with 3\nPaddingFIFOQueue 'q' is closed\n", "reshape"),
        ("invalid value encountered in log\n" + PROGRESS + "loss = nan\n", "log-of-negative"),
        ("iter: 7, 'loss': 'nan'\n", "nan-loss"),
        ("val_loss improved from inf to 0.3\nloss: 0.2 banana\n", None),
        (PROGRESS + "OOM when allocating tensor with shape[4096,25088] fc6\n", "out-of-memory"),
        ("Attempting to copy inputs of f to CPU due to CUDA OOM\n", None),
        (CROP.replace(" with shape", "\r\nwith shape").replace(", 3", ",\r\n3"), "crop-allocation"),
        (b"\x00\xff\xfe\x80" * 99, None),
    ],
)
def test_the_crash_is_told_from_the_noise(crash, log, expected):
    assert name_of(crash(log)) == expected


def test_noise_is_mentioned_beside_an_unknown_error(crash):
    found = crash(NOISE + "TypeError: forward() takes 2 arguments\n")
    assert (found.quote, found.passed_over) == (
        "TypeError: forward() takes 2 arguments",
        [NOISE.strip()],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_label_keeps_its_script(crash, encoding):
    assert crash("训练中断\nKeyError: '行人'\n".encode(encoding)).literals.key == "行人"


def test_a_message_may_lie_across_any_cut(crash, monkeypatch):
    monkeypatch.setattr(logs, "CHUNK_BYTES", 256)
    coloured = CROP.replace("(2", "(\x1b[1;36m2")
    for padding in range(3900, 8500, 37):
        found = crash("." * padding + coloured + "." * 7000)
        assert found.clue("shape") == "20000, 20000, 3", padding


def test_a_long_log_is_never_held_whole(tmp_path):
    with open(tmp_path / "log", "wb") as file:
        file.writelines([b"\r 42%|####      | 420/1000 [00:07<00:09, 60.1it/s]" * 20_000] * 30)
        file.write(CROP.encode())
    tracemalloc.start()
    found = find_crash(str(tmp_path / "log"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert name_of(found) == "crop-allocation"
    assert peak < 12 * logs.CHUNK_BYTES


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CROP.encode("utf-16"))))
    code, out, _ = cli("why", "-")
    assert code == 0
    assert out.endswith("Next, to name the records, give the dataset too: dsclean why - PATH\n")


def test_the_logs_text_cannot_steer_the_terminal(cli, tmp_path):
    (tmp_path / "log").write_bytes(b"KeyError: 'a\x1b]0;title\x07'\n")
    assert cli("why", tmp_path / "log")[1].startswith(r"In the log: KeyError: 'a\x1b]0;title\x07'")


@pytest.mark.parametrize(
    ("name", "words"), [("absent", "cannot read"), ("", "cannot read"), ("empty", "is empty")]
)
def test_a_log_that_cannot_be_used(cli, tmp_path, name, words):
    (tmp_path / "empty").write_bytes(b"\r\n")
    code, out, err = cli("why", tmp_path / name)
    assert (code, out) == (2, "")
    assert words in err
