"""The hook: by hand, against git, and under real pre-commit."""

import shutil
import subprocess
import sys
from importlib import import_module

import pytest
from generate.scenes import save, scene, truncated
from support import POINTER, ROOT, contents, replace_in, set_boxes
from support.git import PRE_COMMIT, commit, git, install_hook

from dsclean.formats.registry import FORMATS
from dsclean.storage import LocalStore

INVERTED = ("ball", 90, 10, 20, 50)


def test_under_real_pre_commit(voc, repository, monkeypatch):
    pytest.importorskip("pre_commit")
    subprocess.run([*PRE_COMMIT, "validate-manifest", ROOT / ".pre-commit-hooks.yaml"], check=True)
    install_hook(monkeypatch)
    commit()

    def stopped():
        done = commit(check=False)
        git("reset", "--hard")
        assert done.returncode == 1
        return done.stdout + done.stderr

    set_boxes(voc, 1, INVERTED)
    assert "voc/Annotations/0001.xml:12: error box-inverted" in stopped()
    (voc / "JPEGImages/0002.jpg").unlink()
    assert "voc/Annotations/0002.xml: error image-missing" in stopped()
    save(voc / "Annotations/0003.xml", "<<<<<<< HEAD\n")
    assert "voc/Annotations/0003.xml:1: error annotation-unreadable" in stopped()
    save(repository / "pom.xml", "<project><version>2</version></project>")
    commit()
    set_boxes(voc, 4, INVERTED)
    commit("--no-verify")
    everything = subprocess.run([*PRE_COMMIT, "run", "--all-files"], capture_output=True, text=True)
    assert (everything.returncode, everything.stdout.count("error box-inverted")) == (1, 1)


def test_by_hand_outside_git_it_checks_only_what_is_named(voc, hook, monkeypatch):
    monkeypatch.chdir(voc)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(voc.parent))
    for number in (1, 2):
        set_boxes(voc, number, INVERTED)
    assert hook("JPEGImages/0001.jpg", "Annotations/0003.xml") == (
        2,
        [("box-inverted", "Annotations/0001.xml")],
    )
    assert hook() == (0, [])


def test_files_that_are_no_annotations_are_ignored(voc, repository, hook):
    others = {
        "pom.xml": "<project>",
        "voc/Annotations/notes.xml": "<notes/>",
        "voc/package.json": '{"images": ',
        "voc/README.txt": "1 2 3 4 5",
        "requirements.txt": "numpy\n",
        "docs/logo.png": b"",
        "ci.yaml": "train: [",
    }
    for name, content in others.items():
        save(repository / name, content)
    assert hook(*others) == (0, [])


def test_deletions_and_renames_are_asked_of_git(voc, repository, hook):
    commit()
    git("mv", "voc/JPEGImages/0001.jpg", "voc/JPEGImages/renamed.jpg")
    git("rm", "voc/JPEGImages/0002.jpg", "voc/Annotations/0002.xml")
    before = contents(repository)
    listed = ("annotation-missing", "voc/ImageSets/Main/train.txt")
    assert hook() == (2, [listed, ("image-missing", "voc/Annotations/0001.xml")])
    assert contents(repository) == before
    replace_in(voc / "ImageSets/Main/train.txt", "0002\n", "")
    git("mv", "voc/JPEGImages/renamed.jpg", "voc/JPEGImages/0001.jpg")
    assert hook("voc/ImageSets/Main/train.txt") == (0, [])


def test_a_range_of_commits(voc, repository, hook, monkeypatch):
    commit()
    (voc / "JPEGImages/0001.jpg").unlink()
    commit()
    assert hook() == (0, [])
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "HEAD")
    assert hook() == (1, [("image-missing", "voc/Annotations/0001.xml")])


def test_a_changed_label_list_is_held_against_the_records_that_it_breaks(voc, repository, hook):
    save(voc / "classes.txt", "ball\ncrate\nkite\nrare\n")
    set_boxes(voc, 1, INVERTED)
    set_boxes(voc, 2, ("rare", 5, 5, 50, 50))
    commit()
    replace_in(voc / "classes.txt", "rare\n", "")
    assert hook("voc/classes.txt") == (1, [("label-unknown", "voc/Annotations/0002.xml")])


@pytest.mark.parametrize("keeper", ["lfs", "dvc file", "dvc folder"])
def test_images_that_are_not_fetched_do_not_block(voc, repository, cli, keeper):
    if keeper == "lfs":
        save(voc / "JPEGImages/0001.jpg", POINTER)
    elif keeper == "dvc file":
        (voc / "JPEGImages/0001.jpg").rename(voc / "JPEGImages/0001.jpg.dvc")
    else:
        shutil.rmtree(voc / "JPEGImages")
        save(voc / "images.dvc", "outs:\n- nfiles: 12\n  path: images\n")
    code, out, _ = cli("hook", "voc/Annotations/0001.xml")
    assert (code, "warning image-not-fetched" in out) == (0, True)


@pytest.mark.parametrize("name", ["wider", "coco", "siamban"])
def test_only_the_changed_entries_of_an_index_are_checked(repository, hook, name):
    write, scenes = import_module(f"generate.{name}").write, [scene(n) for n in range(6)]
    scenes[4].boxes[0] = ("ball", float("nan"), 10, 50, 50)
    write(repository / "data", scenes)
    commit()
    (index,) = [
        f"data/{path}" for path in contents(repository / "data") if path.endswith((".txt", ".json"))
    ]
    assert hook(index)[1] == [("box-not-a-number", index)]  # unchanged, as under --all-files
    scenes[1].boxes[0] = ("ball", 10, 10, 50, 50)
    write(repository / "data", scenes)
    assert hook(index) == (1, [])
    scenes[1].boxes[0] = INVERTED
    write(repository / "data", scenes)
    assert hook(index) == (1, [("box-inverted", index)])


@pytest.mark.parametrize("name", list(FORMATS))
def test_every_format_is_found_from_its_files(repository, hook, name):
    write, scenes = import_module(f"generate.{name}").write, [scene(n) for n in range(6)]
    write(repository / "a/data", scenes)
    commit()
    records, errors = hook(*git("ls-files").stdout.split())
    assert (records >= 6, errors) == (True, [])
    files = contents(repository / "a")
    if image := next((path for path in sorted(files) if path.endswith(".jpg")), None):
        save(repository / "a" / image, truncated(files[image]))
        records, errors = hook(f"a/{image}")
        assert (records, [rule for rule, _ in errors]) == (1, ["image-corrupt"])
        git("rm", "-f", f"a/{image}")
        assert [rule for rule, _ in hook()[1]] in (["image-missing"], ["count-mismatch"])


def test_no_large_folder_is_listed(voc, repository, hook, monkeypatch):
    whole, listing = [], LocalStore.list

    def spy(store, folder, most=None):
        whole.extend([folder] if most is None else [])
        return listing(store, folder, most)

    monkeypatch.setattr(LocalStore, "list", spy)
    assert hook("voc/Annotations/0001.xml", "voc/JPEGImages/0002.jpg") == (2, [])
    assert [folder for folder in whole if folder.endswith(("Annotations", "JPEGImages"))] == []


def test_it_imports_only_what_it_needs(voc, repository):
    script = "import sys, dsclean.cli; dsclean.cli.main(sys.argv[1:]); print(*sys.modules)"
    heavy = {
        "tqdm",
        "yaml",
        "msgspec",
        "google",
        "PIL",
        "sqlite3",
        "fsspec",
        "tensorflow",
        "distributed",
    }

    def imported(*files):
        done = subprocess.run(
            [sys.executable, "-c", script, "hook", *files], capture_output=True, text=True
        )
        return {module.partition(".")[0] for module in done.stdout.splitlines()[-1].split()}

    assert imported("voc/Annotations/0001.xml") & {*heavy, "lxml", "numpy"} == {"lxml", "numpy"}
    assert imported("README.md") & {*heavy, "lxml", "numpy"} == set()


def test_lists_and_labels_above_vocdevkit(voc, repository, hook):
    year = repository / "set/VOCdevkit/VOC2007"
    year.parent.mkdir(parents=True)
    shutil.rmtree(voc.rename(year) / "ImageSets")
    (year / "JPEGImages/0003.jpg").rename(year / "JPEGImages/other.jpg")
    line = "VOCdevkit/VOC2007/JPEGImages/{}.jpg VOCdevkit/VOC2007/Annotations/{}.xml\n".format
    save(repository / "set/trainval.txt", line("0002", "0002") + line("other", "0003"))
    save(repository / "set/label_list.txt", "ball\ncrate\nkite\n")
    commit()
    assert hook(year / "Annotations/0003.xml") == (1, [])
    assert [rule for rule, _ in hook(set_boxes(year, 1, ("dgo", 5, 5, 50, 50)))[1]] == [
        "label-unknown"
    ]
    git("rm", year / "Annotations/0002.xml", year / "JPEGImages/0002.jpg")
    assert hook() == (1, [("annotation-missing", "set/trainval.txt")])


def test_deleting_an_image_paired_by_filename_or_every_annotation(voc, repository, hook):
    (voc / "JPEGImages/0001.jpg").rename(voc / "JPEGImages/holiday.jpg")
    replace_in(voc / "Annotations/0001.xml", "0001.jpg", "holiday.jpg")
    commit()
    git("rm", "voc/JPEGImages/holiday.jpg")
    assert hook() == (1, [("image-missing", "voc/Annotations/0001.xml")])
    git("rm", "-r", "voc/Annotations")
    assert [rule for rule, _ in hook()[1]] == ["annotation-missing"] * 12


def test_a_label_map_in_a_folder_beside_the_images(voc, repository, hook):
    (voc / "notes").mkdir()
    (voc / "Annotations").rename(voc / "notes/xmls")
    (voc / "notes").rename(voc / "annotations")
    save(voc / "annotations/classes.txt", "ball\ncrate\nkite\n")
    commit()
    replace_in(voc / "annotations/classes.txt", "kite", "kites")
    assert {rule for rule, _ in hook("voc/annotations/classes.txt")[1]} == {"label-unknown"}


def test_a_mistyped_name_is_no_pass(voc, repository, cli):
    assert cli("hook", "voc/Annotations/typo.xml")[0] == 2


def test_a_changed_image_paired_only_by_filename(voc, repository, hook):
    image = (voc / "JPEGImages/0001.jpg").rename(voc / "JPEGImages/holiday.jpg")
    replace_in(voc / "Annotations/0001.xml", "0001.jpg", "holiday.jpg")
    commit()
    save(image, truncated(image.read_bytes()))
    records, errors = hook(image)
    assert (records, [rule for rule, _ in errors]) == (1, ["image-corrupt"])
    save(voc / "JPEGImages/unused.jpg", b"junk")
    assert hook(voc / "JPEGImages/unused.jpg") == (0, [])


def test_a_name_may_start_with_a_hyphen(voc, repository, monkeypatch):
    install_hook(monkeypatch)
    set_boxes(voc, 1, INVERTED)
    voc.rename(repository / "-h")
    save(repository / "--notes.md", "text")
    done = commit(check=False)
    assert "-h/Annotations/0001.xml:12: error box-inverted" in done.stderr
