"""Each way in which a sample can fail. Large arrays are never written to, so they cost nothing."""

import ctypes
import os
import pickle
import random
import signal
import sys
import time

import numpy as np
import pytest

import dsclean
from dsclean.output.summary import remark_lines
from dsclean.output.text import finding_lines
from dsclean.trials.attempts import Ready
from dsclean.trials.findings import Tally

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")


class Calls:
    """A dataset whose samples are the results of functions."""

    def __init__(self, *functions):
        self.functions = functions

    def __len__(self):
        return len(self.functions)

    def __getitem__(self, index):
        return self.functions[index]()


def trial(*functions, **options):
    return dsclean.trial(Calls(*functions), **{"jobs": 1, "progress": False, **options})


def causes(report):
    return {finding.record: finding.cause for finding in report.findings}


@linux
@pytest.mark.parametrize("jobs", [1, 3])
def test_one_failure_never_hides_the_next(jobs, tmp_path):
    image = tmp_path / "снимок.jpg"
    image.touch()

    def hang():
        image.read_bytes()
        time.sleep(600)

    def fault():
        image.read_bytes()
        ctypes.string_at(0)

    report = trial(
        *(fault, int, hang, int, lambda: np.empty(1 << 28, "u1"), lambda: 1 / 0, sys.exit, input),
        *(lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: os._exit(0), int),
        timeout=2,
        host_memory="64M",
        jobs=jobs,
    )
    assert causes(report) == {
        "2": "sample-hung",
        "4": "sample-out-of-memory",
        **dict.fromkeys("567", "sample-raised"),
        **dict.fromkeys("089", "worker-died"),
    }
    assert report.quarantined == list("02456789") and report.records == 11 and not report.ok
    found = {finding.record: finding for finding in report.findings}
    for record, function in (("0", fault), ("2", hang)):
        assert found[record].files == (str(image),)
        assert found[record].path.endswith("test_crashes.py")
        assert found[record].line == function.__code__.co_firstlineno + 2
    assert pickle.loads(pickle.dumps(report)).findings == report.findings


@pytest.mark.everywhere
def test_the_seed_repeats_the_failure():
    def draw():
        raise ValueError(f"{random.random()} {np.random.rand()}")

    findings = trial(draw, draw).findings
    assert len({finding.seed for finding in findings}) == 2
    for finding in findings:
        drawn = random.Random(finding.seed).random(), np.random.RandomState(finding.seed).rand()
        assert f"ValueError: {drawn[0]} {drawn[1]}" in finding.message


def test_repeats_find_a_rare_failure_and_report_it_once():
    def rarely():
        return 1 / random.randrange(20)

    assert trial(rarely, repeats=1).ok
    assert len(trial(rarely, repeats=200).findings) == 1


@pytest.mark.everywhere
def test_the_file_comes_from_the_exception_the_variables_or_what_was_opened(tmp_path):
    labels, absent = tmp_path / "labels.txt", tmp_path / "absent.jpg"
    labels.write_text("dog")

    def in_exception():
        labels.read_text()
        absent.read_bytes()

    def in_variable():
        record = {"im_file": f"{tmp_path}/absent.jpg", "name": "a"}
        return record["image"]

    def opened():
        return int((tmp_path / "labels.txt").read_text())

    report = trial(in_exception, in_variable, opened, lambda: 1 / 0)
    assert {finding.record: finding.files for finding in report.findings} == {
        "0": (absent.as_posix(),),
        "1": (absent.as_posix(),),
        "2": (labels.as_posix(),),
        "3": (),
    }


def test_a_common_cause_does_not_push_a_rare_one_out_of_the_text():
    report = trial(lambda: {}["rare"], *[lambda: [][0]] * 15, lambda: 1 / 0)
    assert [finding.record for finding in report.findings[-2:]] == ["0", "16"]
    text = "\n".join([*finding_lines(report), *remark_lines(report, show_all=False)])
    assert "sample 0 raised KeyError" in text and "15 samples (1, 2, 3, 4, 5 and 10 more)" in text


def test_a_cause_can_be_ignored():
    assert trial(lambda: 1 / 0, ignore=["sample-raised"]).ok


@linux
def test_the_cap_spares_mappings_imports_and_what_earlier_samples_keep(tmp_path, monkeypatch):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(1 << 28)
    (tmp_path / "heavy_library.py").write_text("import numpy; pool = numpy.empty(1 << 28, 'u1')")
    monkeypatch.syspath_prepend(tmp_path)
    kept = []

    def load_library():
        try:
            np.empty(1 << 27, "u1")
        except MemoryError:
            raise RuntimeError("libmaths.so is not configured correctly") from None

    report = trial(
        lambda: np.memmap(tmp_path / "sparse", mode="r")[0],
        lambda: np.memmap(tmp_path / "sparse", mode="c")[0],
        lambda: __import__("heavy_library").__name__,
        load_library,
        lambda: kept.append(np.empty(40 << 20, "u1")),
        host_memory="64M",
    )
    assert report.findings == []


@linux
def test_memory_that_grows_in_small_steps_meets_the_cap():
    def grow():
        return [[number] for number in range(3_000_000)]

    assert causes(trial(grow, int, host_memory="16M")) == {"0": "sample-out-of-memory"}


@pytest.mark.everywhere
def test_the_report_says_where_the_cap_is_not_enforced():
    def skipped(is_capped):
        return " ".join(Tally(None, Ready(1, is_capped, ())).report(()).skipped)

    assert "memory cap" in skipped(False) and "memory cap" not in skipped(True)


@linux
def test_a_kill_that_does_not_repeat_blames_no_sample(tmp_path):
    def killed_once():
        if not (tmp_path / "mark").exists():
            (tmp_path / "mark").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    report = trial(killed_once)
    assert report.ok and "not on a second try" in report.notices[-1]


@linux
def test_a_child_of_the_dataset_does_not_hide_the_death_of_its_worker():
    def leave_a_child():
        if os.fork() == 0:
            time.sleep(4)
        os._exit(1)

    assert causes(trial(leave_a_child, timeout=2)) == {"0": "worker-died"}
