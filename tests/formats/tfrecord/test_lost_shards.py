"""A file in a shard's place that holds no records is reported, also beside good shards."""

import gzip

import pytest
from generate.scenes import save
from support import POINTER, clean, scan

import dsclean

PAGE = b"<!DOCTYPE html><title>Sign in</title>"
CONFLICT = b"<<<<<<< HEAD\noid a\n=======\noid b\n>>>>>>> other\n"
CONTENTS = {
    "web page": PAGE,
    "short text": b"Not Found",
    "empty": b"",
    "zeros": bytes(5000),
    "conflict": CONFLICT,
    "conflict in a pointer": POINTER + CONFLICT,
}


@pytest.fixture
def root(make):
    root = make("tfrecord")
    (root / "train.record").unlink()
    return root


def assert_stops_at(name, root, out, **options):
    assert [(f.path, f.record) for f in scan(root, **options).errors] == [(name, None)]
    with pytest.raises(dsclean.CleanRefusedError):
        clean(root, out, **options)


@pytest.mark.parametrize("options", [{}, {"format": "tfrecord"}])
@pytest.mark.parametrize(
    "name", ["train.record", "train/a.record", "train.tfrecord", "train-00000-of-00001"]
)
@pytest.mark.parametrize("content", CONTENTS)
def test_a_lost_training_shard_is_an_error(root, tmp_path, content, name, options):
    save(root / name, CONTENTS[content])
    assert_stops_at(name, root, tmp_path / "out", **options)


@pytest.mark.parametrize("content", [b"", PAGE])
def test_compression_hides_nothing(root, tmp_path, content):
    save(root / "train.record.gz", gzip.compress(content))
    assert_stops_at("train.record.gz", root, tmp_path / "out")


def test_a_web_page_alone_is_named(tmp_path):
    save(tmp_path / "set/train.record", PAGE)
    for target in ("set", "set/train.record"):
        assert [f.path for f in scan(tmp_path / target).errors] == ["train.record"]


def test_one_empty_shard_among_others_of_its_split_is_a_warning(root):
    (root / "val.record").rename(root / "val.record-00000-of-00002")
    save(root / "val.record-00001-of-00002", b"")
    report = scan(root)
    assert (report.ok, [f.path for f in report.warnings]) == (True, ["val.record-00001-of-00002"])
