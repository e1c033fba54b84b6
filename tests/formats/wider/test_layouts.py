"""WIDER FACE: where the files lie, and the real datasets."""

from collections import Counter

import pytest
from generate import wider
from generate.scenes import save, scene
from support import SAMPLES, clean, contents, found, scan

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.storage import Tree, open_store

INDEX = "wider_face_split/wider_face_train_bbx_gt.txt"
SCENES = [scene(seed) for seed in range(3)]
TEXT = b"".join(map(wider.entry, SCENES))


def write(folder, index, images, text=TEXT):
    save(folder / index, text)
    for one in SCENES:
        save(folder / images / wider.EVENT / f"{one.name}.jpg", one.image)


@pytest.mark.parametrize(
    ("index", "images"),
    [
        (f"data/faces/{INDEX}", "data/faces/WIDER_train/images"),
        (f"wider_face_split/{INDEX}", "WIDER_train/WIDER_train/images"),
        ("wider_face_train_bbx_gt.txt", "images"),
        ("annotations/train.TXT", "images/train"),
        ("WIDER_train/wider_face_train_bbx_gt.txt", "WIDER_train/images"),
        ("boxes.txt", "."),
    ],
)
def test_the_images_are_found(tmp_path, index, images):
    write(tmp_path, index, images)
    for report in (scan(tmp_path), scan(tmp_path / index)):
        assert (report.format, report.records, report.findings) == ("wider", 3, [])


def test_images_elsewhere_are_one_finding_until_they_are_named(tmp_path):
    write(tmp_path, f"labels/{INDEX}", "disk/WIDER_train/images")
    assert found(scan(tmp_path / "labels")) == [("dataset-layout", None)]
    for root in ("disk", "disk/WIDER_train/images"):
        assert scan(tmp_path / "labels", image_root=tmp_path / root).findings == []


def test_absolute_names_become_relative(tmp_path):
    event = wider.EVENT.encode()
    write(tmp_path / "in", INDEX, "WIDER_train/images", TEXT.replace(event, b"D:/faces/" + event))
    assert clean(tmp_path / "in", tmp_path / "out").findings == []
    assert (tmp_path / "out" / INDEX).read_bytes() == TEXT


def test_the_test_list_is_checked_only_where_its_images_are(tmp_path):
    write(tmp_path, INDEX, "WIDER_train/images")
    save(tmp_path / "wider_face_split/wider_face_test_filelist.txt", "a/7.jpg\n")
    report = scan(tmp_path)
    assert (report.records, report.findings, len(report.skipped)) == (3, [], 1)
    save(tmp_path / "WIDER_test/images/a/7.jpg", scene(7).image)
    report = scan(tmp_path)
    assert (report.records, report.findings, report.skipped) == (4, [], [])


def test_a_quarantined_image_leaves_retinafaces_list_too(tmp_path):
    save(tmp_path / "in/val/label.txt", "# a/1.jpg\n1 1 9 9\n# a/2.jpg\n1 nan 9 9\n")
    save(tmp_path / "in/val/wider_val.txt", "/a/1.jpg\n/a/2.jpg\n")
    for seed in (1, 2):
        save(tmp_path / f"in/val/images/a/{seed}.jpg", scene(seed).image)
    assert found(clean(tmp_path / "in", tmp_path / "out")) == [("box-not-a-number", "a/2.jpg")]
    assert contents(tmp_path / "out") == {
        "val/label.txt": b"# a/1.jpg\n1 1 9 9\n",
        "val/wider_val.txt": b"/a/1.jpg\n",
        "val/images/a/1.jpg": scene(1).image,
    }


def test_an_image_with_no_entry_is_unlisted(tmp_path):
    write(tmp_path, INDEX, "WIDER_train/images")
    save(tmp_path / "WIDER_train/images/other/7.jpg", scene(7).image)
    assert found(scan(tmp_path)) == [("image-unlisted", None)]


def test_a_changed_file_leads_to_its_dataset(tmp_path):
    write(tmp_path / "faces", INDEX, "WIDER_train/images")
    for stray in ("notes.txt", "faces/logo.png", "faces/wider_face_split/readme.txt"):
        save(tmp_path / stray, "see logo.png\n")
    tree = Tree(open_store(str(tmp_path)))
    ours = [f"faces/{INDEX}", "faces/WIDER_train/images/a/deleted.jpg"]
    strays = ["notes.txt", "faces/logo.png", "faces/wider_face_split/readme.txt", "pom.xml"]
    assert [FORMATS["wider"].locate(tree, path) for path in ours] == [("faces", False)] * 2
    assert [FORMATS["wider"].locate(tree, path) for path in strays] == [None] * 4
    assert tree.walked == []


def test_no_other_format_is_claimed():
    trees = {name: Tree(open_store(str(SAMPLES / name))) for name in FORMATS}
    assert [name for name, tree in trees.items() if FORMATS["wider"].detect(tree)] == ["wider"]


def test_the_official_train_file(corpus, tmp_path):
    report = clean(corpus / "wider/official", tmp_path / "out", images="none")
    rules = Counter(finding.rule for finding in report.findings if finding.rule != "box-tiny")
    assert (report.records, report.boxes, report.quarantined) == (12_880, 159_420, [])
    assert rules == {
        "box-empty": 27,
        "box-duplicate": 3,
        "box-conflict": 14,
        "too-many-boxes": 11,
        "crop-too-large": 227,
        "record-empty": 4,
    }
    lines, expected = iter((corpus / "wider/official" / INDEX).read_bytes().splitlines(True)), []
    for name in lines:
        count = int(next(lines))
        rows = [next(lines) for _ in range(count or 1)]
        kept = [row for row in rows if not count or b"0" not in row.split()[2:4]]
        expected += [name, b"%d\n" % (count and len(kept)), *kept]
    assert (tmp_path / "out" / INDEX).read_bytes() == b"".join(expected)


def test_real_photos(corpus, tmp_path):
    report = clean(corpus / "wider/photos", tmp_path / "out")
    names = [f"0--Parade/0_Parade_Parade_0_{number}.jpg" for number in (275, 317)]
    assert (report.records, report.boxes, report.quarantined) == (74, 890, names[:1])
    assert found(report) == [("box-empty", name) for name in names]
    assert found(scan(tmp_path / "out")) == []


def test_a_real_retinaface_set_with_one_box_pasted_everywhere(corpus, tmp_path):
    report = scan(corpus / "wider/retinaface")
    assert Counter(f.rule for f in report.findings) == {"box-overhang": 3, "box-outside": 1}
    with pytest.raises(dsclean.CleanRefusedError):
        clean(corpus / "wider/retinaface", tmp_path / "out", max_quarantine=0.5)
