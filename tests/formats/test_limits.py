"""Each stated limit gives a clear finding from the command line, under a cap on memory."""

import gzip
import json
import os
import sys

import pytest
from generate.scenes import resaved, with_header_size
from support import replace_in, run_cli

from dsclean.formats.tfrecord.checksums import masked_crc

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no resource limits")

MIB, GIB = 1 << 20, 1 << 30
XML = "Annotations/0000.xml"
COCO = "annotations/instances_train.json"
WIDER = "wider_face_split/wider_face_train_bbx_gt.txt"
MOT = "train/train-01/gt/gt.txt"
SOT = "train/train-01/groundtruth.txt"


def cap_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (900 * MIB, 900 * MIB))


def capped_scan(root):
    # NumPy's BLAS reserves memory for each core.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    words = ("scan", root, "--jobs", 0, "--output-format", "json")
    return run_cli(*words, preexec_fn=cap_memory, env=environment)


def errors_in(root):
    done = capped_scan(root)
    assert done.returncode == 1, done.stderr
    return [f for f in json.loads(done.stdout)["findings"] if f["severity"] == "error"]


def assert_only(root, rule, path, words):
    errors = errors_in(root)
    assert [(f["rule"], f["path"]) for f in errors] == [(rule, path)]
    assert words in errors[0]["message"]


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.parametrize(
    ("name", "path", "limit"),
    [
        ("voc", XML, 16 * MIB),
        ("voc", "JPEGImages/0000.jpg", GIB),
        ("voc", "ImageSets/Main/train.txt", GIB),
        ("tfrecord", "label_map.pbtxt", 16 * MIB),
        ("yolo", "labels/train/0000.txt", 16 * MIB),
        ("yolo", "data.yaml", MIB),
        ("coco", COCO, 8 * GIB),
        ("wider", WIDER, GIB),
        ("mot", MOT, GIB),
        ("sot", SOT, GIB),
    ],
)
def test_a_file_past_its_size_is_not_read(make, name, path, limit):
    root = make(name)
    append(root / path, b"\n" * 100_000)  # so that its start still looks like its format
    os.truncate(root / path, limit + 1)  # sparse, so it takes no disk
    errors = errors_in(root)
    assert [f["rule"] for f in errors] == ["limit-exceeded"]
    assert "limit" in errors[0]["message"]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("voc", "ImageSets/Main/train.txt"),
        ("yolo", "labels/train/0000.txt"),
        ("wider", WIDER),
        ("mot", MOT),
        ("sot", SOT),
    ],
)
def test_a_long_line(make, name, path):
    root = make(name)
    append(root / path, b"1 " * MIB + b"\n")
    assert_only(root, "limit-exceeded", path, "1,048,576")


def test_deep_xml(make):
    root = make("voc")
    replace_in(root / XML, "<size>", "<a>" * 100_000 + "</a>" * 100_000 + "<size>")
    assert_only(root, "limit-exceeded", XML, "256")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_not_expanded(make, encoding):
    root = make("voc")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    body = (root / XML).read_text("utf-8").replace("ball", "&e12;")
    (root / XML).write_text(f'<!DOCTYPE annotation [<!ENTITY e0 "ha">{entities}]>{body}', encoding)
    errors = [f for f in errors_in(root) if f["rule"] != "annotation-encoding"]
    assert [(f["rule"], f["message"].partition(";")[0]) for f in errors] == [
        ("annotation-unreadable", "the XML declares entities, which are never expanded")
    ]


@pytest.mark.parametrize(
    ("doctype", "outside"),
    [('[<!ENTITY e SYSTEM "{}">]', "private"), ('SYSTEM "{}"', '<!ENTITY e "private">')],
)
def test_xml_reads_no_other_file(make, tmp_path, doctype, outside):
    root, other = make("voc"), tmp_path / "other.txt"
    other.write_text(outside, "utf-8")
    body = (root / XML).read_text("utf-8").replace("ball", "&e;")
    (root / XML).write_text(
        f"<!DOCTYPE annotation {doctype.format(other.as_uri())}>{body}", "utf-8"
    )
    assert_only(root, "annotation-unreadable", XML, "never expanded")


def test_a_jpeg_with_too_many_pixels(make):
    root = make("yolo")
    image = root / "images/train/0000.jpg"
    image.write_bytes(with_header_size(image.read_bytes(), 65_000, 65_000))
    assert [f["rule"] for f in errors_in(root)] == ["image-too-large"]


def test_a_png_with_too_many_pixels(make):
    root = make("yolo")
    image = root / "images/train/0000.jpg"
    data = resaved(image.read_bytes(), "PNG")
    image.with_suffix(".png").write_bytes(data[:16] + (1 << 30).to_bytes(4) * 2 + data[24:])
    image.unlink()
    assert [f["rule"] for f in errors_in(root)] == ["image-too-large"]


def header_for(length):
    written = length.to_bytes(8, "little")
    return written + masked_crc(written).to_bytes(4, "little")


def test_a_record_length_is_not_believed(make):
    root = make("tfrecord")
    append(root / "train.record", header_for(1 << 60) + b"abc")
    assert_only(root, "record-corrupt", "train.record", "cut short")


def test_a_record_past_its_size(make):
    root = make("tfrecord")
    shard = root / "train.record"
    append(shard, header_for(256 * MIB + 1))
    os.truncate(shard, shard.stat().st_size + 256 * MIB + 1 + 4)
    assert_only(root, "limit-exceeded", "train.record", "268,435,456")


def test_a_shard_that_expands_without_end(make):
    root = make("tfrecord")
    shard = root / "train.record"
    shard.write_bytes(gzip.compress(shard.read_bytes()) + gzip.compress(bytes(4 * MIB)) * 1024)
    assert_only(root, "limit-exceeded", "train.record", "1,073,741,824")


@pytest.mark.parametrize(
    ("name", "path", "key"), [("coco", COCO, '"bbox"'), ("siamban", "train.json", '"camera"')]
)
def test_deep_json(make, name, path, key):
    root = make(name)
    replace_in(root / path, key, f'"deep": {"[" * 100_000}{"]" * 100_000}, {key}')
    assert_only(root, "limit-exceeded", path, "100")


def test_a_large_coco_entry(make):
    root = make("coco")
    replace_in(root / COCO, '"bbox"', f'"note": "{"a" * 64 * MIB}", "bbox"')
    assert_only(root, "limit-exceeded", COCO, "limit")


def test_deep_yaml(make):
    root = make("yolo")
    append(root / "data.yaml", b"deep: " + b"[" * 1000 + b"]" * 1000)
    assert_only(root, "limit-exceeded", "data.yaml", "64")


def test_yaml_aliases_are_not_expanded(make):
    root = make("yolo")
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    config = f"a0: &a0 ball\n{levels}train: images/train\nval: images/val\nnames: *a12\n"
    (root / "data.yaml").write_text(config, "utf-8")
    assert_only(root, "label-map-invalid", "data.yaml", "one name")


def test_too_many_paths_in_a_split(make):
    root = make("yolo")
    replace_in(root / "data.yaml", "images/train", f"[&a images/train{', *a' * 10_000}]")
    assert_only(root, "limit-exceeded", "data.yaml", "10,000")


def test_too_many_classes(make):
    root = make("yolo")
    (root / "data.yaml").write_text("train: images/train\nval: images/val\nnc: 999999999\n")
    assert_only(root, "label-map-invalid", "data.yaml", "100,000")


def test_a_long_sequence(make):
    root, path = make("mot"), "train/train-01/seqinfo.ini"
    replace_in(root / path, "seqLength=3", "seqLength=999999999999")
    assert_only(root, "limit-exceeded", path, "1,000,000")


def test_a_large_wider_entry(make):
    root = make("wider")
    append(root / WIDER, b"1 1 9 9 0 0 0 0 0 0\n" * MIB)
    assert_only(root, "limit-exceeded", WIDER, "16,777,216")


def test_a_large_siamban_video(make):
    root = make("siamban")
    os.truncate(root / "train.json", 300 * MIB)
    assert_only(root, "limit-exceeded", "train.json", "268,435,456")
