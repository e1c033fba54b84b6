"""Guessed characters are never written."""

import re

import pytest
from generate import coco, tfrecord, yolo
from generate.scenes import save, scene
from support import clean, contents, replace_in, scan

import dsclean

pytestmark = pytest.mark.everywhere

TEXT = "image/object/class/text"
WORDS = {
    "euc_kr": ["사람", "자동차", "고양이"],
    "cp1250": ["łódź", "ciężarówka", "koń"],
    "cp1251": ["человек", "машина", "собака"],
    "shift_jis": ["自動車", "ひと", "ネコ"],
    "big5": ["汽車", "行人", "腳踏車"],
    "cp1252": ["café", "véhicule", "piéton"],
    "gbk": ["安全帽", "行人", "汽车"],
}


def relabel(voc, words, encoding):
    for number, word in enumerate(words):
        replace_in(voc / f"Annotations/{number:04d}.xml", "ball", word.encode(encoding))


def labels(folder):
    return {label for record in dsclean.records(folder, jobs=0) for label in record.labels}


@pytest.mark.parametrize("encoding", WORDS)
def test_a_few_words_are_one_error_whose_option_gives_the_right_text(voc, tmp_path, encoding):
    relabel(voc, WORDS[encoding], encoding)
    report = scan(voc)
    assert ([f.cause for f in report.errors], report.quarantined) == (["encoding-uncertain"], [])
    with pytest.raises(dsclean.CleanRefusedError, match="--encoding"):
        clean(voc, tmp_path / "out")
    offered = re.findall(r'--encoding (\S+) for "(\S+)', report.errors[0].message)
    clean(
        voc,
        tmp_path / "out",
        encoding=next(name for name, word in offered if word in WORDS[encoding]),
    )
    assert labels(tmp_path / "out") > set(WORDS[encoding])


def test_enough_chinese_across_the_files_is_certain(voc, tmp_path):
    words = ["安全帽", "行人", "汽车", "红绿灯", "自行车", "消防栓"]
    relabel(voc, words, "gbk")
    clean(voc, tmp_path / "out")
    assert labels(tmp_path / "out") > set(words)


def test_as_much_korean_is_not_taken_for_chinese(voc):
    relabel(voc, ["사람", "자동차", "고양이", "강아지", "버스", "나무"], "euc_kr")
    assert [finding.cause for finding in scan(voc).errors] == ["encoding-uncertain"]


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "安全帽"), ("cp1252", "café")])
def test_the_same_word_in_a_utf8_file_confirms_the_guess(voc, tmp_path, encoding, word):
    relabel(voc, [word], encoding)
    replace_in(voc / "Annotations/0005.xml", "ball", word)
    assert clean(voc, tmp_path / "out").repaired == 1
    assert word in (tmp_path / "out/Annotations/0000.xml").read_text("utf-8")


def test_a_word_that_two_encodings_share_does_not_confirm_the_others(voc):
    relabel(voc, ["góra", "łódź"], "cp1250")
    replace_in(voc / "Annotations/0005.xml", "ball", "góra")
    assert [finding.cause for finding in scan(voc).errors] == ["encoding-uncertain"]


def test_misread_labels_are_not_also_unknown(voc):
    relabel(voc, WORDS["euc_kr"], "euc_kr")
    save(voc / "label_list.txt", "\n".join(["ball", "crate", "kite", *WORDS["euc_kr"]]))
    assert [finding.cause for finding in scan(voc).errors] == ["encoding-uncertain"]


def test_an_index_is_held_to_the_same_evidence(tmp_path):
    coco.write(tmp_path / "in", [scene(n) for n in range(3)])
    replace_in(next((tmp_path / "in").glob("annotations/*.json")), "ball", "사람".encode("euc_kr"))
    with pytest.raises(dsclean.CleanRefusedError, match="--encoding"):
        clean(tmp_path / "in", tmp_path / "out")
    clean(tmp_path / "in", tmp_path / "out", encoding="euc_kr")
    assert "사람" in labels(tmp_path / "out")


def test_the_user_may_quarantine_such_files_instead(voc):
    relabel(voc, ["사람"], "euc_kr")
    rules = {"annotation-encoding": {"remedy": "quarantine"}}
    assert scan(voc, rules=rules).quarantined == ["Annotations/0000.xml"]


@pytest.mark.parametrize("file", ["data.yaml", "classes.txt", "obj.names"])
@pytest.mark.parametrize(
    ("encoding", "word"), [("cp949", "사람"), ("cp1250", "łódź"), ("euc_jp", "自動車")]
)
def test_class_names_do_not_confirm_their_own_encoding(file, encoding, word, tmp_path):
    source = tmp_path / "in"
    yolo.write(source, [scene(n) for n in range(3)])
    if file != "data.yaml":
        (source / "data.yaml").unlink()
        save(source / file, "ball\ncrate\nkite\n")
    replace_in(source / file, "ball", word.encode(encoding))
    with pytest.raises(dsclean.CleanRefusedError, match="--encoding"):
        clean(source, tmp_path / "out")
    clean(source, tmp_path / "out", encoding=encoding)
    assert word in (tmp_path / "out" / file).read_text("utf-8")


def write_shard(folder, text, name):
    """The first class has `text` in the records, and `name` in the label map."""
    records = [tfrecord.features(scene(n)) for n in range(4)]
    for record in records:
        record[TEXT] = [text if own == b"ball" else own for own in record[TEXT]]
    save(folder / "train.record", b"".join(map(tfrecord.frame, records)))
    save(folder / "label_map.pbtxt", tfrecord.LABEL_MAP.encode().replace(b"ball", name))


@pytest.mark.parametrize("map_encoding", ["utf-8", "shift_jis"])
@pytest.mark.parametrize("word", ["自動車", "ひと"])
def test_class_text_in_a_shard_is_read_in_the_named_encoding(word, map_encoding, tmp_path):
    write_shard(tmp_path / "in", word.encode("shift_jis"), word.encode(map_encoding))
    write_shard(tmp_path / "right", word.encode(), word.encode())
    with pytest.raises(dsclean.CleanRefusedError, match="--encoding"):
        clean(tmp_path / "in", tmp_path / "out")
    clean(tmp_path / "in", tmp_path / "out", encoding="shift_jis")
    assert contents(tmp_path / "out") == contents(tmp_path / "right")


def test_class_text_in_a_named_encoding_can_be_renamed(tmp_path):
    write_shard(tmp_path / "in", "ひと".encode("shift_jis"), b"ball")
    write_shard(tmp_path / "right", b"ball", b"ball")
    clean(tmp_path / "in", tmp_path / "out", encoding="shift_jis", rename={"ひと": "ball"})
    assert contents(tmp_path / "out") == contents(tmp_path / "right")


def test_a_label_map_does_not_confirm_its_own_encoding(tmp_path):
    write_shard(tmp_path, b"", "사람".encode("cp949"))
    records = (tfrecord.features(scene(n)) | {TEXT: []} for n in range(4))
    save(tmp_path / "train.record", b"".join(map(tfrecord.frame, records)))
    assert [finding.cause for finding in scan(tmp_path).errors] == ["encoding-uncertain"]
