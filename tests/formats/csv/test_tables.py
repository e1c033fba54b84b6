"""Rows as programs and spreadsheets write them, and what clean does to them."""

import csv
import io

import pytest
from generate.scenes import save, scene
from hypothesis import given
from hypothesis import strategies as st
from support import clean, json_lines, scan

import dsclean
from dsclean.formats.shared.cells import cells_of, with_cells

pytestmark = pytest.mark.everywhere

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
A, B = "a.jpg,320,240,ball,10,20,60.5,70\n", "b.jpg,320,240,kite,15,25,65,75\n"
TABLE = HEADER + A + B
RETINANET = "a.jpg,10,20,60.5,70,ball\nb.jpg,15,25,65,75,kite\n"
GERMAN = TABLE.replace(",", ";").replace("60.5", "60,5")


@pytest.fixture
def table(tmp_path):
    def write(text):
        for seed, name in enumerate("ab"):
            save(tmp_path / f"set/{name}.jpg", scene(seed).image)
        save(tmp_path / "set/train.csv", text)
        return tmp_path / "set"

    return write


def causes(report):
    return [(f.cause, f.line) for f in report.findings if f.severity != "note"]


def boxes(folder):
    records = dsclean.records(folder, jobs=0)
    return {r.id: [(*r.labels[n : n + 1], *box) for n, box in enumerate(r.boxes)] for r in records}


def cleaned(folder, **options):
    clean(folder, folder.parent / "out", **options)
    return (folder.parent / "out/train.csv").read_bytes().decode()


SPELLINGS = {
    "plain": (TABLE, []),
    "retinanet": (RETINANET, []),
    "line ends": (TABLE.replace("\n", "\r\n").rstrip(), []),
    "empty rows": (f"\n{HEADER}\n{A},,,,,,,\n{B}\n", []),
    "quotes": ("".join('"' + r.replace(",", '","') + '"\n' for r in TABLE.split()), []),
    "index column": (f",{HEADER}0,{A}1,{B}", []),
    "note of two lines": (f'{HEADER[:-1]},note\n{A[:-1]},"one,\ntwo"\n{B[:-1]},\n', []),
    "other names": (
        "Label,X1,X2,y_min,Y Max (px),Image Name\nball,10,60.5,20,70,a.jpg\nkite,15,65,25,75,b.jpg",
        [],
    ),
    "size of the box": (
        "image,label,x1,y1,x2,y2,width,height\n"
        "a.jpg,ball,10,20,60.5,70,50.5,50\nb.jpg,kite,15,25,65,75,50,50\n",
        [],
    ),
    "space after a name": (TABLE.replace("a.jpg", "a.jpg "), []),
    "comma after each row": (HEADER + (A + B).replace("\n", ",\n"), []),
    "no extension": (TABLE.replace(".jpg", ""), []),
    "byte order mark": ("\ufeff" + TABLE, [("byte-order-mark", None)]),
    "semicolons": (GERMAN, [("semicolon", 1), ("comma-in-numbers", 2)]),
    "tabs": (TABLE.replace(",", "\t"), [("other-separator", 1)]),
    "decimal comma": (TABLE.replace("60.5", '"60,5"'), [("comma-in-numbers", 2)]),
    "title": ("Labels, May 2020\n\n" + TABLE, [("extra-row", 1)]),
    "title, no header": ("Labels,,,,,\n" + RETINANET, [("extra-row", 1)]),
    "two headers": (HEADER + A + HEADER + B, [("extra-row", 3)]),
    "total": (TABLE + "Total,640,480,,25,45,125.5,145\n", [("extra-row", 4)]),
    "lost header": (A + B, [("header-absent", 1)]),
    "empty row, no header": (RETINANET + "\n", [("blank-line", 3)]),
    "backslashes": (TABLE.replace("\na", "\n.\\a").replace("\nb", "\n.\\b"), [("backslash", 2)]),
    "other machine": (RETINANET.replace("a.jpg", "/content/x/a.jpg"), [("foreign-path", 1)]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_gives_the_same_boxes_and_can_be_corrected(table, name):
    text, expected = SPELLINGS[name]
    folder = table(text)
    wanted = [[("ball", 10, 20, 60.5, 70)], [("kite", 15, 25, 65, 75)]]
    assert (causes(scan(folder)), list(boxes(folder).values())) == (expected, wanted)
    changed = cleaned(folder, error=["annotation-dialect", "annotation-encoding"]) != text
    out = folder.parent / "out"
    assert (changed, causes(scan(out)), list(boxes(out).values())) == (bool(expected), [], wanted)


@pytest.mark.parametrize(
    "name",
    [
        "semicolons",
        "tabs",
        "title",
        "two headers",
        "lost header",
        "decimal comma",
        "no extension",
        "space after a name",
        "comma after each row",
    ],
)
def test_cleaning_for_tensorflow_gives_its_own_table(table, name):
    copy = cleaned(table(SPELLINGS[name][0]), trainer="tf-object-detection")
    assert [row for row in csv.reader(io.StringIO(copy)) if row] == [
        row.split(",") for row in TABLE.split()
    ]


def test_each_form_has_its_own_trainer(table):
    whole = RETINANET.replace(".5", "")
    for text, trainer in ((TABLE, "tf-object-detection"), (whole, "keras-retinanet")):
        assert [(v.trainer, v.verdict) for v in scan(table(text)).trainers] == [(trainer, "loads")]


@pytest.mark.parametrize("names", [("1", "2"), ("None", "kite")])
def test_tensorflows_script_needs_classes_that_pandas_reads_as_text(table, names):
    report = scan(table(TABLE.replace("ball", names[0]).replace("kite", names[1])))
    assert (causes(report), report.trainers[0].causes) == ([], ("field-value-refused:class",))


def test_retinanet_gets_whole_numbers(table):
    text = "a.jpg,10.0,20,60.7,70,ball\nb.jpg,15.0,25,65,75,kite\n"
    assert cleaned(table(text), trainer="keras-retinanet") == text.replace(".0", "").replace(
        "60.7", "61"
    )


def test_an_edit_changes_only_its_cells_in_the_tables_own_spelling(table):
    text = GERMAN + '"a.jpg";320;240; ball ;"90,25";020;30,0;70\r\n'
    assert cleaned(table(text)) == GERMAN + '"a.jpg";320;240; ball ;"30";020;90,25;70\r\n'


def test_rows_of_an_image_need_not_be_adjacent(table):
    folder = table(TABLE + "a.jpg,320,240,kite,x,20,60,70\n")
    assert (scan(folder).records, cleaned(folder)) == (2, HEADER + B)


@pytest.mark.parametrize(
    ("row", "cause", "words"),
    [
        ("a.jpg,320,240,ball,1,2", "row-malformed", "has 6 values, where 8 are needed"),
        ("a.jpg,320,240,ball,1,5,2,30,40", "row-malformed", "where the header has 8"),
        ('a.jpg,320,240,"ball,1,2,30,40', "row-malformed", "quote that does not end"),
        ("a.jpg,320,240,ball,1,,30,40", "row-malformed", "has no ymin"),
        ("a.jpg,640,480,ball,1,2,30,40", "sizes-conflict", "line 2 gives 320×240"),
    ],
)
def test_a_bad_row_costs_only_its_image(table, row, cause, words):
    folder = table(f"{HEADER}{A}{row}\n{B}")
    (error,) = scan(folder).errors
    assert (error.cause, error.line, words in error.message) == (cause, 3, True)
    assert cleaned(folder) == HEADER + B


@pytest.mark.parametrize(
    ("row", "plain"),
    [
        ("1.234;20;1.300,5;70", "1234,20,1300.5,70"),
        ("1,234;20;1,300.5;70", "1234,20,1300.5,70"),
        ("1,234;20;1 300,5;70", "1.234,20,1300.5,70"),
        ("1\xa0234;20;1'300;70", "1234,20,1300,70"),
    ],
)
def test_one_clear_number_shows_what_the_marks_mean(table, row, plain):
    copy = cleaned(table(f"a.jpg;{row};ball\n"), error=["annotation-dialect"], images="none")
    assert copy == f"a.jpg,{plain},ball\n"


@pytest.mark.parametrize("value", ["1.234", "1,234"])
def test_a_number_with_two_meanings_is_not_guessed(table, value):
    (error,) = scan(table(f"b.jpg;1;2;30;40;kite\na.jpg;1;2;{value};70;ball\n")).errors
    assert (error.line, "can be 1234 or a fraction" in error.message) == (2, True)


def test_a_lost_column_is_named(table):
    (error,) = scan(table(TABLE.replace("ymin", "notes"))).errors
    assert error.message.startswith("the header has no column named ymin")


def test_a_row_with_no_name_is_a_record_of_its_own(table):
    folder = table(TABLE + ",320,240,ball,1,2,30,40\n")
    assert (scan(folder).quarantined, cleaned(folder)) == (["train.csv:4"], TABLE)


def test_a_size_is_repaired_in_each_row_that_needs_it(table):
    row = "a.jpg,{},kite,100,20,160,70\n"
    assert cleaned(table(TABLE + row.format("0,0"))) == TABLE + row.format("320,240")


def test_retinanets_negative_image_and_classes_file(table):
    folder = table("a.jpg,10,20,60,70,bal\nb.jpg,,,,,\n")
    save(folder / "classes.csv", "ball,0\nkite,1\n")
    (error,) = scan(folder).errors
    assert (error.cause, "classes.csv" in error.message) == ("label-not-listed", True)
    assert cleaned(folder, drop_labels=["bal"]) == "a.jpg,,,,,\nb.jpg,,,,,\n"


@pytest.mark.parametrize("start", ["{}/set", "set", "../set"])
def test_names_that_lead_to_the_source_lead_into_the_copy(table, tmp_path, start):
    folder = table(RETINANET.replace("a.jpg", f"{start.format(tmp_path.as_posix())}/a.jpg"))
    assert causes(scan(folder)) == []
    assert cleaned(folder) == RETINANET.replace("a.jpg", f"{tmp_path.as_posix()}/out/a.jpg")
    assert [c["action"] for c in json_lines(tmp_path / "out/changes.jsonl")] == ["set-path"]


CELLS = st.lists(st.text('a ,;"\n1', max_size=4), min_size=2, max_size=5)


@given(CELLS, CELLS, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_cells_agree_with_pythons_csv_module(cells, others, separator, quoting):
    csv.writer(buffer := io.StringIO(), delimiter=separator, quoting=quoting).writerow(cells)
    assert cells_of(buffer.getvalue(), separator) == cells
    edited = with_cells(buffer.getvalue(), separator, {1: others[0]}, ",")
    assert next(csv.reader(io.StringIO(edited))) == [cells[0], others[0], *cells[2:]]
