"""What an earlier dsclean stored still opens. Commit 75dbaae wrote the files in stored/."""

import json
import pickle
from dataclasses import astuple
from pathlib import Path

import pytest
from support import SAMPLES, scan, validate

import dsclean

pytestmark = pytest.mark.everywhere

STORED = Path(__file__).with_name("stored")


def test_a_pickled_report():
    report = pickle.loads((STORED / "report.pickle").read_bytes())
    assert isinstance(report, dsclean.Report)
    assert (report.ok, report.summary["errors"], len(report.quarantined)) == (False, 9, 5)
    assert str(report.errors[0]).startswith("Annotations/")
    assert {finding.cause for finding in report.findings} == {None}
    validate(report.to_dict(), "report")
    assert all(found["cause"] == found["rule"] for found in report.to_dict()["findings"])
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_pickled_record():
    pytest.importorskip("numpy._core", reason="this NumPy cannot read the arrays of NumPy 2")
    record = pickle.loads((STORED / "record.pickle").read_bytes())
    assert isinstance(record, dsclean.Record)
    assert (record.image().size, record.boxes.shape) == (record.size, (len(record.labels), 4))
    assert [record.classes[index] for index in record.class_indices] == record.labels
    assert record.flagged.tolist() == [False] * len(record.labels)
    assert repr(pickle.loads(pickle.dumps(record))) == repr(record)


def test_a_json_report_as_a_baseline():
    validate(json.loads((STORED / "report.json").read_bytes()), "report")
    assert scan(SAMPLES / "voc", baseline=STORED / "report.json").ok


def test_a_finding_without_a_cause_equals_that_of_a_scan():
    found = scan(SAMPLES / "voc").errors[0]
    built = dsclean.Finding(*astuple(found)[:8])
    assert found.cause and built.cause is None
    assert (built, hash(built)) == (found, hash(found))
