"""data.yaml, obj.data and lists: reading them, and making the copy's point at the copy."""

import pytest
import yaml
from generate import yolo
from generate.scenes import save, scene
from support import POINTER, clean, contents, found, json_lines, rules_of, scan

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
        (f"path: C:\\me\\park\\\r\n{SPLITS}", f"path: OUT\r\n{SPLITS}"),
        (f"path: ../datasets/park  # root\n{SPLITS}", f"path: OUT  # root\n{SPLITS}"),
        (f"\ufeff# é\npath: .\n{SPLITS}", f"\ufeff# é\npath: OUT\n{SPLITS}"),
        (f"# é😀\r\n\x01path: .\t# a\n{SPLITS}", f"# é😀\r\n\x01path: OUT\t# a\n{SPLITS}"),
        (f"path: &root /x\nhome: *root\n{SPLITS}", f"path: &root OUT\nhome: *root\n{SPLITS}"),
        (f"home: &root /x\npath: *root\n{SPLITS}", f"home: &root OUT\npath: *root\n{SPLITS}"),
        (f"path: >\n  /x\n{SPLITS}", f"path: OUT\n{SPLITS}"),
        (
            "path: 'HERE/images'\ntrain: train\nval: val\n",
            "path: 'OUT/images'\ntrain: train\nval: val\n",
        ),
        (
            "train: HERE/images/train\nval: D:\\park\\images\\val\n",
            "train: OUT/images/train\nval: OUT/images/val\n",
        ),
        (
            "train: [../park/images/train]\nval: images/val\n",
            "train: [OUT/images/train]\nval: images/val\n",
        ),
        ("train: ../images/train\nval: ../images/val\ntest: ../images/test\n",) * 2,
    ],
)
def test_the_copy_points_at_itself(source, tmp_path, before, after):
    save(source / "data.yaml", before.replace("HERE", source.as_posix()) + NAMES)
    report = clean(source, tmp_path / "out")
    assert (found(report), report.records) == ([], 5)
    written = after.replace("OUT", (tmp_path / "out").as_posix()) + NAMES
    assert contents(tmp_path / "out") == {**contents(source), "data.yaml": written.encode()}
    rules = {change["rule"] for change in json_lines(tmp_path / "out" / "changes.jsonl")}
    assert rules == ({"path-absolute"} if before != after else set())
    assert scan(tmp_path / "out", split="val").records == 2


def test_a_config_in_another_folder_stands_for_the_whole_set(source, tmp_path):
    (source / "data.yaml").unlink()
    save(source / "cfg" / "park.yml", f"path: /content/park\n{SPLITS}{NAMES}")
    assert clean(source / "cfg" / "park.yml", tmp_path / "out").records == 5
    assert (tmp_path / "out" / "cfg" / "park.yml").read_text() == (
        f"path: {(tmp_path / 'out').as_posix()}\n{SPLITS}{NAMES}"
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


def test_darknet_paths_that_name_the_source_lead_to_the_copy(source, tmp_path):
    (source / "data.yaml").unlink()
    save(source / "obj.data", f"classes= 3\ntrain  = {source}/train.txt\nnames = park/obj.names\n")
    save(source / "obj.names", "ball\ncrate\nkite\n")
    save(source / "train.txt", listing("park/images/train/", range(3)))
    assert found(clean(source / "obj.data", tmp_path / "out")) == []
    copy = contents(tmp_path / "out")
    out = (tmp_path / "out").as_posix()
    assert copy["obj.data"].decode() == (
        f"classes= 3\ntrain  = {out}/train.txt\nnames = {out}/obj.names\n"
    )
    assert copy["train.txt"].decode() == listing(f"{out}/images/train/", range(3))
    clean(source, tmp_path / "my copy")  # darknet cannot read a space in obj.data
    assert (tmp_path / "my copy/obj.data").read_text() == (
        "classes= 3\ntrain  = train.txt\nnames = obj.names\n"
    )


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
        ("names:\n\t0: a\n", "annotation-unreadable", 4, "line 4, column 1"),
        (f"{NAMES}test: [[images/val]]\n", "annotation-unreadable", 4, "a flat list"),
        (f"{NAMES}test: {{a: images/val}}\n", "annotation-unreadable", 4, "a flat list"),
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
    save(source / "data.yaml", f"{SPLITS}{NAMES}a0: &a0 [x]\n{levels}<<: *a40\n{download}")
    assert (found(scan(source)), marker.exists()) == ([], False)


@pytest.mark.parametrize("keys", ["nc: 2\n", "names: [no, off]\n", "names: {'0': a, '1': b}\n"])
def test_every_way_to_give_two_classes(source, keys):
    save(source / "data.yaml", SPLITS + keys)
    assert rules_of(scan(source, ignore="label-list-stale")) == ["label-unknown"] * 5


@pytest.mark.parametrize("name", ["out", "my: copy #2", "副本"])
def test_the_copy_loads_from_any_working_directory(source, tmp_path, name):
    save(source / "data.yaml", f"path: {source}\n{SPLITS}{NAMES}")
    clean(source, tmp_path / name)
    data = yaml.safe_load((tmp_path / name / "data.yaml").read_bytes())
    assert tmp_path / "yolov5" / data["path"] / data["train"] == tmp_path / name / "images/train"


def test_a_copy_that_the_config_cannot_name_is_refused(source, tmp_path):
    save(source / "data.yaml", f"# café\npath: .\n{SPLITS}{NAMES}".encode("latin-1"))
    with pytest.raises(dsclean.CleanRefusedError, match="another --out"):
        clean(source, tmp_path / "副本")


def test_darknet_saves_its_weights_in_the_copy(source, tmp_path):
    (source / "backup").mkdir()
    save(source / "obj.data", f"classes = 3\ntrain = train.txt\nbackup = {source}/backup/\n")
    save(source / "train.txt", listing("./images/train/", range(3)))
    clean(source, tmp_path / "out")
    assert f"{tmp_path.as_posix()}/out/backup" in (tmp_path / "out/obj.data").read_text()


@pytest.mark.parametrize(
    "content",
    [
        f"{SPLITS}nc:\t3\t# tabs\n{NAMES}".encode(),
        f"{SPLITS}{NAMES}\x1a\0\0".encode(),
        f"{SPLITS}{NAMES}test: None\n".encode(),
        f"base: &base\n  {NAMES}<<: *base\n{SPLITS}".encode(),
        f"# 训练数据\n{SPLITS}{NAMES}".encode("gbk"),
    ],
)
def test_yaml_that_a_trainer_reads_is_quiet(source, content):
    save(source / "data.yaml", content)
    report = scan(source)
    assert (report.findings, report.skipped) == ([], [])


@pytest.mark.parametrize("subset", ["Train", "default"])
def test_cvat_names_its_splits_after_its_subsets(source, subset):
    save(source / "data.yaml", f"{subset}: {subset}.txt\n{NAMES}path: .\n")
    save(source / f"{subset}.txt", listing("data/images/train/", range(3)))
    report = scan(source, split=subset)
    assert (found(report), report.records, len(report.skipped)) == ([], 3, 1)


@pytest.mark.parametrize(
    ("splits", "expected"),
    [
        ("train: gone\nval: images/val\n", ["training-split-absent"]),
        ("train: [images/train, gone]\nval: images/val\n", ["training-split-absent"]),
        ("train: ../a/gone\nval: ../b/gone\ntest: gone\n", ["training-split-absent"]),
        ("val: gone\n", ["training-split-absent"]),
        ("train: gone\nval: images/val\ndownload: x\n", []),
        ("train: images/train\nval: ../valid/gone\n", []),
    ],
)
def test_a_config_that_cannot_start_training_is_one_error(source, splits, expected):
    save(source / "data.yaml", splits + NAMES)
    assert [finding.cause for finding in scan(source).errors] == expected


def test_an_old_config_beside_a_good_one_is_a_warning(source):
    save(source / "old.yaml", f"train: gone\nval: images/val\n{NAMES}")
    assert [(f.cause, f.severity) for f in scan(source).findings] == [("split-absent", "warning")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "file-empty"), (bytes(90), "file-binary"), (POINTER, "lfs-pointer")],
)
def test_a_config_with_no_content_is_named(source, content, cause):
    save(source / "data.yaml", content)
    for path in (source, source / "data.yaml"):
        assert [(f.cause, f.path) for f in scan(path).errors] == [(cause, "data.yaml")]


def test_darknet_lists_that_a_script_writes_later_do_not_block(source):
    (source / "data.yaml").unlink()
    save(source / "obj.data", "classes = 3\ntrain = data/train.txt\n")
    assert [(f.severity, f.cause) for f in scan(source).findings] == [("warning", "split-absent")]
