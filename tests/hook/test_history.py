"""Old faults block nobody, wherever the files were before. New faults still do."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from generate import coco, tfrecord
from generate.scenes import save, scene
from support import contents, replace_in, scan, set_boxes
from support.git import commit, git, install_hook

from dsclean.formats.registry import FORMATS

INDEX = "data/annotations/instances_train.json"
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed")


def write(name="coco", inverted=(4,), records=8, folder="data"):
    scenes = [scene(n) for n in range(records)]
    for number in inverted:
        scenes[number].boxes[0] = ("ball", 90, 10, 20, 50)
    import_module(f"generate.{name}").write(Path(folder), scenes)


def stage():
    """Stage everything, and return the names that pre-commit would pass."""
    git("add", "-A")
    return git("diff", "--cached", "--name-only", "--diff-filter=d").stdout.split()


@pytest.fixture
def lfs(repository):
    git("lfs", "install", "--local", "--skip-repo")
    git("lfs", "track", "*.json")
    write()
    commit()
    assert git("show", f"HEAD:{INDEX}").stdout.startswith("version https://git-lfs")


@needs_lfs
def test_an_index_in_git_lfs(lfs, repository, hook):
    assert hook(INDEX) == (8, [("box-inverted", INDEX)])  # unchanged, as under --all-files
    write(records=9)
    before = contents(repository)
    assert hook(INDEX) == (1, [])
    assert contents(repository) == before
    write(inverted=(1, 4))
    assert hook(*stage()) == (1, [("box-inverted", INDEX)])
    renamed = Path(INDEX).rename(INDEX.replace("instances", "boxes")).as_posix()
    assert hook(*stage()) == (1, [("box-inverted", renamed)])


@needs_lfs
def test_an_earlier_version_that_lfs_has_not_fetched(lfs, cli):
    shutil.rmtree(".git/lfs/objects")
    write(records=9)
    code, out, _ = cli("hook", *stage())
    assert (code, "Git LFS has not fetched the earlier version" in out) == (1, True)


@pytest.mark.parametrize("name", list(FORMATS))
@pytest.mark.parametrize("images_tracked", [True, False])
def test_a_dataset_that_moves_with_all_its_faults(repository, hook, name, images_tracked):
    import_module(f"generate.{name}").make(repository / "data")
    assert scan("data").errors
    save(repository / ".gitignore", "" if images_tracked else "*.jpg\n")
    commit()
    Path("sets").mkdir()
    Path("data").rename("sets/park")
    assert hook(*stage()) == (0, [])


@pytest.mark.parametrize("name", ["coco", "wider", "siamban", "yolo", "voc"])
def test_a_new_fault_in_a_dataset_that_moves(repository, hook, name):
    write(name)
    commit()
    shutil.rmtree("data")
    write(name, inverted=(1, 4), folder="park")
    records, errors = hook(*stage())
    assert (records, [rule for rule, _ in errors]) == (1, ["box-inverted"])


def test_a_renamed_index_on_one_line(repository, hook):
    write()
    save(Path(INDEX), json.dumps(json.loads(Path(INDEX).read_text())))
    commit()
    renamed = Path(INDEX).rename("data/annotations/train.json")
    assert hook(*stage()) == (0, [])
    replace_in(renamed, '"width": 320', '"width": 0')
    assert hook(renamed) == hook(*stage()) == (1, [("size-invalid", renamed.as_posix())])


def test_a_move_that_loses_images_is_a_new_fault(voc, repository, hook):
    commit()
    voc.rename("park")
    Path("park/JPEGImages/0001.jpg").unlink()
    assert hook(*stage()) == (1, [("image-missing", "park/Annotations/0001.xml")])


def test_an_index_that_moves_away_from_its_images(repository, hook):
    write()
    commit()
    Path("far/away/annotations").mkdir(parents=True)
    Path(INDEX).rename("far/away/annotations/instances_train.json")
    assert "image-missing" in {rule for rule, _ in hook(*stage())[1]}


@pytest.fixture
def branches(voc, repository, monkeypatch):
    """The branch `other` has faults that main does not have."""
    write(inverted=())
    install_hook(monkeypatch, "pre-merge-commit", "commit-msg")
    commit("--no-verify")
    git("checkout", "-b", "other")
    write(inverted=(4,))
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    (voc / "JPEGImages/0002.jpg").unlink()
    commit("--no-verify")
    git("checkout", "main")
    replace_in(Path(INDEX), "sunny", "cloudy")
    commit("--no-verify")


def test_a_merge_under_real_pre_commit(branches):
    done = git("merge", "other", "-m", "merge")
    assert (done.stdout + done.stderr).count("Passed") == 1  # and not again for the message


def test_a_fault_that_is_added_during_a_merge(branches, hook):
    git("merge", "other", "--no-commit")
    assert hook(*stage()) == (0, [])
    write(inverted=(1, 4))
    done = commit(check=False)
    assert (done.returncode, done.stderr.count(": error ")) == (1, 1)


def removals(cli):
    code, out, _ = cli("hook", "--output-format", "json", *stage())
    assert code == 0
    findings = json.loads(out)["findings"]
    return [f["message"].partition(";")[0] for f in findings if f["rule"] == "entries-removed"]


@pytest.mark.parametrize("name", ["coco", "wider", "siamban"])
def test_removing_much_of_an_index_is_a_warning(repository, cli, name):
    write(name, inverted=(), records=12)
    commit()
    write(name, inverted=(), records=11)
    assert removals(cli) == []
    write(name, inverted=(), records=4)
    each = 3 if name == "siamban" else 1  # there, each box has a crop of its own
    assert removals(cli) == [f"this change removes {8 * each} of the file's {12 * each} records"]


def test_removing_most_boxes_is_a_warning(repository, cli):
    write(inverted=())
    commit()
    content = json.loads(Path(INDEX).read_text())
    del content["annotations"][6:]
    save(Path(INDEX), coco.text(content))
    assert removals(cli) == ["this change removes 18 of the file's 24 boxes"]


def test_lines_that_move_to_another_list_are_not_removed(voc, repository, cli, monkeypatch):
    install_hook(monkeypatch)
    commit("--no-verify")
    lines = "".join(f"{n:04d}\n" for n in range(5))
    replace_in(voc / "ImageSets/Main/train.txt", lines, "")
    assert removals(cli) == ["this change removes 5 of the file's 10 lines"]
    assert "warning entries-removed" in commit().stderr
    git("reset", "HEAD~")
    replace_in(voc / "ImageSets/Main/val.txt", "0010\n", lines + "0010\n")
    assert removals(cli) == []


def files_of(name):
    """Return a pattern for the files that hold the records of a format."""
    return {"coco": "*.json", "siamban": "*.json", "tfrecord": "*.record", "voc": "*.xml"}.get(
        name, "*.txt"
    )


@pytest.mark.parametrize("name", list(FORMATS))
def test_a_new_file_mode_is_no_new_fault(repository, hook, name):
    import_module(f"generate.{name}").make(repository / "data")
    assert scan("data").errors
    commit()
    files = git("ls-files").stdout.split()
    git("update-index", "--chmod=+x", *files)
    assert hook(*files) == (0, [])


def test_a_new_mode_does_not_hide_an_edit(repository, hook):
    write()
    commit()
    git("update-index", "--chmod=+x", INDEX)
    write(inverted=(1, 4))
    assert hook(INDEX) == (1, [("box-inverted", INDEX)])


def test_new_line_ends_are_no_new_fault(repository, hook):
    write()
    commit()
    Path(INDEX).write_bytes(Path(INDEX).read_bytes().replace(b"\n", b"\r\n"))
    assert hook(*stage()) == (0, [])


@needs_lfs
@pytest.mark.parametrize("name", ["coco", "wider", "tfrecord", "voc"])
def test_a_move_into_git_lfs_and_out_again_is_no_new_fault(repository, hook, name):
    import_module(f"generate.{name}").make(repository / "data")
    commit()
    git("lfs", "install", "--local", "--skip-repo")
    for command in ("track", "untrack"):
        git("lfs", command, files_of(name), "*.jpg")
        git("add", "--renormalize", ".")
        assert len(stage()) > 1
        assert hook(*stage()) == (0, [])
        commit()


@pytest.mark.parametrize("name", ["coco", "wider", "siamban", "tfrecord"])
@pytest.mark.parametrize("whole_dataset", [False, True])
@pytest.mark.parametrize("in_lfs", [False, pytest.param(True, marks=needs_lfs)])
def test_deleting_an_index_or_a_shard_is_a_warning(repository, cli, name, whole_dataset, in_lfs):
    if in_lfs:
        git("lfs", "install", "--local", "--skip-repo")
        git("lfs", "track", files_of(name))
    write(name, inverted=())
    commit()
    git("rm", "-r", "data" if whole_dataset else files_of(name))
    total = 24 if name == "siamban" else 8
    assert removals(cli) == [f"this change removes {total} of the file's {total} records"]
    assert cli("hook", "--strict")[0] == 1
    assert cli("hook", "--strict", "--ignore", "entries-removed")[0] == 0


def test_deleting_a_split_list_is_a_warning(voc, repository, cli):
    save(voc / "README.txt", "These\nare\nsome\nnotes\n")
    commit()
    git("rm", "voc/ImageSets/Main/train.txt", "voc/README.txt")
    assert removals(cli) == ["this change removes 10 of the file's 10 lines"]
    for start in (0, 5):
        lines = "".join(f"{n:04d}\n" for n in range(start, start + 5))
        save(voc / f"ImageSets/Main/train{start}.txt", lines)
    assert removals(cli) == []


def test_deleting_a_list_that_names_an_absent_sequence_is_a_warning(repository, cli):
    import_module("generate.sot").make(repository / "data")
    commit()
    git("rm", "data/train/list.txt")
    assert removals(cli) == ["this change removes 4 of the file's 4 lines"]


def test_deleting_the_labels_of_one_image_is_no_warning(repository, cli):
    write("yolo", inverted=())
    commit()
    git("rm", "data/labels/train/0001.txt", "data/images/train/0001.jpg")
    assert removals(cli) == []


def test_a_much_smaller_shard_is_a_warning(repository, cli):
    write("tfrecord", inverted=(), records=12)
    commit()
    write("tfrecord", inverted=(), records=11)
    assert removals(cli) == []
    write("tfrecord", inverted=(), records=4)
    assert removals(cli) == ["this change removes 8 of the file's 12 records"]
    tfrecord.write(Path("data"), [scene(n, "val") for n in range(4, 12)])
    assert removals(cli) == []


@pytest.mark.parametrize("name", ["coco", "tfrecord"])
def test_records_of_a_deleted_file_that_move_to_another_are_not_removed(repository, cli, name):
    scenes = [scene(n, "train" if n < 4 else "val") for n in range(8)]
    import_module(f"generate.{name}").write(Path("data"), scenes)
    commit()
    shutil.rmtree("data")
    write(name, inverted=())
    assert removals(cli) == []


def test_a_deletion_that_comes_through_a_merge_is_no_warning(repository, cli):
    write("tfrecord", inverted=())
    commit()
    git("checkout", "-b", "other")
    git("rm", "data/train.record")
    commit()
    git("checkout", "main")
    git("merge", "other", "--no-ff", "--no-commit")
    assert removals(cli) == []


@pytest.mark.parametrize("event", ["pull_request", "push", "shallow", None])
def test_github_gets_the_changed_lines_first(repository, cli, monkeypatch, tmp_path_factory, event):
    write(inverted=range(12), records=14)
    commit()
    base = git("rev-parse", "HEAD").stdout.strip()
    git("checkout", "-b", "other")
    replace_in(Path(INDEX), '"height": 240, "weather": "sunny"}\n', '"height": 0}\n')
    commit()
    if event == "pull_request":
        git("checkout", "main")
        git("merge", "--no-ff", "other", "-m", "merge")
    elif event == "shallow":
        git("clone", "--depth=1", repository.as_uri(), "clone")
        monkeypatch.chdir("clone")
    described = tmp_path_factory.mktemp("event") / "event.json"
    described.write_text(json.dumps({"before": base}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(described))
    monkeypatch.setenv("GITHUB_EVENT_NAME", "push" if event == "shallow" else event or "schedule")
    out = cli("scan", "data", "--jobs=0", "--output-format", "github")[1]
    errors = [line for line in out.splitlines() if line.startswith("::error")]
    position = 0 if event in ("pull_request", "push") else 12
    assert (len(errors), "size-invalid" in errors[position]) == (13, True)


def test_github_gets_the_named_files_first_from_the_hook(voc, repository, cli):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    named = set_boxes(voc, 2, ("ball", 5, 5, 50, 50), size=(0, 0))
    out = cli("hook", "--output-format", "github", voc / "JPEGImages/0001.jpg", named)[1]
    assert out.startswith("::error file=voc/Annotations/0002.xml")
