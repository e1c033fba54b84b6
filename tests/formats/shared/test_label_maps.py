"""Label lists and label maps: a fault in one is reported on that file, and never on records."""

from collections import Counter

import pytest
from generate.scenes import save
from generate.tfrecord import LABEL_MAP
from support import POINTER, found, scan

from dsclean.formats.shared.label_choice import best_list, choose_label_list
from dsclean.formats.shared.label_maps import is_label_list, read_label_list
from dsclean.model.settings import Settings
from dsclean.storage import Tree, open_store

pytestmark = pytest.mark.everywhere

NAMES = "ball\ncrate\nkite\n"
FIRST_TWO = 'item { id: 1 name: "ball" }\nitem { id: 2 name: "crate" }\n'


def places(report):
    return [(f.severity, f.rule, f.path, f.line) for f in report.findings if f.severity != "note"]


@pytest.fixture(params=["voc", "tfrecord"])
def root(request, make):
    return make(request.param)


@pytest.mark.parametrize(
    "last",
    [
        'item: [{ id: 3 name: "kite" }, { id: 4 name: "other" }]',
        "item < id: 0x3; name: 'ki' \"te\" >  # a comment with a }",
        'item { id: 3 name: "kite" keypoints: [{ id: 0 label: "tip" }] frequency: RARE\n'
        "ancestor_ids: [1, 2] descendant_ids: 4 instance_count: 9 }",
        'item { id: 3 name: "glider" } item { id: 3 name: "kite" }',
        'item { id: 3 id: 3 name: "kite" } item { id: 3 name: "kite" } item { id: 4 }',
        'item { id: 3 name: "/m/3" display_name: "kite" }'
        'item { id: 4 name: "/m/4" display_name: "kite" }',
        'item { id: 3 name: "k\\151te" } item { name: "background" }',
    ],
)
def test_valid_label_maps(root, last):
    save(root / "label_map.pbtxt", FIRST_TWO + last)
    assert found(scan(root)) == []


@pytest.mark.parametrize(
    "last",
    [
        'item { id: 3 name: "kite" id: 4 name: "other" }',
        'item { id: 3 name: "kite" colour: 1 }',
        'item { id: 3 name: "kite" frequency: OFTEN }',
        'item { id: [3] name: "kite" }',
        'item { id: "3" name: "kite" }',
        'item { id: 99999999999 name: "kite" }',
        'item { id: -3 name: "kite" }',
        'item { id: 3 name: "\\xff" }',
        'item { id: 3 name: "\\x" }',
        "item { id: 3 name: kite }",
        'item { id: 3 name: "kite"',
        'items { id: 3 name: "kite" }',
        "}",
    ],
)
def test_a_faulty_label_map_is_one_error_on_its_line(root, last):
    save(root / "label_map.pbtxt", FIRST_TWO + last)
    assert places(scan(root)) == [("error", "label-map-invalid", "label_map.pbtxt", 3)]


def test_a_name_with_two_ids_is_a_warning_on_the_map(root):
    save(root / "label_map.pbtxt", LABEL_MAP + 'item { id: 4 name: "ball" }')
    assert places(scan(root)) == [("warning", "label-map-invalid", "label_map.pbtxt", 13)]


def test_a_repeated_name_that_replaces_a_class_is_an_error_on_the_map(make):
    root = make("tfrecord")
    save(root / "label_map.pbtxt", FIRST_TWO + 'item { id: 3 name: "crate" }')
    (error,) = scan(root).errors
    assert (error.path, error.line, '"kite"' in error.message) == ("label_map.pbtxt", 3, True)


@pytest.mark.parametrize("content", [bytes(300), "<html>Not Found</html>", "<<<<<<< a\nitem {}"])
def test_a_damaged_map_is_found_under_any_name(root, content):
    save(root / "toys.pbtxt", content)
    assert [f.path for f in scan(root).errors] == ["toys.pbtxt"]


@pytest.mark.parametrize("name", ["graph.pbtxt", "feature_map.pbtxt"])
def test_a_graph_is_not_a_label_map(root, name):
    save(root / name, '# saved\nnode {\n  name: "input"\n}\n')
    assert found(scan(root)) == []


@pytest.mark.parametrize("stale", [FIRST_TWO, 'item { id: 1 name: "cat" }'])
def test_shards_take_the_map_that_fits(make, stale):
    root = make("tfrecord")
    save(root / "label_map.pbtxt", stale)
    save(root / "annotations/label_map.pbtxt", LABEL_MAP)
    report = scan(root)
    assert (found(report), report.skipped) == (
        [],
        [
            "Labels were checked against annotations/label_map.pbtxt, and not against "
            "label_map.pbtxt; choose another list with --labels."
        ],
    )
    assert scan(root, labels=root / "label_map.pbtxt").errors != []


@pytest.mark.parametrize(
    ("near", "other", "chosen", "has_notice"),
    [
        ("ball\n", NAMES, "annotations/classes.txt", True),
        (NAMES, "cat\ndog\ncow\nhen\n", "classes.txt", True),
        (NAMES, "kite\nball\ncrate\n", "classes.txt", False),
        (bytes(9), NAMES, "classes.txt", False),
        (None, NAMES, "annotations/classes.txt", False),
        (None, "cat\n", None, False),
    ],
)
def test_choosing_among_lists(tmp_path, near, other, chosen, has_notice):
    save(tmp_path / "classes.txt", near)
    save(tmp_path / "annotations/classes.txt", other)
    used = Counter({("ball", None): 2, ("kite", None): 1})
    choice = choose_label_list(Tree(open_store(str(tmp_path))), [""], Settings(), lambda: used)
    assert (choice.path, bool(choice.notice)) == (chosen, has_notice)


@pytest.mark.parametrize("start", ["", "__ignore__\n_background_\n"])
def test_labels_txt_is_a_label_list(voc, start):
    save(voc / "labels.txt", start + NAMES)
    assert found(scan(voc)) == []
    save(voc / "labels.txt", start + "ball\ncrate\nkites\n")
    assert {f.rule for f in scan(voc).errors} == {"label-unknown"}


def test_labelme_counts_from_its_background(tmp_path):
    save(tmp_path / "labels.txt", "__ignore__\n_background_\nball\n")
    labels, _ = read_label_list(open_store(str(tmp_path)), "labels.txt", Settings())
    assert (labels.ids["_background_"], labels.ids["ball"]) == (0, 1)


def test_labels_txt_names_yolo_classes(make):
    root = make("yolo")
    (root / "data.yaml").unlink()
    save(root / "labels.txt", NAMES)
    report = scan(root)
    assert (found(report), report.skipped) == ([], [])


@pytest.mark.parametrize(
    ("content", "is_list"),
    [
        ("0 ball\n1 crate\n", True),
        ("tv/monitor\ntraffic light\n/m/01\n", True),
        ("class 1\nclass 2\n", True),
        ("0\n1\n2\n", True),
        ("0 0.5 0.5 0.1 0.1\n", False),
        ("# parade/1.jpg\n449 330 122 149\n", False),
        ("images/a.jpg\nimages/b.jpg\n", False),
        ("a.png,ball\nb.png,kite\n", False),
        ("0\n1\n1\n0\n1\n", False),
        ("001 ball\n002 ball\n003 ball\n", False),
        ("ball 1\ncrate 2\n", False),
        ("{0: 'ball',\n 1: 'crate'}\n", False),
    ],
)
def test_what_else_is_called_labels_txt(tmp_path, content, is_list):
    save(tmp_path / "labels.txt", content)
    assert is_label_list(open_store(str(tmp_path)), "labels.txt") is is_list


@pytest.mark.parametrize("name", ["labels.txt", "classes.txt"])
@pytest.mark.parametrize(
    "content",
    [
        b"",
        bytes(4096),
        b"ball\ncr" + bytes(9),
        bytes(range(256)),
        POINTER,
        b"<!DOCTYPE html>\n<p>Sign in</p>\n",
        b"ball\n<<<<<<< HEAD\ncrate\n=======\nkite\n>>>>>>> other\n",
    ],
    ids=range(7),
)
def test_an_unusable_list_is_one_error(voc, name, content):
    save(voc / name, content)
    assert [(f.path, f.record) for f in scan(voc).errors] == [(name, None)]


def test_a_byte_order_mark_inside_a_list(voc):
    save(voc / "classes.txt", "ball\n\ufeffcrate\nkite\n")
    assert places(scan(voc)) == [("warning", "label-map-invalid", "classes.txt", 2)]


@pytest.mark.parametrize(("far", "has_notice"), [(["cat", "dog"], False), (["cat", "ball"], True)])
def test_a_far_list_is_named_only_if_it_shares_a_label(tmp_path, far, has_notice):
    files = {"data/classes.txt": ["ball", "kite"], "trainer/models/data/classes.txt": far}
    for path, names in files.items():
        save(tmp_path / path, "\n".join(names))
    store = open_store(str(tmp_path))
    lists = {path: read_label_list(store, path, Settings())[0] for path in files}
    choice = best_list(lists, Counter({("kite", None): 1}), "data/classes.txt")
    assert (choice.path, bool(choice.notice)) == ("data/classes.txt", has_notice)
