import random
import re

import pytest
from generate import voc, yolo
from generate.scenes import Scene, scene
from hypothesis import given
from hypothesis import strategies as st
from support import clean, found, scan
from support.crop_sampler import sample_crop

from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.rules import RULES
from dsclean.rules.memory_models import crop_bytes
from dsclean.scanning.policy import Policy
from dsclean.scanning.record_checks import RecordChecker

CROP = {"error": "crop-too-large", "images": "none"}


def faces(name, *sides, split="train"):
    return Scene(name, (1024, 1024), [("ball", 1, 1, 1 + s, 1 + s) for s in sides], None, split)


def test_crops_are_listed_worst_first_with_their_shape(tmp_path):
    voc.write(tmp_path, [faces("a", 589), faces("b", 30, 700), faces("c", 472)])
    report = scan(tmp_path, **CROP)
    assert [finding.message for finding in report.findings] == [
        f"ball at xmin=1 ymin=1 xmax={end} ymax={end} lets the crop sampler allocate {shape}, "
        "over --host-memory 32 GiB; clean quarantines the record"
        for end, shape in [
            (701, "(56000, 56000, 3) float64, 70.1 GiB"),
            (590, "(47120, 47120, 3) float64, 49.6 GiB"),
        ]
    ]


def test_the_summary_counts_training_records_that_are_not_exempt(tmp_path):
    voc.write(tmp_path, [faces("a", 589), faces("b", 900, split="val"), faces("c", 900)])
    report = scan(tmp_path, exempt=[{"records": ["Annotations/c.xml"]}], **CROP)
    assert found(report) == [("crop-too-large", "Annotations/a.xml")]
    # Half of the passes, one anchor of three, and a new width from 8 to 9.96 out of 8 to 32.
    assert report.notices == [
        "With data-anchor sampling, as in PaddleDetection's BlazeFace, and 32 GiB of memory, "
        "expect 0.014 crashes per epoch from 1 valid image. Best cap the crop's side at 37837 px "
        "or less in the trainer, since removing large boxes biases the data; or quarantine them "
        "with clean."
    ]


@given(st.lists(st.tuples(st.integers(1, 1024), st.integers(1, 1024)), min_size=1, max_size=6))
def test_the_rule_reports_any_budget_that_the_simulated_sampler_passes(sizes):
    rng = random.Random(0)
    side = int(max(sample_crop(rng, sizes) for _ in range(500)))
    boxes = [Box(0, 0, width, height, "face", at) for at, (width, height) in enumerate(sizes)]
    policy = Policy(Settings(host_memory=max(crop_bytes(side) - 1, 0)), "wider", frozenset())
    rulings = RecordChecker(policy).check(Record("a", "a", BoxStyle(), boxes=boxes), None).rulings
    assert not side or any(r.rule == "crop-too-large" and r.fault.weight >= side for r in rulings)


def test_normalised_boxes_are_measured_in_pixels(tmp_path):
    scenes = [scene(0), scene(1)]
    scenes[1].boxes.append(("ball", 0, 0, 240, 240))
    yolo.write(tmp_path, scenes)
    report = scan(tmp_path, error="crop-too-large", host_memory="4G")
    assert found(report) == [("crop-too-large", "images/train/0001.jpg")]
    assert "(19200, 19200, 3)" in report.errors[0].message


@pytest.mark.parametrize(
    ("size", "image"),
    [
        ((1024, 671), "the 1024×671 image"),
        ((0, 0), "an image of unknown size, assumed to be 915×600,"),
    ],
)
def test_matching_gives_the_shape_and_says_when_the_size_is_assumed(tmp_path, size, image):
    boxes = [("ball", n % 50, n // 50, 60 + n % 50, 60 + n // 50) for n in range(1962)]
    voc.write(tmp_path, [Scene("a", size, boxes, None), Scene("b", size, boxes[:1672], None)])
    report = scan(tmp_path, trainer="fpn-tensorflow", images="none")
    assert [f.message for f in report.findings if f.rule == "match-too-large"] == [
        f"matching the anchors of {image} with its 1,962 boxes takes 4 float32 matrices of shape "
        "[320992, 1962], at least 9.38 GiB, over --gpu-memory 8 GiB; clean quarantines the record"
    ]


@pytest.mark.parametrize("name", ["crop-too-large", "match-too-large"])
@pytest.mark.parametrize("value", [0, 1e-300, 0.5, 1e300])
def test_absurd_parameters_are_harmless(tmp_path, name, value):
    odd = Scene("b", (1e-300, 1e300), [("ball", 0, 0, 1e-300, 1e300)], None)
    voc.write(
        tmp_path, [faces("a", 589), odd, Scene("c", (0, 0), [("b", 0, 0, 1e300, 1e300)], None)]
    )
    for key, default in RULES[name].options.items():
        listed = isinstance(default, tuple)
        for own in [] if isinstance(default, bool) else [[], [value]] if listed else [value]:
            table = {"severity": "error", key.replace("_", "-"): own}
            table |= {"inside-only": True} if listed else {}
            assert scan(tmp_path, images="none", rules={name: table}).records == 3


@pytest.mark.parametrize(
    ("budget", "images", "crashes"), [("16G", 742, 13.7), ("32G", 227, 2.4), ("64G", 24, 0.15)]
)
def test_wider_face(corpus, tmp_path, budget, images, crashes):
    options = {"trainer": "paddledet-blazeface", "host_memory": budget, "images": "none"}
    report = clean(corpus / "wider" / "official", tmp_path / "out", **options)
    assert len({f.record for f in report.errors if f.rule == "crop-too-large"}) == images
    expected = re.search(r"expect (\S+) crashes", report.notices[0])
    assert float(expected[1]) == pytest.approx(crashes, rel=0.2)
    assert scan(tmp_path / "out", **options).errors == []
