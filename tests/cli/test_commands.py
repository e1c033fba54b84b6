"""The command line: what it prints, how it exits, and its settings."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from generate.scenes import save
from generate_reference import generated
from support import (
    ROOT,
    contents,
    json_lines,
    rules_of,
    run_cli,
    scan,
    set_boxes,
    validate,
    words_of,
)

from dsclean.rules import RULES

pytestmark = pytest.mark.everywhere

INVERTED, GOOD = ("dog", 310, 10, 120, 50), ("dog", 20, 10, 90, 50)
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX file names and shells")


def test_a_finding_is_one_line_and_the_next_command_works(voc, cli):
    set_boxes(voc, 1, INVERTED)
    code, out, err = cli("scan", voc, "--jobs", 0)
    first, *_, summary, advice = out.splitlines()
    assert (code, err) == (1, "")
    assert (
        first == "Annotations/0001.xml:12: error box-inverted: "
        "dog has xmin=310 above xmax=120; clean swaps them"
    )
    assert summary == "Pascal VOC: 1 error, 0 warnings, 0 notes in 12 records (34 boxes)."
    assert cli(*words_of(advice.partition(": dsclean ")[2]))[0] == 0
    assert cli("scan", f"{voc}-clean", "--jobs", 0)[0] == 0


def test_the_worst_ten_are_shown_and_notes_are_counted(voc, cli):
    set_boxes(voc, 1, *[(f"dog{n}", 200, 10, 321 + n, 50) for n in range(12)], ("dog", 5, 5, 6, 9))
    out = cli("scan", voc, "--jobs", 0)[1]
    assert re.findall(r"xmax=(\d+) ymax=50 crosses", out) == [str(n) for n in range(332, 322, -1)]
    assert "… and 2 more box-overhang" in out and "Notes: 1 box-tiny." in out
    assert cli("scan", voc, "--all", "--jobs", 0)[1].count("crosses the edge") == 12


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scan {tmp}/nowhere", "does not exist"),
        ("scan {voc}/JPEGImages", "found no dataset"),
        ("scan {voc}/JPEGImages/0001.jpg", "annotation file"),
        ("scan {voc} --error box-emty", "did you mean box-empty"),
        ("scan {voc} --split test", "its splits are train, val"),
        ("scan {voc} --host-memory 32", "such as 32G"),
        ("scan {voc} --labels {tmp}/none.txt", "is not a file"),
        ("scan {voc} --baseline {voc}/ImageSets/Main/val.txt", "not a dsclean report"),
        ("scan {voc} --quarantine {voc}/list.jsonl", "never written to"),
        ("scan {voc} --images some", "invalid choice"),
        ("clean {voc} --out {voc}/Annotations", "not empty"),
        ("clean {voc} --out {voc}/new/clean", "never written to"),
        ("clean {voc} --out s3://bucket/clean", "on this machine"),
        (
            "clean {voc} --out {tmp}/a/b --error too-many-boxes --config {tmp}/none.toml",
            "cannot read",
        ),
        ("rules box", "no rule or cause box"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(voc, tmp_path, cli, words, cause):
    before = sorted(tmp_path.rglob("*"))
    code, out, err = cli(*(word.format(voc=voc, tmp=tmp_path) for word in words.split()))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert sorted(tmp_path.rglob("*")) == before


def test_clean_refuses_to_quarantine_most_of_a_set(voc, tmp_path, cli):
    for number in range(7):
        set_boxes(voc, number, ("ball", "nan", 1, 2, 3))
    code, _, err = cli("clean", voc, "--out", tmp_path / "a/out")
    assert (code, "--max-quarantine" in err, (tmp_path / "a").exists()) == (2, True, False)
    assert cli("clean", voc, "--out", tmp_path / "a/out", "--max-quarantine", 0.75)[0] == 0


def test_link_shares_untouched_images_and_warns(voc, tmp_path, cli):
    (tmp_path / "out").mkdir()
    out = cli("clean", voc, "--out", tmp_path / "out", "--link")[1]
    shared = {p for p in contents(voc) if (voc / p).samefile(tmp_path / "out" / p)}
    assert shared == {p for p in contents(voc) if p.endswith(".jpg")}
    assert "changes the source too" in out


def test_strict_and_baseline_change_only_the_exit_code(voc, tmp_path, cli):
    set_boxes(voc, 1, GOOD, GOOD)
    assert [cli("scan", voc, *flag)[0] for flag in ([], ["--strict"])] == [0, 1]
    set_boxes(voc, 1, INVERTED)
    # PowerShell's > writes UTF-16.
    (tmp_path / "old.json").write_text(cli("scan", voc, "--output-format", "json")[1], "utf-16")
    set_boxes(voc, 1, GOOD, INVERTED)
    code, out, _ = cli("scan", voc, "--baseline", tmp_path / "old.json")
    assert (code, "box-inverted" in out) == (0, True)
    set_boxes(voc, 1, INVERTED, ("cat", *INVERTED[1:]))
    assert cli("scan", voc, "--baseline", tmp_path / "old.json")[0] == 1


def test_scan_writes_the_list_that_clean_would(voc, tmp_path, cli):
    (voc / "JPEGImages/0002.jpg").unlink()
    cli("scan", voc, "--quarantine", tmp_path / "list.jsonl")
    validate(
        json.loads(cli("clean", voc, "--out", tmp_path / "out", "--output-format", "json")[1]),
        "report",
    )
    assert (
        json_lines(tmp_path / "list.jsonl") == json_lines(tmp_path / "out/quarantine.jsonl") != []
    )


def test_the_nearest_settings_win_and_arguments_beat_them(voc, tmp_path):
    set_boxes(voc, 1, INVERTED)
    set_boxes(voc, 2, GOOD, GOOD)
    save(tmp_path / "pyproject.toml", "[tool.dsclean]\nignore = ['box-inverted']")
    assert rules_of(scan(voc)) == ["box-duplicate"]
    (voc / "dsclean.toml").write_text(
        "[rules.box-duplicate]\r\nseverity = 'off'", "utf-8-sig", newline=""
    )
    assert rules_of(scan(voc)) == ["box-inverted"]
    assert rules_of(scan(voc, error="box-duplicate", ignore="box-inverted")) == ["box-duplicate"]


def test_exemptions_and_remedies(voc):
    for number in (1, 2, 3):
        set_boxes(voc, number, INVERTED)
    settings = {
        "rules": {"box-inverted": {"remedy": "quarantine"}},
        "exempt": [
            {"paths": ["*/0001.*"]},
            {"rules": ["box-inverted"], "records": ["Annotations/0002.xml"]},
        ],
    }
    validate(settings, "config")
    assert scan(voc, **settings).quarantined == ["Annotations/0003.xml"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image_root = 'x'", "did you mean image-root"),
        ("jobs = 'many'", "jobs must be a whole number"),
        ("max-quarantine = 50", "at most 1"),
        ("[rules.box-tiny]\nmin-size = 3", "did you mean min-side"),
        ("[rules.image-corrupt]\nremedy = 'repair'", "must be one of quarantine"),
        ("[[exempt]]\nrules = ['box-tiny']", "needs paths or records"),
        ("tool = 3", "unknown setting tool"),
        ("jobs = ", "not valid TOML"),
    ],
)
def test_a_bad_settings_file_is_named_with_the_way_out(voc, cli, content, cause):
    save(voc / "dsclean.toml", content)
    code, _, err = cli("scan", voc)
    assert (code, "dsclean.toml" in err, cause in err) == (2, True, True)


def test_rules_lists_and_explains(cli):
    assert [line.split()[0] for line in cli("rules")[1].splitlines()[:-2]] == sorted(RULES)
    assert "min-kept = 0.5" in cli("rules", "box-overhang")[1]


def test_generated_files_are_current():
    assert {name: (ROOT / name).read_text("utf-8") for name in generated()} == generated()


@posix_only
def test_users_text_stays_text(voc, cli, monkeypatch):
    monkeypatch.chdir(voc.parent)
    set_boxes(voc, 1, ("a&#10;::error::b\x9b31m\u202e", *INVERTED[1:])).rename(
        voc / "Annotations/a,b\x1b[2J.xml"
    )
    replaced = voc.rename("it's $(touch owned)\n;x")
    for output in ("text", "github"):
        out = cli("scan", replaced, "--output-format", output, "--jobs", 0)[1]
        assert not re.search("[\x1b\x9b\u202e]|^::error::", out, re.MULTILINE)
    assert "/Annotations/a%2Cb\\x1b[2J.xml,line=12,title=dsclean box-inverted::" in out
    pasted = cli("scan", replaced, "--jobs", 0)[1].splitlines()[-1].partition(": dsclean ")[2]
    subprocess.run(
        ["bash", "-c", f"{shlex.quote(sys.executable)} -m dsclean {pasted}"],
        check=True,
        capture_output=True,
    )
    assert sorted(os.listdir()) == [replaced.name, f"{replaced.name}-clean"]


def test_a_terminal_that_cannot_print_chinese(voc):
    set_boxes(voc, 1, ("安全帽", *INVERTED[1:]))
    done = run_cli("scan", voc, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr, "\\u5b89" in done.stdout) == (1, "", True)


@posix_only
def test_file_names_that_are_not_unicode(voc, tmp_path):
    name = os.fsdecode("猫".encode("gbk"))
    set_boxes(voc, 50, ("ball", "nan", 1, 2, 3)).rename(voc / f"Annotations/{name}.xml")
    done = run_cli("clean", voc, "--out", tmp_path / "out", "--html", tmp_path / "page.html")
    assert (done.returncode, done.stderr) == (0, "")
    assert [e["record"] for e in json_lines(tmp_path / "out/quarantine.jsonl")] == [
        f"Annotations/{name}.xml"
    ]


def test_clean_counts_a_file_that_it_repairs_as_a_whole(voc, cli, tmp_path):
    listing = voc / "ImageSets/Main/train.txt"
    listing.write_bytes(listing.read_text().encode("utf-16"))
    out = cli("clean", voc, "--out", tmp_path / "out", "--jobs", 0)[1]
    assert "(0 repaired), 0 quarantined, 1 file repaired as a whole." in out
