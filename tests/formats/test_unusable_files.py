"""Merge markers, broken files of another split, and lists of sequences, in several formats."""

import json

import pytest
from generate import coco, mot, siamban, sot, wider
from generate.scenes import save, scene
from support import clean, contents, json_lines, scan

import dsclean

SCENES = [scene(n, "train" if n < 4 else "val", objects=1) for n in range(8)]
FILES = [
    (coco, "*val*.json"),
    (siamban, "val.json"),
    (wider, "*val_bbx_gt.txt"),
    (mot, "val/*/gt/gt.txt"),
    (mot, "val/*/seqinfo.ini"),
    (sot, "val/*/groundtruth.txt"),
    (sot, "val/*/absence.label"),
    (sot, "val/list.txt"),
]


def conflict(text, whole):
    lines = text.splitlines(keepends=True)
    start, side, end = ([], lines, []) if whole else (lines[:1], lines[1:2], lines[2:])
    side = "".join(side).rstrip("\n") + "\n"
    start = "".join(line.rstrip("\n") + "\n" for line in start)
    return f"{start}<<<<<<< HEAD\n{side}=======\n{side}>>>>>>> topic/boxes\n{''.join(end)}"


def file_in(folder, module, pattern):
    module.write(folder, SCENES)
    (file,) = folder.rglob(pattern)
    return file


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(("module", "pattern"), FILES)
def test_merge_markers_are_one_error_and_clean_refuses(
    tmp_path, cli, monkeypatch, module, pattern, whole
):
    file = file_in(root := tmp_path / "set", module, pattern)
    save(file, conflict(file.read_text(), whole))
    path = file.relative_to(root).as_posix()
    found = [
        (f.cause, f.path, f.line, f.remedy) for f in scan(root).findings if f.severity != "note"
    ]
    assert found == [("merge-conflict", path, 1 if whole else 2, None)]
    with pytest.raises(dsclean.DscleanError, match="git merge"):
        clean(root, tmp_path / "out")
    monkeypatch.chdir(root)
    code, out, _ = cli("hook", path, "--output-format", "json")
    assert (code, [f["cause"] for f in json.loads(out)["findings"]]) == (1, ["merge-conflict"])


@pytest.mark.parametrize(
    "damage",
    [lambda t: "", lambda t: "{}", lambda t: t[: len(t) // 2], lambda t: conflict(t, False)],
)
@pytest.mark.parametrize(("module", "pattern"), FILES)
def test_a_broken_file_of_another_split_is_copied_as_it_is(tmp_path, module, pattern, damage):
    file = file_in(root := tmp_path / "set", module, pattern)
    save(file, damage(file.read_text()))
    report = clean(root, tmp_path / "out", split="train")
    assert (report.errors, contents(tmp_path / "out")) == ([], contents(root))


@pytest.fixture(params=[(mot, "seqmaps/train.txt", "name\n"), (sot, "train/list.txt", "")])
def listed(request, tmp_path):
    """Return a dataset of the sequences a and b, and a function that writes its list."""
    module, path, heading = request.param
    module.write_sequence(tmp_path / "set/train/a", SCENES[:3])
    module.write_sequence(tmp_path / "set/train/b", SCENES[3:6])

    def write(names):
        save(tmp_path / "set" / path, heading + names if names.strip("\0") else names)
        return path

    return tmp_path / "set", write


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("", "list-unusable"),
        ("\0" * 40, "list-unusable"),
        ("x\ny\n", "list-unusable"),
        ("a\n", "not-listed"),
        ("a\nb\na\nb\n", "line-repeated"),
        ("a\n\ufeffb\n", "stray-byte-order-mark"),
    ],
)
def test_a_problem_in_a_list_is_one_warning(listed, tmp_path, names, cause):
    root, write = listed
    path = write(names)
    report = clean(root, tmp_path / "out")
    assert [(f.severity, f.cause, f.path) for f in report.findings] == [("warning", cause, path)]
    assert contents(tmp_path / "out") == contents(root)


def test_repeats_and_marks_are_repaired_on_request(listed, tmp_path):
    root, write = listed
    write("a\n\ufeffb\na\n")
    clean(root, tmp_path / "out", error=["line-repeated", "stray-byte-order-mark"])
    write("a\nb\n")
    assert contents(tmp_path / "out") == contents(root)
    actions = [change["action"] for change in json_lines(tmp_path / "out/changes.jsonl")]
    assert sorted(actions) == ["drop-repeats", "remove-marks"]


@pytest.mark.parametrize("content", ["", "\0" * 8])
def test_an_unusable_flag_file_is_named(tmp_path, content):
    save(file_in(tmp_path, sot, "val/*/absence.label"), content)
    assert [f.path for f in scan(tmp_path).findings] == ["val/val-01/absence.label"]


def test_a_mark_between_two_joined_wider_files_costs_no_record(tmp_path):
    file = file_in(root := tmp_path / "set", wider, "*val_bbx_gt.txt")
    good = contents(root)
    save(file, file.read_text().replace("\n0--", "\n\ufeff0--", 1))
    assert [(f.severity, f.cause) for f in scan(root).findings] == [
        ("warning", "stray-byte-order-mark")
    ]
    clean(root, tmp_path / "out", error=["stray-byte-order-mark"])
    assert contents(tmp_path / "out") == good
