import sys

import pytest
from generate.scenes import save
from support import POINTER, SAMPLES, clean
from support.decisions import decide
from support.tfrecords import (
    COMPRESSIONS,
    XMAX,
    XMIN,
    api,
    fpn,
    offsets,
    payloads,
    serialized,
    write,
)

import dsclean
from dsclean.api.tf_dataset import tf_dataset

tf = pytest.importorskip("tensorflow")


def examples(path, **options):
    return list(tf_dataset(path, jobs=0, **options).as_numpy_iterator())


def test_tensorflow_gets_only_the_good_records(tmp_path, capsys):
    records = [api(seed) for seed in range(4)]
    records[2][XMIN][0] = float("nan")
    data = bytearray(write(tmp_path / "a.record", records).read_bytes())
    data[offsets(data)[1] + 300] ^= 1
    save(tmp_path / "a.record", bytes(data))
    with pytest.raises(tf.errors.DataLossError):
        payloads(tmp_path / "a.record")

    def parse(payload):
        spec = {
            n: tf.io.FixedLenFeature([], tf.string) for n in ("image/filename", "image/encoded")
        }
        values = tf.io.parse_single_example(payload, spec)
        return values["image/filename"], tf.io.decode_jpeg(values["image/encoded"])

    dataset = tf_dataset(tmp_path / "a.record").map(parse).batch(2)
    epochs = [*dataset, *dataset.repeat(2)]
    assert [(names.numpy().tolist(), images.shape) for names, images in epochs] == [
        ([b"0000.jpg", b"0003.jpg"], (2, 240, 320, 3))
    ] * 3
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_repairs_are_applied_and_bytes_are_exact(compression, tmp_path):
    bad = api(0)
    bad[XMIN][0], bad[XMAX][0] = bad[XMAX][0], bad[XMIN][0]
    ends_in_nul = serialized(api(1)) + b"\x7a\x02\0\0"
    write(tmp_path / "a.record", [bad, ends_in_nul], compression)
    assert examples(tmp_path) == [serialized(api(0)), ends_in_nul]


def test_it_gives_what_clean_writes_for_one_split(tmp_path):
    clean(SAMPLES / "tfrecord", tmp_path / "out")
    assert examples(SAMPLES / "tfrecord", split="train") == payloads(tmp_path / "out/train.record")


def test_many_records_keep_their_order(tmp_path):
    records = [serialized(fpn(0) | {"serial": [n]}) for n in range(3)] * 100
    assert examples(write(tmp_path / "a.record", records)) == records


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("map.pbtxt", b"item { id: 1", "label-map-invalid"), ("b.record", POINTER, "git lfs pull")],
)
def test_what_has_no_remedy_raises(name, content, words, tmp_path):
    write(tmp_path / "a.record", [api(0)])
    save(tmp_path / name, content)
    with pytest.raises(dsclean.DatasetError, match=words) as raised:
        examples(tmp_path)
    assert raised.value.report.records == 1


def test_skipping_too_much_raises(tmp_path):
    with pytest.raises(dsclean.DatasetError, match="1 of 1 record would be skipped"):
        examples(write(tmp_path / "a.record", [api(0, {"image/encoded": [b"junk"]})]))
    with pytest.raises(dsclean.DatasetError, match="1 of 2 records"):
        examples(write(tmp_path / "a.record", [api(0), b"junk"]), max_quarantine=0.1)


def test_the_default_share_warns_and_one_in_the_settings_file_raises(tmp_path):
    write(tmp_path / "a.record", [api(0), b"junk", b"junk"])
    with pytest.warns(UserWarning, match="2 of 3 records") as caught:
        assert len(examples(tmp_path)) == 1
    assert __file__ in [warning.filename for warning in caught]
    save(tmp_path / "dsclean.toml", "max-quarantine = 0.5\n")
    with pytest.raises(dsclean.DatasetError, match="2 of 3 records"):
        examples(tmp_path)


def test_a_shard_that_changes_after_the_scan_is_not_served(tmp_path):
    dataset = tf_dataset(write(tmp_path / "a.record", [api(0)]), jobs=0)
    write(tmp_path / "a.record", [api(1), api(2)])
    with pytest.raises(tf.errors.OpError, match="changed after its scan"):
        list(dataset)


def test_another_format_is_refused():
    with pytest.raises(dsclean.UsageError, match="this dataset is Pascal VOC"):
        examples(SAMPLES / "voc")


def test_missing_tensorflow_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(dsclean.UsageError, match=r'pip install "\.\[tensorflow\]"'):
        examples(SAMPLES / "tfrecord")


def test_the_users_decisions_are_followed(tmp_path):
    records = [api(seed) for seed in range(4)]
    records[2][XMIN][0] = float("nan")
    shard = write(tmp_path / "a.record", records)
    file = decide(shard, {1: "quarantine", 2: "keep"})
    assert examples(shard, decisions=file) == [payloads(shard)[number] for number in (0, 2, 3)]
