"""What is found in a COCO file, and what clean makes of it."""

import json
from math import nan

import pytest
from generate import coco
from generate.scenes import save, scene
from hypothesis import given
from hypothesis import strategies as st
from support import clean, contents, found, json_lines, replace_in, rules_of, scan

import dsclean

pytestmark = pytest.mark.everywhere

FILE = "annotations/instances_train.json"
SCENES = [scene(n) for n in range(4)]  # 320×240, with annotations 1-3, 4-6, 7-9 and 10-12


def dataset(folder, change=None, indent=None, **first):
    """`first` overrides fields of the first annotation."""
    coco.write(folder / "in", SCENES)
    content = coco.document(SCENES)
    content["annotations"][0].update(first)
    if change:
        change(content)
    save(folder / "in" / FILE, json.dumps(content, indent=indent, ensure_ascii=False))
    return folder / "in"


def cleaned(source, **options):
    out = source.parent / "out"
    clean(source, out, **options)
    assert scan(out, **options).errors == []
    return json.loads((out / FILE).read_bytes())


def test_pycocotools_loads_the_cleaned_set(tmp_path):
    from pycocotools.coco import COCO

    def spoil(content):
        annotations = content["annotations"]
        annotations[1]["id"] = annotations[9]["id"] = 1
        annotations[2]["bbox"][3] = 0
        annotations[3]["bbox"][0] = nan
        annotations[6]["category_id"] = 77
        annotations[11]["image_id"] = 99

    source = dataset(tmp_path, spoil)
    assert found(scan(source)) == [
        ("box-empty", "0000.jpg"),
        ("box-not-a-number", "0001.jpg"),
        ("id-dangling", "0002.jpg"),
        ("id-dangling", None),
        ("id-duplicate", "0000.jpg"),
        ("id-duplicate", "0003.jpg"),
    ]
    cleaned(source)
    loaded, before = COCO(tmp_path / "out" / FILE), coco.document(SCENES)["annotations"]
    assert {
        image["file_name"]: [(a["id"], a["bbox"]) for a in loaded.loadAnns(loaded.getAnnIds(id_))]
        for id_, image in loaded.imgs.items()
    } == {
        "0000.jpg": [(1, before[0]["bbox"]), (13, before[1]["bbox"])],
        "0003.jpg": [(14, before[9]["bbox"]), (11, before[10]["bbox"])],
    }
    changes = json_lines(tmp_path / "out" / "changes.jsonl")
    assert [json.loads(c["old"]) for c in changes if c["rule"] == "id-dangling" and c["line"]] == [
        {**before[11], "image_id": 99}
    ]


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"bbox": [1, 2, None, 4]}, "box-not-a-number"),
        ({"bbox": [1, 2, "3,5", 4]}, "box-not-a-number"),
        ({"bbox": [1, 2, 10**400, True]}, "box-not-a-number"),
        ({"bbox": [nan] * 4, "segmentation": [[nan] * 6]}, "box-not-a-number"),
        ({"bbox": [50, 50, -20, 20]}, "box-inverted"),
        ({"bbox": [400, 50, 20, 20]}, "box-outside"),
        ({"bbox": [300, 50, 20.5, 20]}, "box-overhang"),
        ({"bbox": [0, 0, 0, 0], "segmentation": [[0, 0, 9, 0, 9, 9]]}, "box-empty"),
        ({"bbox": [1, 2, 3]}, "annotation-unreadable"),
        ({"bbox": None}, "annotation-unreadable"),
        ({"bbox": ["10", "10", "20.5", 20]}, "annotation-dialect"),
        ({"category_id": [1]}, "annotation-unreadable"),
        ({"category_id": "1"}, "id-dangling"),
        ({"image_id": "1"}, "id-dangling"),
        ({"id": None}, "id-duplicate"),
        ({"id": 0}, "id-zero"),
        ({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "polygon-invalid"),
        ({"segmentation": [[1, 2, 3, 4, 5, 6], [1, 2]]}, "polygon-invalid"),
        ({"segmentation": [[[1, 2], [3, 4], [5, 6]]]}, "polygon-invalid"),
        ({"segmentation": [1, 2, 3, 4, 5, 6]}, "annotation-dialect"),
        ({"segmentation": {"size": [240, 320], "counts": [5, 5]}}, "count-mismatch"),
        ({"segmentation": {"size": [320, 240], "counts": "PP[2"}}, "count-mismatch"),
        ({"segmentation": {"size": [240, 320], "counts": "b'PP[2'"}}, "annotation-unreadable"),
        ({"keypoints": [1, 2, 2, 4]}, "count-mismatch"),
        ({"keypoints": [1, nan, 2]}, "box-not-a-number"),
    ],
)
def test_one_bad_annotation_is_one_finding_that_clean_settles(tmp_path, fields, rule):
    source = dataset(tmp_path, **fields)
    assert found(scan(source)) == [(rule, "0000.jpg")]
    assert len(cleaned(source, error=[rule])["images"]) >= 3


@pytest.mark.parametrize(
    "fields",
    [
        {"bbox": [300.01, 200.01, 20, 40]},
        {"bbox": [10, 100, 60, 20, 30]},
        {"segmentation": [[]], "keypoints": []},
        {"segmentation": None, "score": nan},
        {"segmentation": {"size": [240, 320], "counts": [76000, 800]}, "iscrowd": 1},
        {"keypoints": [5, 5, 2, 0, 0, 0]},
        {"id": 900100000001, "image_id": 1.0},
        {"id": "500"},
    ],
)
def test_valid_annotations_are_quiet(tmp_path, fields):
    report = scan(dataset(tmp_path, **fields))
    assert (found(report), report.boxes) == ([], 12)


def test_roboflows_whole_pixel_corners_are_no_overhang(tmp_path):
    source = dataset(tmp_path, bbox=[300, 50, 20.5, 20])
    (source / FILE).rename(source / "train" / "_annotations.coco.json")
    assert found(scan(source)) == []


def test_numbers_and_ids_in_quotes_are_repaired(tmp_path):
    def quote(content):
        content["images"][0]["width"] = "320"
        for annotation in content["annotations"]:
            annotation["bbox"] = [str(value) for value in annotation["bbox"]]
            annotation["image_id"] = str(annotation["image_id"])

    assert cleaned(dataset(tmp_path, quote)) == coco.document(SCENES)


def test_words_as_ids_are_said_once(tmp_path):
    def spell(content):
        for entry in content["images"]:
            entry["id"] = f"image-{entry['id']}"
        for entry in content["annotations"]:
            entry.update(id=f"box-{entry['id']}", image_id=f"image-{entry['image_id']}")

    source = dataset(tmp_path, spell)
    assert sorted(f.cause for f in scan(source).findings) == ["text-id", "text-image-id"]
    numbered = cleaned(source, error=["annotation-dialect"])["annotations"]
    assert [annotation["id"] for annotation in numbered] == list(range(1, 13))


def test_images_that_share_an_id_are_never_merged(tmp_path):
    def clash(content):
        content["images"][1]["id"] = 1
        for annotation in content["annotations"][3:6]:
            annotation["image_id"] = 1

    source = dataset(tmp_path, clash)
    assert found(scan(source)) == [("id-duplicate", "0000.jpg"), ("id-duplicate", "0001.jpg")]
    assert [a["id"] for a in cleaned(source)["annotations"]] == list(range(7, 13))


@pytest.mark.parametrize("array", ["images", "categories"])
def test_an_entry_listed_twice_loses_its_repeat(tmp_path, array):
    source = dataset(tmp_path, lambda content: content[array].append(content[array][0]))
    assert found(scan(source)) == [("id-duplicate", None)]
    assert cleaned(source) == coco.document(SCENES)


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda c: c["categories"].append({"id": 1, "name": "owl"}), "id-duplicate"),
        (lambda c: c["categories"][0].pop("id"), "label-map-invalid"),
        (lambda c: c.pop("categories"), "label-map-invalid"),
        (lambda c: c.pop("images"), "annotation-unreadable"),
        (
            lambda c: [a.update(image_id=a["image_id"] + 50) for a in c["annotations"]],
            "id-dangling",
        ),
    ],
)
def test_a_fault_of_the_whole_file_is_said_once_and_refused(tmp_path, change, rule):
    source = dataset(tmp_path, change)
    assert [(f.rule, f.record) for f in scan(source).findings] == [(rule, None)]
    with pytest.raises(dsclean.CleanRefusedError):
        clean(source, tmp_path / "out")


def test_many_annotations_without_images_are_one_finding_and_each_is_listed(tmp_path):
    def add(content):
        first = content["annotations"][0]
        content["annotations"] += [{**first, "id": n, "image_id": n} for n in range(100, 130)]

    source = dataset(tmp_path, add)
    assert found(scan(source)) == [("id-dangling", None)]
    assert cleaned(source) == coco.document(SCENES)
    changes = json_lines(tmp_path / "out" / "changes.jsonl")
    dropped = [json.loads(c["old"])["id"] for c in changes if c["action"] == "drop-annotation"]
    assert dropped == list(range(100, 130))


@pytest.mark.parametrize(
    ("fields", "area"),
    [
        ({"area": 1200}, 800),
        ({"area": 600, "segmentation": [[300, 0, 330, 0, 300, 40]]}, 533.33333333),
        ({"area": 77, "segmentation": {"size": [240, 320], "counts": "PP[2"}}, 77),
    ],
)
def test_area_stays_true_after_a_clip(tmp_path, fields, area):
    first = cleaned(dataset(tmp_path, bbox=[300, 0, 30, 40], **fields))["annotations"][0]
    assert (first["bbox"], first["area"]) == ([300, 0, 20, 40], area)


def test_an_edit_changes_no_other_byte(tmp_path):
    source = dataset(tmp_path, indent="\t", bbox=[300.1, 5, 31.25, 40], area=1250)
    replace_in(source / FILE, "\n", "\r\n", -1)
    replace_in(source / FILE, "\t5,", "\t5.0e0 ,")
    before = (source / FILE).read_bytes()
    assert [f.line for f in scan(source).errors] == [before.split(b"bbox")[0].count(b"\n") + 1]
    cleaned(source)
    after = before.replace(b"31.25", b"19.9").replace(b"1250", b"796")
    assert (tmp_path / "out" / FILE).read_bytes() == after


def test_a_missing_size_is_written_in_the_files_style(tmp_path):
    source = dataset(tmp_path, lambda content: content["images"][0].pop("height"), indent=1)
    cleaned(source)
    assert b'"sunny",\n   "height": 240\n  }' in (tmp_path / "out" / FILE).read_bytes()


def test_renaming_moves_to_a_category_or_renames_it(tmp_path):
    content = cleaned(dataset(tmp_path), rename={"ball": "kite", "crate": "box"})
    assert [category["name"] for category in content["categories"]] == ["ball", "box", "kite"]
    assert [annotation["category_id"] for annotation in content["annotations"][:3]] == [3, 2, 3]


def test_categories_that_differ_by_case_are_a_slip(tmp_path):
    twin = {"id": 9, "name": "Ball"}
    source = dataset(tmp_path, lambda content: content["categories"].append(twin), category_id=9)
    assert found(scan(source)) == [("label-similar", "0000.jpg")]


def test_polygons_stand_in_where_a_file_has_no_boxes(tmp_path):
    def outline(content):
        for annotation in content["annotations"]:
            x, y, width, height = annotation.pop("bbox")
            annotation["segmentation"] = [[x, y, x + width, y, x, y + height]]

    report = scan(dataset(tmp_path, outline))
    assert (found(report), report.boxes) == ([], 12)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "gbk"])
def test_other_encodings_are_read_edited_and_saved_as_utf8(tmp_path, encoding):
    source = dataset(tmp_path, lambda c: c["categories"][0].update(name="足球"), id=2)
    text = (source / FILE).read_text("utf-8")
    (source / FILE).write_bytes(text.encode(encoding))
    assert rules_of(scan(source)) == ["annotation-encoding", "id-duplicate"]
    cleaned(source, encoding="gbk" if encoding == "gbk" else None)
    assert (tmp_path / "out" / FILE).read_text("utf-8") == text.replace(
        '{"id": 2, "image_id": 1, "category_id": 2', '{"id": 13, "image_id": 1, "category_id": 2'
    )


def test_a_cut_file_gives_its_place_and_its_intact_records(tmp_path):
    coco.write(tmp_path, SCENES)
    lines = (tmp_path / FILE).read_bytes().splitlines(keepends=True)
    (tmp_path / FILE).write_bytes(b"".join(lines[:12]) + b'  {"id": 5, ')
    report = scan(tmp_path)
    assert [str(finding) for finding in report.findings] == [
        f"{FILE}:13: error annotation-unreadable: the JSON is cut short at line 13, column 13, and "
        "what follows is unchecked; export or copy it again"
    ]
    assert (report.records, report.boxes) == (4, 4)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("", "annotation-unreadable"),
        ("{'images': []}", "annotation-unreadable"),
        ('{"images": ' + "[" * 5000, "limit-exceeded"),
    ],
)
def test_a_file_past_reading_is_known_by_its_name(tmp_path, text, rule):
    save(tmp_path / FILE, text)
    assert found(scan(tmp_path)) == found(scan(tmp_path / FILE)) == [(rule, None)]


junk = st.recursive(
    st.sampled_from(
        [None, True, 0, 1, 2, -1, 330, 0.5, nan, 1e308, 10**400, "", "1", "x", "\ud800"]
    ),
    lambda inner: (
        st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from(["size", "counts"]), inner)
    ),
    max_leaves=6,
)
KEYS = {
    "images": ["id", "file_name", "width", "height", None],
    "annotations": [
        "id",
        "image_id",
        "category_id",
        "bbox",
        "area",
        "segmentation",
        "keypoints",
        None,
    ],
}
places = st.sampled_from([(array, key) for array, keys in KEYS.items() for key in keys])


@given(st.lists(st.tuples(places, st.integers(0, 2), junk), min_size=1, max_size=4))
def test_any_value_anywhere_cleans_to_a_copy_that_stays_clean(tmp_path_factory, spoilt):
    folder, content = tmp_path_factory.mktemp("junk"), coco.document(SCENES)
    for (array, key), at, value in spoilt:
        if key and isinstance(content[array][at], dict):
            content[array][at][key] = value
        else:
            content[array][at] = value
    coco.write(folder / "in", SCENES)
    save(folder / "in" / FILE, json.dumps(content))
    try:
        cleaned(folder / "in")
    except dsclean.CleanRefusedError:
        assert scan(folder / "in").errors != []
        return
    clean(folder / "out", folder / "again")
    assert contents(folder / "again") == contents(folder / "out")


@pytest.mark.parametrize(
    ("name", "totals", "rules"),
    [
        ("tiny", (38, 424), ["class-untrained"]),  # only val has forks and wine glasses
        ("roboflow", (14, 17), [*["id-zero"] * 3, "label-map-invalid"]),  # two are named Waldo
    ],
)
def test_real_datasets(corpus, tmp_path, name, totals, rules):
    report = clean(corpus / "coco" / name, tmp_path / "out")
    assert ((report.records, report.boxes), rules_of(report)) == (totals, rules)
    assert contents(tmp_path / "out") == contents(corpus / "coco" / name)
