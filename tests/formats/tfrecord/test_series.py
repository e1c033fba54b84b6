import pytest
from support import scan

from dsclean.formats.tfrecord.series import missing_shard_faults


def test_missing_shards_are_an_error_of_their_split(make):
    data = make("tfrecord")
    (data / "train.record").rename(data / "train.record-00000-of-00004")
    [error] = scan(data).errors
    assert error.cause == "shards-missing"
    assert "train.record-00001-of-00004" in error.message
    assert scan(data, split="val").ok
    assert scan(data / "train.record-00000-of-00004").ok
    assert scan(data, ignore=["shards-missing"]).ok


@pytest.mark.parametrize(
    ("shards", "faults"),
    [
        ("a-0-of-2 a-1-of-2", 0),
        ("a-1-of-2.tfrecord.gz a-2-of-2.tfrecord.gz", 0),
        ("train/a-0-of-3 train/a-1-of-3 val/a-2-of-3", 0),
        ("train/a-0-of-2 val/a-0-of-2 val/a-1-of-2", 1),
        ("a-00-of-999999999", 1),
    ],
)
def test_which_series_are_complete(shards, faults):
    assert len(list(missing_shard_faults(shards.split()))) == faults
