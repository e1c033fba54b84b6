"""`hook --fix`."""

import json
from importlib import import_module

import pytest
from generate.scenes import save, scene, truncated
from support import replace_in, scan, set_boxes
from support.git import commit, git, install_hook
from support.in_place import data_of

import dsclean
from dsclean.formats.registry import FORMATS

INVERTED = ("ball", 90, 10, 20, 50)


def changed(before, folder):
    after = data_of(folder)
    return sorted(path for path in before.keys() | after if before.get(path) != after.get(path))


def test_with_real_pre_commit_the_second_commit_passes(repository, voc, monkeypatch):
    commit()
    install_hook(monkeypatch, hook="dsclean-fix")
    xml = set_boxes(voc, 1, INVERTED)
    first = commit(check=False)
    assert first.returncode == 1
    assert "Repaired 1 file: voc/Annotations/0001.xml" in first.stderr
    assert git("status", "--short", "voc").stdout == "MM voc/Annotations/0001.xml\n"
    assert commit().returncode == 0
    assert git("show", "HEAD:voc/Annotations/0001.xml").stdout == xml.read_text()
    assert (scan(voc).ok, git("status", "--short").stdout) == (True, "")


def test_it_never_quarantines_and_leaves_other_records(repository, voc, cli):
    set_boxes(voc, 5, INVERTED)
    commit()
    files = [set_boxes(voc, 1, INVERTED), set_boxes(voc, 2, INVERTED), voc / "JPEGImages/0002.jpg"]
    save(files[2], truncated(files[2].read_bytes()))
    before = data_of(voc)
    code, out, _ = cli("hook", "--fix", *files)
    assert (code, changed(before, voc)) == (1, ["Annotations/0001.xml"])
    assert "Not repaired: 2 errors" in out and "dsclean fix voc --undo" in out
    assert (voc / ".dsclean/quarantine.jsonl").read_text() == ""
    assert cli("hook", "--fix", files[0])[0] == 0
    dsclean.undo_fix(voc)
    assert (cli("hook", "--fix", files[2])[0], data_of(voc)) == (1, before)
    assert not (voc / ".dsclean").exists()


@pytest.mark.parametrize(
    "name", [name for name in FORMATS if name not in ("siamban", "mot", "sot")]
)
def test_a_box_over_the_edge_gets_the_repair_of_fix(repository, name, cli):
    generator, folder = import_module(f"generate.{name}"), repository / "data"
    scenes = [scene(n, "train" if n < 6 else "val") for n in range(8)]
    generator.write(folder, scenes)
    commit()
    scenes[1].boxes[0] = (scenes[1].boxes[0][0], 250, 10, 340, 50)
    generator.write(folder, scenes)
    git("add", "-A")
    files = git("diff", "--cached", "--name-only").stdout.split()
    before, options = data_of(folder), ["--jobs", 0]
    assert cli("fix", folder, *options)[0] == 0
    fixed = data_of(folder)
    dsclean.undo_fix(folder)
    assert (cli("hook", "--fix", *options, *files)[0], data_of(folder)) == (1, fixed)
    git("add", "-A")
    assert (cli("hook", "--fix", *options, *files)[0], fixed != before) == (0, True)


def test_a_sequence_is_repaired_but_no_frame_is_masked(repository, make, cli):
    mot, sot = make("mot"), make("sot")
    info, boxes = mot / "train/train-01/seqinfo.ini", sot / "train/train-01/groundtruth.txt"
    before = info.read_bytes()
    replace_in(info, "imWidth=320", "imWidth=0")
    replace_in(boxes, ",63,63", ",-63,63")
    assert cli("hook", "--fix", info, boxes)[0] == 1
    assert (info.read_bytes(), ",-63,63" in boxes.read_text()) == (before, True)
    assert list(sot.rglob(".dsclean")) == []
    assert dsclean.undo_fix(mot) == ["seqinfo.ini"]


def test_an_old_fault_in_a_changed_index_stays(repository, make, cli):
    index = make("coco") / "annotations/instances_train.json"
    replace_in(index, '"0000.jpg", "width": 320', '"0000.jpg", "width": 0')
    commit()
    replace_in(index, '"0001.jpg", "width": 320', '"0001.jpg", "width": 0')
    git("add", "-A")
    assert cli("hook", "--fix", index)[0] == 1
    assert [image["width"] for image in json.loads(index.read_text())["images"]] == [0, 320, 320]


def test_many_records_that_fail_alike_are_not_repaired(repository, voc, cli):
    files = [set_boxes(voc, n, ("ball", 200, 100, 400, 230)) for n in range(12)]
    before = data_of(voc)
    code, out, _ = cli("hook", "--fix", *files)
    assert (code, data_of(voc), "no safe remedy" in out) == (1, before, True)


def test_class_ids_are_never_shifted_by_the_hook(repository, make, cli):
    code, _, err = cli(
        "hook", "--fix", "--shift-class-ids", 1, make("yolo") / "labels/val/0003.txt"
    )
    assert (code, "on every commit" in err) == (2, True)
