"""Pairing files, and split lists, in the layouts that people have."""

import shutil

import pytest
from generate.scenes import save, scene, truncated
from generate.voc import write, xml
from support import clean, contents, found, json_lines, replace_in, rules_of, scan, set_boxes


def lay_out(root, xml_folder, image_folder, seeds=range(4), suffix=".jpg"):
    for one in map(scene, seeds):
        save(root / xml_folder / f"{one.name}.xml", xml(one).replace(".jpg", suffix))
        save(root / image_folder / f"{one.name}{suffix}", one.image)


def spoil(voc, name="0003"):
    image = voc / "JPEGImages" / f"{name}.jpg"
    image.write_bytes(truncated(image.read_bytes()))


@pytest.mark.parametrize(
    ("xml_folder", "image_folder"),
    [
        ("", ""),
        ("train", "train"),
        ("标注", "图片"),
        ("deep/down/labels", "deep/down/photos"),
        ("Annotations/train", "JPEGImages/train"),
        ("Annotations", "images/train"),
        ("annotations/train", "images"),
        ("images/outputs", "images"),
        ("", "images"),
        ("ILSVRC/Annotations/DET/val", "ILSVRC/Data/DET/val"),
    ],
)
@pytest.mark.parametrize("suffix", [".jpg", ".JPEG"])
def test_layouts(tmp_path, xml_folder, image_folder, suffix):
    lay_out(tmp_path, xml_folder, image_folder, suffix=suffix)
    report = scan(tmp_path)
    assert (report.records, found(report)) == (4, [])
    alone = scan(tmp_path / xml_folder / "0001.xml")
    assert (alone.records, found(alone)) == (1, [])


def test_years_keep_their_own_images_and_lists(tmp_path):
    write(tmp_path / "VOCdevkit/VOC2007", [scene(1, "test"), scene(2, "trainval")])
    again = scene(3, "trainval")
    again.name = "0002"
    write(tmp_path / "VOCdevkit/VOC2012", [again, scene(1, "trainval")])
    assert found(scan(tmp_path)) == [("split-leak", "VOCdevkit/VOC2012/Annotations/0001.xml")]


def test_another_splits_image_never_stands_in_for_a_missing_one(tmp_path):
    lay_out(tmp_path, "train", "train")
    lay_out(tmp_path, "test", "test", [1])
    (tmp_path / "train/0001.jpg").unlink()
    assert found(scan(tmp_path)) == [("image-missing", "train/0001.xml")]


def test_previews_and_masks_never_stand_in_either(voc):
    for folder in ("previews", "SegmentationClass"):
        shutil.copytree(voc / "JPEGImages", voc / folder)
    (voc / "JPEGImages/0001.jpg").unlink()
    assert found(scan(voc)) == [("image-missing", "Annotations/0001.xml")]


def test_pairing_falls_back_on_filename_but_not_on_another_records_image(voc):
    (voc / "JPEGImages/0001.jpg").rename(voc / "JPEGImages/holiday.jpg")
    replace_in(voc / "Annotations/0001.xml", "0001.jpg", "holiday")
    (voc / "JPEGImages/0002.jpg").unlink()
    replace_in(voc / "Annotations/0002.xml", "0002.jpg", "0003.jpg")
    assert found(scan(voc)) == [("image-missing", "Annotations/0002.xml")]


def test_a_stale_filename_is_repaired_on_request(voc, tmp_path):
    before = contents(voc)
    replace_in(voc / "Annotations/0001.xml", "0001.jpg", "IMG_7.jpg")
    assert rules_of(clean(voc, tmp_path / "out", error="filename-mismatch")) == [
        "filename-mismatch"
    ]
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize(
    ("xml_name", "image_name", "cause"),
    [("cat", "Cat", "letter case"), ("caf\u00e9", "cafe\u0301", "accents")],
)
def test_a_name_that_only_nearly_matches_says_why(voc, tmp_path, xml_name, image_name, cause):
    shutil.rmtree(voc / "ImageSets")
    before = contents(voc)
    save(voc / f"Annotations/{xml_name}.xml", xml(scene(50)).replace("0050", xml_name))
    save(voc / f"JPEGImages/{image_name}.jpg", scene(50).image)
    (finding,) = clean(voc, tmp_path / "out").findings
    assert (finding.rule, cause in finding.message) == ("image-missing", True)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("name", ["0001.jpg.xml", "0001.xml.xml", "0001 .xml"])
def test_a_misnamed_xml_is_paired_or_leaves_with_its_image(voc, tmp_path, name):
    replace_in(voc / "Annotations/0001.xml", "<filename>0001.jpg</filename>", "")
    (voc / "Annotations/0001.xml").rename(voc / "Annotations" / name)
    report = clean(voc, tmp_path / "out")
    assert (found(report), report.records) == ([("annotation-missing", "Annotations/0001.xml")], 12)
    assert [path for path in contents(tmp_path / "out") if "0001" in path] == []
    shutil.rmtree(voc / "ImageSets")
    assert scan(voc).findings == []


def test_a_quarantined_record_leaves_every_list_and_takes_its_masks(voc, tmp_path):
    save(voc / "ImageSets/Main/ball_train.txt", "0002  1\r\n0003 -1\r\n0004  0\r\n")
    save(voc / "ImageSets/Layout/val.txt", "0003 1\n0003 2\n0004 1")
    save(
        voc / "train.txt",
        "JPEGImages\\0003.jpg \t Annotations\\0003.xml\n\nJPEGImages/0004.jpg "
        "Annotations/0004.xml\n",
    )
    for name in ("0003", "0004"):
        save(voc / f"SegmentationClass/{name}.png", b"mask")
    spoil(voc)
    assert rules_of(clean(voc, tmp_path / "out")) == ["image-corrupt"]
    after = contents(tmp_path / "out")
    assert after["ImageSets/Main/ball_train.txt"] == b"0002  1\r\n0004  0\r\n"
    assert after["ImageSets/Layout/val.txt"] == b"0004 1"
    assert after["train.txt"] == b"\nJPEGImages/0004.jpg Annotations/0004.xml\n"
    assert [path for path in after if "0003" in path] == []
    assert "SegmentationClass/0004.png" in after


def test_a_listed_name_with_no_files_is_one_record_and_one_finding(voc, tmp_path):
    before = contents(voc)
    replace_in(voc / "ImageSets/Main/train.txt", "0002\n", "0002\nmy ghost\n")
    save(voc / "ImageSets/Main/trainval.txt", "my ghost\n")
    report = clean(voc, tmp_path / "out")
    (finding,) = report.findings
    assert (report.records, finding.rule, finding.path, finding.line) == (
        13,
        "annotation-missing",
        "ImageSets/Main/train.txt",
        4,
    )
    assert contents(tmp_path / "out") == {**before, "ImageSets/Main/trainval.txt": b""}


def test_a_test_list_may_come_without_annotations(voc):
    save(voc / "JPEGImages/0050.jpg", scene(50).image)
    save(voc / "ImageSets/Main/test.txt", "0050\n")
    assert scan(voc).findings == []


@pytest.mark.parametrize("prefix", ["{root}/", "C:\\Users\\me\\voc\\", "../voc/"])
def test_list_paths_that_would_lead_back_to_the_source_lead_to_the_copy(voc, tmp_path, prefix):
    prefix = prefix.format(root=voc)
    save(voc / "train.txt", f"{prefix}JPEGImages/0001.jpg\t{prefix}Annotations/0001.xml\r\n")
    assert found(clean(voc, tmp_path / "out")) == []
    line = "{0}JPEGImages/0001.jpg\t{0}Annotations/0001.xml\r\n"
    out = f"{tmp_path.as_posix()}/out/"
    assert (tmp_path / "out/train.txt").read_bytes().decode() == line.format(out)
    clean(voc, tmp_path / "my copy")  # a space would divide the line
    assert (tmp_path / "my copy/train.txt").read_bytes().decode() == line.format("")
    assert [change["rule"] for change in json_lines(tmp_path / "out/changes.jsonl")] == [
        "path-absolute"
    ]


def test_a_record_in_train_and_val_only_loses_its_training_line(voc, tmp_path):
    save(voc / "ImageSets/Main/trainval.txt", "".join(f"{n:04d}\n" for n in range(12)))
    before = contents(voc)
    replace_in(voc / "ImageSets/Main/train.txt", "0002\n", "0002\n0010\n")
    report = clean(voc, tmp_path / "out", error="split-leak")
    assert (found(report), report.quarantined) == ([("split-leak", "Annotations/0010.xml")], [])
    assert contents(tmp_path / "out") == before


def test_one_list_for_train_and_val_is_said_once(voc):
    shutil.copy(voc / "ImageSets/Main/train.txt", voc / "ImageSets/Main/val.txt")
    assert found(scan(voc, ignore=["not-listed"])) == [("split-leak", None)]


def test_folds_of_a_cross_validation_are_no_leak(voc):
    shutil.rmtree(voc / "ImageSets")
    for fold, (train, val) in enumerate([("0001\n0002", "0003"), ("0003\n0002", "0001")]):
        save(voc / f"ImageSets/Main/train_{fold}.txt", train)
        save(voc / f"ImageSets/Main/val_{fold}.txt", val)
    assert found(scan(voc, ignore=["not-listed"])) == []


def test_split_checks_one_split_and_copies_the_others_as_they_are(voc, tmp_path):
    spoil(voc, "0003")
    spoil(voc, "0010")
    shutil.copy(voc / "JPEGImages/0011.jpg", voc / "JPEGImages/0004.jpg")
    save(voc / "ImageSets/Main/trainval.txt", "0003\n0010\n")
    report = clean(voc, tmp_path / "out", split="train")
    assert found(report) == [
        ("image-corrupt", "Annotations/0003.xml"),
        ("labels-disagree", "Annotations/0004.xml"),
        ("split-leak", "Annotations/0004.xml"),
    ]
    assert (tmp_path / "out/JPEGImages/0010.jpg").exists()
    assert "shared with trainval" in " ".join(report.notices)


def test_changing_evaluation_data_is_said(voc, tmp_path):
    spoil(voc, "0010")
    assert "no longer comparable" in " ".join(clean(voc, tmp_path / "out").notices)


def test_system_files_and_other_xml_are_no_records(voc, tmp_path):
    save(voc / "Annotations/pom.xml", "<project/>")
    before = contents(voc)
    junk = [
        "Annotations/._0001.xml",
        "JPEGImages/Thumbs.db",
        "Annotations/.ipynb_checkpoints/0001.xml",
    ]
    for path in junk:
        save(voc / path, b"\0\5")
    report = clean(voc, tmp_path / "out")
    assert (report.records, report.findings, contents(tmp_path / "out")) == (12, [], before)
    assert len(json_lines(tmp_path / "out/changes.jsonl")) == len(junk)


def test_an_unlisted_image_is_left_out_on_request(voc, tmp_path):
    before = contents(voc)
    save(voc / "JPEGImages/extra.jpg", scene(50).image)
    assert found(clean(voc, tmp_path / "out", error="image-unlisted")) == [("image-unlisted", None)]
    assert contents(tmp_path / "out") == before


def test_images_elsewhere_are_one_finding_that_names_their_folder(voc, tmp_path):
    elsewhere = (voc / "JPEGImages").rename(tmp_path / "photos")
    (finding,) = scan(voc).findings
    assert (finding.rule, elsewhere.as_posix() in finding.message) == ("dataset-layout", True)
    report = clean(voc, tmp_path / "out", image_root=elsewhere)
    assert (report.findings, contents(tmp_path / "out")) == ([], contents(voc))
    assert "--image-root" in report.notices[0]


def test_one_annotation_file_is_cleaned_alone(voc, tmp_path):
    path = set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    report = clean(path, tmp_path / "out")
    assert (list(contents(tmp_path / "out")), report.repaired) == (["0001.xml"], 1)
    assert scan(tmp_path / "out", image_root=voc / "JPEGImages").errors == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("classes.txt", "ball\r\ncrate \r\n\r\n"),
        ("labelmap.txt", "# label:color_rgb:parts:actions\nball:1,2,3::\ncrate:::\n"),
        (
            "map.pbtxt",
            "# x\nitem { id: 1, name: 'ball' }\n"
            'item: {\n name: "/m/1"\n id: 2\n display_name: "cr\\141te"\n'
            " keypoints { id: 1 label: 'a' }\n}",
        ),
    ],
)
def test_label_lists(voc, name, content):
    save(voc / name, content)
    findings = scan(voc, ignore="label-list-stale").findings
    assert {(f.rule, f.message.split()[0]) for f in findings} == {("label-unknown", '"kite"')}


@pytest.mark.parametrize(
    "content",
    [
        "item { id: 1 name: 'a' id: 2 name: 'b' }",
        "item { id: 1 name: 'a'",
        "item { name: 'a' }",
        "item { id: 1 name: ‘a’ }",
        "",
    ],
)
def test_a_bad_label_map_is_said_once(voc, content):
    save(voc / "label_map.pbtxt", content)
    assert found(scan(voc)) == [("label-map-invalid", None)]


@pytest.mark.parametrize(
    "folders",
    [
        [("with_mask", "with_mask"), ("without_mask", "without_mask")],
        [
            ("Annotations/with_mask", "JPEGImages/with_mask"),
            ("Annotations/bare", "JPEGImages/bare"),
        ],
        [("mask_xml", "mask_images")],
    ],
)
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_photos_of_face_masks_are_no_segmentation_masks(tmp_path, folders, suffix):
    for xml_folder, image_folder in folders:
        lay_out(tmp_path / "set", xml_folder, image_folder, suffix=suffix)
    broken = f"{folders[-1][0]}/0001.xml"
    replace_in(tmp_path / "set" / broken, "</bndbox>", "")
    assert clean(tmp_path / "set", tmp_path / "out").quarantined == [broken]
    assert scan(tmp_path / "out").errors == []


def test_other_text_files_under_imagesets_are_no_lists(voc, tmp_path):
    save(voc / "ImageSets/Main/label_list.txt", "ball\ncrate\nkite\n")
    save(voc / "ImageSets/notes.txt", "split by date\n")
    assert (clean(voc, tmp_path / "out").findings, contents(tmp_path / "out")) == (
        [],
        contents(voc),
    )


def test_lists_left_over_from_another_dataset_are_one_warning_each(voc, tmp_path):
    save(voc / "ImageSets/Segmentation/train.txt", "0001\n2007_1\n2007_2\n")
    report = scan(voc)
    assert (report.records, report.ok, found(report)) == (12, True, [("annotation-missing", None)])
    clean(voc, tmp_path / "out", error="annotation-missing")
    assert contents(tmp_path / "out")["ImageSets/Segmentation/train.txt"] == b"0001\n"


def test_an_id_means_the_record_of_the_lists_own_split(tmp_path):
    root = tmp_path / "set"
    for split, seeds in (("train", [1, 2]), ("val", [3, 4])):
        for number, one in enumerate(map(scene, seeds)):
            one.name = str(number)
            save(root / f"Annotations/{split}/{number}.xml", xml(one))
            save(root / f"JPEGImages/{split}/{number}.jpg", one.image)
        save(root / f"{split}.txt", "0\n1\n")
    spoil(root, "val/1")
    assert rules_of(clean(root, tmp_path / "out")) == ["image-corrupt"]
    assert [contents(tmp_path / "out")[f"{s}.txt"] for s in ("train", "val")] == [b"0\n1\n", b"0\n"]


def test_what_was_made_from_the_annotations_is_never_kept_stale_in_silence(voc, tmp_path):
    from generate import tfrecord

    save(voc / "all.txt", "0002\n0003\n")
    save(voc / "2007_train.txt", "/home/me/JPEGImages/0003.jpg 1,2,30,40,0\n")
    tfrecord.write(voc / "shards", [scene(3)])
    spoil(voc)
    said, after = (
        " ".join(clean(voc, tmp_path / "out", format="voc").notices),
        contents(tmp_path / "out"),
    )
    assert (after["all.txt"], "2007_train.txt" in after) == (b"0002\n", False)
    assert "2007_train.txt" in said and "TFRecord files" in said


def test_a_lone_file_borrows_no_images_from_the_project_next_door(voc, tmp_path):
    save(tmp_path / "other/temp.xml", xml(scene(50)))
    assert [f.message.split()[0] for f in scan(tmp_path / "other/temp.xml").findings] == [
        "temp.jpg"
    ]


def test_its_own_images_beat_a_neighbours_of_the_same_names(voc, tmp_path):
    lay_out(tmp_path / "other", "", "images", suffix=".JPEG")
    assert scan(tmp_path / "other/0001.xml").findings == []


def test_the_report_says_which_label_list_was_read(voc):
    (sentence,) = scan(voc).skipped
    assert "not checked" in sentence and "--labels" in sentence
    save(voc / "label_list.txt", "ball\ncrate\nkite\n")
    save(voc / "classes.txt", "kite\ncrate\nball\n")
    assert scan(voc).skipped == []
    save(voc / "classes.txt", "cat\n")
    (sentence,) = scan(voc).skipped
    assert "against label_list.txt, and not against classes.txt" in sentence
    assert scan(voc, labels=voc / "label_list.txt").skipped == []


def test_copies_of_xml_files_are_not_paired_with_unrelated_photos(tmp_path):
    lay_out(tmp_path, "images/train", "images/train", range(8))
    lay_out(tmp_path, "Annotations", "images/train", range(8))
    save(tmp_path / "test" / f"{scene(0).name}.jpg", scene(20).image)
    assert scan(tmp_path).errors == []
