"""Real VOC datasets, against results that were worked out independently."""

import re
from collections import Counter

import pytest
from generate.scenes import resaved, truncated, with_header_size, with_orientation
from support import clean, contents, found, replace_in, rules_of, scan, writable_copy


@pytest.mark.parametrize(
    ("name", "records", "boxes", "rules"),
    [
        ("bccd", 364, 4888, {"box-empty": 2, "box-conflict": 7, "labels-disagree": 1}),
        ("raccoon", 200, 217, {"image-duplicate": 4}),
        (
            "fall",
            401,
            1662,
            {"size-invalid": 9, "image-corrupt": 3, "image-rotated": 2, "image-wrong-type": 75}
            | {"similar-leak": 1, "labels-disagree": 2}
            | {"list-problem": 1},  # its author took nine records out of the lists
        ),
        ("cvat", 18, 72, {"image-duplicate": 7}),
        ("flat", 10, 10, {"image-duplicate": 4}),
        ("labelme", 3, 9, {}),
        ("rotated", 1, 1, {}),
    ],
)
def test_results_and_cleaned_copy(corpus, tmp_path, name, records, boxes, rules):
    report = clean(corpus / "voc" / name, tmp_path / "out")
    assert (report.records, report.boxes, Counter(rules_of(report))) == (records, boxes, rules)
    assert scan(tmp_path / "out").errors == []


def test_cleaning_fall_changes_only_the_digits_of_nine_sizes(corpus, tmp_path):
    source = corpus / "voc" / "fall"
    report = clean(source, tmp_path / "out")
    withheld = [f"Annotations/people({n}).xml" for n in (2086, 7592, 92, 93, 94)]
    assert report.quarantined == withheld
    before, after = contents(source), contents(tmp_path / "out")
    edited = {path for path in after if path.endswith(".xml") and after[path] != before[path]}
    named = (source / "badfile_list.txt").read_text().split()
    assert edited == {f"Annotations/{name[:-4]}.xml" for name in named}
    for path in edited:
        assert re.sub(rb"<(width|height)>\d+<", rb"<\1>0<", after[path]) == before[path]


def test_every_ordinary_fault_in_one_run_with_no_follow_on(corpus, tmp_path):
    root = writable_copy(corpus / "voc" / "bccd", tmp_path / "bccd")
    names = iter((root / "ImageSets/Main/train.txt").read_text().split())
    expected = [("box-empty", f"Annotations/BloodImage_00{n}.xml") for n in (338, 343)]
    twice = (20, 100, 104, 251, 284, 331, 403)  # one cell has two boxes
    expected += [("box-conflict", f"Annotations/BloodImage_{n:05}.xml") for n in twice]
    expected.append(("labels-disagree", "Annotations/BloodImage_00260.xml"))  # with 00227

    def plant(rule):
        name = next(names)
        expected.append((rule, f"Annotations/{name}.xml"))
        return root / "Annotations" / f"{name}.xml", root / "JPEGImages" / f"{name}.jpg"

    def add_boxes(rule, *boxes, label="RBC"):
        fields = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        objects = [
            f"<object><name>{label}</name><bndbox>{fields.format(*box)}</bndbox></object>"
            for box in boxes
        ]
        replace_in(plant(rule)[0], "</annotation>", "".join(objects) + "</annotation>")

    def change_image(rule, change):
        image = plant(rule)[1]
        image.write_bytes(change(image.read_bytes()))

    for rule, width, height in [
        ("size-invalid", 0, 0),
        ("size-mismatch", 480, 640),
        ("size-mismatch", 47081, 47081),
    ]:
        xml = plant(rule)[0]
        replace_in(xml, "<width>640", f"<width>{width}")
        replace_in(xml, "<height>480", f"<height>{height}")
    change_image("image-too-large", lambda data: with_header_size(data, 47081, 47081))
    add_boxes("box-inverted", (310, 10, 120, 90))
    add_boxes("box-empty", (50, 10, 50, 90))
    add_boxes("box-outside", (700, 10, 800, 90))
    add_boxes("box-overhang", (560, 10, 660, 90))
    add_boxes("box-not-a-number", ("NaN", 10, 120, 90))
    add_boxes("box-duplicate", (11, 12, 90, 91), (11, 12, 90, 91))
    add_boxes("too-many-boxes", *[(n % 500, n // 500 * 9, n % 500 + 9, 40) for n in range(1962)])
    add_boxes("label-similar", (12, 12, 90, 91), label="Platelts")
    add_boxes("label-similar", (13, 12, 90, 91), label="rbc")
    change_image("image-corrupt", truncated)
    change_image("image-corrupt", lambda data: data[:9000] + bytes(range(7, 207)) + data[9200:])
    change_image("image-wrong-type", lambda data: resaved(data, "PNG"))
    change_image("image-corrupt", lambda data: b"")
    plant("image-missing")[1].unlink()
    change_image("image-rotated", lambda data: with_orientation(data, 6))
    replace_in(plant("annotation-unreadable")[0], "</bndbox>", "")
    folder = "<folder>血液细胞的显微镜图像和标注文件".encode("gbk")
    replace_in(plant("annotation-encoding")[0], "<folder>", folder)
    val = root / "ImageSets/Main/val.txt"
    change_image(
        "split-leak", lambda _: (root / f"JPEGImages/{val.read_text().split()[0]}.jpg").read_bytes()
    )
    expected.append(("labels-disagree", expected[-1][1]))  # it keeps its old image's boxes
    val.write_text(val.read_text() + plant("split-leak")[0].stem + "\n")

    assert found(clean(root, tmp_path / "out", jobs=2)) == sorted(expected, key=str)
    assert scan(tmp_path / "out").errors == []
