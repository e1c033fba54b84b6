"""Under a trainer's config, each command reads what the trainer will read."""

import json
import shutil

import pytest
from generate.scenes import save
from support import clean, contents, found, replace_in, scan, set_boxes
from support.configs import CONFIGS, mismatches, write_config

import dsclean


def test_files_that_the_config_does_not_name_are_not_checked(make):
    dataset, config = write_config(make, "paddle")
    train = dataset / "annotations/instances_train.json"
    shutil.copy(train, dataset / "annotations/instances_test.json")
    save(dataset / "annotations/instances_val.json", "{ cut")
    assert not scan(dataset).ok
    report = scan(None, trainer=config)
    assert (found(report), report.records) == ([], 3)
    assert "Not checked: 3 records that the config does not name." in report.skipped


def test_the_config_says_what_a_file_is_for_and_where_its_images_are(make):
    changes = "instances_train", "test", "image_dir: train", "image_dir: a/b/c"
    dataset, config = write_config(make, "paddle", *changes, "boxes: 50", "boxes: 2")
    (dataset / "annotations/instances_train.json").rename(dataset / "annotations/test.json")
    (dataset / "a/b").mkdir(parents=True)
    (dataset / "train").rename(dataset / "a/b/c")
    report = scan(None, trainer=config)
    assert [finding.cause for finding in report.findings] == ["config-box-cap"]
    assert not any("will train on" in notice for notice in report.notices)


def test_only_the_records_of_the_named_list_are_checked(make):
    dataset, config = write_config(make, "mmdetection-2", "Main/train.txt", "Main/mine.txt")
    save(dataset / "ImageSets/Main/mine.txt", "0000\n0001\n")
    set_boxes(dataset, 2, ("ball", 90, 10, 10, 90))
    assert (found(report := scan(None, trainer=config)), report.records) == ([], 2)
    set_boxes(dataset, 1, ("ball", 90, 10, 10, 90))
    assert [rule for rule, _ in found(scan(None, trainer=config))] == ["box-inverted"]


def test_paths_of_another_machine_need_a_path_and_are_then_no_fault(make, cli):
    dataset, config = write_config(make, "mmdetection", "'coco/'", r"'D:\\work\\park\\'")
    code, _, error = cli("scan", "--trainer", config)
    assert code == 2 and "mine.py:9: train_dataloader.dataset.ann_file leads to D:/work" in error
    assert found(scan(dataset, trainer=config)) == []


def test_the_folder_name_decides_among_indexes_with_one_name(make):
    dataset, config = write_config(make, "siamban", "  - PARK", "  - VID\n  - DET")
    (finding,) = mismatches(config, dataset.rename(dataset.parent / "det"))
    assert finding.severity == "warning" and finding.message.startswith("DATASET.VID.ANNO")


def test_other_data_is_compared_whole(make):
    changes = "instances_train", "big", "num_classes: 3", "num_classes: 1"
    dataset, config = write_config(make, "paddle", *changes)
    report = scan(dataset, trainer=config)
    assert (report.records, [f.cause for f in report.findings]) == (4, ["config-too-few-classes"])
    assert any("do not lead into this dataset" in line for line in report.skipped)


@pytest.mark.parametrize("kind", sorted(CONFIGS.keys() - {"darknet"}))
def test_the_lines_that_clean_prints_lead_to_the_copy(make, kind, tmp_path):
    dataset, config = write_config(make, kind)
    if kind == "tensorflow":
        replace_in(config, "'tfrecord/' \"tr?in", '"tfrecord/train')
    before, out = contents(config.parent), tmp_path / "copy"
    notices = clean(None, out, trainer=config).notices
    assert contents(config.parent) == before
    lines = config.read_text().split("\n")
    changes = [notice for notice in notices if notice.startswith(f"  {config}:")]
    for change in changes:
        number = int(change.removeprefix(f"  {config}:").partition(":")[0])
        new = change.rpartition(" = ")[2].strip('"').replace(out.as_posix(), "")
        old = dataset.as_posix() if kind == "ultralytics" else dataset.name
        for quote in ("'", '"', ""):
            if (written := f"{quote}{old}{new}{quote}") in lines[number - 1]:
                replacement = f"{quote}{out.as_posix()}{new}{quote}"
                lines[number - 1] = lines[number - 1].replace(written, replacement)
                break
    config.write_text("\n".join(lines))
    shutil.rmtree(dataset)
    assert changes and mismatches(config) == []
    assert scan(None, trainer=config).root == str(out)


def test_a_data_yaml_in_the_dataset_is_copied_with_it(make, tmp_path):
    dataset = make("yolo")
    report = clean(None, tmp_path / "copy", trainer=dataset / "data.yaml")
    copied = tmp_path / "copy/data.yaml"
    assert f"To train on the copy, give the trainer {copied.as_posix()}." in report.notices
    assert scan(None, trainer=copied).ok


def test_clean_keeps_an_image_that_a_file_outside_the_config_needs(make, tmp_path):
    dataset, config = write_config(make, "paddle")
    train = dataset / "annotations/instances_train.json"
    shutil.copy(train, dataset / "annotations/instances_trainval.json")
    document = json.loads(train.read_text())
    for annotation in document["annotations"][:3]:
        annotation["bbox"] = [5, 5, 0, 0]
    train.write_text(json.dumps(document))
    assert clean(None, tmp_path / "copy", trainer=config).quarantined == ["0000.jpg"]
    assert (tmp_path / "copy/train/0000.jpg").exists()


def test_clean_waits_for_a_wrong_config_to_be_corrected(make, tmp_path, cli):
    _, config = write_config(make, "paddle", "num_classes: 3", "num_classes: 1")
    code, printed, _ = cli("scan", "--trainer", config, "--jobs", "0")
    assert code == 1 and "Next: correct the trainer's config" in printed
    with pytest.raises(dsclean.CleanRefusedError, match="num_classes is 1"):
        clean(None, tmp_path / "copy", trainer=config)


def test_darknets_two_files_lead_to_the_data(make):
    dataset, network = write_config(make, "darknet", "classes=3", "classes=2", "=24", "=21")
    (dataset / "data.yaml").unlink()
    images = sorted(dataset.glob("images/train/*"))
    save(dataset / "train.txt", "".join(f"{image}\n" for image in images))
    save(dataset / "obj.names", "ball\ncrate\nkite\n")
    data = network.with_suffix(".data")
    save(data, "classes = 3\ntrain = yolo/train.txt\nnames = yolo/obj.names\n")
    for config in (data, network):
        places = sorted((finding.path, finding.line) for finding in mismatches(config))
        assert places == [(network.as_posix(), 4), (network.as_posix(), 7)]


def test_class_ids_are_shifted_in_splits_that_the_config_does_not_name(make, tmp_path):
    dataset, config = write_config(make, "ultralytics", "val: images/val\n", "", "[", "[sun, ")
    clean(dataset, tmp_path / "copy", trainer=config, shift_class_ids=1)
    for path in (tmp_path / "copy").glob("labels/*/*.txt"):
        assert sorted(line[0] for line in path.read_text().splitlines()) == ["1", "2", "3"]


def test_tf_dataset_has_only_the_shards_of_the_config(make):
    pytest.importorskip("tensorflow")
    dataset, config = write_config(make, "tensorflow")
    shutil.copy(dataset / "train.record", dataset / "train_old.record")
    assert len(list(dsclean.tf_dataset(trainer=config, split="train", jobs=0))) == 3


def test_records_and_workers_take_a_config(make):
    _, config = write_config(make, "paddle", "boxes: 50", "boxes: 2")
    assert len(list(dsclean.records(trainer=config, jobs=0))) == 3
    assert [finding.cause for finding in mismatches(config, jobs=2)] == ["config-box-cap"]


def test_the_settings_file_can_name_the_config(make, monkeypatch):
    dataset, _ = write_config(make, "paddle")
    save(dataset.parent / "dsclean.toml", 'trainer = "configs/mine.yml"\n')
    monkeypatch.chdir(dataset.parent)
    assert scan(None).records == 3


def test_no_path_and_no_config(cli):
    for more in ([], ["--trainer", "mmdetection"]):
        code, _, error = cli("scan", *more)
        assert code == 2 and "give the dataset's PATH" in error


def test_the_hook_compares_the_changed_records(make, cli, monkeypatch):
    dataset, config = write_config(make, "mmdetection-2", "'ball'", "'Ball'")
    monkeypatch.chdir(dataset.parent)
    changed = set_boxes(dataset, 0, ("kite", 10, 10, 90, 90))
    assert cli("hook", changed, "--trainer", config)[0] == 0
    set_boxes(dataset, 0, ("ball", 10, 10, 90, 90))
    code, printed, _ = cli("hook", changed, "--trainer", config)
    assert code == 1 and "configs/mine.py:6: error config-mismatch" in printed
    other = shutil.copytree(dataset, dataset.parent / "other")
    assert cli("hook", other / "Annotations/0000.xml", "--trainer", config)[0] == 0


@pytest.mark.parametrize(
    ("message", "old", "new", "key"),
    [
        ("IndexError: Target 2 is out of bounds.", "classes=3", "classes=2", "num_classes is 2"),
        ("KeyError: 'gt_masks'", "mask=False", "mask=True", "with_mask asks for"),
        (
            "FileNotFoundError: [Errno 2] No such file or directory: 'coco/annotations/v.json'",
            "instances_val",
            "v",
            "ann_file leads to",
        ),
    ],
)
def test_why_answers_with_the_line_of_the_config(make, cli, tmp_path, message, old, new, key):
    _, config = write_config(make, "mmdetection", old, new)
    save(log := tmp_path / "train.log", message + "\n")
    printed = cli("why", log, "--trainer", config, "--jobs", "0", "--output-format", "json")[1]
    answer = json.loads(printed)
    assert answer["verdict"] == "environment" and answer["setup"]
    assert key in answer["explanation"] and "mine.py:" in answer["explanation"]
