"""Which records a crash is put down to, and that the printed command deals with them."""

import gzip
import json
import os
import shlex

import pytest
from generate import coco, tfrecord, wider, yolo
from generate import voc as pascal
from generate.scenes import Scene, encode, resaved, scene, truncated, with_header_size
from PIL import Image
from support import replace_in

from dsclean.why.signatures import load_signatures

EXAMPLES = {signature.name: signature.example for signature in load_signatures()}
CROP = "in crop_image_sampling\nUnable to allocate 9 GiB for an array with shape ({0}, {0}, 3)"
MATCH = "OOM when allocating tensor with shape[{}] [[Node: rpn_losses/iou/Maximum]]"
OOM = EXAMPLES["out-of-memory"]


@pytest.fixture
def blamed(why, cli, reword):
    """The blamed records, after seeing that the command leaves a copy with none to blame."""

    def run(log, dataset, *options):
        document = why(log, dataset, *options)
        assert document["verdict"] == "data", document
        reword()  # the verdict must not depend on the words of any finding
        again = why(log, dataset, *options)
        for key in ("verdict", "records", "command", "ruled_out"):
            assert again[key] == document[key]
        words = [w.strip('"') for w in shlex.split(document["command"], posix=os.name != "nt")]
        assert cli(*words[1:])[::2] == (0, "")
        assert why(log, words[words.index("--out") + 1], *options)["records"] == []
        return document["records"]

    return run


def scenes(**changed):
    """Eight good scenes. A keyword such as s3=function alters one."""
    made = [scene(seed) for seed in range(8)]
    for name, change in changed.items():
        change(made[int(name[1:])])
    return made


def box(*corners, label="ball"):
    return lambda one: one.boxes.append((label, *corners))


def put(field, value):
    return lambda one: setattr(one, field, value)


def image(change, *more):
    return lambda one: setattr(one, "image", change(one.image, *more))


def crowd(number):
    return put("boxes", [("ball", n % 60, n // 60, n % 60 + 9, n // 60 + 9) for n in range(number)])


def blank(width, height):
    def change(one):
        one.size, one.image = (width, height), encode(Image.new("L", (width, height)))
        one.boxes = [("ball", 2, 2, 12, 12)]

    return change


def xml(*numbers):
    return [f"Annotations/{number:04d}.xml" for number in numbers]


OVER = {"s1": box(200, 9, 336, 90), "s2": box(200, 9, 388, 90), "s3": box(200, 9, 400, 90)}
FLAT = {"s1": box(10, 20, 10, 50), "s2": box(40, 60, 40, 90)}
ZERO = {"s1": put("size", (0, 0)), "s2": put("size", (0, 0)), "s3": put("size", (-1, -1))}
GONE = {"s1": put("image", None), "s2": put("image", None)}


@pytest.mark.parametrize(
    ("log", "changes", "expected"),
    [
        (CROP.format(16000), {"s1": box(1, 1, 201, 201), "s2": box(1, 1, 231, 231)}, [2, 1]),
        (CROP.format(17000), {"s1": box(1, 1, 201, 201), "s2": box(1, 1, 231, 231)}, [2]),
        ("crop-allocation", {"s4": image(with_header_size, 47081, 47081)}, [4]),
        (
            "Unable to allocate 1 GiB for an array with shape (6000, 9000, 3) and data type uint8",
            {"s4": image(with_header_size, 9000, 6000)},
            [4],
        ),
        (MATCH.format("320992,310"), {"s1": crowd(310), "s2": crowd(311)}, [1]),
        (MATCH.format("1,40,90000"), {"s1": crowd(40)}, [1]),
        (OOM, {"s1": crowd(320), "s2": crowd(100)}, [1]),
        (OOM, {"s1": blank(5000, 4000)}, [1]),
        ("coordinate-above-one", OVER, [2]),
        ("maximum box coordinate value is larger than 1.1", OVER, [3, 2]),
        (
            "coordinate-above-one",
            {"s1": put("size", (200, 150)), "s2": put("size", (640, 480))},
            [1],
        ),
        ("out-of-range", OVER, [1]),
        ("log-of-negative", {"s1": box(0, 9, 50, 90), "s2": box(90, 9, 50, 90)}, [2, 1]),
        ("nan-loss", {"s1": box(0, 9, 50, 90), "s2": box("nan", 9, 50, 90)}, [2]),
        ("flipped-box", {"s1": box(0, 9, 50, 90), "s2": box(9, 0, 50, 90)}, [1]),
        ("degenerate-box", FLAT, [2]),
        (
            EXAMPLES["degenerate-box"].replace("40.0, 60.0, 40.0, 90.0", "25, 50, 25, 125"),
            FLAT,
            [1],
        ),
        ("y_max is less than or equal to y_min", FLAT, [1, 2]),
        ("x_max is less than or equal to x_min for bbox (0.125, 0.25, 0.125, 0.375, 1)", FLAT, [2]),
        ("image-not-read", GONE, [1, 2]),
        ("imread_('D:\\x\\0002.jpg'): can't open\n" + EXAMPLES["image-not-read"], GONE, [2, 1]),
        ("file-not-found", GONE, [1]),
        ("size-zero", ZERO, [1, 2]),
        (EXAMPLES["invalid-bbox"].replace("0005", "0002"), ZERO, [2]),
        ("size-mismatch", {"s1": put("size", (240, 320)), "s2": put("size", (240, 320))}, [1]),
        ("image-undecodable", {"s1": put("image", b"<html>"), "s2": image(resaved, "PNG")}, [1]),
        ("image-undecodable", {"s1": image(resaved, "TIFF"), "s2": image(truncated)}, [1]),
        ("not-jpeg", {"s2": image(resaved, "PNG")}, [2]),
        ("image-corrupt", {"s2": image(truncated)}, [2]),
        ("image-truncated", {"s2": image(truncated)}, [2]),
        ("jpeg-cut-short", {"s2": image(truncated)}, [2]),
        ("image-too-large", {"s4": image(with_header_size, 47081, 47081)}, [4]),
        ("argmax-of-nothing", {"s1": blank(1000, 102), "s2": put("boxes", [])}, [2, 1]),
        ("no-anchor-fits", {"s1": blank(1000, 102), "s2": put("boxes", [])}, [1]),
        ("no-boxes", {"s2": put("boxes", [])}, [2]),
        (
            "KeyError: 'crtae'",
            {"s1": box(1, 1, 9, 9, label="crtae"), "s2": box(1, 1, 9, 9, label="x")},
            [1],
        ),
        (r"KeyError: u'\u732b'", {"s1": box(1, 1, 9, 9, label="猫")}, [1]),
        (r"KeyError: '\xe7\x8c\xab'", {"s1": box(1, 1, 9, 9, label="猫")}, [1]),
        ("KeyError: 'dog'", {"s1": box(1, 1, 9, 9, label="Dog ")}, [1]),
        ("fractional-coordinate", {"s1": box(45.7, 1, 90, 9), "s2": box(145.7, 1, 190, 9)}, [1]),
        ("not-an-integer", {"s1": box("NaN", 1, 90, 9), "s2": box(45.7, 1, 90, 9)}, [1]),
    ],
)
def test_voc_records_are_named_and_dealt_with(blamed, tmp_path, log, changes, expected):
    pascal.write(tmp_path / "voc", scenes(**changes))
    assert blamed(log, tmp_path / "voc") == xml(*expected)


@pytest.mark.parametrize(
    ("log", "old", "new"),
    [
        ("optional-field-missing", "<difficult>0</difficult>", ""),
        ("KeyError: 'difficult'", "<difficult>0</difficult>", ""),
        ("field-missing", "<difficult>0</difficult>", ""),
        ("size-field-missing", "<width>320</width>", ""),
        ("box-field-missing", "<name>ball</name>", ""),
        ("xml-malformed", "</size>", "</sise>"),
        ("not-utf-8", "sunny", "今天上午天气晴朗，教室里的光线很好".encode("gbk")),
    ],
)
def test_faults_in_the_xml(blamed, voc, log, old, new):
    replace_in(voc / xml(3)[0], old, new)
    assert blamed(log, voc) == xml(3)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_good_dataset_is_never_blamed(why, voc, name):
    for path in voc.rglob("*.xml"):
        replace_in(path, "</name>", "</name><pose>Left</pose><truncated>0</truncated>", -1)
    document = why(name, voc)
    own = next(signature for signature in load_signatures() if signature.name == name)
    environment = own.cleared == "environment" or own.setup or own.inquiry == "path"
    assert (document["verdict"], document["records"], document["command"]) == (
        "environment" if environment else "unknown",
        [],
        None,
    )


@pytest.mark.parametrize(
    ("log", "changes", "verdict"),
    [
        ("cudnn-bad-param", ZERO, "environment"),
        ("cudnn-no-algorithm", {"s1": crowd(600)}, "environment"),
        (CROP.format(640), {}, "environment"),
        (MATCH.format("320992,3"), {}, "environment"),
        ("nan-loss", {"s1": box(0, 9, 50, 90)}, "unknown"),
        ("division-by-zero", ZERO, "unknown"),
        ("invalid-bbox", ZERO, "unknown"),
        ("TypeError: forward() takes 2 arguments", FLAT, "unknown"),
    ],
)
def test_a_fault_that_the_log_does_not_point_to_is_not_blamed(why, tmp_path, log, changes, verdict):
    pascal.write(tmp_path / "voc", scenes(**changes))
    document = why(log, tmp_path / "voc")
    assert (document["verdict"], document["records"]) == (verdict, [])


def test_what_could_not_be_checked_is_said(why, tmp_path):
    pascal.write(tmp_path / "voc", scenes(s2=image(truncated)))
    document = why("image-truncated", tmp_path / "voc", "--images", "none")
    assert (document["verdict"], document["ruled_out"], document["unchecked"]) == (
        "unknown",
        [],
        ["Images were not read (--images none), and the cause may be in them."],
    )


def test_images_are_read_only_where_the_cause_may_lie_in_them(why, voc, monkeypatch):
    monkeypatch.setattr("dsclean.images.probe.Prober.probe", None)
    replace_in(voc / xml(3)[0], "ball", "crtae")
    assert why("KeyError: 'crtae'", voc)["records"] == xml(3)


def test_a_wrong_image_root_blames_no_record(why, tmp_path):
    pascal.write(tmp_path / "voc", [Scene(s.name, s.size, s.boxes, None) for s in scenes()])
    document = why("image-not-read", tmp_path / "voc")
    assert (document["verdict"], document["records"], document["command"]) == ("data", [], None)
    assert [each["rule"] for each in document["evidence"]] == ["dataset-layout"]


@pytest.mark.parametrize("log", ["degenerate-box", CROP.format(16000)])
def test_the_command_works_on_annotations_alone(blamed, tmp_path, log):
    made = scenes(s2=lambda one: one.boxes.extend([("ball", 1, 1, 231, 231), ("ball", 4, 6, 4, 9)]))
    pascal.write(tmp_path / "voc", [Scene(s.name, s.size, s.boxes, None) for s in made])
    assert blamed(log, tmp_path / "voc") == xml(2)


def test_the_command_overrides_options_that_would_defeat_it(blamed, tmp_path):
    pascal.write(tmp_path / "my voc", scenes(**{f"s{n}": box(1, 1, 231, 231) for n in range(5)}))
    options = "--ignore", "crop-too-large", "--host-memory", "64G"
    assert blamed(CROP.format(16000), tmp_path / "my voc", *options) == xml(0, 1, 2, 3, 4)


def test_flagged_boxes_may_have_been_left_out(blamed, tmp_path):
    pascal.write(tmp_path / "voc", scenes(s1=crowd(312)))
    replace_in(tmp_path / "voc" / xml(1)[0], "<difficult>0", "<difficult>1", 2)
    assert blamed(MATCH.format("320992,310"), tmp_path / "voc") == xml(1)


@pytest.mark.parametrize("shift", [0, 12])
def test_the_record_at_an_offset(blamed, tmp_path, shift):
    frames = [bytearray(tfrecord.frame(tfrecord.features(one))) for one in scenes()]
    for index in (2, 5):
        frames[index][100] ^= 1
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "train.record").write_bytes(b"".join(frames))
    log = f"DataLossError: corrupted record at {sum(map(len, frames[:5])) + shift}"
    assert blamed(log, tmp_path / "set") == ["train.record#5"]


def test_compression_that_the_reader_was_not_told_of(why, tmp_path):
    tfrecord.write(tmp_path / "set", scenes())
    shard = tmp_path / "set" / "train.record"
    shard.write_bytes(gzip.compress(shard.read_bytes()))
    document = why("DataLossError: corrupted record at 0", tmp_path / "set")
    assert (document["verdict"], document["records"]) == ("environment", [])
    assert 'compression_type="GZIP"' in document["explanation"]


def test_lists_of_unequal_length(blamed, tmp_path):
    examples = [tfrecord.features(one) for one in scenes()]
    examples[3]["image/object/class/label"].pop()
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "train.record").write_bytes(b"".join(map(tfrecord.frame, examples)))
    assert blamed("index-out-of-range", tmp_path / "set") == ["train.record#3"]


def test_the_wider_placeholder(blamed, tmp_path):
    wider.write(tmp_path / "set", scenes(s2=put("boxes", [])))
    assert blamed("wider-out-of-step", tmp_path / "set") == [f"{wider.EVENT}/0002.jpg"]


def test_annotation_ids(blamed, tmp_path):
    coco.write(tmp_path / "set", scenes())
    path = tmp_path / "set" / "annotations" / "instances_train.json"
    content = json.loads(path.read_bytes())
    content["annotations"][-1]["id"] = content["annotations"][0]["id"]
    path.write_text(json.dumps(content))
    assert "0007.jpg" in blamed("ids-not-unique", tmp_path / "set")


def test_a_yolo_class_by_its_number(blamed, tmp_path):
    yolo.write(tmp_path / "set", scenes())
    for name, number in (("0001", 7), ("0002", 8)):
        (tmp_path / "set" / "labels" / "train" / f"{name}.txt").write_text(f"{number} .5 .5 .2 .2")
    assert blamed("class-too-high", tmp_path / "set") == ["images/train/0001.jpg"]


def test_every_image_that_a_warning_names_and_no_namesake(blamed, tmp_path):
    made = scenes(**{f"s{n}": box(300, 9, 500, 90) for n in (1, 2, 3, 4)})
    made[2].name = "my (2)"
    made[4].name, made[4].split, made[5].split = "0001", "val", "val"
    yolo.write(tmp_path / "set", made)
    log = EXAMPLES["not-normalised"].replace("images/0001", "/data/images/train/{}") + "\n"
    expected = ["images/train/my (2).jpg", "images/train/0001.jpg"]
    assert blamed(log.format("0001") + log.format("my (2)"), tmp_path / "set") == expected


def test_the_text_ends_with_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pascal.write(tmp_path / "voc", scenes(s2=put("boxes", [])))
    (tmp_path / "log").write_text("KeyError: 'object'\n")
    assert cli("why", "log", "voc", "--images", "none")[1].splitlines() == [
        "In the log: KeyError: 'object'",
        "",
        "The cause is in the data. This trainer or converter cannot take an image with no boxes.",
        "",
        "1 record can cause it:",
        "  Annotations/0002.xml: record-empty: the image has no boxes",
        "",
        "Next, to repair 0 records and quarantine 1: dsclean clean voc --out voc-clean "
        "--images none --error record-empty",
    ]


def test_a_path_with_no_dataset(cli, tmp_path):
    (tmp_path / "log").write_text(OOM)
    assert cli("why", tmp_path / "log", tmp_path / "absent")[:2] == (2, "")


def test_the_two_crashes_of_wider_face(why, corpus):
    official = corpus / "wider" / "official"
    assert len(why("crop-allocation", official, "--images", "none")["records"]) == 72
    assert why("anchor-matching", official)["records"] == [
        "2--Demonstration/2_Demonstration_Demonstrators_2_371.jpg"
    ]
