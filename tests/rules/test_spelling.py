from collections import Counter
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from dsclean.rules import spelling
from dsclean.rules.spelling import Hints, misspellings

words = st.tuples(st.sampled_from(["", "xyz", "q" * 96]), st.text("abA1 ", min_size=2, max_size=5))


@settings(max_examples=8 * settings.default.max_examples)
@given(st.dictionaries(words.map("".join), st.sampled_from([1, 2, 6, 200]), min_size=15))
def test_the_index_finds_what_comparing_all_labels_finds(uses):
    indexed = list(misspellings(Counter(uses), 0.05))
    with mock.patch.object(spelling, "_typo_keys", lambda word: [None]):
        assert indexed == list(misspellings(Counter(uses), 0.05))


def test_each_kind_of_typo_is_found():
    typos = ["bicycel", "bicycles", "icycle", "bicyclo"]
    found = misspellings(Counter({"bicycle": 100, **dict.fromkeys(typos, 1)}), 0.05)
    assert dict(found) == dict.fromkeys(typos, "bicycle")


def test_a_long_list_gives_hints_from_few_comparisons_and_only_once():
    hints = Hints([*(f"{n:x}q{n}" for n in range(5000)), "giraffe", "Traffic Light"])
    with mock.patch.object(spelling, "did_you_mean", wraps=spelling.did_you_mean) as compare:
        for label in ("girafe", "ziraffe", "girafe"):
            assert hints.for_label(label) == " (did you mean giraffe?)"
    assert [len(call.args[1]) <= 200 for call in compare.call_args_list] == [True, True]
    assert hints.for_label("traffic_light") == " (did you mean Traffic Light?)"
