"""What `fix` leaves in the dataset, and what it refuses."""

import glob
import json
import os
import shutil
import subprocess

import pytest
from generate.scenes import resaved, save, scene, truncated
from support import SAMPLES, clean, fix, json_lines, replace_in, scan, set_boxes, validate
from support.decisions import decide
from support.git import git
from support.in_place import applied_diff, data_of, state_of

import dsclean

pytestmark = pytest.mark.everywhere

XML = "Annotations/0001.xml"


def test_the_command_says_what_it_did_and_how_to_take_it_back(faulty, cli, monkeypatch):
    monkeypatch.chdir(faulty.parent)
    before = state_of(faulty)
    assert "dsclean fix does that in place" in cli("scan", "voc", "--jobs", 0)[1]
    code, out, _ = cli("fix", "voc", "--jobs", 0)
    assert (code, out.splitlines()[-1]) == (0, "To take this back: dsclean fix voc --undo")
    assert "11 records kept (1 repaired), 1 quarantined; 2 files edited, 2 moved" in out
    assert "Nothing to fix" in cli("fix", "voc", "--jobs", 0)[1]
    assert cli("fix", "voc", "--undo")[:2] == (
        0,
        "Took back the last fix of voc: 4 files restored.\n",
    )
    assert cli("fix", "voc", "--undo") == (2, "", "dsclean: voc has no fix to undo\n")
    assert state_of(faulty) == before
    code, out, _ = cli("fix", "voc", "--jobs", 0, "--output-format", "json")
    validate(json.loads(out), "report")


def test_decisions_are_followed_and_can_be_given_again(faulty):
    decisions = decide(faulty, {XML: "keep", "Annotations/0005.xml": "quarantine"})
    kept = (faulty / XML).read_bytes()
    assert sorted(fix(faulty, decisions=decisions).quarantined) == [
        f"Annotations/000{n}.xml" for n in (2, 5)
    ]
    once = state_of(faulty)
    fix(faulty, decisions=decisions)
    assert (state_of(faulty), (faulty / XML).read_bytes()) == (once, kept)


def test_a_good_set_gets_no_hidden_folder(voc):
    before = state_of(voc)
    assert (fix(voc).ok, state_of(voc)) == (True, before)


def test_the_guards_of_clean_hold(faulty):
    before = state_of(faulty)
    with pytest.raises(dsclean.CleanRefusedError, match="raise --max-quarantine"):
        fix(faulty, max_quarantine=0.01)
    assert state_of(faulty) == before


@pytest.mark.parametrize("option", [[], ["--diff"], ["--undo"]])
def test_a_url_is_refused(cli, option):
    code, out, err = cli("fix", "memory://voc", *option)
    assert (code, out, "only on this machine" in err) == (2, "", True)


def test_nothing_is_deleted_and_nothing_finds_what_is_kept(faulty):
    originals = {own for own in data_of(faulty).values() if own is not True}
    save(faulty / ".DS_Store", "stays")
    git("init", "-q", faulty)
    fix(faulty)
    files = [path for path in faulty.rglob("*") if path.is_file()]
    assert originals <= {path.read_bytes() for path in files}
    assert (faulty / ".DS_Store").exists()
    hidden = {path.name for path in faulty.rglob("*.*") if ".dsclean" in path.parent.parts}
    assert hidden == {".gitignore", "changes.jsonl", "quarantine.jsonl"}
    assert not [p for p in glob.glob(f"{faulty}/**/*", recursive=True) if ".dsclean" in p]
    status = subprocess.run(["git", "status", "--short"], cwd=faulty, capture_output=True)
    assert b"Annotations" in status.stdout and b"dsclean" not in status.stdout
    assert scan(faulty).findings == []


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_permissions_stay_and_a_private_file_stays_private(faulty):
    (faulty / XML).chmod(0o440)
    (faulty / "JPEGImages").chmod(0o700)
    written = (faulty / XML).stat().st_mtime_ns
    fix(faulty)
    assert (faulty / XML).stat().st_mode & 0o777 == 0o440
    assert (faulty / XML).stat().st_mtime_ns > written
    assert (faulty / ".dsclean/run-0001").stat().st_mode & 0o777 == 0o700


def test_a_read_only_folder_is_refused_before_any_change(faulty, monkeypatch):
    before, access = state_of(faulty), os.access
    # The tests may run as root, who can write anywhere.
    monkeypatch.setattr(os, "access", lambda p, m: not p.endswith("JPEGImages") and access(p, m))
    with pytest.raises(dsclean.CleanRefusedError, match="JPEGImages is read-only"):
        fix(faulty)
    assert state_of(faulty) == before


def test_paths_that_a_copy_would_rewrite_stay(make):
    yolo, voc, coco, wider, csv = map(make, ("yolo", "voc", "coco", "wider", "csv"))
    (table,) = csv.rglob("train*.csv")
    replace_in(table, "\n000", f"\n{csv.as_posix()}/images/train/000", -1)
    images = sorted((yolo / "images/train").iterdir())
    save(yolo / "train.txt", "".join(f"{os.path.relpath(i, yolo.parent)}\n" for i in images))
    save(yolo / "data.yaml", "path: ../yolo\ntrain: train.txt\nval: images/val\nnc: 3\n")
    pairs = (f"../voc/JPEGImages/000{n}.jpg ../voc/Annotations/000{n}.xml\n" for n in range(3))
    save(voc / "train.txt", "".join(pairs))
    index = coco / "annotations/instances_train.json"
    replace_in(index, '"file_name": "', f'"file_name": "{coco.as_posix()}/train/', -1)
    (index,) = wider.glob("wider_face_split/*train*.txt")
    replace_in(index, "0--", f"{wider.as_posix()}/WIDER_train/images/0--", -1)
    for folder in (yolo, voc, coco, wider, csv):
        before, out = state_of(folder), folder.with_suffix(".copy")
        clean(folder, out)
        assert data_of(out) != data_of(folder)
        fix(folder)
        assert state_of(folder) == before


def test_a_path_that_stops_the_trainer_is_repaired(make):
    yolo = make("yolo")
    save(yolo / "data.yaml", "path: /gone\ntrain: images/train\nval: images/val\nnc: 3\n")
    assert [f.cause for f in fix(yolo, trainer="ultralytics").errors] == ["config-path"]
    assert f"path: {yolo.as_posix()}" in (yolo / "data.yaml").read_text()
    assert scan(yolo, trainer="ultralytics").ok


def test_several_datasets_are_one_run(tmp_path):
    for name in ("voc", "coco", "tfrecord"):
        shutil.copytree(SAMPLES / name, tmp_path / "all" / name)
    folder, before = tmp_path / "all", state_of(tmp_path / "all")
    clean(folder, tmp_path / "out")
    assert [bool(own.errors) for own in fix(folder).datasets] == [True] * 3
    assert data_of(folder) == data_of(tmp_path / "out")
    dsclean.undo_fix(folder)
    assert state_of(folder) == before


def test_a_quarantined_sequence_takes_its_folder_along(make, tmp_path):
    mot = make("mot")
    (sequence,) = mot.glob("*/val-01")
    save(sequence / "img1/.DS_Store", "litter")
    save(sequence / ".ipynb_checkpoints/seqinfo-checkpoint.ini", "litter")
    (sequence / "det").mkdir(0o750)
    (frame,) = sequence.glob("img1/*.jpg")
    frame.write_bytes(truncated(frame.read_bytes()))
    before = state_of(mot)
    clean(mot, tmp_path / "out")
    fix(mot)
    assert (sequence.exists(), data_of(mot)) == (False, data_of(tmp_path / "out"))
    dsclean.undo_fix(mot)
    assert state_of(mot) == before


@pytest.mark.parametrize("name", ["0003.JPG", "0003.png"])
def test_a_renamed_image(voc, tmp_path, name):
    image = voc / "JPEGImages/0003.jpg"
    content = image.read_bytes()
    image.unlink()  # Wine ignores a rename that changes only the case
    image.with_name(name).write_bytes(resaved(content, "PNG") if "png" in name else content)
    options, before = {"trainer": "torchvision", "convert_images": True}, state_of(voc)
    clean(voc, tmp_path / "out", **options)
    fix(voc, **options)
    assert (image.exists(), data_of(voc)) == (True, data_of(tmp_path / "out"))
    dsclean.undo_fix(voc)
    assert state_of(voc) == before
    assert b"rename to JPEGImages/0003.jpg" in applied_diff(voc, **options)
    assert data_of(voc) == data_of(tmp_path / "out")


def test_a_stale_cache_is_moved_and_a_side_file_is_named(faulty):
    save(faulty / "train.cache", "old")
    save(faulty / "hard.csv", "JPEGImages/0002.jpg,1\n")
    notices = " ".join(fix(faulty).notices)
    assert not (faulty / "train.cache").exists()
    assert ("train.cache" in notices, "hard.csv" in notices, "copy" in notices) == (
        True,
        True,
        False,
    )


def test_a_shard_that_lost_every_record_is_not_reported_again(make):
    from generate import tfrecord

    folder = make("tfrecord")
    bad = scene(9)
    bad.image = truncated(bad.image)
    tfrecord.write(folder / "more", [bad])
    shutil.move(folder / "more/train.record", folder / "train-2.record")
    shutil.rmtree(folder / "more")
    assert fix(folder).quarantined == ["train-2.record#0"]
    assert scan(folder).warnings == []


def test_one_annotation_file_is_changed_alone(faulty):
    set_boxes(faulty, 3, ("ball", 90, 10, 20, 50))
    before = data_of(faulty)
    fix(faulty / XML)
    assert [path for path in before if data_of(faulty)[path] != before[path]] == [XML]
    assert dsclean.undo_fix(faulty / XML) == [XML]


def test_the_logs_grow_with_each_run(faulty):
    fix(faulty)
    (faulty / "JPEGImages/0004.jpg").unlink()
    fix(faulty)
    log = faulty / ".dsclean/quarantine.jsonl"
    assert [line["record"][-8:] for line in json_lines(log)] == ["0002.xml", "0004.xml"]
    dsclean.undo_fix(faulty)
    assert [line["record"][-8:] for line in json_lines(log)] == ["0002.xml"]
