"""Causes, the settings for them, and the words for a record's fate."""

import pytest
from generate.scenes import save
from support import SAMPLES, clean, json_lines, scan, set_boxes

from dsclean.formats.registry import FORMATS
from dsclean.model.causes import Cause
from dsclean.rules import RULES


@pytest.fixture
def two_causes(voc):
    """One list has a byte order mark, and the other is in UTF-16."""
    for name, encoding in (("train", "utf-8-sig"), ("val", "utf-16")):
        file = voc / f"ImageSets/Main/{name}.txt"
        file.write_bytes(file.read_text().encode(encoding))
    return voc


def severities(report):
    return {finding.cause: finding.severity for finding in report.findings}


def test_a_cause_belongs_to_a_rule_and_has_no_other_rules_name():
    assert [cause for cause in Cause if cause.rule not in RULES] == []
    assert [c for c in Cause if c.public_name in RULES and c.public_name != c.rule] == []
    assert [c for rule in RULES.values() for c in rule.by_cause if c not in rule.causes] == []
    assert {name for rule in RULES.values() for name in rule.by_format} <= set(FORMATS)


@pytest.mark.parametrize("name", FORMATS)
def test_each_finding_has_one_of_its_rules_causes(name):
    for finding in scan(SAMPLES / name).findings:
        names = [cause.public_name for cause in RULES[finding.rule].causes]
        assert finding.cause in (names or [finding.rule])


@pytest.mark.parametrize(
    ("options", "mark", "legacy"),
    [
        ({}, "warning", "error"),
        ({"ignore": ["legacy-encoding"]}, "warning", None),
        ({"error": ["byte-order-mark"]}, "error", "error"),
        ({"ignore": ["annotation-encoding"], "error": ["byte-order-mark"]}, "error", None),
        ({"rules": {"legacy-encoding": {"severity": "note"}}}, "warning", "note"),
        ({"exempt": [{"rules": ["byte-order-mark"], "paths": ["ImageSets"]}]}, None, "error"),
    ],
)
def test_one_cause_can_be_set_or_ignored(two_causes, options, mark, legacy):
    found = severities(scan(two_causes, **options))
    assert (found.get("byte-order-mark"), found.get("legacy-encoding")) == (mark, legacy)


def test_an_option_for_a_rule_beats_the_files_setting_for_its_cause(two_causes, cli):
    save(two_causes / "dsclean.toml", '[rules.byte-order-mark]\nseverity = "error"\n')
    assert severities(scan(two_causes))["byte-order-mark"] == "error"
    assert cli("scan", two_causes, "--jobs", 0, "--ignore", "annotation-encoding")[0] == 0


def test_a_cause_has_its_own_remedy_and_can_be_on_while_its_rule_is_off(voc):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    rules = {"corners-swapped": {"severity": "error", "remedy": "quarantine"}}
    report = scan(voc, ignore=["box-inverted"], rules=rules)
    assert report.quarantined == ["Annotations/0001.xml"]


def test_the_rules_command_explains_a_cause(cli):
    code, out, _ = cli("rules", "byte-order-mark")
    assert (code, out.splitlines()[0]) == (0, "annotation-encoding")
    assert "`byte-order-mark` (warning)" in out


def test_no_repair_is_promised_for_a_record_that_a_later_rule_quarantines(voc, tmp_path):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    save(voc / "JPEGImages/0001.jpg", (voc / "JPEGImages/0010.jpg").read_bytes())
    report = clean(voc, tmp_path / "out", error=["split-leak"])
    inverted = report.errors[0]
    assert (inverted.rule, inverted.remedy) == ("box-inverted", "quarantine")
    assert inverted.message.endswith("clean quarantines the record for another error")
    assert "set-box" not in [c["action"] for c in json_lines(tmp_path / "out/changes.jsonl")]


def test_the_result_of_a_scan_cannot_be_changed(voc):
    from dsclean.model.settings import Settings
    from dsclean.scanning.datasets import scan_location

    with scan_location(str(voc), Settings(jobs=0)) as result:
        with pytest.raises(AttributeError):
            result.evidence = ()
        with pytest.raises(TypeError):
            result.outcomes["a", 0] = None
