import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsclean.formats.shared import json_spans as js
from dsclean.model.causes import Cause

pytestmark = pytest.mark.everywhere

scalars = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('a"\\[]{},é\n', max_size=5)
)
keys = st.text('ab"é', max_size=2)
values = st.recursive(scalars, lambda v: st.lists(v) | st.dictionaries(keys, v), max_leaves=12)
indents = st.sampled_from([None, 0, 2, "\t"])


def dump(value, indent=None):
    return json.dumps(value, indent=indent, ensure_ascii=False).encode()


def spliced(data, patches):
    return b"".join(js.splice(data, patches))


def error_in(data):
    with pytest.raises(js.JsonError) as caught:
        js.require_end(data, js.value_end(data, js.root(data)))
    return caught.value


@given(st.lists(values), indents)
def test_items_are_found_whatever_they_hold(array, indent):
    data = dump(array, indent)
    assert dump([js.load(data[a:b]) for a, b in js.items(data, 0)]) == dump(array)


@given(st.dictionaries(keys, values), indents)
def test_members_are_found_whatever_they_hold(mapping, indent):
    data = dump(mapping, indent)
    assert dump({m.key: js.load(data[m.start : m.end]) for m in js.members(data, 0)}) == dump(
        mapping
    )


@given(st.lists(st.tuples(values, st.booleans())), indents)
def test_removing_entries_gives_what_the_writer_would_have(marked, indent):
    data = dump([value for value, _ in marked], indent)
    gone = [span for span, (_, goes) in zip(js.items(data, 0), marked, strict=True) if goes]
    kept = [value for value, goes in marked if not goes]
    assert spliced(data, js.removals(data, gone)) == dump(kept, indent)


@given(st.lists(values, min_size=1), st.data())
def test_a_cut_text_gives_its_intact_items(array, draw):
    data = dump(array)
    cut, found = draw.draw(st.integers(0, len(data) - 1)), []
    with pytest.raises(js.JsonError) as caught:
        found.extend(js.items(data[:cut], 0))
    spans = list(js.items(data, 0))
    assert [span for span in spans if span.end < cut] == [s for s in found if s.end < cut]
    assert (found, caught.value.cause) == (spans[: len(found)], Cause.JSON_TRUNCATED)


@given(values, st.data())
def test_validity_is_that_of_pythons_json(value, draw):
    data = bytearray(json.dumps([value]).encode())
    data[draw.draw(st.integers(0, len(data) - 1))] = draw.draw(st.sampled_from(b'",:[]{}\\0.e-\n'))
    try:
        json.loads(data)
    except ValueError:
        assert error_in(bytes(data)).cause in (Cause.JSON_MALFORMED, Cause.JSON_TRUNCATED)
    else:
        assert js.value_end(bytes(data), js.root(bytes(data))) == len(data.rstrip())


def test_members_go_and_values_change_in_one_splice():
    data = b'{"a": [1, 2], "b" :NaN,\r\n "c": {"d": 1}}'
    a, b, c = js.members(data, 0)
    patches = js.removals(data, [c.whole, *js.items(data, a.start)])
    patches += [js.Patch(b.start, b.end, b"7"), js.Patch(c.end - 2, c.end - 1, b"9")]
    assert spliced(data, patches) == b'{"a": [], "b" :7}'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{\n "\xc3\xa9": [1 2]}', "expected a comma or ] but found '2' at line 2, column 10"),
        (b'{\r"a": 1,\r}', "expected a key in double quotes but found '}' at line 3, column 1"),
        (b'["C:\\images"]', "a backslash in a string is not doubled at line 1, column 5"),
        (b"[nan, 1]", "expected a value but found 'nan' at line 1, column 2"),
        (b"{}\n{}", "more text follows the end of the JSON at line 2, column 1"),
        (b"[1, 23", "the JSON is cut short at line 1, column 7"),
        (b"[" * 9999, "nesting passes the limit of 100 levels at line 1, column 101"),
    ],
)
def test_an_error_says_what_and_where(data, message):
    assert str(error_in(data)) == message


def test_visit_can_go_through_a_value_itself():
    data, seen = b'{"a": [1, 2], "b": [3, 4', []

    def visit(key, start):
        seen.extend(js.items(data, start, 1))
        return js.closed(data, seen[-1].end)

    with pytest.raises(js.JsonError):
        list(js.members(data, 0, visit=visit))
    assert [data[a:b] for a, b in seen] == [b"1", b"2", b"3"]
