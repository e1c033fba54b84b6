"""A list of plain ids is read in one step, which must give what reading each line gives."""

from unittest import mock

from generate.scenes import save, scene
from generate.voc import xml
from hypothesis import example, given
from hypothesis import strategies as st
from support import scan

from dsclean.formats.voc import lists, membership
from dsclean.storage import LocalStore, Tree

IDS = ["a", "b", "c.1", "é", "d.jpg", "e.xml", "#f", "g h"]
ODD = ["", " ", "a ", " b", "a 1", "A", "gone", "# note", "\ufeffa", "x/a", "a.jpg", "a.jpg a.xml"]
LINES = st.lists(st.sampled_from(IDS[:5]), unique=True) | st.lists(st.sampled_from(IDS + ODD))


def write_records(root):
    for number, name in enumerate(IDS):
        one = scene(number, size=(48, 48))
        save(root / f"Annotations/{name}.xml", xml(one).replace(one.name, name))
        save(root / f"JPEGImages/{name}.jpg", one.image)


@given(LINES, LINES, st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.booleans())
@example(["a", "b", "a"], ["b", "é"], "\n", True, False)
def test_both_ways_agree(tmp_path_factory, train, val, end, last_end, for_trainer):
    write_records(root := tmp_path_factory.mktemp("voc"))
    for split, lines in (("train", train), ("val", val)):
        save(root / f"ImageSets/Main/{split}.txt", (end.join(lines) + end * last_end).encode())
    options = {"images": "none", **({"trainer": "torchvision"} if for_trainer else {})}
    with mock.patch.object(membership, "plain_positions", return_value=None):
        line_by_line = scan(root, **options).to_dict()
    assert scan(root, **options).to_dict() == line_by_line


def test_a_usual_list_is_plain(tmp_path):
    write_records(tmp_path)
    tree, train = Tree(LocalStore(str(tmp_path))), lists.SplitList("t.txt", ("Annotations",), "t")
    assert list(lists.plain_positions(tree, train, ["c.1\r\n", "a\n", "b"])) == [3, 1, 2]
