"""pysot's test JSON, which repeats the sequences beside it."""

import json

import pytest
from generate.scenes import save, scene
from support import clean, contents, json_lines, scan

BOX = [5, 5, 20, 20]
NAME = "VOT2019.json"


def video(root, name, boxes=(BOX,) * 3, folder="color", file="groundtruth.txt"):
    save(root / name / file, "".join(",".join(map(str, box)) + "\n" for box in boxes))
    for frame in (1, 2, 3):
        save(root / name / f"color/{frame:04}.jpg", scene(frame).image)
    images = [f"{name}/{folder}/{frame:04}.jpg" for frame in (1, 2, 3)]
    return {"video_dir": name, "init_rect": boxes[0], "img_names": images, "gt_rect": list(boxes)}


def cleaned(root, videos, **options):
    """Return the copy's JSON, and the actions that the log gives for it."""
    save(root / NAME, json.dumps(videos))
    clean(root, out := root.parent / "out", **options)
    assert scan(out, **options).findings == []
    actions = [c["action"] for c in json_lines(out / "changes.jsonl") if c["path"] == NAME]
    return json.loads((out / NAME).read_text()), actions


@pytest.fixture
def root(tmp_path):
    return tmp_path / "set"


def test_a_quarantined_sequence_leaves_the_json(root):
    videos = {name: video(root, name) for name in "abc"}
    (root / "b/color/0002.jpg").unlink()
    save(root / NAME, json.dumps(videos))
    assert [f.rule for f in scan(root).findings] == ["image-missing"]
    assert cleaned(root, videos) == ({name: videos[name] for name in "ac"}, ["drop-sequence"])


def test_of_two_targets_in_one_video_only_the_bad_one_leaves(root):
    good = video(root, "run", file="groundtruth_rect.1.txt")
    bad = video(root, "run", [BOX, [5, 5, -9, 9], BOX], file="groundtruth_rect.2.txt")
    assert cleaned(root, {"run-1": good, "run-2": bad})[0] == {"run-1": good}


def test_a_repaired_box_is_repaired_in_the_json(root):
    good = video(root, "a")
    bad = video(root, "a", [[25, 5, -20, 20], BOX, BOX])
    rules = {"box-inverted": {"swap-negative": True}}
    assert cleaned(root, {"a": bad}, rules=rules) == ({"a": good}, ["set-box", "set-box"])


def test_a_masked_frame_is_not_evaluated(root):
    entry = video(root, "a", [BOX, [5, 5, -9, 9], BOX]) | {"absent": [1, 1, 1]}
    save(root / "a/out_of_view.txt", "0,0,0")
    assert cleaned(root, {"a": entry}) == ({"a": entry | {"absent": [1, 0, 1]}}, ["mask"])


def test_paths_that_lead_nowhere_are_one_warning_and_can_be_repaired(root):
    videos = {name: video(root, name, folder="img") for name in "ab"}
    save(root / NAME, json.dumps(videos))
    assert [(f.severity, f.path) for f in scan(root).findings] == [("warning", NAME)]
    assert scan(root / NAME).findings == scan(root).findings
    good = {name: video(root, name) for name in "ab"}
    assert cleaned(root, videos, error=["foreign-path"]) == (good, ["set-paths"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "list-unusable"),
        (lambda text: text[:90], "list-unusable"),
        (lambda text: f"<<<<<<< a\n{text}\n=======\n{text}\n>>>>>>> b\n", "merge-conflict"),
        (lambda text: "\ufeff" + text, "json-byte-order-mark"),
    ],
)
def test_a_json_that_pysot_cannot_load_is_named(root, damage, cause):
    save(root / NAME, damage(json.dumps({"a": video(root, "a")})))
    assert [(f.cause, f.path) for f in scan(root).findings] == [(cause, NAME)]


def test_a_siamban_index_is_not_taken_for_one(root, tmp_path):
    video(root, "a"), video(root, "b", [BOX, BOX])
    save(root / "train.json", json.dumps({"b": {"00": {"000000": BOX}}}))
    report = clean(root, tmp_path / "out", format="sot")
    assert [f.rule for f in report.findings] == ["count-mismatch"]
    assert contents(tmp_path / "out")["train.json"] == contents(root)["train.json"]
