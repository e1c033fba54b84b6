import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsclean.formats.shared import json_items, json_spans

pytestmark = pytest.mark.everywhere

DEEP = json.loads("[" * 99 + "]" * 99)
VALUES = [1, 1, 1, 1, '}, {"a"', [{"a": 1}, {"a": 2}], float("nan"), DEEP[0], DEEP]
PIECES = [" ", "\n", ",", "]", "}", '"', "5, ", '], "b": [']


def outcome(positions):
    found = []
    try:
        found.extend(positions)
    except json_spans.JsonError as error:
        found.append((str(error), error.cause))
    return found


@settings(max_examples=12 * settings.default.max_examples)
@given(
    st.lists(st.sampled_from(VALUES), max_size=12),
    st.sampled_from([None, 0]),
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from(PIECES)), max_size=2),
    st.sampled_from([40, 100, 1 << 18]),
)
def test_blocks_agree_with_single_items(values, indent, insertions, block):
    text = json.dumps([{"a": value} for value in values], indent=indent)
    for share, piece in insertions:
        at = int(share * len(text))
        text = text[:at] + piece + text[at:]
    data = text.encode()
    with mock.patch.object(json_items, "_BLOCK", block):
        blocks = json_items.item_positions(data, 0)
        quick = outcome(span for own in blocks for span in zip(*own, strict=True))
    assert quick == outcome(json_spans.items(data, 0))


def test_alike_objects_come_as_a_block():
    data = json.dumps([{"a": number} for number in range(50)]).encode()
    assert [len(starts) for starts, _ in json_items.item_positions(data, 0)] == [1, 48, 1]
