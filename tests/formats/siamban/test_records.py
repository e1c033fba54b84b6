"""SiamBAN: the index, and what `clean` does to it."""

import json
from math import nan

import pytest
from generate.scenes import save
from hypothesis import given
from hypothesis import strategies as st
from support import clean, found, scan

import dsclean
from dsclean.formats.shared import text_files
from dsclean.formats.siamban import chunks

BOX = [1, 2, 30, 40]
GOOD = '"a": {"00": {"000000": [1, 2, 30, 40]}}'
LAST = '"z": {"00": {"000000": [5, 6]}}'


def cleaned(tmp_path, text, **options):
    """The report on the index alone, and the bytes of a copy that has no error."""
    save(tmp_path / "in/train.json", text)
    report = clean(tmp_path / "in", tmp_path / "out", images="none", **options)
    assert scan(tmp_path / "out", images="none", **options).errors == []
    return report, (tmp_path / "out/train.json").read_bytes()


@pytest.mark.parametrize(
    ("video", "rule", "record"),
    [
        *(
            (f'{{"00": {{"000007": {box}}}}}', rule, "m/000007.00")
            for box, rule in [
                ("[1, 2, NaN, 4]", "box-not-a-number"),
                ("[1, 2, Infinity, 4]", "box-not-a-number"),
                ("[1, 2, 1e999, 4]", "box-not-a-number"),
                ("[1, 2, nan, 4]", "box-not-a-number"),
                ('["1", "2", "3", "4"]', "box-not-a-number"),
                ("[1, null]", "box-not-a-number"),
                ("[9, 2, 3, 4]", "box-inverted"),
                ("[-3, 4]", "box-inverted"),
                ("[1, 2, 1, 4]", "box-empty"),
                ("[1, 2, 3]", "annotation-unreadable"),
                ("[1, 2, 3 4]", "annotation-unreadable"),
                ("[1, 2, 03, 4]", "annotation-unreadable"),
                ("[]", "annotation-unreadable"),
                ("[[1, 2, 3, 4]]", "annotation-unreadable"),
                ("null", "annotation-unreadable"),
                ('{"box": [1, 2, 3, 4]}', "annotation-unreadable"),
            ]
        ),
        ('{"00": {"7": [1, 2, 3, 4]}}', "key-malformed", "m/7.00"),
        ('{"00": {"first": [1, 2, 3, 4]}}', "key-malformed", "m/first.00"),
        ('{"00": [1, 2, 3, 4]}', "annotation-unreadable", "m/00"),
        ("3", "annotation-unreadable", "m"),
    ],
)
def test_a_bad_entry_costs_only_itself(tmp_path, video, rule, record):
    report, copy = cleaned(tmp_path, f'{{{GOOD},\n"m": {video},\n{LAST}}}')
    assert [(f.rule, f.record, f.line) for f in report.findings] == [(rule, record, 2)]
    assert copy == f"{{{GOOD},\n{LAST}}}".encode()


def test_what_the_loader_accepts_is_no_finding(tmp_path):
    track = {"000000": [-9, -9, 900, 900], "000030": [0.1, 0.2, 0.3, 0.4], "1000000": [3, 4]}
    text = json.dumps({"e": {}, "a": {"00": {"note": {"by": 1}, **track}, "01": {}}})
    report, copy = cleaned(tmp_path, text)
    assert (report.records, report.findings, copy) == (3, [], text.encode())


def test_a_note_that_the_loader_takes_for_a_box_is_removed(tmp_path):
    report, copy = cleaned(tmp_path, json.dumps({"a": {"00": {"000000": BOX, "class": "dog"}}}))
    assert (found(report), copy) == ([("key-malformed", "a/class.00")], f"{{{GOOD}}}".encode())


def test_of_a_repeated_frame_the_last_stays(tmp_path):
    report, copy = cleaned(tmp_path, '{"a": {"00": {"000000": [5, 5], "000000": [1, 2, 30, 40]}}}')
    assert (found(report), copy) == ([("id-duplicate", "a/000000.00")], f"{{{GOOD}}}".encode())


def test_a_short_key_is_repaired_where_its_crop_exists(tmp_path):
    save(tmp_path / "in/crop511/a/000000.00.x.jpg", "")
    report, copy = cleaned(tmp_path, '{"a": {"00": {"0": [1, 2, 30, 40], "00": [3, 4]}}}')
    assert (report.quarantined, copy) == (["a/00.00"], f"{{{GOOD}}}".encode())


@pytest.mark.parametrize("padding", ["", "\0" * 40])
def test_an_index_cut_anywhere_keeps_every_whole_frame(tmp_path, padding):
    frames = {"000000": BOX, "000001": BOX}
    text = json.dumps({"a": {"00": frames, "01": frames}, "b": {"00": frames}})
    for end in range(text.index("]") + 1, len(text), 3):
        report, copy = cleaned(tmp_path / str(end), text[:end] + padding)
        whole = text[:end].count("]")
        assert (found(report), report.records) == ([("annotation-unreadable", None)], whole)
        assert str(json.loads(copy)).count(str(BOX)) == whole


@pytest.mark.parametrize(
    "damaged",
    [
        '"m": {"00": {"000000": [3, 4], "000001" ?? [3, 4]}},',
        '"m": {"00": {"000000": [3, 4], "0000',
        '"m": {"00": {"000000": [3, 4]}}',
        '"m": {"00": {"000000": [3, 4]},',
        '"m": {"00": {"000000": [3, 4],}},',
        '"m": {"00": {"000000": [3, 4]}}}{',
    ],
)
def test_damage_ends_at_the_next_video(tmp_path, damaged):
    report, copy = cleaned(tmp_path, f"{{{GOOD},\n{damaged}\n{LAST}}}")
    assert found(report) == [("annotation-unreadable", None)]
    assert json.loads(copy) == json.loads(
        f'{{{GOOD}, "m": {{"00": {{"000000": [3, 4]}}}}, {LAST}}}'
    )


def test_deep_nesting_is_past_the_limit(tmp_path):
    report, copy = cleaned(tmp_path, f'{{{GOOD}, "m": {"[" * 5000}, {LAST}}}')
    assert found(report) == [("limit-exceeded", None)]
    assert copy == f"{{{GOOD}, {LAST}}}".encode()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "gbk"])
def test_other_encodings_become_utf8(tmp_path, encoding):
    good = GOOD.replace('"a"', '"第一段训练视频里面的行人和车辆"')
    text = f'{{{good}, "m": {{"00": {{"000000": [0, 0]}}}}}}'
    report, copy = cleaned(tmp_path, text.encode(encoding))
    assert found(report) == [("annotation-encoding", None), ("box-empty", "m/000000.00")]
    assert copy == f"{{{good}}}".encode()


def test_backslashes_are_said_once_and_can_be_mended(tmp_path):
    text = json.dumps({f"val\\{name}": {"00": {"000000": BOX}} for name in "ab"})
    report, copy = cleaned(tmp_path, text, error=["annotation-dialect"])
    assert found(report) == [("annotation-dialect", None)]
    assert copy == text.replace("\\\\", "/").encode()


def test_an_empty_index_is_never_written(tmp_path):
    save(tmp_path / "in/train.json", f"{{{GOOD}, {LAST}}}")
    save(tmp_path / "in/val.json", '{"e": {}, "v": {"00": {"000000": [NaN, 4]}}}')
    with pytest.raises(dsclean.CleanRefusedError, match=r"no frame of val\.json would be left"):
        clean(tmp_path / "in", tmp_path / "out", images="none")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    assert clean(tmp_path / "in", tmp_path / "out", images="none", split="train").errors == []


def test_a_long_video_is_read_once_however_it_is_shared(tmp_path):
    frames = {f"{n:06d}": BOX if n % 1000 else [0, 0] for n in range(3500)}
    report, _ = cleaned(tmp_path, json.dumps({"a": {"00": frames}}))
    assert report.records == 3500
    assert report.quarantined == [f"a/{n:06d}.00" for n in (0, 1000, 2000, 3000)]


def some(items):
    return st.lists(items, min_size=1, max_size=3)


@given(
    st.lists(some(some(st.booleans())), max_size=6),
    st.integers(0, 6),
    st.sampled_from([{}, {"indent": 4}, {"separators": (",", ":")}]),
    st.integers(7, 300),
)
def test_the_copy_is_the_index_without_its_bad_frames(tmp_path_factory, videos, at, style, block):
    def text(keep_bad):
        index = {}
        for v, tracks in enumerate([*videos[:at], [[True]], *videos[at:]]):
            for t, frames in enumerate(tracks):
                for f, sound in enumerate(frames):
                    if sound or keep_bad:
                        track = index.setdefault(f"v/{v}", {}).setdefault(f"{t:02d}", {})
                        track[f"{f:06d}"] = BOX if sound else [nan, 1]
        return json.dumps(index, **style)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_files, "_BLOCK", block)
        patch.setattr(chunks.chunks_of, "__defaults__", (block,))
        _, copy = cleaned(tmp_path_factory.mktemp("siamban"), text(keep_bad=True))
    assert copy == text(keep_bad=False).encode()
