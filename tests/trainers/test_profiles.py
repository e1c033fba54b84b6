import itertools
import re
from pathlib import Path

import pytest
from generate import voc as pascal
from generate.scenes import scene
from support import ROOT, SAMPLES, clean, contents, found, replace_in, scan, writable_copy

from dsclean.errors import UsageError
from dsclean.storage.user_files import read_toml
from dsclean.trainers import FOLDER, built_in_profiles, load_profile, names_in, profiles_for
from dsclean.trainers.schema import check_part, check_profile

PROFILES = built_in_profiles()
NAMES = [profile.name for profile in PROFILES]
XML = "Annotations/0000.xml"
CORNERS = "<xmin>20</xmin>", "<ymin>30</ymin>"
# Each rule, a trainer that turns it on, and the edit that breaks a good file.
BREAKS = {
    "field-missing": ("paddledet", "<difficult>0</difficult>", ""),
    "field-order": ("fpn-tensorflow", "\n\t\t\t".join(CORNERS), "\n\t\t\t".join(CORNERS[::-1])),
    "coordinate-zero": ("py-faster-rcnn", ">20<", ">0<"),
    "coordinate-fractional": ("fpn-tensorflow", ">90<", ">89.3<"),
}


@pytest.fixture
def dataset(tmp_path):
    scenes = [scene(seed) for seed in range(3)]
    scenes[0].boxes = [("ball", 20, 30, 90, 100)]
    pascal.write(tmp_path / "voc", scenes)
    return tmp_path / "voc"


@pytest.mark.parametrize("profile", PROFILES, ids=NAMES)
def test_every_fact_names_its_source_and_the_docs_name_the_profile(profile):
    for fact in [*profile.reasons.values(), *profile.facts]:
        assert fact.says
        assert fact.sources
        assert all(re.fullmatch(r"[\w-]+/[\w.-]+@[\w.]+:\S+", each) for each in fact.sources)
    page = (ROOT / "docs" / "trainers.md").read_text("utf-8")
    row = next(line for line in page.splitlines() if line.startswith(f"| `{profile.name}`"))
    assert row.endswith(f"| {', '.join(profile.loaders)} | {'run' if profile.ran else 'read'} |")


def test_the_built_in_files_follow_the_schema():
    for path in Path(FOLDER, "profiles").glob("*.toml"):
        assert check_profile(read_toml(str(path)), path.name, names_in("parts"))["loaders"]
    for path in Path(FOLDER, "parts").glob("*.toml"):
        check_part(read_toml(str(path)), path.name)


def test_an_alias_in_any_letter_case():
    assert load_profile("PySOT") == load_profile("siamban")


@pytest.mark.parametrize("command", [["trainers"], ["scan", ".", "--trainer"]])
def test_an_unknown_trainer_lists_the_known_ones(cli, command):
    code, _, err = cli(*command, "paddle-det")
    assert code == 2
    assert "did you mean paddledet?" in err
    assert [name for name in [*NAMES, "pysot"] if name not in err] == []


def test_the_list_and_one_profile(cli):
    assert [line.split()[0] for line in cli("trainers")[1].splitlines()[:-2]] == NAMES
    lines = cli("trainers", "paddledet")[1].splitlines()
    assert lines[2:4] == ["field-missing: error", '  fields = ["difficult"]']


def test_a_users_own_profile_needs_no_sources_and_can_be_overridden(dataset, tmp_path):
    own = tmp_path / "own.toml"
    own.write_text('[rules.too-many-boxes]\nseverity = "error"\nmax-boxes = 2\n')
    assert len(scan(dataset, trainer=own).errors) == 2
    assert scan(dataset, trainer=own, rules={"too-many-boxes": {"max-boxes": 3}}).errors == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[rules.crop-to-large]", "did you mean crop-too-large"),
        ("[rules.crop-too-large]\ntarget-size = -1", "must be at least 0"),
        ("[rules.match-too-large]\nstrides = 4", "must be a list"),
        ("rules = 3", "must be a table"),
        ("[rules", "not valid TOML"),
    ],
)
def test_a_wrong_profile_says_what_to_write(tmp_path, content, words):
    (tmp_path / "own.toml").write_text(content)
    with pytest.raises(UsageError, match=words):
        load_profile(str(tmp_path / "own.toml"))


@pytest.mark.parametrize("rule", BREAKS)
def test_a_rule_is_quiet_until_its_trainer_asks_and_then_repaired(dataset, tmp_path, rule):
    trainer, old, new = BREAKS[rule]
    good = (dataset / XML).read_text()
    replace_in(dataset / XML, old, new)
    assert found(scan(dataset)) == []
    assert found(clean(dataset, tmp_path / "out", trainer=trainer)) == [(rule, XML)]
    assert found(scan(tmp_path / "out", trainer=trainer)) == []
    expected = good.replace(">20<", ">1<") if rule == "coordinate-zero" else good
    assert sorted((tmp_path / "out" / XML).read_text().split()) == sorted(expected.split())


@pytest.mark.parametrize(
    "rules", [own for n in (2, 3, 4) for own in itertools.combinations(BREAKS, n)], ids="+".join
)
def test_repairs_combine(dataset, tmp_path, rules):
    for rule in rules:
        replace_in(dataset / XML, *BREAKS[rule][1:])
    report = clean(dataset, tmp_path / "out", error=list(BREAKS))
    assert (found(report), report.quarantined) == ([(rule, XML) for rule in sorted(rules)], [])
    assert found(scan(tmp_path / "out", error=list(BREAKS))) == []


@pytest.mark.parametrize(
    "corners", [(0.4, 0, 90, 100), (-3, 0.5, 330.5, 99), (90.5, 9, 0, 99), (0, 0, 1, 0.5)]
)
def test_rounding_and_counting_from_one_agree(tmp_path, corners):
    scenes = [scene(0), scene(1)]
    scenes[0].boxes.append(("ball", *corners))
    pascal.write(tmp_path / "voc", scenes)
    clean(tmp_path / "voc", tmp_path / "out", error=list(BREAKS))
    assert scan(tmp_path / "out", error=list(BREAKS)).errors == []


def test_a_name_with_a_space(tmp_path):
    scenes = [scene(0), scene(1)]
    scenes[0].name = "my ball"
    pascal.write(tmp_path / "voc", scenes)
    assert found(scan(tmp_path / "voc")) == []
    options = {"trainer": "paddledet", "error": "name-unsafe"}
    assert clean(tmp_path / "voc", tmp_path / "out", **options).quarantined == [
        "Annotations/my ball.xml"
    ]
    assert found(scan(tmp_path / "out", **options)) == []


@pytest.mark.parametrize("trainer", NAMES)
def test_a_copy_cleaned_for_a_trainer_stays_clean(tmp_path, trainer):
    source = writable_copy(SAMPLES / "voc", tmp_path / "voc")
    one = scene(12)
    one.boxes[0] = "ball", 20, 30, 90, 100
    (source / "Annotations" / "0012.xml").write_bytes(pascal.xml(one).encode())
    for _, old, new in BREAKS.values():
        replace_in(source / "Annotations" / "0012.xml", old, new)
    clean(source, tmp_path / "once", trainer=trainer)
    assert clean(tmp_path / "once", tmp_path / "twice", trainer=trainer).errors == []
    assert contents(tmp_path / "twice") == contents(tmp_path / "once")


@pytest.mark.parametrize("profile", PROFILES, ids=NAMES)
def test_a_profile_has_the_same_tables_without_its_prose(profile):
    for format_name in profile.loaders:
        brief = next(own for own in profiles_for(format_name) if own.name == profile.name)
        assert (brief.loaders, brief.rules) == (profile.loaders, profile.rules)
