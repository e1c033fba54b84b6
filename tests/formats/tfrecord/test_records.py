"""Schemas, repairs and label maps."""

import subprocess
import sys

import pytest
from generate.scenes import resaved, save, scene
from generate.tfrecord import LABEL_MAP, frame
from support import SAMPLES, clean, contents, found, scan
from support.tfrecords import (
    COMPRESSIONS,
    LABEL,
    TEXT,
    XMAX,
    XMIN,
    YMAX,
    YMIN,
    api,
    fpn,
    payloads,
    read,
    serialized,
    ssd,
    stored,
    write,
)

import dsclean


@pytest.fixture
def shard(tmp_path):
    return tmp_path / "in" / "a.record"


def cleaned(shard, compression="", **options):
    """The findings and what TensorFlow reads from the copy, which must itself have no error."""
    out = shard.parent.with_name("out")
    report = clean(shard.parent, out, **options)
    assert scan(out, **options).errors == []
    return found(report), read(out / shard.name, compression)


def with_empty_box(values):
    values[XMAX][1] = values[XMIN][1]
    return values


def without_second_object(values):
    return {k: v[:1] + v[2:] if k.startswith("image/object/") else v for k, v in values.items()}


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("schema", [api, ssd, fpn])
def test_good_shards_are_quiet_and_copied(schema, compression, shard, tmp_path):
    write(shard, map(schema, range(3)), compression)
    report = clean(shard.parent, tmp_path / "out")
    assert (report.findings, report.records, report.boxes) == ([], 3, 9)
    assert [sentence[:23] for sentence in report.skipped] == ["Labels were not checked"]
    assert contents(tmp_path / "out") == contents(shard.parent)


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("schema", [api, ssd])
def test_dropping_a_box_shortens_every_list(schema, compression, shard, tmp_path):
    bad = with_empty_box(schema(1)) | {"image/object/track": [7, -8, 9], "gps": [1.5, 2.5]}
    write(shard, [schema(0), bad], compression)
    assert cleaned(shard, compression) == (
        [("box-empty", "a.record#1")],
        [stored(schema(0)), stored(without_second_object(bad))],
    )
    assert payloads(tmp_path / "out/a.record", compression)[0] == serialized(schema(0))


def test_keypoints_and_counts_follow_a_dropped_box(shard):
    extra = {"image/object/keypoint/x": [0.0, 1.0, 2.0, 3.0, 4.0, 5.0], "image/object/count": [3]}
    write(shard, [with_empty_box(api(0, extra))])
    values = cleaned(shard)[1][0]
    assert [values[name] for name in extra] == [[0, 1, 4, 5], [2]]


@pytest.mark.parametrize("extra", [{"image/object/outline": [1] * 7}, {"scores": [1, 2, 3]}])
def test_a_list_that_cannot_be_aligned_forbids_a_drop_but_not_a_clip(extra, shard):
    overhanging, clipped = api(1, extra), api(1, extra)
    overhanging[XMAX][2], clipped[XMAX][2] = 1.02, 1.0
    write(shard, [with_empty_box(api(0, extra)), overhanging])
    assert cleaned(shard)[1] == [stored(clipped)]


def test_a_repair_changes_no_other_byte(shard, tmp_path):
    good, bad = api(0), api(0)
    bad[XMIN][0], bad[XMAX][0] = bad[XMAX][0], bad[XMIN][0]
    unknown_field = b"\x7a\x03abc"
    write(shard, [serialized(bad) + unknown_field])
    clean(shard, tmp_path / "out")
    assert payloads(tmp_path / "out/a.record") == [serialized(good) + unknown_field]


def test_a_size_is_repaired_wherever_it_is_declared(shard):
    no_height = api(1)
    del no_height["image/height"]
    zero = {"image/width": [0], "image/height": [0], "image/shape": [0, 0, 3]}
    write(shard, [ssd(0) | zero, no_height])
    assert cleaned(shard)[1] == [stored(ssd(0)), stored(api(1))]


@pytest.mark.parametrize(
    "changes",
    [
        {"image/encoded": [resaved(scene(0).image, "PNG")], "image/format": [b"png"]},
        {"image/object/difficult": [], TEXT: []},
        {XMAX: [0.3, 0.65, 1.0000001]},
        {"image/width": [], "image/height": [], "image/format": [b".JPG"]},
        {name: [] for name in (XMIN, YMIN, XMAX, YMAX, TEXT, LABEL, "image/object/difficult")},
    ],
)
def test_valid_variations(changes, shard):
    save(shard.with_name("map.pbtxt"), LABEL_MAP)
    assert found(scan(write(shard, [api(0, changes), api(1)]))) == []


@pytest.mark.parametrize(
    ("record", "rule", "words"),
    [
        (b"\xff\xff no example", "annotation-unreadable", "not a tf.train.Example"),
        (b"", "annotation-unreadable", "not a tf.train.Example"),
        ({"words": [b"x"]}, "annotation-unreadable", "holds only words"),
        (api(1, {XMIN: [1, 2, 3]}), "annotation-unreadable", "holds whole numbers"),
        (api(1, {"image/width": [320, 320]}), "annotation-unreadable", "2 values"),
        (api(1, {YMAX: [0.5]}), "count-mismatch", "ymax has 1 value"),
        (api(1, {TEXT: [b"egg"]}), "count-mismatch", "1 value for 3 boxes"),
        (api(1, {"image/encoded": [b""]}), "image-missing", "no bytes in image/encoded"),
        (api(1, {"image/encoded": [b"<html>"]}), "image-corrupt", "the embedded image"),
        (api(1, {"image/shape": [9, 9, 3]}), "size-mismatch", "image/shape gives 9×9"),
        (api(1, {LABEL: [1, 3, 1]}), "label-unknown", '"crate" has class id 1'),
        (api(1, {TEXT: [], LABEL: [1, 2, 7]}), "label-unknown", '"7" is not in map.pbtxt'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_example_costs_only_itself(record, rule, words, shard):
    save(shard.with_name("map.pbtxt"), LABEL_MAP)
    write(shard, [api(0), record, api(2)])
    assert words in scan(shard).errors[0].message
    assert cleaned(shard) == ([(rule, "a.record#1")], [stored(api(0)), stored(api(2))])


@pytest.mark.parametrize("with_map", [True, False])
def test_a_rename_sets_the_text_and_the_id(with_map, shard):
    write(shard, [api(0, {TEXT: [b"ball", b"crtae", b"kite"], LABEL: [1, 9, 3]}), api(1)])
    save(shard.with_name("map.pbtxt"), LABEL_MAP if with_map else None)
    assert cleaned(shard, rename={"crtae": "crate"})[1] == [stored(api(0)), stored(api(1))]


@pytest.mark.parametrize("target", ["data/a.record", ""])
def test_a_label_map_in_another_folder_is_used_only_if_it_fits(target, tmp_path):
    write(tmp_path / "data/a.record", [api(0, {TEXT: [b"bal", b"crate", b"kite"]}), api(1), api(2)])
    save(tmp_path / "training/pets.pbtxt", 'item { id: 1 name: "cat" }')
    assert scan(tmp_path / target).errors == []
    save(tmp_path / "training/toys.pbtxt", LABEL_MAP)
    assert [(f.rule, f.record) for f in scan(tmp_path / target).errors] == [
        ("label-unknown", f"{'' if target else 'data/'}a.record#0")
    ]


def test_a_plain_list_of_names_checks_texts_but_not_ids(shard):
    write(shard, [api(0, {TEXT: []}), api(1, {TEXT: [b"ball", b"ball", b"bat"]})])
    save(shard.with_name("names.txt"), "ball\ncrate\nkite\n")
    report = scan(shard, labels=shard.with_name("names.txt"))
    assert (found(report), report.skipped) == (
        [("label-unknown", "a.record#1")],
        ["Class ids were not checked, since names.txt is not a .pbtxt label map."],
    )


def test_a_lone_shard_is_cleaned_with_its_map_and_without_its_siblings(shard, tmp_path):
    write(shard, [api(0)])
    write(shard.with_name("b.record"), [b"junk"])
    save(shard.with_name("map.pbtxt"), LABEL_MAP)
    assert clean(shard, tmp_path / "out").findings == []
    assert sorted(contents(tmp_path / "out")) == ["a.record", "map.pbtxt"]


def test_other_feature_names_can_be_mapped(shard):
    names = {"image/encoded": "jpg", XMIN: "x1", YMIN: "y1", XMAX: "x2", YMAX: "y2", LABEL: "ids"}
    bad = with_empty_box(api(0))
    write(shard, [{mine: bad[standard] for standard, mine in names.items()}])
    report = scan(shard)
    assert (report.findings, report.skipped[0][:27]) == ([], "Only the checksums of a.rec")
    findings, [values] = cleaned(shard, tfrecord_features=names)
    assert (findings, values["ids"]) == ([("box-empty", "a.record#0")], [1, 3])
    with pytest.raises(dsclean.UsageError, match="did you mean image/encoded"):
        scan(shard, tfrecord_features={"image/encode": "jpg"})


def test_shards_without_images_or_examples_get_one_finding(shard, tmp_path):
    write(shard, [api(n, {"image/encoded": [b""]}) for n in range(3)])
    assert (found(scan(shard)), found(scan(shard, images="none"))) == (
        [("dataset-layout", None)],
        [],
    )
    for n in range(2):
        save(tmp_path / f"images/{n:04d}.jpg", scene(n).image)
    assert found(scan(shard, image_root=tmp_path / "images")) == [("image-missing", "a.record#2")]
    assert found(scan(write(shard, [b"\xff1", b"\xff2", b"\xff3"]))) == [("dataset-layout", None)]


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("order", ["yxyx", "xyxy"])
def test_fpn_rows_are_repaired_in_the_order_that_fits(order, compression, shard):
    def record(seed, rows):
        swapped = [(x1, y1, x2, y2, label) for y1, x1, y2, x2, label in rows]
        return fpn(seed, rows if order == "yxyx" else swapped)

    good = record(0, [(4, 60, 30, 90, 1)])
    write(shard, [good, record(1, [(4, 60, 50, 90, 1), (5, 5, 5, 9, 2)])], compression)
    assert cleaned(shard, compression) == (
        [("box-empty", "a.record#1"), ("box-overhang", "a.record#1")],
        [good, record(1, [(4, 60, 48, 90, 1)])],
    )


def test_nothing_that_depends_on_the_order_is_edited_when_both_fit(shard, tmp_path):
    write(shard, [fpn(0, [(30, 4, 4, 40, 1)]), fpn(1, [(4, 4, 50, 52, 1)])])
    assert "tfrecord-box-order" in scan(shard).skipped[0]
    assert cleaned(shard)[1] == [fpn(0, [(4, 4, 30, 40, 1)])]
    clean(shard, tmp_path / "told", tfrecord_box_order="yxyx")
    assert read(tmp_path / "told/a.record")[1] == fpn(1, [(4, 4, 48, 52, 1)])


@pytest.mark.parametrize(
    "changes", [{"img_height": [47]}, {"num_objects": [2]}, {"gtboxes_and_label": [bytes(61)]}]
)
def test_fpn_counts(changes, shard):
    write(shard, [fpn(0), fpn(1) | changes, fpn(2)])
    assert cleaned(shard) == ([("count-mismatch", "a.record#1")], [fpn(0), fpn(2)])


def test_rotated_rows_may_overhang_but_need_an_area(shard):
    diamond, line = (50, -5, 70, 20, 50, 45, 30, 20, 1), (1, 1, 5, 5, 9, 9, 5, 5, 2)
    write(shard, [fpn(0, [diamond, line])])
    assert cleaned(shard) == ([("box-empty", "a.record#0")], [fpn(0, [diamond])])


def test_scan_and_clean_never_import_tensorflow(tmp_path):
    script = (
        "import sys, dsclean.formats.tfrecord; early = 'google.protobuf' in sys.modules; "
        "report = dsclean.clean(*sys.argv[1:], jobs=0); "
        "print(early, report.records, 'tensorflow' in sys.modules)"
    )
    words = [sys.executable, "-c", script, SAMPLES / "tfrecord", tmp_path / "out"]
    assert subprocess.check_output(words, text=True).split() == ["False", "24", "False"]
    assert len(read(tmp_path / "out/train.record")) == 14


@pytest.mark.parametrize(
    ("folder", "options", "expected"),
    [
        ("raccoon", {"format": "tfrecord"}, (40, 44, [])),
        ("raccoon", {}, (80, 88, [])),  # with the CSV table that it was made from
        ("ssd", {}, (10, 11, [])),
        ("roboflow", {}, (14, 17, [])),
        ("cvat-no-images", {}, (100, 273, ["dataset-layout"])),
        ("cvat-no-images", {"images": "none"}, (100, 273, [])),
    ],
)
def test_corpus(folder, options, expected, corpus, tmp_path):
    source = corpus / "tfrecord" / folder
    report = scan(source, **options)
    assert (report.records, report.boxes, [f.rule for f in report.errors]) == expected
    if report.ok:
        clean(source, tmp_path / "out", **options)
        assert contents(tmp_path / "out") == contents(source)


def test_tensorflow_reads_what_the_sample_generator_writes(tmp_path):
    (tmp_path / "a.record").write_bytes(frame(api(0)))
    assert read(tmp_path / "a.record") == [stored(api(0))]
