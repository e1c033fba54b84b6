"""What version 0.1 stored still opens. That version wrote the files in stored/."""

import json
import pickle
from pathlib import Path

from support import SAMPLES, scan, validate

import dsclean

STORED = Path(__file__).with_name("stored")


def test_a_pickled_report():
    report = pickle.loads((STORED / "report.pickle").read_bytes())
    assert isinstance(report, dsclean.Report)
    assert (report.ok, report.summary["errors"], len(report.quarantined)) == (False, 9, 5)
    assert str(report.errors[0]).startswith("Annotations/")
    assert {finding.cause for finding in report.findings} == {None}
    assert len(set(report.to_dict()["findings"][0])) == 9
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_pickled_record():
    record = pickle.loads((STORED / "record.pickle").read_bytes())
    assert isinstance(record, dsclean.Record)
    assert (record.image().size, record.boxes.shape) == (record.size, (len(record.labels), 4))
    assert [record.classes[index] for index in record.class_indices] == record.labels
    assert record.flagged.tolist() == [False] * len(record.labels)
    assert repr(pickle.loads(pickle.dumps(record))) == repr(record)


def test_a_json_report_as_a_baseline():
    validate(json.loads((STORED / "report.json").read_bytes()), "report")
    assert scan(SAMPLES / "voc", baseline=STORED / "report.json").ok
