"""Crashes whose message is not a known one, or that the data did not cause."""

import json
import shlex
import traceback

import pytest
from generate import voc as pascal
from generate.scenes import resaved, scene, truncated
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import replace_in, scan, set_boxes

from dsclean.trainers import names_in
from dsclean.why.signatures import load_signatures
from dsclean.why.tracebacks import Place, read_trace
from dsclean.why.trainers import load_marks

XML, IMAGE = "Annotations/0003.xml", "JPEGImages/0003.jpg"
PADDLE_PARSER = "ppdet/data/source/voc.py:parse_dataset"
PADDLE_DECODER = "ppdet/data/transform/operators.py:apply"
OWN_LOADER = "my_data.py:__getitem__"


def log(error, *frames, code="work()"):
    """Each frame is "path:function"."""
    lines = ["Traceback (most recent call last):"]
    for frame in ("train.py:<module>", *frames):
        path, _, function = frame.rpartition(":")
        lines += [f'  File "{path}", line 7, in {function}', f"    {code}"]
    return "\n".join([*lines, error, ""])


def result(document):
    return document["verdict"], document["records"]


def damage(voc, change=truncated):
    (voc / IMAGE).write_bytes(change((voc / IMAGE).read_bytes()))


def test_each_built_in_profile_can_be_recognised():
    assert sorted(load_marks()) == names_in("profiles")


WORKER = "ValueError: Caught ValueError in DataLoader worker process 0.\nOriginal "
CHAINED = "\nDuring handling of the above exception, another exception occurred:\n\n"


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (
            log("E", PADDLE_PARSER, "/usr/lib/python3.11/xml/etree/ElementTree.py:parse"),
            "annotations",
        ),
        (log("E", f"/envs/torch/lib/python3.11/site-packages/{PADDLE_PARSER}"), "annotations"),
        (log("E", OWN_LOADER, "utils.py:parse_xml"), "sample"),
        (log("E", r"C:\work\mmdet\models\dense_heads\rpn_head.py:loss"), "model"),
        (log("E", "site-packages/pycocotools/cocoeval.py:evaluateImg"), "evaluation"),
        (log("E", "yolox/evaluators/mot.py:evaluate", "yolox/tracker/byte.py:update"), "elsewhere"),
        (
            log("E", "datasets/run.py:main", "site-packages/torch/serialization.py:load"),
            "elsewhere",
        ),
        (log("E", "/data/datasets/train.py:main"), "unclear"),
        (log(WORKER, "torch/_utils.py:reraise") + log("E", "helpers.py:f"), "sample"),
        (log("OSError: x", PADDLE_PARSER) + CHAINED + log("E", "registry.py:build"), "annotations"),
        (log("OSError: x", PADDLE_PARSER) + log("E", "registry.py:build"), "unclear"),
        ("File ~/my_data.py:12, in Balls.__getitem__(self, index)\n---> 12 x = y\nE", "sample"),
    ],
)
def test_where_it_failed(text, place):
    assert read_trace(text).place is Place[place.upper()]


def test_an_unknown_message_is_explained_by_what_stops_this_loader_there(why, voc, cli):
    damage(voc, lambda image: resaved(image, "GIF"))
    replace_in(voc / "Annotations/0005.xml", "<difficult>0", "<difficult>")
    set_boxes(voc, 7, ("ball", 20, 30, 90, 100), ("ball", 5, 5, 5, 9))
    error = "TypeError: a number is needed, not 'NoneType'"
    assert result(why(log(error, PADDLE_PARSER), voc)) == ("data", ["Annotations/0005.xml"])
    found = why(log("OddError: ?", PADDLE_DECODER, code="cv2.imdecode(data)"), voc)
    assert (*result(found), found["trainer"], found["place"]) == (
        "data",
        [XML],
        "paddledet",
        "sample",
    )
    words = shlex.split(found["command"].replace("\\", "/"))
    assert cli(*words[1:])[0] == 0
    copy = scan(words[words.index("--out") + 1], trainer="paddledet")
    assert (copy.errors, copy.records) == ([], 12)
    assert why(log("OddError: ?", "ppdet/modeling/heads/head.py:forward"), voc)["records"] == []


@pytest.mark.parametrize("frame", [PADDLE_PARSER, "data/voc0712.py:pull_item", OWN_LOADER])
def test_a_fault_that_cannot_raise_this_error_is_not_blamed(why, voc, frame):
    damage(voc, lambda image: b"<html>")
    set_boxes(voc, 7, ("ball", 20, 30, 90, 100), ("ball", 5, 5, 5, 9))
    replace_in(voc / "Annotations/0005.xml", "<difficult>0</difficult>", "")
    assert result(why(log("ValueError: the mode is unknown", frame), voc)) == ("unknown", [])


def test_a_text_is_looked_for_in_the_files(why, voc):
    replace_in(voc / XML, "<bndbox>", "<part><name>head</name></part><bndbox>")
    error = "ValueError: invalid literal for int() with base 10: 'head'"
    assert result(why(log(error, "xml_to_csv.py:xml_to_csv"), voc)) == ("data", [XML])


def test_a_real_traceback_of_pycocotools(why, make, capsys):
    path = next(make("coco").rglob("*train*.json"))
    path.write_text(path.read_text().replace('"area"', '"size"'))
    truth = COCO(path)
    results = truth.loadRes([{**own, "score": 1} for own in truth.anns.values()])
    with pytest.raises(KeyError) as raised:
        COCOeval(truth, results, "bbox").evaluate()
    capsys.readouterr()
    found = why("".join(traceback.format_exception(raised.value)), path.parents[1])
    assert (found["verdict"], found["trainer"]) == ("data", "pycocotools")
    assert "no area" in found["evidence"][0]["reason"]


ENVIRONMENT = [own for own in load_signatures() if own.cleared == "environment"]


@pytest.mark.parametrize("signature", ENVIRONMENT, ids=lambda own: own.name)
@pytest.mark.parametrize("frames", [(), (OWN_LOADER,), (PADDLE_PARSER,), (PADDLE_DECODER,)])
def test_a_blemish_is_never_blamed_for_a_fault_of_the_environment(why, voc, signature, frames):
    damage(voc)
    set_boxes(voc, 7, ("ball", 20, 30, 90, 100), ("ball", 5, 5, 5, 9))
    replace_in(voc / "Annotations/0005.xml", "<difficult>0</difficult>", "")
    found = why(log(signature.example, *frames), voc)
    assert (*result(found), found["command"]) == ("environment", [], None)


def test_a_fault_that_the_trainer_filters_out_is_not_blamed(why, voc):
    set_boxes(voc, 3, ("ball", 20, 30, 90, 100), ("ball", 5, 5, 5, 9))
    error = "FloatingPointError: Loss became infinite or NaN"
    assert why(log(error), voc)["records"] == [XML]
    assert why(log(error, "detectron2/engine/train_loop.py:run_step"), voc)["records"] == []


def test_a_known_message_elsewhere_blames_nothing(why, voc):
    damage(voc)
    error = "AttributeError: 'NoneType' object has no attribute 'shape'"
    assert result(why(log(error, OWN_LOADER), voc)) == ("data", [XML])
    found = why(log(error, "mine/tracker/kalman.py:update"), voc)
    assert (*result(found), found["ruled_out"]) == ("unknown", [], [])


def test_a_square_array_outside_the_sampler(why, voc):
    set_boxes(voc, 3, ("ball", 1, 1, 231, 231))
    error = "MemoryError: Unable to allocate 5 GiB for an array with shape (9000, 9000, 3)"
    assert why(log(error, "my_data.py:mosaic"), voc)["records"] == []
    assert why(log(error, "op_helper.py:crop_image_sampling"), voc)["records"] == [XML]


def test_advice_is_for_the_trainer_in_the_log(why, voc):
    error = "RuntimeError: Unable to find a valid cuDNN algorithm to run convolution"
    assert "epoch 11" in why(log(error, "siamban/models/neck.py:forward"), voc)["explanation"]
    assert "epoch 11" not in why(log(error, "yolov5/models/yolo.py:forward"), voc)["explanation"]


def test_a_path_is_looked_up(why, voc):
    def absent(path):
        return why(
            log(f"FileNotFoundError: [Errno 2] No such file or directory: {path!r}", OWN_LOADER),
            voc,
        )

    (voc / "JPEGImages/0007.jpg").unlink()
    (voc / IMAGE).rename(voc / "JPEGImages/0003.jpeg")
    replace_in(voc / XML, "0003.jpg", "0003.jpeg")
    assert result(absent("D:\\voc\\JPEGImages\\0007.jpg")) == ("data", ["Annotations/0007.xml"])
    assert result(absent(f"/voc/{IMAGE}")) == ("data", [XML])
    wrong_root = absent("/voc/JPEGImages/JPEGImages/0001.jpg")
    assert result(wrong_root) == ("environment", [])
    assert wrong_root["setup"]["records"] == {"train": 10, "val": 2}
    assert absent("/elsewhere/cat.jpg")["records"] == []


def test_a_key_is_a_rare_label_or_a_class_that_the_config_lacks(why, voc):
    set_boxes(voc, 3, ("crtae", 20, 30, 90, 100))
    for number in (0, 1, 2, 4, 5):
        set_boxes(voc, number, ("Cone", 20, 30, 90, 100))

    def key(name):
        return why(log(f"KeyError: {name!r}", OWN_LOADER), voc)

    assert result(key("crtae")) == ("data", [XML])
    assert result(key("Cone")) == result(key("cone")) == ("environment", [])
    assert "Cone" in key("cone")["setup"]["classes"]
    assert result(key("learning_rate")) == ("unknown", [])


def test_a_key_is_a_field_that_coco_entries_lack(why, make):
    path = next(make("coco").rglob("*train*.json"))
    crash = log("KeyError: 'frame_id'", "yolox/data/datasets/mot.py:load_anno")
    found = why(crash, path.parents[1])
    assert (*result(found), "list of classes" in found["explanation"]) == ("data", [], False)
    content = json.loads(path.read_text())
    for image in content["images"][:2]:
        image["frame_id"] = 1
    path.write_text(json.dumps(content))
    assert why(crash, path.parents[1])["records"] == ["0002.jpg"]


def test_a_number_of_boxes(why, voc):
    set_boxes(voc, 3, *[("ball", n, 30, n + 20, 100) for n in range(51)])
    set_boxes(voc, 4, *[("ball", n, 30, n + 20, 100) for n in range(50)])
    set_boxes(voc, 5)
    error = "IndexError: index {0} is out of bounds for axis 0 with size {0}"
    assert why(log(error.format(50), OWN_LOADER), voc)["records"] == [XML]
    assert why(log(error.format(0), OWN_LOADER), voc)["records"] == ["Annotations/0005.xml"]
    assert why(log(error.format(50), "net.py:forward"), voc)["records"] == []


def test_the_position_of_a_byte(why, voc):
    replace_in(voc / XML, "sunny", "晴")
    replace_in(voc / "Annotations/0005.xml", "sunny", "very 晴")
    with pytest.raises(UnicodeDecodeError) as raised:
        (voc / XML).read_text("gbk")
    assert why(log(f"UnicodeDecodeError: {raised.value}"), voc)["records"] == [XML]


def test_a_coordinate_that_is_out_by_rounding(why, make):
    root = make("yolo")
    (root / "labels/train/0001.txt").write_text("0 0.900002 0.5 0.199999 0.2\n")
    error = "ValueError: Expected x_max for bbox to be in the range [0.0, 1.0], got 1.0000015."
    assert result(why(log(error, OWN_LOADER), root)) == ("data", ["images/train/0001.jpg"])


def test_the_facts_that_a_config_needs(why, make, cli, tmp_path):
    root = make("coco")
    categories = json.loads(next(root.rglob("*train*.json")).read_text())["categories"]
    setup = why("device-side-assert", root)["setup"]
    assert setup["classes"] == [own["name"] for own in categories]
    assert (setup["lowest_id"], setup["highest_id"], setup["has_masks"]) == (
        1,
        len(categories),
        False,
    )
    text = cli("why", tmp_path / "log", root, "--jobs", 0)[1]
    assert "The cause is the set-up, not the data." in text
    assert f"needs {len(categories) + 1} classes" in text


def test_nan_in_a_table_of_losses(why, make):
    table = "Epoch GPU_mem box_loss cls_loss\n  {}/9   2.1G   1.5   {}   14   640\n"
    assert (
        why(table.format(1, 0.4) + table.format(2, "nan"), make("yolo"))["signature"] == "nan-loss"
    )


def test_a_dataset_that_cannot_be_read_does_not_hide_the_log(cli, tmp_path):
    pascal.write(tmp_path / "voc", [scene(0)])
    (tmp_path / "log").write_text(log("RuntimeError: killed by signal: Bus error"))
    code, out, err = cli("why", tmp_path / "log", tmp_path / "voc" / "JPEGImages")
    assert (code, "shared memory" in out, "found no dataset" in err) == (2, True, True)
