"""YOLO layouts: finding the dataset, and pairing its files."""

import shutil

import pytest
from generate import yolo
from generate.scenes import LABELS, save, scene
from support import SAMPLES, clean, contents, found, rules_of, scan, tree_of

from dsclean.formats.registry import FORMATS
from dsclean.formats.shared.find_root import Location
from dsclean.model.settings import Settings


def lay_out(folder, images, labels, numbers=range(4)):
    for one in map(scene, numbers):
        save(folder / images / f"{one.name}.jpg", one.image)
        save(folder / labels / f"{one.name}.txt", yolo.rows(one))


LAYOUTS = [
    ("images", "labels"),
    ("train/images", "train/labels"),
    ("a/b/images/train/day", "a/b/labels/train/day"),
    ("JPEGImages", "labels"),
    ("photos", "yolo_annotations"),
    ("images", "labels/train"),
    ("images/train", "labels"),
    ("obj", "obj"),
    ("", ""),
]


@pytest.mark.parametrize(("images", "labels"), LAYOUTS)
def test_layouts_with_no_config(tmp_path, images, labels):
    source = tmp_path / "in"
    lay_out(source, images, labels)
    save(source / labels / "classes.txt", "\n".join(LABELS))
    save(source / labels / "README.txt", "Drawn shapes\n")
    save(source / labels / "0001.txt", "5 0.5 0.5 0.2 0.2\n")
    expected = [("label-unknown", f"{images}/0001.jpg".lstrip("/"))]
    report = clean(source, tmp_path / "out")
    assert (report.format, report.records, found(report)) == ("yolo", 4, expected)
    assert (scan(tmp_path / "out").records, found(scan(tmp_path / "out"))) == (3, [])
    alone = scan(source / labels / "0001.txt")
    assert (alone.records, rules_of(alone)) == (1, ["label-unknown"])


@pytest.mark.parametrize(("images", "labels"), [("images", "labels"), ("obj", "obj")])
def test_half_a_pair(tmp_path, images, labels):
    lay_out(tmp_path, images, labels)
    (tmp_path / images / "0000.jpg").unlink()
    (tmp_path / labels / "0001.txt").unlink()
    save(tmp_path / labels / "0002.txt", "")
    report = scan(tmp_path)
    assert sorted((f.severity, f.rule, f.record) for f in report.findings) == [
        ("error", "image-missing", f"{images}/0000.jpg"),
        ("note", "record-empty", f"{images}/0001.jpg"),
        ("note", "record-empty", f"{images}/0002.jpg"),
    ]
    assert "--labels" in report.skipped[0]


def test_a_label_in_another_letter_case_is_read_and_reported(tmp_path):
    lay_out(tmp_path, "images", "labels")
    (tmp_path / "labels/0000.txt").rename(tmp_path / "labels/0000.TXT")
    report = scan(tmp_path)
    assert (found(report), report.boxes) == ([("annotation-dialect", "images/0000.jpg")], 12)


@pytest.mark.parametrize("labels", ["images", "labels"])
@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("odd.jpg", "odd.jpg.txt"),
        ("odd.jpg", "odd.txt.txt"),
        ("odd.jpg", "odd .txt"),
        ("odd.jpg", " Odd.JPG.txt"),
        ("odd.jpg", "ODD.txt"),
        ("odd.jpg.jpg", "odd.txt"),
        ("odd .jpg", "odd.txt"),
    ],
)
def test_a_misnamed_label_leaves_with_its_image(tmp_path, labels, image, label):
    source = tmp_path / "in"
    lay_out(source, "images", labels)
    before = contents(source)
    save(source / "images" / image, scene(9).image)
    save(source / labels / label, yolo.rows(scene(9)))
    report = clean(source, tmp_path / "out")
    assert (found(report), report.records) == ([("annotation-dialect", f"images/{image}")], 5)
    assert contents(tmp_path / "out") == before


def test_a_misnamed_label_is_found_from_either_file(tmp_path):
    lay_out(tmp_path, "images", "labels")
    (tmp_path / "labels/0000.txt").rename(tmp_path / "labels/0000.jpg.txt")
    for path in ("labels/0000.jpg.txt", "images/0000.jpg"):
        (unit,) = FORMATS["yolo"].plan(tree_of(tmp_path), Settings(), frozenset({path})).units()
        assert [pair[1:3] for pair in unit.work.pairs] == [
            ("images/0000.jpg", "labels/0000.jpg.txt")
        ]


def test_labels_that_are_all_misnamed_are_one_error(tmp_path):
    lay_out(tmp_path, "images", "labels")
    for label in list(tmp_path.glob("labels/*")):
        label.rename(label.with_suffix(".jpg.txt"))
    report = scan(tmp_path)
    assert [(f.cause, f.remedy) for f in report.findings] == [("label-file-misnamed", None)]


@pytest.mark.parametrize("prefix", ["/content/park/train/", "data/photos/"])
def test_a_renamed_folder_is_one_error_whose_way_out_works(tmp_path, prefix):
    source = tmp_path / "in"
    lay_out(source, "obj", "obj")
    save(source / "obj.data", "classes = 3\ntrain = train.txt\n")
    save(source / "train.txt", "".join(f"{prefix}000{n}.jpg\n" for n in range(4)))
    report = scan(source)
    (finding,) = report.findings
    assert (report.records, f"{source.as_posix()}/obj" in finding.message) == (4, True)
    report = clean(source, tmp_path / "out", image_root=source / "obj")
    assert (report.records, report.boxes, report.findings) == (4, 12, [])
    assert scan(tmp_path / "out").findings == []


def test_labels_where_ultralytics_does_not_look(tmp_path):
    lay_out(tmp_path, "images", "images")
    save(tmp_path / "data.yaml", "train: images\nnc: 3\n")
    assert found(scan(tmp_path)) == [("annotation-dialect", None)]


def test_two_images_share_a_label_file(tmp_path):
    lay_out(tmp_path / "in", "images", "labels")
    save(tmp_path / "in/images/0000.jpeg", b"")
    assert found(clean(tmp_path / "in", tmp_path / "out")) == [
        ("image-corrupt", "images/0000.jpeg")
    ]
    assert contents(tmp_path / "in").keys() - contents(tmp_path / "out").keys() == {
        "images/0000.jpeg"
    }


def test_images_kept_elsewhere(tmp_path):
    yolo.write(tmp_path / "set", [scene(n, "train" if n < 3 else "val") for n in range(5)])
    shutil.move(tmp_path / "set/images", tmp_path / "photos")
    assert found(scan(tmp_path / "set")) == [("dataset-layout", None)]
    for path in (tmp_path / "set", tmp_path / "set/labels"):
        for options in ({"images": "none"}, {"image_root": tmp_path / "photos"}):
            report = scan(path, **options)
            assert (found(report), report.records) == ([], 5)


def test_a_cvat_export_without_images(tmp_path):
    lay_out(tmp_path / "in", "../elsewhere", "obj_train_data")
    save(tmp_path / "in/obj.data", "classes = 3\ntrain = data/train.txt\nnames = data/obj.names\n")
    save(tmp_path / "in/obj.names", "\n".join(LABELS))
    save(tmp_path / "in/train.txt", "".join(f"data/obj_train_data/000{n}.PNG\n" for n in range(4)))
    report = clean(tmp_path / "in", tmp_path / "out", images="none")
    assert (found(report), report.records, report.boxes) == ([], 4, 12)
    assert contents(tmp_path / "out") == contents(tmp_path / "in")


def test_several_datasets_keep_their_own_names_and_predictions_are_no_records(tmp_path):
    yolo.write(tmp_path / "a", [scene(0)])
    yolo.write(tmp_path / "b", [scene(1)])
    save(tmp_path / "b/data.yaml", "train: images/train\nnc: 2\n")
    save(tmp_path / "runs/val/labels/0000.txt", "0 0.5 0.5 0.2 0.2 0.9\n")
    report = scan(tmp_path)
    assert (report.records, found(report)) == (2, [("label-unknown", "b/images/train/0001.jpg")])


@pytest.mark.parametrize("name", sorted(set(FORMATS) - {"yolo"}))
def test_other_formats_are_not_claimed(name):
    tree = tree_of(SAMPLES / name)
    assert FORMATS["yolo"].detect(tree) is None
    fresh = tree_of(SAMPLES / name)
    assert [path for path in tree.files() if FORMATS["yolo"].locate(fresh, path)] == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("set/labels/train/0000.txt", Location("set")),
        ("set/labels/train/deleted.txt", Location("set")),
        ("set/images/train/0000.jpg", Location("set")),
        ("set/images/train/deleted.jpg", Location("set")),
        ("set/data.yaml", Location("set", True)),
        ("set/train.txt", Location("set", True)),
        ("set/notes.txt", None),
        ("set/logo.png", None),
        ("set/hyp.yaml", None),
        ("requirements.txt", None),
    ],
)
def test_locate(tmp_path, path, expected):
    yolo.write(tmp_path / "set", [scene(0)])
    save(tmp_path / "set/labels/train/0000.txt", "<<<<<<< HEAD\n")
    save(tmp_path / "set/train.txt", "./images/train/0000.jpg\n")
    for other in ("set/notes.txt", "set/logo.png", "set/hyp.yaml", "requirements.txt"):
        save(tmp_path / other, "train: true\n")
    tree = tree_of(tmp_path)
    assert (FORMATS["yolo"].locate(tree, path), tree.walked) == (expected, [])


def test_a_focus_plans_its_own_records_without_a_walk(tmp_path):
    yolo.write(tmp_path, [scene(n) for n in range(4)])
    (tmp_path / "images/train/0001.jpg").unlink()
    tree, focus = tree_of(tmp_path), frozenset({"labels/train/0000.txt", "images/train/0001.jpg"})
    files = [unit.files for unit in FORMATS["yolo"].plan(tree, Settings(), focus).units()]
    assert (files, tree.walked) == ([["labels/train/0001.txt", "labels/train/0000.txt"]], [])


def test_corpus_polygons(corpus, tmp_path):
    report = clean(corpus / "yolo/polygons", tmp_path / "out")
    assert (report.records, report.boxes, found(report)) == (47, 208, [])
    before, after = contents(corpus / "yolo/polygons"), contents(tmp_path / "out")
    rest = before["data.yaml"].partition(b"\n")[2]
    assert after == before | {"data.yaml": f"path: {tmp_path.as_posix()}/out\n".encode() + rest}


def test_corpus_darknet(corpus, tmp_path):
    report = clean(corpus / "yolo/darknet", tmp_path / "out")
    assert (report.records, report.boxes) == (11, 35)
    assert found(report) == [("annotation-missing", "data/img/air7.jpg"), ("split-leak", None)]
    assert found(scan(tmp_path / "out")) == [("split-leak", None)]
