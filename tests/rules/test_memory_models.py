import math
import random

import pytest
from support.crop_sampler import sample_crop

from dsclean.rules.memory_models import (
    ASSUMED_IMAGE_SIZE,
    WorstCrop,
    anchor_count,
    crop_bytes,
    crop_probability,
    largest_crop_side,
    match_bytes,
    worst_crop,
)

GIB = 2**30
TORCH_PYRAMID = {
    "short_side": 800,
    "long_side": 1333,
    "pad_to": 32,
    "ratios": [0.5, 1, 2],
    "last_level_rounds_down": False,
}
OTHER_SAMPLER = {"target_size": 512, "smallest_anchor": 8, "min_face": 6}


def random_faces(rng):
    faces = []
    for _ in range(rng.randint(1, 5)):
        width = round(2 ** rng.uniform(0, 10))
        faces.append((width, max(1, round(width * 2 ** rng.uniform(-3, 2)))))
    if rng.random() < 0.2:
        faces.append((rng.randint(1, 50), 0))
    return faces


def are_ordinary(faces):
    """Tiny faces alone, or a flat one, can have all their crops dropped short of the bound."""
    return all(h for _, h in faces) and any(w * h >= 16 * 16 for w, h in faces)


def test_a_face_589_wide_is_enough_for_the_47081_crop():
    assert worst_crop([(20, 30), (589, 700)]) == WorstCrop(side=47120, face=1)
    assert worst_crop([(588, 700)]) == WorstCrop(side=47040, face=0)
    assert round(crop_bytes(47081) / GIB, 1) == 49.5


def test_a_wide_face_is_limited_by_the_largest_area():
    assert worst_crop([(400, 100)]) == WorstCrop(side=80 * 200, face=0)
    assert worst_crop([(300, 300), (400, 100)]) == WorstCrop(side=80 * 300, face=1)


def test_a_face_without_height_lifts_the_limit_of_the_widths():
    assert worst_crop([(100, 400)]) == WorstCrop(side=80 * 100, face=0)
    assert worst_crop([(100, 400), (1, 0)]) == WorstCrop(side=80 * 200, face=1)


@pytest.mark.parametrize("faces", [[], [(0, 0)], [(9, 0)], [(0, 9)]])
def test_faces_without_area_allocate_nothing(faces):
    assert worst_crop(faces) is None
    assert crop_probability(faces, 0) == 0


@pytest.mark.parametrize("bad", [(math.nan, 5), (5, math.nan), (math.inf, 5), (-900, -900)])
def test_broken_faces_are_passed_over(bad):
    assert worst_crop([bad, (50, 50)]) == WorstCrop(side=4000, face=1)
    assert crop_probability([bad, (50, 50)], 2000) == crop_probability([(50, 50)], 2000)


def test_absurd_sizes_do_not_overflow():
    assert crop_bytes(worst_crop([(1e308, 1e308)]).side) > 2**64
    assert anchor_count(1e308, 1e-308) > 2**32


@pytest.mark.parametrize("budget", [0, 24, 16 * GIB, 24 * 47081**2])
def test_largest_crop_side_is_the_last_that_fits(budget):
    side = largest_crop_side(budget)
    assert crop_bytes(side) <= budget < crop_bytes(side + 1)


@pytest.mark.parametrize("options", [{}, OTHER_SAMPLER])
def test_simulated_crops_approach_the_bound_and_never_pass_it(options):
    rng = random.Random(1)
    closeness = []
    for _ in range(60):
        faces = random_faces(rng)
        bound = worst_crop(faces, **options).side
        largest = max(sample_crop(rng, faces, **options) for _ in range(1500))
        assert int(largest) <= bound, faces
        if are_ordinary(faces):
            closeness.append(largest / bound)
    assert min(closeness) > 0.7
    assert sum(closeness) / len(closeness) > 0.97


@pytest.mark.parametrize("options", [{}, OTHER_SAMPLER])
def test_probability_agrees_with_the_simulation(options):
    rng = random.Random(2)
    draws = 5000
    for _ in range(15):
        faces = random_faces(rng)
        sides = [sample_crop(rng, faces, **options) for _ in range(draws)]
        for fraction in (0.1, 0.4, 0.8):
            side = fraction * worst_crop(faces, **options).side
            expected = crop_probability(faces, side, sampler_share=1, **options)
            seen = sum(drawn > side for drawn in sides) / draws
            noise = math.sqrt(expected * (1 - expected) / draws)
            assert seen == pytest.approx(expected, abs=4 * noise + 1 / draws), faces


def test_probability_of_one_large_face():
    # Half the passes, one anchor in three, and scales 8 to 10 out of 8 to 32.
    assert crop_probability([(500, 600)], 32000) == pytest.approx(1 / 2 * 1 / 3 * 2 / 24)


def test_probability_ends_at_the_bound():
    rng = random.Random(3)
    for _ in range(200):
        faces = random_faces(rng)
        bound = worst_crop(faces).side
        assert crop_probability(faces, bound - 1) > 0 or not are_ordinary(faces), faces
        assert crop_probability(faces, bound + 1) == 0, faces


def test_the_320992_by_1962_tensor():
    assert anchor_count(1024, 671) == anchor_count(671, 1024) == 320992
    assert round(match_bytes(320992, 1962, matrices=1) / GIB, 2) == 2.35
    assert match_bytes(320992, 1962) == 4 * 4 * 320992 * 1962


@pytest.mark.parametrize("size", [(0, 0), (640, -1), (math.nan, 480), (math.inf, 480)])
def test_an_unusable_size_counts_as_the_assumed_one(size):
    assert anchor_count(*size) == anchor_count(*ASSUMED_IMAGE_SIZE) == 320992


def test_a_padded_pyramid_with_three_ratios():
    cells = 200 * 336 + 100 * 168 + 50 * 84 + 25 * 42 + 13 * 21
    assert anchor_count(1333, 800, **TORCH_PYRAMID) == 3 * cells


def test_only_a_cap_keeps_a_panorama_small():
    assert anchor_count(6000, 600) > 9 * anchor_count(600, 600)
    assert anchor_count(6000, 600, long_side=1000) < anchor_count(600, 600)


def test_inside_anchors_agree_with_counting_them_one_by_one():
    width, height, strides, sizes, ratios = 150, 97, [4, 16], [15, 120], [1, 0.5, 3]
    counted = sum(
        size / ratio**0.5 / 2 <= min(x, width - x) and size * ratio**0.5 / 2 <= min(y, height - y)
        for stride, size in zip(strides, sizes, strict=True)
        for ratio in ratios
        for x in range(0, width, stride)
        for y in range(0, height, stride)
    )
    assert counted == anchor_count(
        width,
        height,
        short_side=height,
        strides=strides,
        anchor_sizes=sizes,
        ratios=ratios,
        inside_only=True,
    )


def test_inside_anchors_need_a_size_for_each_stride():
    with pytest.raises(ValueError, match="2 strides need as many anchor sizes"):
        anchor_count(640, 480, strides=[8, 16], inside_only=True)
