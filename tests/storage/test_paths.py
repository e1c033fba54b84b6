"""Paths and links never lead `clean` outside, and odd files never stall it."""

import os

import pytest
from generate.scenes import save, scene
from support import clean, contents, found, json_lines, replace_in, scan

import dsclean

pytestmark = [
    pytest.mark.everywhere,
    pytest.mark.skipif(os.name == "nt", reason="makes symbolic links and pipes"),
]


def real_files(folder):
    return {
        p.relative_to(folder).as_posix()
        for p in folder.rglob("*")
        if p.is_file() and not p.is_symlink()
    }


@pytest.mark.parametrize(
    "written",
    ["../private/photo.jpg", "JPEGImages/../../private/photo.jpg", "{tmp}/private/photo.jpg"],
)
def test_a_list_cannot_bring_in_a_file_from_outside(voc, tmp_path, written):
    save(tmp_path / "private/photo.jpg", scene(77).image)
    save(voc / "train.txt", f"{written.format(tmp=tmp_path)} Annotations/0001.xml\n")
    report = clean(voc, tmp_path / "deep/out")
    assert ("path-outside", "Annotations/0001.xml") in found(report)
    assert scene(77).image not in contents(tmp_path / "deep").values()
    assert os.listdir(tmp_path / "deep") == ["out"]


def test_filename_cannot_either(voc, tmp_path):
    (voc / "JPEGImages/0001.jpg").rename(tmp_path / "photo.jpg")
    replace_in(voc / "Annotations/0001.xml", "0001.jpg", "../../photo.jpg")
    assert found(scan(voc)) == [("image-missing", "Annotations/0001.xml")]


def test_a_linked_image_folder_is_ordinary(voc, tmp_path):
    before = contents(voc)
    (voc / "JPEGImages").symlink_to((voc / "JPEGImages").rename(tmp_path / "photos"))
    assert clean(voc, tmp_path / "out").findings == []
    assert real_files(tmp_path / "out") == {*before, "quarantine.jsonl", "changes.jsonl"}
    with pytest.raises(dsclean.CleanRefusedError, match="never written to"):
        clean(voc, tmp_path / "photos/out")


def test_other_links_to_the_outside_stay_links(voc, tmp_path):
    save(tmp_path / "private/key", "secret")
    (voc / "notes.txt").symlink_to("../private/key")
    (voc / "stuff").symlink_to(tmp_path / "private")
    (voc / "JPEGImages/0001.jpg").symlink_to(
        (voc / "JPEGImages/0001.jpg").rename(tmp_path / "1.jpg")
    )
    out = tmp_path / "deep/out"
    assert "Kept 3 links" in " ".join(clean(voc, out).notices)
    assert not real_files(out) & {"notes.txt", "stuff/key", "JPEGImages/0001.jpg"}
    assert scan(out).findings == []


def test_an_edit_never_goes_through_a_link(voc, tmp_path):
    outside = (voc / "Annotations/0001.xml").rename(tmp_path / "1.xml")
    replace_in(outside, "<width>320", "<width>0")
    (voc / "Annotations/0001.xml").symlink_to(outside)
    assert clean(voc, tmp_path / "out").repaired == 1
    assert (b"<width>0" in outside.read_bytes(), scan(tmp_path / "out").errors) == (True, [])


def test_loops_aliases_broken_links_and_pipes(voc, tmp_path):
    (voc / "JPEGImages/up").symlink_to("..")
    (voc / "self").symlink_to("self")
    (voc / "everything").symlink_to("/")
    (voc / "labels").symlink_to("Annotations")
    (voc / "JPEGImages/0001.jpg").unlink()
    os.mkfifo(voc / "JPEGImages/0001.jpg")
    report = clean(voc, tmp_path / "out")
    assert (report.records, found(report)) == (12, [("image-missing", "Annotations/0001.xml")])
    left_out = {change["path"] for change in json_lines(tmp_path / "out/changes.jsonl")}
    assert {"JPEGImages/up", "self", "everything", "JPEGImages/0001.jpg"} <= left_out
    assert scan(tmp_path / "out").errors == []


@pytest.mark.parametrize("linked", ["ImageSets", "SegmentationClass"])
def test_a_linked_folder_whose_files_change_becomes_a_real_one(voc, tmp_path, linked):
    for name in ("0001", "0002"):
        save(voc / f"SegmentationClass/{name}.png", b"mask")
    (voc / linked).symlink_to((voc / linked).rename(tmp_path / "elsewhere"))
    (voc / "JPEGImages/0001.jpg").unlink()
    before, out = contents(tmp_path / "elsewhere"), tmp_path / "out"
    clean(voc, out)
    assert (scan(out).errors, os.listdir(out / "SegmentationClass")) == ([], ["0002.png"])
    assert contents(tmp_path / "elsewhere") == before


def test_outputs_never_replace_what_is_read(voc, tmp_path):
    save(tmp_path / "labels.txt", "ball\ncrate\nkite\n")
    before, lone = contents(tmp_path), voc / "Annotations/0001.xml"
    for attempt in (
        lambda: scan(lone, quarantine=voc / "Annotations/0002.xml"),
        lambda: scan(lone, html=voc / "JPEGImages/0001.jpg"),
        lambda: scan(lone, quarantine=voc / "ImageSets/Main/train.txt"),
        lambda: clean(lone, voc / "Annotations/clean"),
        lambda: scan(voc, labels=tmp_path / "labels.txt", quarantine=tmp_path / "labels.txt"),
    ):
        with pytest.raises(dsclean.DscleanError):
            attempt()
    assert contents(tmp_path) == before


def test_the_copy_is_no_more_public_than_the_source(voc, tmp_path):
    replace_in(voc / "Annotations/0001.xml", "<width>320", "<width>0")
    for path in [voc, *voc.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    clean(voc, tmp_path / "out")
    made = [tmp_path / "out", *(tmp_path / "out").glob("*/*"), tmp_path / "out/Annotations"]
    assert {path.stat().st_mode & 0o077 for path in made} == {0}
