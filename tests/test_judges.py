"""The judges' own machinery, without the real loaders."""

import socket
import sys
from collections import Counter
from pathlib import Path

import pytest

from judges import product
from judges.faults import NO_FAULT, Fault, faults_for
from judges.faults.files import write
from judges.loaders import LOADERS
from judges.outcome import Outcome, outcome_of
from judges.product import Verdict
from judges.runner import Runner, RunnerError
from judges.trial import Tally, judge_copy, judge_share_explained, judge_verdict, judge_why

CAT = {"box": [0, 10, 60, 50], "label": "cat"}
FOUND = frozenset({("box-empty", "odd")})
NOTHING, WARNING, ERROR = Verdict(frozenset()), Verdict(frozenset(), FOUND), Verdict(FOUND)

FAKE_LOADER = """
import os, signal, socket

VERSION = "1.0"

def load_fake(root):
    order = (root / "order").read_text()
    (root / "order").write_text("rewritten")
    if order == "raise":
        raise KeyError("area")
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if order.isdigit():
        try:
            socket.socket().connect(("127.0.0.1", int(order)))
        except OSError:
            pass
    return {"images": []}
"""


@pytest.fixture
def ask(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the runners need Linux")
    write({"project/fake_loader.py": FAKE_LOADER.encode()}, tmp_path)
    with Runner(Path(sys.executable), "fake_loader", "fake", tmp_path) as runner:

        def ask(order):
            write({"order": order.encode()}, tmp_path / "data")
            return runner.load(tmp_path / "data")

        yield ask


def test_a_loader_gets_a_private_copy(ask, tmp_path):
    assert ask("load")["images"] == []
    assert (tmp_path / "data/order").read_text() == "load"


def test_a_runner_keeps_the_traceback_and_survives_a_hard_crash(ask):
    assert ask("die")["last_line"] == "process killed by SIGKILL"
    answer = ask("raise")
    assert answer["last_line"] == "KeyError: 'area'"
    assert "in load_fake" in answer["log"]


def test_a_connection_fails_the_run_even_if_the_loader_hides_it(ask):
    with socket.create_server(("127.0.0.1", 0)) as server:
        with pytest.raises(RunnerError, match="tried to use the network"):
            ask(str(server.getsockname()[1]))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("boxes", "wanted", "score", "problems"),
    [
        ([CAT], 1, 1, []),
        ([{**CAT, "box": [-30, 9, 59, 49]}], 1, 1, []),
        ([CAT], 2, 1, ["lost_images"]),
        ([], 1, 0.5, ["lost_boxes"]),
        ([CAT], 1, 0.9, ["wrong_boxes"]),
        ([{**CAT, "label": "dog"}], 1, 1, ["wrong_boxes"]),
        ([CAT, {**CAT, "box": [0, 10, float("inf"), 50]}], 1, 1, ["wrong_boxes"]),
        ([{**CAT, "box": [40, 10, 100, 50]}], 1, 1, ["lost_boxes", "wrong_boxes"]),
    ],
)
def test_boxes_are_checked_against_the_objects(boxes, wanted, score, problems):
    image = {"name": "odd.jpg", "size": [100, 80], "objects": [CAT], "boxes": boxes}
    outcome = outcome_of({"images": [image], "score": ["AP50", score]}, wanted)
    assert [name for name, text in outcome._asdict().items() if text] == problems


@pytest.mark.parametrize(
    ("outcome", "verdict", "on_source", "on_copy"),
    [
        (Outcome(), WARNING, None, None),
        (Outcome(), ERROR, "FALSE ERROR", None),
        (Outcome(stopped="x"), WARNING, "MISSED STOP", "COPY STOPS"),
        (Outcome(stopped="x"), ERROR, None, "COPY STOPS"),
        (Outcome(lost_boxes="x"), NOTHING, "MISSED LOSS", None),
        (Outcome(lost_images="x"), ERROR, None, "COPY WRONG"),
        (Outcome(wrong_boxes="x"), WARNING, None, None),
        (Outcome(wrong_boxes="x"), ERROR, None, "COPY WRONG"),
    ],
)
def test_each_disagreement_is_a_failure(outcome, verdict, on_source, on_copy, monkeypatch):
    monkeypatch.setattr(product, "scan", lambda dataset, trainer: NOTHING)
    fault = Fault("any", {}, 4)
    assert judge_verdict(fault, outcome, verdict, Path(), Counter()) == on_source
    assert judge_copy(fault, outcome, verdict) == on_copy


def test_an_error_for_an_older_release_is_counted_apart():
    fault, counts = Fault("any", {}, 4, stops_older_release=True), Counter()
    assert judge_verdict(fault, Outcome(), ERROR, Path(), counts) is None
    assert (counts["older"], counts["sound"]) == (1, 0)
    assert judge_verdict(fault, Outcome(), NOTHING, Path(), counts)


def test_a_warning_excuses_a_misread_image_unless_converting_cures_it():
    verdict = Verdict(FOUND, frozenset({("image-wrong-type", "odd")}))
    fault = Fault("any", {}, 4, in_image=True, cured_by_converting=True)
    assert judge_copy(fault, Outcome(wrong_boxes="x"), verdict) is None
    assert judge_copy(fault, Outcome(wrong_boxes="x"), verdict, converted=True) == "COPY WRONG"


def test_why_must_explain_most_crashes_and_blame_no_sound_record():
    tally = Tally()
    for _ in range(17):
        judge_why("right", {"verdict": "data", "records": ["odd"]}, ERROR, tally)
    for _ in range(3):
        judge_why("unknown", {"verdict": "unknown", "records": []}, ERROR, tally)
    judge_share_explained("loader", tally)
    assert tally.failures == []
    judge_why("wrong", {"verdict": "data", "records": ["odd", "first"]}, ERROR, tally)
    judge_share_explained("loader", tally)
    assert [line.split(": ")[1] for line in tally.failures] == ["WRONG BLAME", "UNEXPLAINED"]


def test_why_is_asked_as_on_the_command_line(voc, tmp_path):
    (tmp_path / "train.log").write_text("OSError: image file is truncated\n")
    image = voc / "JPEGImages/0001.jpg"
    image.write_bytes(image.read_bytes()[:-900])
    assert product.why(tmp_path / "train.log", voc)["records"] == ["Annotations/0001.xml"]


@pytest.mark.parametrize("loader", LOADERS, ids=lambda loader: loader.name)
def test_each_fault_changes_a_dataset_that_scans_clean(loader, tmp_path):
    sound, *faults = faults_for(loader, range(0))
    assert sound.name == NO_FAULT
    assert len({fault.name for fault in faults}) == len(faults)
    assert [fault.name for fault in faults if fault.files == sound.files] == []
    write(sound.files, tmp_path)
    assert product.scan(tmp_path, None) == NOTHING


def test_random_damage_depends_on_the_seed_alone():
    loader = LOADERS[0]
    both, second = list(faults_for(loader, range(2))), list(faults_for(loader, range(1, 2)))
    assert both[-2:] == second[-2:]
    assert both[-1].files != both[-3].files
