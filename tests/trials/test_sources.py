"""How a dataset reaches the workers, and what the user reads when it cannot."""

import json
import subprocess
import sys
import threading

import jsonschema
import pytest
from PIL import Image, ImageFile
from support import ROOT

import dsclean

SCRIPT = """\
import argparse

argparse.ArgumentParser().parse_args()
print("noise")

class Own:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return [[0, 0, 1 / (index - 1), 1]]

def make():
    return Own()

def rows(sample):
    return sample

def sound():
    return [1]

def broken():
    raise OSError("no such\\nfolder")

def dies():
    import os
    os._exit(7)
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.py").write_text(SCRIPT)
    return tmp_path / "train.py"


def test_the_command_exits_like_scan_in_each_output_format(cli, script):
    code, out, _ = cli("trial", "train.py:make")
    assert code == 1
    assert out.startswith("train.py:11: error loader-crash: sample 1 raised ZeroDivisionError")
    code, out, _ = cli("trial", "train.py:make", "--boxes", "rows", "--output-format", "json")
    report = json.loads(out)
    jsonschema.validate(report, json.loads((ROOT / "schemas/report.schema.json").read_text()))
    assert [(found["record"], found["rule"], "seed" in found) for found in report["findings"]] == [
        ("1", "loader-crash", True),
        ("0", "box-inverted", True),
    ]
    out = cli("trial", "train.py:make", "--output-format", "github")[1]
    assert "train.py,line=11,title=dsclean loader-crash::" in out
    assert cli("trial", "train.py:sound")[0] == 0


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("train.py", "expected FILE.py:FUNCTION"),
        ("absent.py:make", "absent.py is not a file"),
        ("train.py:maek", "did you mean make?"),
        ("train.py:argparse", "is not a function"),
        ("train.py:broken", "OSError: no such folder at "),
        ("train.py:dies", "exited with code 7 while it made the dataset"),
        ("train.py:make --jobs 0", "jobs must be"),
        ("train.py:make --timeout nan", "timeout must be"),
        ("train.py:make --host-memory 8", "a size with a unit"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(cli, script, words, expected):
    code, out, err = cli("trial", *words.split())
    assert (code, out, err.count("\n")) == (2, "", 1) and expected in err


def test_a_script_needs_no_main_guard_and_workers_never_multiply(cli, script):
    script.write_text(f"{SCRIPT}import dsclean\nprint(dsclean.trial(Own()).quarantined)")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["noise", "['1']"]
    code, _, err = cli("trial", "train.py:make")
    assert code == 2 and "calls dsclean.trial when it is imported" in err


def test_a_file_in_a_package_can_use_relative_imports(cli, script):
    package = script.parent / "project"
    package.mkdir()
    (package / "__init__.py").write_text("SAMPLES = [1]")
    (package / "data.py").write_text("from . import SAMPLES\ndef make(): return SAMPLES")
    assert cli("trial", "project/data.py:make")[0] == 0


class FailsToUnpickle:
    def __reduce__(self):
        return int, ("x",)


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        ([threading.Lock()], "cannot reach the workers"),
        ([FailsToUnpickle()], "cannot reach the workers"),
        ([], "has no samples"),
        (iter([1]), "__len__ and __getitem__"),
        ("voc/", "not a path"),
        (lambda: None, "not NoneType"),
    ],
)
def test_what_is_no_usable_dataset_is_refused(dataset, expected):
    with pytest.raises(dsclean.UsageError, match=expected):
        dsclean.trial(dataset)


def test_a_function_makes_what_cannot_be_pickled():
    assert dsclean.trial(lambda: [threading.Lock()]).ok


def test_workers_follow_the_scripts_choice_to_load_truncated_images(monkeypatch):
    path = ROOT / "sample_data/voc/JPEGImages/0006.jpg"

    class Truncated(list):
        def __getitem__(self, index):
            return Image.open(path).load()

    assert not dsclean.trial(Truncated([0])).ok
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert dsclean.trial(Truncated([0])).ok
