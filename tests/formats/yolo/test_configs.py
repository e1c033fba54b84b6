"""data.yaml, obj.data and lists: reading them, and making the copy's point at the copy."""

import pytest
from generate import yolo
from generate.scenes import save, scene
from support import clean, contents, found, json_lines, rules_of, scan

import dsclean

NAMES = "names: [ball, crate, kite]\n"
SPLITS = "train: images/train\nval: images/val\n"


@pytest.fixture
def source(tmp_path):
    yolo.write(tmp_path / "park", [scene(n, "train" if n < 3 else "val") for n in range(5)])
    return tmp_path / "park"


def listing(prefix, numbers, end="\n"):
    return "".join(f"{prefix}{number:04d}.jpg{end}" for number in numbers)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"path: C:\\me\\park\\\r\n{SPLITS}", SPLITS),
        (f"path: ../datasets/park  # root\n{SPLITS}", f"# root\n{SPLITS}"),
        (f"\ufeff# é\npath: .\n{SPLITS}", f"\ufeff# é\n{SPLITS}"),
        (f"path: &root /x\nhome: *root\n{SPLITS}", f'path: &root ""\nhome: *root\n{SPLITS}'),
        (f"home: &root /x\npath: *root\n{SPLITS}", f'home: &root /x\npath: ""\n{SPLITS}'),
        (f"path: >\n  /x\n{SPLITS}", SPLITS),
        (
            "path: HERE/images\ntrain: train\nval: 'val' # v\n",
            "train: images/train\nval: 'images/val' # v\n",
        ),
        ("train: HERE/images/train\nval: D:\\park\\images\\val\n", SPLITS),
        ("train: ../park/images/train\nval: images/val\n", SPLITS),
        ("train: [../images/train]\nval: images/val\n", "train: [images/train]\nval: images/val\n"),
        ("train: ../images/train\nval: ../images/val\ntest: ../images/test\n",) * 2,
    ],
)
def test_the_copy_points_at_itself(source, tmp_path, before, after):
    save(source / "data.yaml", before.replace("HERE", source.as_posix()) + NAMES)
    report = clean(source, tmp_path / "out")
    assert (found(report), report.records) == ([], 5)
    assert contents(tmp_path / "out") == {**contents(source), "data.yaml": (after + NAMES).encode()}
    rules = {change["rule"] for change in json_lines(tmp_path / "out" / "changes.jsonl")}
    assert rules == ({"path-absolute"} if before != after else set())
    assert scan(tmp_path / "out", split="val").records == 2


def test_a_config_in_another_folder_stands_for_the_whole_set(source, tmp_path):
    (source / "data.yaml").unlink()
    save(source / "cfg" / "park.yml", f"path: /content/park\n{SPLITS}{NAMES}")
    assert clean(source / "cfg" / "park.yml", tmp_path / "out").records == 5
    assert (tmp_path / "out" / "cfg" / "park.yml").read_text() == (
        f"train: ../images/train\nval: ../images/val\n{NAMES}"
    )


def test_lists_lose_quarantined_lines_and_absolute_paths(source, tmp_path):
    save(source / "data.yaml", f"train: train.txt\nval: [val.txt]\n{NAMES}")
    save(source / "train.txt", listing(f"{source}/images/train/", [0, 1, 2, 9], "\r\n"))
    save(source / "val.txt", listing("E:\\x\\images\\val\\", [3]) + "\n./images/val/0004.jpg")
    save(source / "labels" / "train.cache", b"old")
    (source / "images/train/0001.jpg").unlink()
    assert found(clean(source, tmp_path / "out")) == [
        ("annotation-missing", "images/train/0009.jpg"),
        ("image-missing", "images/train/0001.jpg"),
    ]
    copy = contents(tmp_path / "out")
    assert copy["train.txt"].decode() == listing("./images/train/", [0, 2], "\r\n")
    assert copy["val.txt"] == b"./images/val/0003.jpg\n\n./images/val/0004.jpg"
    assert contents(source).keys() - copy.keys() == {"labels/train.cache", "labels/train/0001.txt"}


def test_darknet_paths_that_name_the_source_are_made_relative(source, tmp_path):
    (source / "data.yaml").unlink()
    save(source / "obj.data", f"classes= 3\ntrain  = {source}/train.txt\nnames = park/obj.names\n")
    save(source / "obj.names", "ball\ncrate\nkite\n")
    save(source / "train.txt", listing("park/images/train/", range(3)))
    assert found(clean(source / "obj.data", tmp_path / "out")) == []
    copy = contents(tmp_path / "out")
    assert copy["obj.data"] == b"classes= 3\ntrain  = train.txt\nnames = obj.names\n"
    assert copy["train.txt"].decode() == listing("./images/train/", range(3))


def test_a_line_that_leads_outside_is_dropped_and_not_read(source, tmp_path):
    save(tmp_path / "private.jpg", scene(9).image)
    save(source / "data.yaml", f"train: train.txt\n{NAMES}")
    save(source / "train.txt", listing("./images/train/", range(3)) + "../private.jpg\n")
    assert found(clean(source, tmp_path / "out")) == [("path-outside", "../private.jpg")]
    assert found(scan(tmp_path / "out")) == []


def test_a_record_in_both_lists_loses_its_training_line(source, tmp_path):
    save(source / "data.yaml", f"train: train.txt\nval: val.txt\n{NAMES}")
    save(source / "train.txt", listing("./images/train/", range(3)))
    save(source / "val.txt", listing("./images/train/", [2]) + listing("./images/val/", [3]))
    clean(source, tmp_path / "out", error=["split-leak"])
    changed = {"train.txt": listing("./images/train/", range(2)).encode()}
    assert contents(tmp_path / "out") == contents(source) | changed


def test_a_record_cannot_leave_a_training_folder(source, tmp_path):
    save(source / "data.yaml", f"train: images\nval: images/val\n{NAMES}")
    with pytest.raises(dsclean.CleanRefusedError, match="a folder of its own"):
        clean(source, tmp_path / "out", error=["split-leak"])


def test_folds_do_not_leak_into_each_other(source):
    save(source / "other.yaml", f"train: images/val\nval: images/train\n{NAMES}")
    assert found(scan(source)) == []


def test_configs_of_other_datasets_are_left_alone(source, tmp_path):
    stock = "path: ../datasets/big\ntrain: images/train\nval: v.txt\nnames: [a]\ndownload: x\n"
    save(source / "big.yaml", stock)
    save(source / "cfg" / "far.yaml", "path: /far\ntrain: t\nval: v\nnames: [a]\n")
    assert found(clean(source, tmp_path / "out")) == []
    assert contents(tmp_path / "out") == contents(source)


@pytest.mark.parametrize(
    ("keys", "rule", "line", "words"),
    [
        ("names: [a, b\nnc: 2\n", "annotation-unreadable", 4, "line 4, column 3"),
        (f'{NAMES}path: "C:\\Users"\n', "annotation-unreadable", 4, "single quotes"),
        (f"{NAMES}x: \x01\n", "annotation-unreadable", 4, "line 4, column 4"),
        (f"{NAMES}x: !!python/name:len ''\n", "annotation-unreadable", 4, "refuse the tag"),
        (f"nc:\xa03\n{NAMES}", "annotation-unreadable", 4, "line 3 has a non-breaking space"),
        ("names: " + "[" * 5000, "limit-exceeded", 3, "64 levels"),
        (f"nc: 2\n{NAMES}", "label-map-invalid", 3, "nc is 2, but names has 3 classes"),
        ("nc: 999999999\n", "label-map-invalid", 3, "whole number"),
        ("names:\n  1: a\n  2: b\n", "label-map-invalid", 4, "0 has no name"),
        ("names:\n  0: a\n  0: b\n", "label-map-invalid", 5, "id 0 is given to"),
        ("names:\n  0:a\n  1:b\n", "label-map-invalid", 4, "must be a list"),
        (f"{NAMES}val: images/gone\n", "dataset-layout", 4, "not in the dataset"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_config_is_one_finding(source, keys, rule, line, words):
    save(source / "data.yaml", SPLITS + keys)
    (finding,) = scan(source / "data.yaml").findings
    assert (finding.rule, finding.path, finding.line) == (rule, "data.yaml", line)
    assert words in finding.message


def test_aliases_are_not_expanded_and_download_is_not_run(source, tmp_path):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40))
    marker = tmp_path / "ran"
    download = f"download: |\n  open({str(marker)!r}, 'w')\n"
    save(source / "data.yaml", f"{SPLITS}{NAMES}a0: &a0 [x]\n{levels}test: *a40\n{download}")
    assert (found(scan(source)), marker.exists()) == ([], False)


@pytest.mark.parametrize("keys", ["nc: 2\n", "names: [no, no]\n", "names: {'0': a, '1': b}\n"])
def test_every_way_to_give_two_classes(source, keys):
    save(source / "data.yaml", SPLITS + keys)
    assert rules_of(scan(source)) == ["label-unknown"] * 5
