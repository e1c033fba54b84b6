"""What the two trainers need of a record, judged by TensorFlow's own parser."""

import hashlib
import io
import re

import pytest
from generate.scenes import resaved, save, scene
from generate.tfrecord import LABEL_MAP
from PIL import Image
from support import clean, contents, json_lines, scan
from support.tfrecords import LABEL, TEXT, XMAX, XMIN, api, fpn, payloads, read, ssd, stored, write

tf = pytest.importorskip("tensorflow")

API, FPN = "tf-object-detection", "fpn-tensorflow"
AREA, WEIGHT = "image/object/area", "image/object/weight"
NAMES = ("encoded", "format", "filename", "source_id", "key/sha256")
FLOATS = ("bbox/xmin", "bbox/ymin", "bbox/xmax", "bbox/ymax", "area", "weight")
SPECS = {
    API: {
        **{f"image/{name}": tf.io.FixedLenFeature((), tf.string, "") for name in NAMES},
        **{f"image/{name}": tf.io.FixedLenFeature((), tf.int64, 1) for name in ("width", "height")},
        **{f"image/object/{name}": tf.io.VarLenFeature(tf.float32) for name in FLOATS},
        **{name: tf.io.VarLenFeature(tf.int64) for name in (LABEL, "image/object/difficult")},
        TEXT: tf.io.VarLenFeature(tf.string),
    },
    FPN: {
        name: tf.io.FixedLenFeature((), tf.string if type(values[0]) is bytes else tf.int64)
        for name, values in fpn(0).items()
    },
}
GOOD = api(1)
TEXTS, IDS = GOOD[TEXT], GOOD[LABEL]


@pytest.fixture
def shard(tmp_path):
    save(tmp_path / "set/map.pbtxt", LABEL_MAP)
    return tmp_path / "set/train.record"


def parses(path, trainer):
    try:
        for payload in payloads(path):
            tf.io.parse_single_example(payload, SPECS[trainer])
    except (tf.errors.InvalidArgumentError, tf.errors.DataLossError):
        return False
    return True


def without(record, *names):
    return {name: values for name, values in record.items() if name not in names}


def causes(report):
    return [finding.cause for finding in report.findings if finding.severity != "note"]


def verdicts(shard):
    return {own.trainer: own.verdict for own in scan(shard.parent).trainers}


def cleaned(shard, cause, trainer=API, **options):
    """Return the copy's records. The copy must parse, and must need no more cleaning."""
    once, twice = shard.parent.with_name("once"), shard.parent.with_name("twice")
    report = clean(shard.parent, once, trainer=trainer, **options)
    assert {finding.cause for finding in report.errors} == {cause}
    assert clean(once, twice, trainer=trainer, **options).errors == []
    assert contents(once) == contents(twice)
    assert parses(once / shard.name, trainer or API)
    return read(once / shard.name)


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [
        ("image/width", [320.0], [320]),
        ("image/height", [b"240"], [240]),
        (LABEL, [float(number) for number in IDS], IDS),
        (XMIN, [repr(x).encode() for x in GOOD[XMIN]], GOOD[XMIN]),
    ],
)
def test_a_needed_feature_of_the_wrong_type_is_converted_for_all(shard, name, wrong, right):
    assert not parses(write(shard, [api(0), api(1, {name: wrong})]), API)
    assert cleaned(shard, "value-invalid", None)[1] == stored(api(1, {name: right}))
    changes = json_lines(shard.parent.with_name("once") / "changes.jsonl")
    assert [change["action"] for change in changes] == ["set-feature"]


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [
        (AREA, [10, 20, 30], [10.0, 20.0, 30.0]),
        ("image/source_id", [7], [b"7"]),
        ("image/object/difficult", [0.0, 1.0, 0.0], [0, 1, 0]),
        (LABEL, [], []),  # an empty list of floats
        ("image/source_id", [], None),
    ],
)
def test_another_feature_is_converted_for_the_trainer(shard, name, wrong, right):
    assert not parses(write(shard, [api(0), api(1, {name: wrong})]), API)
    assert (causes(scan(shard.parent)), verdicts(shard)) == ([], {API: "stops"})
    assert cleaned(shard, "feature-refused")[1].get(name) == right


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (api(1, {"image/width": [320.5]}), "value-invalid"),
        (api(1, {LABEL: [b"ball"] * 3}), "value-invalid"),
        (api(1, {XMIN: [0, 0, 0]}), "value-invalid"),
        (api(1, {"image/filename": [b"a.jpg", b"b.jpg"]}), "feature-refused"),
        (api(1, {"image/object/keypoint/x": [0.5] * 3}), "feature-refused"),
        (api(1, {"image/object/mask": [1.0] * 3}), "feature-refused"),
        (api(1, {TEXT: TEXTS[:1], LABEL: [*IDS[:2], 9]}), "list-lengths-differ"),
        (api(1, {TEXT: TEXTS * 2}), "list-lengths-differ"),
        (without(GOOD, TEXT, LABEL), "field-absent"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_record_is_quarantined_where_a_repair_would_guess(shard, record, cause):
    write(shard, [api(0), record])
    assert cleaned(shard, cause) == [stored(api(0))]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({TEXT: TEXTS[:1]}, "list-lengths-differ"),
        ({LABEL: IDS[1:]}, "list-lengths-differ"),
        ({TEXT: [b"", *TEXTS[1:]]}, "feature-refused"),
        ({"image/format": [b"raw"]}, "feature-refused"),
    ],
)
def test_a_record_is_made_whole_from_what_it_holds(shard, changes, cause):
    write(shard, [api(0), api(1, changes)])
    assert cleaned(shard, cause)[1] == stored(GOOD)


@pytest.mark.parametrize("name", [TEXT, LABEL])
def test_either_the_texts_or_the_ids_are_enough(shard, name):
    write(shard, [api(0), without(GOOD, name)])
    assert (causes(scan(shard.parent, trainer=API)), verdicts(shard)) == ([], {API: "loads"})


def test_a_converted_list_loses_its_value_with_a_dropped_box(shard, tmp_path):
    empty = {XMAX: [GOOD[XMIN][0], *GOOD[XMAX][1:]], AREA: [1, 2, 3], LABEL: list(map(float, IDS))}
    write(shard, [api(0), api(1, empty)])
    clean(shard.parent, tmp_path / "out", trainer=API)
    record = read(tmp_path / "out/train.record")[1]
    assert (record[AREA], record[LABEL]) == ([2.0, 3.0], IDS[1:])
    assert parses(tmp_path / "out/train.record", API)


def test_classes_are_copied_from_the_features_of_ssd(shard):
    write(shard, [ssd(0), ssd(1)])
    assert cleaned(shard, "field-absent")[1] == stored(ssd(1) | {TEXT: TEXTS})


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (without(GOOD, TEXT) | {LABEL: [0, 1, 2]}, "background-id"),
        (api(1, {WEIGHT: [1.0, 0.0, float("nan")]}), "feature-refused"),
    ],
    ids=["id", "weight"],
)
def test_a_silent_loss_with_no_repair_is_a_warning(tmp_path, record, cause):
    report = scan(write(tmp_path / "train.record", [api(0), record]), trainer=API)
    assert (causes(report), report.errors) == ([cause], [])


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
def test_a_compressed_shard_is_written_plain(shard, compression):
    assert not parses(write(shard, [api(0), GOOD], compression), API)
    assert (causes(scan(shard.parent)), verdicts(shard)) == ([], {API: "stops"})
    assert cleaned(shard, "shard-compressed") == [stored(api(0)), stored(GOOD)]


def test_a_byte_order_mark_leaves_the_label_map(shard, tmp_path):
    save(shard.with_name("map.pbtxt"), "\ufeff" + LABEL_MAP)
    cleaned(write(shard, [api(0), GOOD]), "byte-order-mark")
    assert (tmp_path / "once/map.pbtxt").read_bytes() == LABEL_MAP.encode()


@pytest.mark.parametrize(("name", "expected"), [("background", []), ("sky", ["label-id-reserved"])])
def test_id_zero_is_only_for_the_background(shard, name, expected):
    save(shard.with_name("map.pbtxt"), f'item {{ id: 0 name: "{name}" }}\n{LABEL_MAP}')
    write(shard, [api(0), GOOD])
    assert causes(scan(shard.parent)) == []
    assert [finding.cause for finding in scan(shard.parent, trainer=API).errors] == expected


def test_spaces_in_the_label_map_are_part_of_a_name(shard):
    name = TEXTS[0].decode()
    save(shard.with_name("map.pbtxt"), LABEL_MAP.replace(f'"{name}"', f'"{name} "'))
    spaced = [text + b" " if text == TEXTS[0] else text for text in TEXTS]
    write(shard, [api(1, {TEXT: spaced, "image/encoded": [scene(2).image]}), GOOD])
    assert causes(scan(shard.parent)) == []
    assert [record[TEXT] for record in cleaned(shard, "feature-refused")] == [spaced, spaced]


def test_an_embedded_image_is_converted(shard):
    changes = {"image/format": [b"tiff"], "image/key/sha256": [b"0" * 64]}
    write(shard, [api(0), api(1, changes | {"image/encoded": [resaved(scene(1).image, "TIFF")]})])
    record = cleaned(shard, "type-not-decodable", convert_images=True)[1]
    (image,) = record["image/encoded"]
    assert (image[1:4], record["image/format"]) == (b"PNG", [b"png"])
    assert record["image/key/sha256"] == [hashlib.sha256(image).hexdigest().encode()]
    changes = json_lines(shard.parent.with_name("once") / "changes.jsonl")
    assert [(c["action"], c["record"]) for c in changes] == [("convert-image", "train.record#1")]


def test_an_embedded_image_is_turned_to_fit_its_declared_size(shard):
    exif, turned = Image.Exif(), io.BytesIO()
    exif[0x112] = 6
    Image.open(io.BytesIO(scene(1).image)).rotate(90, expand=True).save(turned, "JPEG", exif=exif)
    write(shard, [api(0), api(1, {"image/encoded": [turned.getvalue()]})])
    record = cleaned(shard, "exif-orientation", convert_images=True)[1]
    assert tf.io.decode_image(record["image/encoded"][0]).shape == (240, 320, 3)
    assert (record["image/width"], record["image/height"]) == ([320], [240])


@pytest.mark.parametrize(("make", "own", "other"), [(api, API, FPN), (fpn, FPN, API)])
def test_each_trainer_reads_only_its_own_layout(shard, make, own, other):
    write(shard, [make(0), make(1)])
    assert verdicts(shard) == {own: "loads"}
    assert causes(scan(shard.parent, trainer=own)) == []
    assert causes(scan(shard.parent, trainer=other)) == ["record-layout"]


def test_rows_with_x_first_are_misread(shard):
    write(shard, [fpn(seed, [(60, 4, 90, 30, 1)]) for seed in range(2)])
    report = scan(shard.parent, trainer=FPN)
    assert (causes(report), report.errors, verdicts(shard)) == (["record-layout"], [], {})


@pytest.mark.parametrize(
    ("record", "cause", "name"),
    [
        (without(fpn(1), "num_objects"), "field-absent", b"1.jpg"),
        (without(fpn(1), "img_name"), "field-absent", b"train.record#1"),
        (fpn(1) | {"img_width": [96.0]}, "value-invalid", b"1.jpg"),
    ],
    ids=["count", "name", "width"],
)
def test_rows_get_the_features_that_their_reader_parses(shard, record, cause, name):
    assert not parses(write(shard, [fpn(0), record]), FPN)
    assert cleaned(shard, cause, FPN)[1] == fpn(1) | {"img_name": [name]}


def test_a_map_that_counts_from_zero_is_told_to_count_from_one(shard):
    lowered = re.sub(r"id: (\d)", lambda match: f"id: {int(match[1]) - 1}", LABEL_MAP)
    save(shard.with_name("map.pbtxt"), lowered)
    (error,) = scan(write(shard, [api(seed) for seed in range(6)]).parent).errors
    assert "raise each id in the label map" in error.message
