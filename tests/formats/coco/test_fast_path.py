"""Reading usual annotations quickly gives what reading each in full gives."""

import json
from contextlib import ExitStack
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scans import whole_result

from dsclean.formats.coco import fast_path, ids, read
from dsclean.formats.coco.ids import Category

pytestmark = pytest.mark.everywhere

ABSENT = object()
NUMBERS = [0, 1, 2, -1, 1.0, 1.5, "1", True, None, 2**25, 2**70, float("nan"), ABSENT]
TRIANGLE = [1, 1, 9.5, 1, 9, 9]
ODD_VALUES = {
    **dict.fromkeys(["id", "image_id", "category_id", "area"], NUMBERS),
    **dict.fromkeys(["iscrowd", "ignore", "track_id"], NUMBERS),
    "bbox": [
        [5, 5, 0, 0],
        [5, 5, 1e-300, 0],
        [-0.0, 0, 9, 9],
        [5, 5, -2, 3],
        [1, 2, 3],
        [],
        None,
        [1, 2, 3, 4, 5],
        ["1", 2, 3, 4],
        [True, 2, 3, 4],
        [1, 2, 1e308, 10**400],
        ABSENT,
    ],
    "segmentation": [
        [],
        [[]],
        TRIANGLE,
        [TRIANGLE[:4]],
        [[*TRIANGLE, 1]],
        [[1e308] * 6],
        None,
        [TRIANGLE, []],
        {"size": [2, 2], "counts": [4]},
        "x",
        ABSENT,
    ],
    "keypoints": [[], [1, 2, 2], [1, 2], "x", None],
}
changes = st.one_of(
    st.tuples(st.integers(0, 7), st.just(key), st.sampled_from(values))
    for key, values in ODD_VALUES.items()
)


def annotation(number):
    ids = {"id": number + 1, "image_id": number % 3, "category_id": number % 2}
    shapes = {"bbox": [number, 2.5, 20, 30], "segmentation": [TRIANGLE], "area": 32, "iscrowd": 0}
    return ids | shapes


@settings(max_examples=4 * settings.default.max_examples)
@given(st.lists(changes, max_size=3), st.sampled_from([None, 1]), st.sampled_from([1, 1.0, "1"]))
def test_usual_annotations_agree_with_the_full_reading(tmp_path_factory, changes, indent, class_id):
    annotations = [annotation(number) for number in range(8)]
    for at, key, value in changes:
        annotations[at][key] = value
    content = {
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": 64, "height": 48} for n in range(3)],
        "categories": [{"id": 0, "name": "cat"}, {"id": class_id, "name": "dog"}],
        "annotations": [{k: v for k, v in own.items() if v is not ABSENT} for own in annotations],
    }
    folder = tmp_path_factory.mktemp("coco")
    (folder / "train.json").write_text(json.dumps(content, indent=indent))
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(fast_path, "_BLOCK", 2))
        quick = whole_result(folder, images="none", format="coco")
        patches.enter_context(mock.patch.object(read, "usual_box", return_value=None))
        patches.enter_context(mock.patch.object(ids, "usual_ids", return_value=[None] * 8))
        assert quick == whole_result(folder, images="none", format="coco")


def test_an_ordinary_annotation_is_usual():
    text = json.dumps(annotation(1)).encode()
    box = fast_path.usual_box(text, 1, {1: Category(1, "dog", 0)}, 0, 1)
    assert (box.label, box.corners) == ("dog", (1, 2.5, 21, 32.5))
