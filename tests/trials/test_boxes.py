from collections import namedtuple
from math import nan
from types import SimpleNamespace

import numpy as np

import dsclean


class BoundingBoxes(list):
    """What trial reads of torchvision's class."""

    format = SimpleNamespace(name="XYWH")
    canvas_size = (100, 200)


def trial(samples, **options):
    return dsclean.trial(samples, repeats=1, jobs=1, progress=False, **options)


def rules(report):
    return {finding.record: finding.rule for finding in report.findings}


def test_sound_samples_of_any_shape_have_no_finding():
    image = np.zeros((4, 4))
    samples = [
        *(None, 3, "text", (), image, (image, 1), (image, image), (image, [{"bbox": [0] * 4}])),
        {"boxes": None},
        {"boxes": []},
        {"boxes": np.zeros((0, 4))},
        {"boxes": np.zeros((2, 5))},
        (image, {"boxes": [[50, 60, 50, 20]]}),  # xywh
        (image, {"boxes": [[0.5, 0.5, 0.1, 0.1]]}),  # cxcywh
        (image, {"boxes": [[1, 2, 30, 40], [0] * 4, [0] * 4, [-1] * 4]}),  # padded
        (image, {"boxes": [[0.3, -0.2, -1.1, -0.4]]}),  # offsets from an anchor
    ]
    report = trial(samples)
    assert report.findings == [] and report.records == len(samples)
    assert "1 sample (11) were not checked" in report.skipped[-2]
    assert "None for 1 sample (0)" in report.notices[0]


def test_if_the_boxes_may_be_sizes_only_certain_faults_are_findings():
    rows = [[1, 2, nan, 4], [0, 10, 0, 30], [50, 10, 10, 30]]
    report = trial([{"boxes": [[1, 2, 30, 40], row]} for row in rows])
    assert rules(report) == {"0": "box-not-a-number", "1": "box-empty"}
    assert all("box 1 " in finding.message for finding in report.findings)
    assert "If it is xyxy, 1 sample (2) would fail" in report.skipped[-1]


def test_boxes_that_nearly_all_fit_as_corners_are_taken_for_corners():
    report = trial([{"boxes": [[10, 10, right, 30]]} for right in (20, 10, 30, 40)])
    assert (rules(report), report.quarantined) == ({"1": "box-empty"}, ["1"])
    assert any("taken as xyxy" in notice for notice in report.notices)


def test_a_given_format_finds_emptied_boxes():
    Sample = namedtuple("Sample", "image boxes")
    twice = [[1, 2, 30, 40]] * 2
    samples = [
        Sample(0, [[10, 10, 10, 30]]),
        (0, {"gt_bbox": np.array([[10, 10, 20, 10]])}),
        {"boxes": twice},
        {"boxes": twice, "labels": [1, 2]},
        {"boxes": twice, "labels": [1, 1]},
    ]
    report = trial(samples, box_format="xyxy")
    assert rules(report) == {"0": "box-empty", "1": "box-empty", "4": "box-duplicate"}
    assert report.quarantined == ["0", "1"] and report.boxes == 8


def test_torchvision_boxes_bring_their_format_and_size():
    rows = [[150, 60, 20, 20], [150, 60, 0, 20], [60, 150, 20, 20]]
    report = trial([(0, {"boxes": BoundingBoxes([row])}) for row in rows], box_format="xyxy")
    assert rules(report) == {"1": "box-empty", "2": "box-outside"}


def test_a_function_finds_the_boxes():
    samples = [(0, [[1, 1, 1, 5]]), (0, [[20, 20, 30, 30]]), None]
    assert rules(trial(samples, boxes=lambda sample: sample[1])) == {"0": "box-empty"}
    sized = trial(samples, boxes=lambda sample: {"boxes": sample[1], "size": (10, 10)})
    assert rules(sized) == {"0": "box-empty", "1": "box-outside"}
    broken = trial(samples, boxes=lambda sample: sample[2])
    assert broken.ok and "IndexError" in broken.skipped[-1]
