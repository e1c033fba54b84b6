"""Faults of split lists, which are the same in VOC and YOLO."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest
from generate.scenes import save, scene
from support import POINTER, clean, contents, json_lines, scan

import dsclean


class Listed(NamedTuple):
    root: Path
    path: str
    line: str

    def lines(self, *numbers):
        return "".join(self.line.format(number) + "\n" for number in numbers)

    def save(self, content):
        save(self.root / self.path, content)


@pytest.fixture(params=["voc", "yolo"])
def listed(request, tmp_path):
    """Six records, and the list of their training split."""
    root = tmp_path / "in"
    import_module(f"generate.{request.param}").write(root, [scene(n) for n in range(6)])
    if request.param == "voc":
        return Listed(root, "ImageSets/Main/train.txt", "{:04d}")
    save(root / "data.yaml", "train: train.txt\nnc: 3\n")
    return Listed(root, "train.txt", "./images/train/{:04d}.jpg")


def summary(report):
    return [(f.cause, f.severity, f.path, f.line) for f in report.findings]


def test_repeated_lines_are_one_warning_and_are_dropped_on_request(listed, tmp_path):
    listed.save(listed.lines(0, 1, 0, 2, 3, 4, 5, 5, 0))
    report = clean(listed.root, tmp_path / "same")
    assert summary(report) == [("line-repeated", "warning", listed.path, 3)]
    assert contents(tmp_path / "same") == contents(listed.root)
    clean(listed.root, tmp_path / "out", error=["line-repeated"])
    assert (tmp_path / "out" / listed.path).read_text() == listed.lines(*range(6))
    assert [c["action"] for c in json_lines(tmp_path / "out/changes.jsonl")] == ["drop-repeats"]


def test_records_in_no_list_are_one_warning(listed):
    listed.save(listed.lines(0, 1))
    report = scan(listed.root)
    assert summary(report) == [("not-listed", "warning", listed.path, None)]
    assert "4 of 6 records" in report.findings[0].message and "0002" in report.findings[0].message


def test_lists_of_other_tasks_and_a_lone_val_list_leave_nothing_out(voc):
    save(voc / "ImageSets/Main/train.txt", "0000\n")
    save(voc / "ImageSets/Action/train.txt", "".join(f"{n:04d}\n" for n in [*range(10), 9]))
    assert scan(voc).findings == []
    (voc / "ImageSets/Action/train.txt").unlink()
    (voc / "ImageSets/Main/train.txt").unlink()
    assert scan(voc).findings == []


@pytest.mark.parametrize("end", ["\n", ""])
def test_a_byte_order_mark_between_joined_lists(listed, tmp_path, end):
    listed.save(listed.lines(0, 1, 2).rstrip() + end + "\ufeff" + listed.lines(3, 4, 5))
    report = scan(listed.root)
    assert summary(report) == [("stray-byte-order-mark", "warning", listed.path, 4 if end else 3)]
    clean(listed.root, tmp_path / "out", error=["annotation-encoding"])
    assert (tmp_path / "out" / listed.path).read_text() == listed.lines(*range(6))


def test_a_name_stays_when_the_other_name_on_its_line_leaves(listed, tmp_path):
    parts = [listed.lines(0, 9), listed.lines(1, 2, 0), listed.lines(3, 4, 5)]
    listed.save("\ufeff".join(map(str.rstrip, parts)) + "\n")
    clean(listed.root, tmp_path / "out", error=["line-repeated"])
    assert (tmp_path / "out" / listed.path).read_text() == listed.lines(*range(6))


@pytest.mark.parametrize("content", [bytes(64), b"\x89PNG\0\0\xff\xfe" * 9, POINTER, None])
def test_an_unusable_training_list_is_one_error(listed, content):
    listed.save(content or listed.lines(70, 71, 72))
    report = scan(listed.root)
    assert summary(report) == [("split-list-unusable", "error", listed.path, None)]
    assert (report.records, report.errors[0].remedy) == (6, None)


def test_an_unusable_test_list_is_a_warning(listed):
    listed.save(listed.lines(*range(6)))
    save(listed.root / "test.txt", bytes(64))
    assert summary(scan(listed.root)) == [("list-unusable", "warning", "test.txt", None)]


@pytest.mark.parametrize("named", [True, False])
def test_merge_markers_in_a_list_make_clean_refuse(listed, tmp_path, named):
    if not named:
        (listed.root / "data.yaml").unlink(missing_ok=True)
    listed.save(f"<<<<<<< HEAD\n{listed.lines(0)}=======\n{listed.lines(1)}>>>>>>> other\n")
    assert summary(scan(listed.root)) == [("merge-conflict", "error", listed.path, 1)]
    with pytest.raises(dsclean.CleanRefusedError, match="merge"):
        clean(listed.root, tmp_path / "out")
