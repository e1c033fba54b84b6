"""The search for look-alikes costs what it should, and gives one result wherever it runs."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import simplejpeg
from generate import tfrecord, voc
from generate.scenes import encode, resaved
from PIL import Image
from support import scan
from support.photos import copy_of, photo, staged, texture

from dsclean.images.alike import compare, index, search
from dsclean.images.alike.fingerprint import fingerprints
from dsclean.images.alike.grey import raw_grey_pixels
from dsclean.model.likeness import CANDIDATE
from dsclean.rules.look_alikes import LOOK_ALIKE_RULES
from dsclean.scanning.alike import find


@pytest.fixture(params=[voc, tfrecord])
def leaking(tmp_path, request):
    scenes = [photo(0), photo(1), copy_of(photo(0)), copy_of(photo(1), "grey", "twin", "train")]
    request.param.write(tmp_path, scenes)
    return tmp_path


@pytest.mark.everywhere
def test_workers_and_the_cache_change_nothing(leaking):
    expected = scan(leaking, cache=False)
    assert {"similar-leak", "image-similar"} <= {finding.rule for finding in expected.findings}
    scan(leaking, ignore=LOOK_ALIKE_RULES)  # fills the cache with entries that have no fingerprint
    assert scan(leaking, jobs=2) == scan(leaking) == expected


@pytest.mark.everywhere
def test_a_rescan_decodes_nothing(leaking, monkeypatch):
    expected = scan(leaking)
    monkeypatch.delattr(simplejpeg, "decode_jpeg")
    assert scan(leaking) == expected


def test_a_new_label_is_compared_again(tmp_path):
    copy = copy_of(photo(0))
    for boxes, rules in ((copy.boxes, 1), (copy.boxes[1:], 2)):
        voc.write(tmp_path, [photo(0), replace(copy, boxes=boxes)])
        assert sum(f.rule in LOOK_ALIKE_RULES for f in scan(tmp_path).findings) == rules


def test_an_image_that_changes_during_the_scan_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    scenes, real = [photo(0), copy_of(photo(0), "mirrored")], find.Members
    voc.write(tmp_path, scenes)

    def change_the_image(records):
        (tmp_path / "JPEGImages/copy.jpg").write_bytes(photo(5).image)
        return real(records)

    with monkeypatch.context() as patch:
        patch.setattr(find, "Members", change_the_image)
        assert scan(tmp_path).warnings == []
    voc.write(tmp_path, scenes)
    assert [finding.rule for finding in scan(tmp_path).warnings] == ["similar-leak"]


@pytest.mark.parametrize("ignored", [LOOK_ALIKE_RULES, ()])
def test_nothing_is_imported_for_rules_that_are_off(tmp_path, ignored):
    voc.write(tmp_path, [photo(0), photo(1)])
    script = (
        f"import sys, dsclean; dsclean.scan(sys.argv[1], jobs=0, ignore={ignored}); "
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert [own in modules for own in (".alike.", ".sketches", ".likeness")] == [not ignored] * 3


def test_many_near_copies_need_few_comparisons_and_are_all_withheld(tmp_path, monkeypatch):
    frame, calls, real = staged("val", "val", [(7, 90, 90, 60)]), [], compare.compare_sketches
    images = [resaved(frame.image, quality=quality) for quality in range(40, 80)]
    copies = [replace(frame, name=str(n), image=own, split="train") for n, own in enumerate(images)]
    voc.write(tmp_path, [frame, *copies])
    monkeypatch.setattr(compare, "compare_sketches", lambda *own: calls.append(1) or real(*own))
    assert len(scan(tmp_path, error=["similar-leak"]).quarantined) == len(calls) == 40


@pytest.fixture
def close_looks(monkeypatch):
    """Makes a few pictures count as a large set, and lists the pairs that are decoded again."""
    calls, real = [], compare.compare
    monkeypatch.setattr(find, "_LARGE_SET", 2)
    monkeypatch.setattr(compare, "compare", lambda *given: calls.append(1) or real(*given))
    return calls


def found_in(folder, scenes):
    voc.write(folder, scenes)
    return sorted(f.rule for f in scan(folder).findings if f.rule in LOOK_ALIKE_RULES)


@pytest.mark.parametrize("change", ["halved", "mirrored", "cropped below"])
def test_a_pair_that_stands_out_needs_no_close_look(tmp_path, close_looks, change):
    scenes = [photo(0), photo(1), copy_of(photo(0), change)]
    assert (found_in(tmp_path, scenes), close_looks) == (["similar-leak"], [])


@pytest.mark.parametrize("change", ["halved", "mirrored"])
def test_a_pair_that_stands_out_still_has_its_labels_compared(tmp_path, close_looks, change):
    copy = copy_of(photo(0), change)
    scenes = [photo(0), replace(copy, boxes=copy.boxes[1:])]
    assert found_in(tmp_path, scenes) == ["labels-disagree", "similar-leak"]


def test_two_shots_of_one_place_with_a_new_object_are_no_pair(tmp_path, close_looks):
    scenes = [staged("a", "train", [(1, 20, 20, 24)]), staged("b", "val", [(2, 200, 150, 24)])]
    assert found_in(tmp_path, scenes) == [] and close_looks


@pytest.mark.parametrize("splits", [["train"], ["train", "val"]])
def test_no_pair_stands_out_on_a_fixed_backdrop(tmp_path, close_looks, splits):
    scenes = [staged(str(n), splits[n % len(splits)], [(n, 120, 80, 40)]) for n in range(6)]
    assert found_in(tmp_path, scenes) == [] and close_looks


def test_a_change_of_colour_alone_is_seen_in_a_png(tmp_path):
    scenes = [photo(0), photo(0, "val")]
    for number, own in enumerate(scenes):
        pixels = np.array(Image.open(io.BytesIO(own.image)))
        pixels[60:180, 80:240] = np.asarray(texture(5 + number, (160, 120))) * (1, 0, 1)
        own.name, own.boxes = str(number), [("ball", 80, 60, 240, 180)]
        own.image = encode(Image.fromarray(pixels), "PNG")
    assert found_in(tmp_path, scenes) == []


def candidates(pictures):
    everyone = np.arange(len(pictures), dtype=np.uint32).tobytes()
    packed = search.find_candidates(b"".join(fingerprints(pictures)), everyone, everyone)
    return list(CANDIDATE.iter_unpack(b"".join(packed)))


@pytest.mark.everywhere
@pytest.mark.parametrize("most_in_leaf", [512, 260])
def test_the_index_finds_each_turn_among_many(monkeypatch, most_in_leaf):
    monkeypatch.setattr(index, "_MOST_BRANCHES", 4)  # so that the tree has several levels
    monkeypatch.setattr(index, "_MOST_IN_LEAF", most_in_leaf)
    pictures = list(np.random.default_rng(0).integers(0, 256, (3000, 16, 16), np.uint8))
    for turn in range(8):
        turned = pictures[turn][:: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1]
        pictures.append(turned.T if turn & 4 else turned)
    found = {own[1:] for own in candidates(pictures) if own[1] < 3000}
    assert found == {(turn, 3000 + turn, 0, turn) for turn in range(8)}


@pytest.mark.parametrize("noise", [1, 6])
def test_near_identical_frames_do_not_make_the_search_quadratic(monkeypatch, noise):
    chance, sizes, real = np.random.default_rng(0), [], index._best
    frame = chance.integers(0, 250, (16, 16), np.uint8)
    frames = list(frame + chance.integers(0, noise, (3000, 16, 16), np.uint8))
    monkeypatch.setattr(index, "_best", lambda *given: sizes.append(given[0].shape) or real(*given))
    found = candidates(frames)
    assert {own[1] for own in found} == set(range(3000)) and len(found) <= 3 * 3000
    assert max(members for _, members in sizes) <= 512
    assert sum(queries for queries, _ in sizes) <= 3000 * 12 * 8  # crops, and leaves for each


@pytest.mark.everywhere
def test_raw_pixels():
    rgb = np.random.default_rng(0).integers(0, 256, (30, 40, 1), np.uint8).repeat(3, 2)
    assert (raw_grey_pixels(rgb.tobytes(), (40, 30), 24) == rgb[:, :, 0]).all()
    assert raw_grey_pixels(rgb.tobytes(), (40, 31), 24) is None
