"""A trainer's config against the data."""

import json

import pytest
from generate.scenes import save
from support import found, replace_in, scan, set_boxes
from support.configs import CONFIGS, mismatches, write_config


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_fitting_config_has_no_mismatch(make, kind):
    dataset, config = write_config(make, kind)
    assert mismatches(config, dataset) == []
    if kind != "darknet":  # a .cfg names no data
        assert mismatches(config) == []
        assert scan(None, trainer=config).root == str(dataset)


# The config, the change, and then the finding's severity, cause, line and closing words.
CASES = [
    ("mmdetection", "num_classes=3", "num_classes=2", "error too-few-classes 3 set it to 3"),
    ("mmdetection", "num_classes=3", "num_classes=80", "warning class-count 3 set it to 3"),
    ("mmdetection", "'crate'", "'Crate'", 'error class-name 2 write "crate"'),
    ("mmdetection", "'kite'", "'sun'", "warning class-subset 2 ('ball', 'crate', 'kite')"),
    ("mmdetection", "metainfo=dict(classes=classes), p", "p", "error class-name 7 'kite')"),
    ("mmdetection", "with_mask=False", "with_mask=True", "error task 4 with these labels"),
    ("mmdetection", "img='val/'", "img='valid/'", 'error path-wrong 15 set it to "val"'),
    ("mmdetection", "img='train/'", "img='val/'", 'error path-wrong 10 set it to "train"'),
    ("mmdetection", "_val.json", "_vol.json", "error path-wrong 14 _val.json?); correct it"),
    ("mmdetection", "batch_size=2", "batch_size=4", "warning batch 6 set it to 3 or less"),
    ("mmdetection-2", "num_classes=3", "num_classes=4", "error class-count-refused 1 to 3"),
    ("mmdetection-2", "'ball'", "'balls'", 'error class-name 6 write "ball"'),
    ("paddle", "num_classes: 3", "num_classes: 2", "error too-few-classes 2 set it to 3"),
    ("paddle", "batch_size: 2", "batch_size: 8", "error no-batch 10 set it to 3 or less"),
    ("paddle", "boxes: 50", "boxes: 2", "warning box-cap 13 up to 3 boxes; set it to 3"),
    ("paddle", "YOLOv3", "MaskRCNN", "error task 8 with these labels"),
    ("paddle-old", "num_classes: 4", "num_classes: 3", "error too-few-classes 2 set it to 4"),
    ("paddle-old", "train\n", "train\n    with_background: false\n", "warning class-count 2 to 3"),
    ("blazeface", "WIDER_train/images", "WIDER_train", 'error path-wrong 8 "WIDER_train/images"'),
    ("tensorflow", "num_classes: 3", "num_classes: 2", "error too-few-classes 2 set it to 3"),
    ("tensorflow", "num_classes: 3", "num_classes: 90", "warning class-count 2 set it to 3"),
    ("tensorflow", "label_map.pbtxt", "labelmap.pbtxt", "error path-wrong 6 correct it"),
    ("tensorflow", "val.record", "test.record", "warning path-doubtful 11 correct it"),
    ("tensorflow", "3 }", "3 head { predict_instance_masks: true } }", "error task 2 labels"),
    ("tensorflow", "  label", "  max_number_of_boxes: 1 label", "warning box-cap 6 set it to 3"),
    ("siamban", "  - PARK", "  - PARK\n  - ZOO", "error dataset-undefined 5 remove the name"),
    ("siamban", "  - PARK", "  - PARK\n  - VID", "error path-wrong 2 VID from DATASET.NAMES"),
    ("siamban", "crop511", "crop255", "error path-wrong 6 crop511?); correct it"),
    ("ultralytics", "val: images/val", "val: images/valid", "error path-wrong 3 correct it"),
    ("darknet", "filters=24", "filters=255", "error filters 4 24, which is 3 × (3 + 5)"),
    ("darknet", "classes=3", "classes=3\nmax=2", "warning box-cap 8 set it to 3"),
]


@pytest.mark.parametrize(("kind", "old", "new", "expected"), CASES)
def test_a_mismatch_names_the_line_and_the_value_to_set(make, kind, old, new, expected):
    dataset, config = write_config(make, kind, old, new)
    severity, cause, line, ending = expected.split(" ", 3)
    (finding,) = mismatches(config, dataset)
    assert (finding.severity, finding.cause) == (severity, f"config-{cause}")
    assert (finding.path, finding.line) == (config.as_posix(), int(line))
    assert finding.message.endswith(ending)


def test_filters_are_advised_for_the_right_number_of_classes(make):
    dataset, config = write_config(make, "darknet", "classes=3", "classes=2", "=24", "=21")
    classes, filters = sorted(mismatches(config, dataset), key=lambda finding: -finding.line)
    assert classes.message.endswith("set it to 3")
    assert "set it to 24" in filters.message


def test_tensorflow_needs_the_highest_id_and_not_the_number_of_classes(make):
    dataset, config = write_config(make, "tensorflow")
    with (dataset / "label_map.pbtxt").open("a") as file:
        file.write('item { id: 7 name: "sun" }\n')
    (finding,) = mismatches(config)
    assert finding.message.endswith("go up to 7; set it to 7")


def test_too_few_names_in_a_data_yaml_outside_the_dataset(make):
    _, config = write_config(make, "ultralytics", "ball, crate, kite", "ball")
    report = scan(None, trainer=config)
    assert not report.ok
    assert [(f.path, f.line) for f in report.errors if f.rule == "config-mismatch"] == [
        (config.as_posix(), 4)
    ]


def test_one_stray_class_id_is_a_fault_of_its_record(make):
    dataset, config = write_config(make, "ultralytics")
    replace_in(next(dataset.glob("labels/train/*.txt")), "0 0.", "17 0.")
    assert [rule for rule, _ in found(scan(None, trainer=config))] == ["label-unknown"]


@pytest.mark.parametrize("task", ["segment", "obb", "pose", "detect"])
def test_the_task_of_an_ultralytics_run(make, task):
    _, data = write_config(make, "ultralytics")
    save(run := data.parent / "args.yaml", f"task: {task}\ndata: park.yaml\nbatch: 0.7\n")
    expected = [] if task == "detect" else [("config-task", 1)]
    assert [(f.cause, f.line) for f in mismatches(run)] == expected


def test_masks_for_some_boxes_and_for_all(make):
    dataset, config = write_config(make, "mmdetection", "with_mask=False", "with_mask=True")
    path = dataset / "annotations/instances_train.json"
    for masked, expected in ((1, ["config-task-partly"]), (99, [])):
        document = json.loads(path.read_text())
        for annotation in document["annotations"][:masked]:
            x, y, width, height = annotation["bbox"]
            annotation["segmentation"] = [[x, y, x + width, y, x + width, y + height]]
        path.write_text(json.dumps(document))
        assert [finding.cause for finding in mismatches(config)] == expected


def test_paddle_stops_at_a_class_that_its_built_in_list_lacks(make):
    dataset = make("voc")
    save(dataset / "pairs.txt", "JPEGImages/0000.jpg Annotations/0000.xml\n")
    text = "TrainDataset: {name: VOCDataSet, dataset_dir: voc, anno_path: pairs.txt%s}\n"
    save(config := dataset.parent / "mine.yml", text % "")
    (finding,) = mismatches(config)
    assert "20 built-in classes, and stops at 3 boxes" in finding.message
    save(dataset / "label_list.txt", "ball\ncrate\nkite\n")
    save(config, text % ", label_list: label_list.txt")
    assert mismatches(config) == []


def test_a_config_for_another_format(make):
    _, config = write_config(make, "paddle")
    assert [finding.cause for finding in mismatches(config, make("voc"))] == ["config-format"]


def test_a_value_that_is_not_known_is_not_checked(make):
    changes = "num_classes=3", "num_classes=count()", "('ball', 'crate', 'kite')", "read_names()"
    report = scan(None, trainer=write_config(make, "mmdetection", *changes)[1])
    assert found(report) == []
    assert any("model.bbox_head.num_classes (mine.py:3) cannot" in s for s in report.skipped)


def test_the_filters_come_from_the_config(voc, make):
    _, config = write_config(make, "mmdetection-2")
    set_boxes(voc, 0, ("ball", 10, 10, 20, 20))
    assert "loader-filter" in dict(found(scan(voc, trainer="mmdetection")))
    assert "loader-filter" not in dict(found(scan(voc, trainer=config)))
    replace_in(config, "type='VOCDataset',", "type='VOCDataset', min_size=12,")
    assert "loader-filter" in dict(found(scan(voc, trainer=config)))


@pytest.mark.parametrize(
    ("old", "new", "is_found"),
    [
        ("640", "640", False),
        ("640", "6400", True),
        ("640}", "640, min_size: 0.8, das_anchor_scales: [1.6, 3.2]}", True),
        ("640}", "6400, sampling_prob: 1}", False),
        ("CropWithDataAchorSampling: {target_size: 640", "Resize: {target_size: 6400", False),
    ],
)
def test_the_crop_comes_from_the_samplers_numbers(make, old, new, is_found):
    report = scan(None, trainer=write_config(make, "blazeface", old, new)[1], host_memory="4G")
    assert ("crop-too-large" in dict(found(report))) is is_found
    assert any("4 loader workers" in notice for notice in report.notices) is is_found


@pytest.mark.parametrize(
    ("scale", "limit", "is_found"), [(400, -1, False), (40_000, -1, True), (40_000, 1, False)]
)
def test_the_match_comes_from_the_input_size_and_the_anchors(make, scale, limit, is_found):
    model = (
        "num_classes=3, anchor_generator=dict(type='AnchorGenerator', strides=[4], scales=[8], "
        "ratios=[1, 2])), train_cfg=dict(assigner=dict(type='MaxIoUAssigner', "
        f"gpu_assign_thr={limit})"
    )
    resize = f"[dict(type='Resize', scale=({scale}, {scale})), "
    _, config = write_config(
        make, "mmdetection", "num_classes=3", model, "[dict(", f"{resize}dict("
    )
    assert ("match-too-large" in dict(found(scan(None, trainer=config)))) is is_found
