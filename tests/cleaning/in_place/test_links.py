"""`fix` never changes another dataset, or another record, through a link."""

import os
import shutil

import pytest
from generate.scenes import save
from support import clean, contents, fix, scan
from support.in_place import applied_diff, assert_recovers_from_each_step, data_of, state_of

import dsclean

XML = "Annotations/0001.xml"


def link_each_file(source, target):
    return shutil.copytree(source, target, copy_function=os.symlink)


def test_hard_links_are_not_written_through_in_either_direction(faulty, tmp_path):
    twin = shutil.copytree(faulty, tmp_path / "twin", copy_function=os.link)
    before = state_of(twin)
    fix(faulty)
    assert state_of(twin) == before
    save(twin / XML, "edited in place")
    dsclean.undo_fix(faulty)
    assert state_of(faulty) == before


def test_a_linked_file_is_replaced_and_its_target_stays(faulty, tmp_path, stopped):
    # Links to the outside are allowed for annotations, but images must be in the dataset.
    shared = shutil.move(faulty / "Annotations", tmp_path / "shared")
    link_each_file(shared, faulty / "Annotations")
    before, targets = state_of(faulty), state_of(shared)
    clean(faulty, tmp_path / "out")
    fixed = data_of(tmp_path / "out")
    assert_recovers_from_each_step(stopped, faulty, "undo", before, fixed)
    applied_diff(faulty)
    assert (data_of(faulty), state_of(shared)) == (fixed, targets)


@pytest.mark.parametrize("folder", ["Annotations", "JPEGImages"])
def test_a_folder_that_is_linked_from_outside_is_refused(faulty, tmp_path, folder):
    (faulty / folder).symlink_to(shutil.move(faulty / folder, tmp_path / "shared"))
    before = state_of(tmp_path)
    with pytest.raises(dsclean.CleanRefusedError, match=f"{folder} is a link to .*shared"):
        fix(faulty)
    assert state_of(tmp_path) == before


def test_a_linked_folder_that_need_not_change_is_no_obstacle(faulty, tmp_path):
    (faulty / "JPEGImages").symlink_to(shutil.move(faulty / "JPEGImages", tmp_path / "shared"))
    assert fix(faulty, ignore=["image-corrupt"]).repaired == 1
    assert not scan(faulty, ignore=["image-corrupt"]).errors


def test_a_link_within_the_dataset_and_a_link_to_it_are_followed(faulty, tmp_path):
    (faulty / "JPEGImages").symlink_to((faulty / "JPEGImages").rename(faulty / "pictures").name)
    (tmp_path / "current").symlink_to(faulty)
    before = state_of(faulty)
    fix(tmp_path / "current")
    assert (scan(faulty).errors, (faulty / "pictures/0002.jpg").exists()) == ([], False)
    dsclean.undo_fix(faulty)
    assert state_of(faulty) == before


def test_a_link_to_a_quarantined_file_keeps_its_content(voc, tmp_path):
    (voc / "JPEGImages/0010.jpg").unlink()
    (voc / "JPEGImages/0010.jpg").symlink_to("0001.jpg")
    before = state_of(voc)
    clean(voc, tmp_path / "out", error=["split-leak"])
    assert fix(voc, error=["split-leak"]).quarantined == [XML]
    assert contents(tmp_path / "out").items() <= contents(voc).items()
    dsclean.undo_fix(voc)
    assert state_of(voc) == before


def test_a_kept_record_never_loses_its_file_through_a_linked_folder(make):
    coco = make("coco")
    shutil.rmtree(coco / "val")
    (coco / "val").symlink_to("train")
    index = coco / "annotations/instances_val.json"
    save(index, index.read_text().replace("0003.jpg", "0001.jpg"))
    before = state_of(coco)
    with pytest.raises(dsclean.CleanRefusedError, match=r"val/0001\.jpg and train/0001\.jpg one"):
        fix(coco, error=["split-leak"])
    assert state_of(coco) == before


def test_a_linked_hidden_folder_is_refused(faulty, tmp_path):
    fix(faulty)
    twin = shutil.copytree(faulty, tmp_path / "twin", ignore=lambda *_: [".dsclean"])
    (twin / ".dsclean").symlink_to(faulty / ".dsclean")
    before = state_of(tmp_path)
    for function in (fix, dsclean.undo_fix):
        with pytest.raises(dsclean.CleanRefusedError, match="is a link"):
            function(twin)
    assert state_of(tmp_path) == before


def test_undo_does_not_follow_a_folder_that_became_a_link(faulty, tmp_path):
    fix(faulty)
    (faulty / "JPEGImages").symlink_to(shutil.move(faulty / "JPEGImages", tmp_path / "shared"))
    before = state_of(tmp_path)
    with pytest.raises(dsclean.CleanRefusedError, match="JPEGImages is now reached through a link"):
        dsclean.undo_fix(faulty)
    assert state_of(tmp_path) == before
