"""The .mat files of WIDER FACE. SciPy reads them here in the way that the evaluation does."""

import sys

import pytest
from generate.scenes import save, scene
from scipy.io import loadmat, savemat
from support import clean, contents, json_lines, scan
from support.mat_files import write_mat

import dsclean

pytestmark = pytest.mark.everywhere

FACE, EMPTY, OTHER = [10, 10, 20, 20], [5, 5, 0, 1], [100, 100, 30, 30]
EVENTS = {
    "0--A": {"a": [FACE, EMPTY, OTHER], "lost": [FACE], "b": [[300, 10, 30, 20]]},
    "1--B": {"gone": [FACE]},
    "2--C": {"c": [FACE, OTHER]},
}
MAIN, HARD = "wider_face_split/wider_face_val.mat", "eval_tools/ground_truth/wider_hard_val.mat"


def read_mat(path):
    """Return each image's faces, their blur labels, and the faces that the evaluation counts."""
    mat, found = loadmat(path), {}
    for i, event in enumerate(mat["event_list"]):
        for j, name in enumerate(mat["file_list"][i][0]):
            boxes, blur, chosen = (
                mat[k][i][0][j][0] for k in ("face_bbx_list", "blur_label_list", "gt_list")
            )
            counted = boxes[chosen.ravel() - 1].tolist()
            found[f"{event[0][0]}/{name[0][0]}"] = boxes.tolist(), blur.ravel().tolist(), counted
    return found


@pytest.fixture
def root(tmp_path):
    root, text = tmp_path / "set", ""
    for event, images in EVENTS.items():
        for name, boxes in images.items():
            text += f"{event}/{name}.jpg\n{len(boxes)}\n"
            text += "".join(f"{x} {y} {w} {h} 0 0 0 0 0 0\n" for x, y, w, h in boxes)
            if name not in ("lost", "gone"):
                save(root / f"WIDER_val/images/{event}/{name}.jpg", scene(ord(name)).image)
    save(root / "wider_face_split/wider_face_val_bbx_gt.txt", text)
    save(root / "wider_face_split/wider_face_train_bbx_gt.txt", "t.jpg\n1\n9 9 20 20 0 0 0 0 0 0\n")
    save(root / "WIDER_train/images/t.jpg", scene(1).image)
    write_mat(root / MAIN, EVENTS)
    write_mat(root / HARD, EVENTS)
    return root


def test_every_mat_gets_the_changes_of_the_text(root, tmp_path):
    out = tmp_path / "out"
    assert clean(root, out).skipped == []
    expected = {
        "0--A/a": ([FACE, OTHER], [1, 3], [OTHER]),
        "0--A/b": ([[300, 10, 20, 20]], [1], []),
        "2--C/c": ([FACE, OTHER], [1, 2], [OTHER]),
    }
    assert read_mat(out / MAIN) == read_mat(out / HARD) == expected
    assert len(loadmat(out / MAIN)["event_list"]) == 2
    actions = [c["action"] for c in json_lines(out / "changes.jsonl") if c["path"] == HARD]
    assert actions == ["drop-box", "drop-image", "set-box", "drop-image"]
    again = clean(out, tmp_path / "again")
    assert (again.errors, again.skipped, contents(tmp_path / "again")) == ([], [], contents(out))


def test_a_file_with_only_a_gt_list_follows_the_main_file(root, tmp_path):
    easy = "wider_face_split/wider_easy_val.mat"
    savemat(root / easy, {"gt_list": loadmat(root / MAIN)["gt_list"]})
    clean(root, tmp_path / "out")
    chosen = loadmat(tmp_path / "out" / easy)["gt_list"]
    assert [[own.ravel().tolist() for (own,) in event] for (event,) in chosen] == [[[2], []], [[2]]]


@pytest.mark.parametrize("why", ["mat extra", "not a MATLAB file", "other faces", "other images"])
def test_ground_truth_that_cannot_be_rewritten_is_never_lost(root, tmp_path, monkeypatch, why):
    if why == "mat extra":
        monkeypatch.setitem(sys.modules, "scipy.io", None)
    elif why == "not a MATLAB file":
        save(root / MAIN, "text")
    else:
        write_mat(root / MAIN, {"0--A": {"a" if why == "other faces" else "z": [OTHER]}})
    (said,) = scan(root).skipped
    assert (why in said, MAIN in said, "--split train" in said) == (True, True, True)
    with pytest.raises(dsclean.DscleanError, match=why):
        clean(root, tmp_path / "out")
    clean(root, tmp_path / "out", split="train")
    assert contents(tmp_path / "out") == contents(root)


def test_scan_suggests_no_command_that_would_be_refused(root, cli):
    assert "dsclean clean" in cli("scan", root)[1].splitlines()[-1]
    save(root / MAIN, "text")
    last = cli("scan", root)[1].splitlines()[-1]
    assert ("dsclean clean" in last, "--split train" in last) == (False, True)
