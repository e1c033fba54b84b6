"""XML as people save it, and edits that change nothing else."""

import re
from unittest import mock
from xml.etree import ElementTree

import pytest
from generate.scenes import save, scene
from generate.voc import xml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import clean, replace_in, rules_of, scan, set_boxes

import dsclean
from dsclean.formats.voc import read as reader
from dsclean.model.settings import Settings
from dsclean.storage.overlay import OverlayStore

GOOD, INVERTED, EMPTY = ("ball", 20, 10, 90, 50), ("ball", 90, 10, 20, 50), ("kite", 5, 5, 5, 9)
DECLARATION = '<?xml version="1.0" encoding="{}"?>\n'

# Each turns the XML's text into bytes, with the rule that should remark on it.
WAYS = {
    "crlf": (lambda t: t.replace("\n", "\r\n").encode(), None),
    "cr": (lambda t: t.replace("\n", "\r").encode(), None),
    "bom": (lambda t: t.encode("utf-8-sig"), None),
    "padded": (lambda t: re.sub(r">(\d+)<", r"> \1\t<", t).replace("\n", " \n\n").encode(), None),
    "cdata": (lambda t: re.sub(r">(\w+)<", r"><![CDATA[\1]]><", t).encode(), None),
    "comments": (lambda t: re.sub(r">(\d+)<", r"><!-- 20 90 -->\1<", t).encode(), None),
    "exponent": (lambda t: t.replace(">20<", ">2e1<").replace(">90<", ">90.00<").encode(), None),
    "attributes": (lambda t: t.replace("<xmin>", "<xmin note='a>b'>").encode(), None),
    "latin-1": (
        lambda t: (DECLARATION.format("ISO-8859-1") + t.replace("sunny", "été")).encode("latin-1"),
        None,
    ),
    "utf-16": (lambda t: t.encode("utf-16"), "annotation-encoding"),
    "upper-case": (
        lambda t: re.sub(r"</?\w+", lambda m: m[0].upper(), t).encode(),
        "annotation-dialect",
    ),
    "namespace": (
        lambda t: t.replace("<annotation>", '<annotation xmlns="urn:x">').encode(),
        "annotation-dialect",
    ),
    "prefix": (
        lambda t: (
            re.sub(r"<(/?)(\w)", r"<\1v:\2", t)
            .replace("tion>", 'tion xmlns:v="urn:x">', 1)
            .encode()
        ),
        "annotation-dialect",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_repair_gives_the_good_file_however_it_was_saved(voc, tmp_path, way):
    resave, remark = WAYS[way]
    path = set_boxes(voc, 1, GOOD)
    expected = resave(path.read_text())
    path.write_bytes(resave(set_boxes(voc, 1, INVERTED, EMPTY, size=(0, 0)).read_text()))
    report = clean(voc, tmp_path / "out")
    assert set(rules_of(report)) == {"box-inverted", "box-empty", "size-invalid", remark} - {None}
    cleaned = (tmp_path / "out/Annotations/0001.xml").read_bytes()
    assert cleaned.replace(b"\n\n\n", b"\n\n") == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_by_any_line_end(voc, line_end):
    path = set_boxes(voc, 1, INVERTED)
    path.write_bytes(path.read_text().replace("\n", line_end).encode())
    assert [finding.line for finding in scan(voc).findings] == [12]


@pytest.mark.parametrize(
    ("declared", "actual", "label"),
    [
        (None, "gbk", "安全帽"),
        ("GBK", "gbk", "安全帽"),
        ("gb2312", "utf-8", "安全帽"),
        ("utf-8", "gbk", "安全帽"),
        (None, "latin-1", "café"),
        ("shift_jis", "shift_jis", "ボール"),
    ],
)
def test_encodings_that_loaders_refuse_are_repaired(voc, tmp_path, declared, actual, label):
    path = set_boxes(voc, 1, (label, *INVERTED[1:]))
    path.write_bytes(
        ((DECLARATION.format(declared) if declared else "") + path.read_text("utf-8")).encode(
            actual
        )
    )
    options = {}
    if actual != "utf-8" and (declared or "").lower() != actual:
        with pytest.raises(dsclean.CleanRefusedError, match="--encoding"):
            clean(voc, tmp_path / "out")  # one short word does not show its encoding
        options = {"encoding": actual}
    report = clean(voc, tmp_path / "out", **options)
    assert rules_of(report) == ["annotation-encoding", "box-inverted"]
    root = ElementTree.parse(tmp_path / "out/Annotations/0001.xml")
    assert (root.findtext("object/name"), root.findtext("object/bndbox/xmin")) == (label, "20")


@pytest.mark.parametrize(("label", "encoding"), [("поднос", "cp1251"), ("ボール", "shift_jis")])
def test_an_encoding_that_cannot_be_told_is_never_guessed(voc, label, encoding):
    path = set_boxes(voc, 1, (label, *GOOD[1:]))
    path.write_bytes(path.read_text("utf-8").encode(encoding))
    assert [(f.rule, f.remedy) for f in scan(voc).findings] == [("annotation-encoding", None)]
    assert list(dsclean.records(voc, encoding=encoding, jobs=0))[1].labels == [label]


@pytest.mark.parametrize(("encoding", "severity"), [("utf-8-sig", "warning"), ("utf-16", "error")])
def test_lists_in_other_encodings(voc, tmp_path, encoding, severity):
    path = voc / "ImageSets/Main/train.txt"
    plain = path.read_bytes()
    path.write_bytes((plain.decode() + "ghost\n").encode(encoding))
    assert {(f.rule, f.severity) for f in scan(voc).findings} == {
        ("annotation-encoding", severity),
        ("annotation-missing", "error"),
    }
    clean(voc, tmp_path / "out", error="annotation-encoding")
    assert (tmp_path / "out/ImageSets/Main/train.txt").read_bytes() == plain


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        ("</bndbox>", "", "annotation-unreadable", "malformed"),
        ("<name>ball</name>", "<name/>", "annotation-unreadable", "no <name>"),
        ("<ymax>50</ymax>", "", "annotation-unreadable", "<ymax>"),
        (">20<", ">20,5<", "box-not-a-number", "decimal comma"),
        (">20<", ">inf<", "box-not-a-number", "xmin=inf"),
        (
            "<annotation>",
            '<!DOCTYPE a [<!ENTITY x SYSTEM "0002.xml">]><annotation>&x;',
            "annotation-unreadable",
            "entities",
        ),
        ("<size>", "<a>" * 300 + "</a>" * 300 + "<size>", "limit-exceeded", "nested"),
    ],
)
def test_broken_xml_costs_one_record_and_names_the_cause(voc, old, new, rule, words):
    replace_in(set_boxes(voc, 1, GOOD), old, new)
    report = scan(voc)
    assert [(f.rule, words in f.message) for f in report.findings] == [(rule, True)]
    assert report.quarantined == ["Annotations/0001.xml"]


@pytest.mark.parametrize("size", ["", "<size/>", "<size><width/><depth>3</depth></size>"])
def test_a_missing_size_is_written(voc, tmp_path, size):
    path = set_boxes(voc, 1, GOOD)
    save(path, re.sub("<size>.*</size>", size, path.read_text(), flags=re.DOTALL))
    assert rules_of(clean(voc, tmp_path / "out")) == ["size-invalid"]
    root = ElementTree.parse(tmp_path / "out/Annotations/0001.xml")
    assert (root.findtext("size/width"), root.findtext("size/height")) == ("320", "240")


def test_parts_are_no_objects(voc):
    part = "<part><name>x</name><bndbox><xmin>900</xmin><xmax>1</xmax></bndbox></part>"
    replace_in(set_boxes(voc, 1, GOOD), "<bndbox>", part + "<bndbox>")
    assert scan(voc).findings == []


@pytest.mark.parametrize(
    ("tag", "values", "rules"),
    [
        ("bndbox", "x0=-20 y0=50 x1=50 y1=-20 x2=400 y2=50 x3=50 y3=120", []),
        ("bndbox", "x0=1 y0=1 x1=2 y1=2 x2=3 y2=3 x3=9 y3=9", ["box-empty"]),
        ("robndbox", "cx=310 cy=50 w=90 h=20 angle=0.5", []),
        ("robndbox", "cx=50 cy=50 w=0 h=20 angle=0.5", ["box-empty"]),
        ("robndbox", "cx=50 cy=50 w=9 h=20 angle=nan", ["box-not-a-number"]),
    ],
)
def test_rotated_boxes_are_checked_and_never_clipped(voc, tag, values, rules):
    fields = re.sub(r"(\w+)=(\S+)", r"<\1>\2</\1>", values)
    replace_in(
        set_boxes(voc, 1, GOOD),
        "</annotation>",
        f"<object><name>ball</name><{tag}>{fields}</{tag}></object></annotation>",
    )
    assert rules_of(scan(voc)) == rules


@pytest.mark.parametrize(
    ("declared", "actual", "label"),
    [("GBK", "gbk", "猫"), (None, "gbk", "头"), ("GBK", "utf-8", "café"), (None, "utf-8", "кот")],
)
def test_short_labels_whose_bytes_fit_two_encodings(voc, tmp_path, declared, actual, label):
    path = set_boxes(voc, 1, (label, *GOOD[1:]))
    content = (DECLARATION.format(declared) if declared else "") + path.read_text("utf-8")
    path.write_bytes(content.encode(actual))
    clean(voc, tmp_path / "out", encoding="gbk" if (declared, actual) == (None, "gbk") else None)
    assert ElementTree.parse(tmp_path / "out/Annotations/0001.xml").findtext("object/name") == label


PIECES = ["\n", "\r\n", "\r", " ", "x", "&amp;", "&", "\x01", "]]>", "1", ".5", "e1", "é", "\xa0"]
PIECES += ["<pose>a</pose>", "<difficult>1</difficult>", "<name>b</name>", "<object/>", "<?a?>"]
PIECES += ["<!--", "-->", "<![CDATA[", "<a>", "</a>", "<Object/>", "</annotation>"]
PIECES += ["\x7f1", "<id>7</id>", "<filename> </filename>", "<size/>", "<occluded>0</occluded>"]
PIECES += ["<!-- a -->", "<!-- a -- b -->", "<!-- <a>b--</a> -->", "<!-->", "<!--->"]


def read_one(data):
    store = OverlayStore("/", {"a.xml": data})
    return repr(
        list(reader.read(store, reader.Batch([("a.xml", ["a.jpg"], ())], [""], None), Settings()))
    )


@settings(max_examples=20 * settings.default.max_examples)
@given(st.lists(st.tuples(st.integers(0, 200), st.sampled_from(PIECES)), max_size=2))
@example([])
def test_the_short_cut_reads_what_the_parser_does(insertions):
    parts = re.split("(?=<)|(?<=>)", xml(scene(1, size=(48, 48), objects=2)))
    for place, piece in insertions:
        parts.insert(place % len(parts), piece)
    data = "".join(parts).encode()
    with mock.patch.object(reader, "split_off_objects", return_value=None):
        the_long_way = read_one(data)
    assert read_one(data) == the_long_way
    assert insertions or reader.split_off_objects(data, None)


@pytest.mark.parametrize(
    "start",
    [
        '<annotation xmlns:t="my tool">',
        '<annotation xmlns:t="C:\\工具">',
        '<annotation xml:id="1 2" xml:space="odd">',
        '<?xml version="2.0"?><annotation>',
        '<?xml version="1"?><annotation>',
        f"<annotation><{'n' * 60_000}/>",
        '<annotation xmlns:t="my tool"><u:x/>',
        '<annotation xmlns:t="my tool">&nbsp;',
        '<!DOCTYPE a SYSTEM "a.dtd"><annotation xmlns:t="my tool">&nbsp;',
    ],
    ids=lambda start: start[:40],
)
def test_element_tree_decides_what_is_malformed(voc, tmp_path, start):
    path = set_boxes(voc, 1, INVERTED)
    replace_in(path, "<annotation>", start)
    (finding,) = clean(voc, tmp_path / "out").findings
    try:
        ElementTree.parse(path)
    except ElementTree.ParseError:
        assert finding.rule == "annotation-unreadable"
    else:
        assert (finding.rule, finding.line) == ("box-inverted", 12)
        assert scan(tmp_path / "out").findings == []


@pytest.mark.parametrize(
    ("mark", "by_roboflow"),
    [
        ("<source><database>roboflow.com</database></source>", True),
        (f"<filename>a_png.rf.{'0f' * 16}.jpg</filename>", True),
        ("<path>/home/roboflow/a.rf.jpg</path>", False),
    ],
)
@pytest.mark.parametrize("past", [1, 2])
def test_roboflow_may_write_the_size_plus_one(voc, mark, by_roboflow, past):
    path = set_boxes(voc, 1, ("ball", 200, 100, 320 + past, 240 + past))
    replace_in(path, "<annotation>", f"<annotation>{mark}")
    expected = [] if by_roboflow and past == 1 else ["box-overhang"]
    assert [finding.rule for finding in scan(voc).errors] == expected
