"""Python 3.11.0 to 3.11.4 mismatch possessive groups. `make oldest` runs these on the first."""

import ast
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, found, scan

from dsclean.text.patterns import pattern, with_atomic_repeats

pytestmark = pytest.mark.everywhere

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"(?:ab)*+c++", r"(?>(?:ab))*+c++"),
        (r"((a)?+b){1,3}+(c)+", r"(?>((?>(a))?+b)){1,3}+(c)+"),
        (r"(?:[])(]\)[^])]\\)++", r"(?>(?:[])(]\)[^])]\\))++"),
        (r"\(a\)*+[()*+]", r"\(a\)*+[()*+]"),
        (b"(\xff)*+(b)*+", b"(?>(\xff))*+(?>(b))*+"),
    ],
)
def test_only_possessive_groups_are_rewritten(source, expected):
    assert with_atomic_repeats(source) == expected


@pytest.mark.parametrize("group", [r"(?:\d++-?\s++)", r"(?:1\s?-)", r"(?:1(?!-)|\s+x)"])
@settings(max_examples=8 * settings.default.max_examples)
@given(text=st.text("1- x", max_size=8))
def test_a_possessive_group_matches_as_an_atomic_one(group, text):
    for own in (text, f"1 -1 1{text}"):
        assert pattern(f"{group}*+").match(own).span() == re.match(f"(?>{group}*)", own).span()


def test_missing_ids_stay_apart(voc):
    with open(voc / "ImageSets/Main/train.txt", "a") as file:
        file.write("0098\n0099\n")
    assert [record for _, record in found(scan(voc))] == [
        "Annotations/0098.xml",
        "Annotations/0099.xml",
    ]


def direct_uses(source):
    """Yield the lines that give `re` a possessive group, itself or through names that hold one."""
    nodes, names = list(ast.walk(ast.parse(source))), set()

    def holds_one(node):
        return any(
            (isinstance(part, ast.Name) and part.id in names)
            or (isinstance(part, ast.Constant) and POSSESSIVE_GROUP.search(str(part.value)))
            for part in ast.walk(node)
        )

    for node in sorted((n for n in nodes if isinstance(n, ast.Assign)), key=lambda n: n.lineno):
        if not isinstance(node.value, ast.Call) and holds_one(node.value):
            names |= {n.id for t in node.targets for n in ast.walk(t) if isinstance(n, ast.Name)}
    for node in nodes:
        is_call = isinstance(node, ast.Call) and node.args
        if is_call and ast.unparse(node.func).startswith("re.") and holds_one(node.args[0]):
            yield node.lineno


def test_every_possessive_group_goes_through_pattern():
    assert list(direct_uses('a = "(?:x)*+"\nb = f"{a}y"\nre.match(b, t)\npattern(b)')) == [3]
    texts = {path: path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py")}
    suspects = {path: text for path, text in texts.items() if POSSESSIVE_GROUP.search(text)}
    assert [(path, line) for path, text in suspects.items() for line in direct_uses(text)] == []
    # The patterns in data files are compiled directly.
    data = (ROOT / "src").rglob("*.toml")
    assert [path for path in data if POSSESSIVE_GROUP.search(path.read_text("utf-8"))] == []
