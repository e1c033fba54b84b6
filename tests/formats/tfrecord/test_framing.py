"""Finding shards, damage to their bytes, and dividing them into units."""

import gzip
import io
import struct
import tracemalloc
import zlib

import pytest
from generate.scenes import save
from hypothesis import given
from hypothesis import strategies as st
from support import POINTER, clean, contents, found, scan, tree_of
from support.tfrecords import COMPRESSIONS, api, offsets, payloads, serialized, write

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.formats.tfrecord import framing, plan, streams
from dsclean.model.settings import Settings

RECORDS = [serialized(api(seed)) for seed in range(6)]
PACK = {"": bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}


@pytest.fixture
def shard(tmp_path):
    return write(tmp_path / "in" / "a.record", RECORDS)


def header(length):
    packed = struct.pack("<Q", length)
    return packed + framing.framed(packed)[2]


# Each takes the bytes from the start of a record to the end of the file.
DAMAGE = {
    "fails its checksum": lambda rest: rest[:500] + bytes(9) + rest[509:],
    "has a length that fails": lambda rest: struct.pack("<Q", 1 << 40) + rest[8:],
    "of its 1,099,511,627,792 bytes": lambda rest: header(1 << 40) + rest[12:],
    "the next record begins": lambda rest: rest[:500] + rest[900:],
    "is damaged": lambda rest: rest[:500] + bytes(200_000) + rest[500:],
}


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("index", [0, 2])
@pytest.mark.parametrize("words", DAMAGE)
def test_damage_costs_one_record(words, index, compression, shard, tmp_path):
    data = shard.read_bytes()
    start = offsets(data)[index]
    shard.write_bytes(PACK[compression](data[:start] + DAMAGE[words](data[start:])))
    [error] = clean(shard.parent, tmp_path / "out").findings
    assert (error.rule, error.record) == ("record-corrupt", f"a.record#{index}")
    assert words in error.message and f"at byte {start:,} " in error.message
    assert (
        payloads(tmp_path / "out/a.record", compression) == RECORDS[:index] + RECORDS[index + 1 :]
    )


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_truncated_shard_keeps_its_whole_records(compression, shard, tmp_path):
    shard.write_bytes(write(shard, RECORDS, compression).read_bytes()[:-700])
    assert found(clean(shard, tmp_path / "out")) == [("record-corrupt", "a.record#5")]
    assert payloads(tmp_path / "out/a.record", compression) == RECORDS[:5]


def test_a_broken_deflate_stream_keeps_what_came_before(shard, tmp_path):
    data, packer = shard.read_bytes(), zlib.compressobj()
    sound = packer.compress(data[: offsets(data)[4]]) + packer.flush(zlib.Z_SYNC_FLUSH)
    shard.write_bytes(sound + b"\xff" * 5000)
    [error] = clean(shard, tmp_path / "out").errors
    assert f"breaks at byte {len(sound):,}" in error.message
    assert payloads(tmp_path / "out/a.record", "ZLIB") == RECORDS[:4]


@pytest.mark.parametrize("compression", ["GZIP", "ZLIB"])
@pytest.mark.parametrize("spoil", [lambda d: d[:-2] + b"xx", lambda d: d + b"tail"])
def test_a_bad_end_of_stream_loses_no_record(spoil, compression, shard, tmp_path):
    shard.write_bytes(spoil(PACK[compression](shard.read_bytes())))
    report = clean(shard, tmp_path / "out")
    assert (found(report), report.quarantined) == ([("record-corrupt", None)], [])
    assert payloads(tmp_path / "out/a.record", compression) == RECORDS


def test_joined_gzip_files_are_one_shard(shard):
    data = shard.read_bytes()
    shard.write_bytes(gzip.compress(data[:5000]) + gzip.compress(data[5000:]))
    assert (scan(shard).records, scan(shard).findings) == (6, [])


@pytest.mark.parametrize("length", [0x9C78, 0x088B1F])
def test_a_length_that_looks_like_compression(length, shard):
    padded = RECORDS[0] + b"\x7a\x00" * ((length - len(RECORDS[0])) // 2 - 2)
    padded += b"\x7a" + bytes([rest := length - len(padded) - 2]) + bytes(rest)
    report = scan(write(shard, [padded]))
    assert (len(padded), report.boxes, report.findings) == (length, 3, [])


def test_ignored_damage_is_copied_as_it_is(shard, tmp_path):
    data = write(shard, [*RECORDS, b"junk"]).read_bytes()
    shard.write_bytes(damaged := DAMAGE["the next record begins"](data))
    clean(shard, tmp_path / "out", ignore=["record-corrupt"])
    assert (tmp_path / "out/a.record").read_bytes() == damaged[:-20]


def test_limits(shard, tmp_path, monkeypatch):
    monkeypatch.setattr(framing, "RECORD_BYTES", 50_000)
    write(shard, [RECORDS[0], bytes(60_000), RECORDS[1]])
    assert found(clean(shard, tmp_path / "out")) == [("limit-exceeded", "a.record#1")]
    assert payloads(tmp_path / "out/a.record") == RECORDS[:2]
    monkeypatch.setattr(streams, "EXPANDED_BYTES", 0)
    shard.write_bytes(gzip.compress(bytes(8 << 20)))
    with pytest.raises(dsclean.CleanRefusedError, match="expands to more than the limit"):
        clean(shard, tmp_path / "refused")


EDITS = st.lists(st.tuples(st.integers(0, 900), st.integers(0, 90), st.binary(max_size=20)))


@given(st.lists(st.binary(max_size=120), max_size=12, unique=True), EDITS)
def test_every_intact_frame_is_found_at_the_same_index_by_walk_and_read(records, edits):
    whole = [b"".join(framing.framed(record)) for record in records]
    data = b"".join(whole)
    for at, lost, gained in edits[:3]:
        data = data[:at] + gained + data[at + lost :]
    read = list(framing.read_frames(streams.Stream(io.BytesIO(data), len(data))))
    assert [f.offset for f in read] == list(framing.frame_offsets(io.BytesIO(data), len(data)))
    assert [f.payload for f in read if f.payload is not None] == [
        record for record, frame in zip(records, whole, strict=True) if frame in data
    ]
    packed = zlib.compress(data)
    expanded = framing.read_frames(streams.open_stream(io.BytesIO(packed), len(packed)))
    assert [f[:3] for f in expanded] == [f[:3] for f in read]


def test_a_plain_shard_is_split_without_changing_the_result(shard, monkeypatch):
    data = shard.read_bytes()
    start = offsets(data)[2]
    shard.write_bytes(data[:start] + DAMAGE["the next record begins"](data[start:])[:-9])
    whole = scan(shard).to_dict()
    monkeypatch.setattr(plan, "_LEAST_UNIT_BYTES", 1)
    assert len(list(FORMATS["tfrecord"].plan(tree_of(shard.parent), Settings(), None).units())) == 6
    assert scan(shard).to_dict() == whole


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_memory_does_not_grow_with_the_shard(compression, shard, tmp_path):
    ballast = {"ballast": [bytes(200_000)]}
    write(shard, [b"junk", *[serialized(api(0, ballast))] * 200], compression)
    tracemalloc.start()
    try:
        report = clean(shard, tmp_path / "out")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (report.records, peak < 12 << 20) == (201, True)


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize(
    "name", ["part7", "train-00000-of-00001", "x.bin", "A.TFRECORDS", "a.record-00003-of-00010"]
)
def test_shards_are_found_under_any_name(name, compression, tmp_path):
    write(tmp_path / "deep/down" / name, RECORDS, compression)
    assert (scan(tmp_path).records, scan(tmp_path / "deep/down" / name).records) == (6, 6)


def test_a_numbered_shard_is_known_by_its_siblings(tmp_path):
    save(tmp_path / "train-0-of-2", bytes(5000))
    write(tmp_path / "train-1-of-2", RECORDS)
    assert found(scan(tmp_path)) == [("record-corrupt", "train-0-of-2#0")]


def test_other_files_are_not_claimed(tmp_path):
    write(tmp_path / "events.out.tfevents.1.host", [b"\t" + bytes(8) + b"\x1a\rbrain.Event:2"])
    save(tmp_path / "model.ckpt.data-00000-of-00001", bytes(100))
    save(tmp_path / "notes.record", "what we did on each day of the week\n")
    save(tmp_path / "a.tfrecord.dvc", "outs:\n- path: a.tfrecord\n")
    save(tmp_path / "b.gz", gzip.compress(b"words" * 50))
    tree = tree_of(tmp_path)
    assert FORMATS["tfrecord"].detect(tree) is None
    assert {FORMATS["tfrecord"].locate(tree, path) for path in tree.files()} == {None}


def test_detection_opens_no_image_and_few_other_files(tmp_path, monkeypatch):
    for number in range(300):
        save(tmp_path / f"{number}.jpg", b"x")
        save(tmp_path / f"{number}.depth", b"x")
    tree, opened = tree_of(tmp_path), []
    monkeypatch.setattr(tree.store, "head", lambda path, _: opened.append(path) or b"x")
    assert FORMATS["tfrecord"].detect(tree) is None
    assert [path.partition(".")[2] for path in opened] == ["depth"] * 200


@pytest.mark.parametrize(
    ("content", "rule"), [(b"", "dataset-layout"), (POINTER, "image-not-fetched")]
)
def test_an_empty_or_unfetched_shard_is_a_warning(content, rule, shard, tmp_path):
    save(shard.with_name("b.record"), content)
    report = clean(shard.parent, tmp_path / "out")
    assert (report.ok, [(f.rule, f.path) for f in report.findings]) == (True, [(rule, "b.record")])
    assert contents(tmp_path / "out") == contents(shard.parent)


def test_a_web_page_in_place_of_a_shard_is_named(shard):
    save(shard.with_name("b.tfrecord"), "<html>404 Not Found</html>")
    assert [(f.rule, f.path) for f in scan(shard.parent).errors] == [
        ("dataset-layout", "b.tfrecord")
    ]


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_shard_that_loses_every_record_stays_and_opens(compression, shard, tmp_path):
    write(shard.with_name("b.record"), [api(9, {"image/encoded": [b"junk"]})], compression)
    assert clean(shard.parent, tmp_path / "out").quarantined == ["b.record#0"]
    assert payloads(tmp_path / "out/b.record", compression) == []
    assert scan(tmp_path / "out").findings == []


def test_a_remote_shard_is_fetched_once(shard, monkeypatch):
    fsspec = pytest.importorskip("fsspec")

    from dsclean.storage.remote import RemoteStore

    data, fetched, read_range = shard.read_bytes() * 200, [], RemoteStore.read_range

    def counting(*arguments):
        fetched.append(read_range(*arguments))
        return fetched[-1]

    monkeypatch.setattr(RemoteStore, "read_range", counting)
    system = fsspec.filesystem("memory")
    system.pipe("/shards/a.record", data)
    try:
        assert scan("memory://shards", images="none").records == 1200
    finally:
        system.rm("/shards", recursive=True)
    assert len(data) <= sum(map(len, fetched)) < 1.1 * len(data)
